/* A program with each kind of symbol. It prints where its indirect functions really lead. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

static __attribute__((noinline, used)) int private_sum(int count) {
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += printf("%*s", i, "");
    return sum;
}

int __inner_name(int count) {
    return private_sum(count) + 1;
}

int public_name(int count) __attribute__((alias("__inner_name")));
int pn(int count) __attribute__((weak, alias("__inner_name")));

/* A function of 3 bytes with a label inside, 77 bytes without a name, and a label alone. */
__asm__(".section .text.odd, \"ax\"\n"
        ".balign 64\n"
        ".globl tiny, inner_label, bare_label\n"
        ".type tiny, @function\n"
        "tiny: nop\n"
        "inner_label: nop; ret\n"
        ".size tiny, 3\n"
        ".fill 77, 1, 0xc3\n"
        "bare_label: ret\n"
        ".previous");

static __attribute__((aligned(16))) int wide_version(void) {
    return 1;
}

static __attribute__((aligned(16))) int plain_version(void) {
    return 2;
}

__attribute__((used)) static int (*choose(void))(void) {
    __builtin_cpu_init();
    return __builtin_cpu_supports("sse2") ? wide_version : plain_version;
}

int picked(void) __attribute__((ifunc("choose")));

/* A pointer to an indirect function may be a stub, which jumps through the real address. */
static void report(const char *name, const void *function) {
    const unsigned char *code = function;
    if (code[0] == 0xff && code[1] == 0x25) {
        int offset;
        memcpy(&offset, code + 2, sizeof offset);
        const unsigned char *origin = sizeof function == 8 ? code + 6 : NULL;
        memcpy(&function, origin + offset, sizeof function);
    }
    fprintf(stderr, "%s %p\n", name, function);
}

int main(int argc, char **argv) {
    report("picked", picked);
    report("strlen", strlen);
    report("memcpy", memcpy);
    report("sin", sin);
    report("gettimeofday", gettimeofday);
    return public_name(argc - 1) - picked();
}
