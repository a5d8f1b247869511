// Shows its arguments and a variable, copies standard input to both other streams, and exits 42.
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    for (int i = 0; i < argc; i++)
        printf("[%s]\n", argv[i]);
    printf("GREETING=%s\n", getenv("GREETING"));
    for (int c; (c = getchar()) != EOF;) {
        putchar(c);
        fputc(c, stderr);
    }
    return 42;
}
