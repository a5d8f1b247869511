/* The tutorial's program, which sorts an array. */
#include <stdlib.h>

int numbers[] = {3, 1, 2};

static int compare(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

int main(void) {
    qsort(numbers, sizeof numbers / sizeof *numbers, sizeof *numbers, compare);
    return numbers[0] != 1;
}
