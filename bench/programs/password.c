/* Checks the length of a line, and then its 30 characters in order. */
#include <stdio.h>
#include <string.h>

static volatile char answer[] = "flag{C0unt_Ev3ry-1nstruct!on?}";

int main(void) {
    char line[128];
    size_t right = 0, length = sizeof answer - 1;
    if (fgets(line, sizeof line, stdin) && strlen(line) == length + 1)
        while (right < length && line[right] == answer[right])
            right++;
    puts(right == length ? "Correct" : "Wrong");
    return right != length;
}
