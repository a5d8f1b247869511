/* Copies one file to another: the program that `make TARGET=ia32 test` runs under each tool. */
#include <stdio.h>

int main(int argc, char **argv) {
    FILE *from = argc == 3 ? fopen(argv[1], "r") : NULL;
    FILE *to = from ? fopen(argv[2], "w") : NULL;
    if (!to) {
        perror("cannot copy");
        return 1;
    }
    for (int byte; (byte = getc(from)) != EOF;)
        putc(byte, to);
    return ferror(from) || fclose(to) != 0;
}
