/* Leaks a block and prints 42. Given a file, or - for its input, it checks a password there. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void lose_memory(void) {
    static void *volatile block;
    for (int i = 0; i < 3; i++)
        block = malloc(42);
    (void)block;
}

int main(int argc, char **argv) {
    if (argc == 1) {
        lose_memory();
        puts("42");
        return 0;
    }
    FILE *file = strcmp(argv[1], "-") != 0 ? fopen(argv[1], "r") : stdin;
    for (const char *wanted = "cb"; *wanted; wanted++)
        if (!file || getc(file) != *wanted)
            return 1;
    puts("right");
    return 0;
}
