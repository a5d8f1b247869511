/* Runs code from its data, its heap and its stack, as programs did before the no-execute bit. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int run_in(void *memory, char value) {
    const char code[] = {'\xb8', value, 0, 0, 0, '\xc3'};
    memcpy(memory, code, sizeof code);
    __asm__ volatile("" : "+r"(memory) : : "memory");
    return ((int (*)(void))memory)();
}

int main(void) {
    static char data[8];
    char stack[8], *heap = malloc(8);
    for (char value = 1; value < 3; value++)
        printf("%d %d %d\n", run_in(data, value), run_in(heap, value), run_in(stack, value));
    free(heap);
}
