/* A small library with every kind of symbol. */
extern int imported(int);
__thread int local;

static int hidden(int number) {
    return imported(number) + local;
}

__attribute__((used)) static int (*choose(void))(int) {
    return hidden;
}

int chosen(int number) __attribute__((ifunc("choose")));

int exported(int number) {
    __asm__ volatile(".globl label\nlabel: nop");
    return chosen(number) + 1;
}

int alias(int number) __attribute__((weak, alias("exported")));
