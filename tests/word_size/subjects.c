/* Calls functions of each convention, which print what they get; main prints what they give.
 * A second word on the command line is added to the first argument of each call. */
#include <stdio.h>
#include <stdlib.h>

#include "subjects.h"

#ifdef __i386__
#define STDCALL __attribute__((stdcall))
#define REGPARMS __attribute__((regparm(3)))
#else
#define STDCALL
#define REGPARMS
#endif
#define DEFAULT
#define CDECL

/* No name is lost, and no caller knows more of a callee than the convention. */
#define DEFINE(name, standard, Result, result_format, A, B, C, formats)                            \
    static Result name##_of(A a, B b, C c);                                                        \
    __attribute__((noipa)) standard Result name(A a, B b, C c) {                                   \
        printf(#name "(" formats ")\n", a, b, c);                                                  \
        return name##_of(a, b, c);                                                                 \
    }                                                                                              \
    static void try_##name(A a, B b, C c) {                                                        \
        printf(#name " = " result_format "\n", name(a, b, c));                                     \
    }
SUBJECTS(DEFINE)

#define BODY(name, Result, B, C, value)                                                            \
    static Result name##_of(int a, B b, C c) {                                                     \
        return value;                                                                              \
    }
BODY(mixed, double, float, double, a + b - c)
BODY(single, float, double, float, (float)(a + b - c))
BODY(wide, int64_t, int64_t, int, a + b - c)
BODY(negative, long, long, short, a + b + c)
BODY(text, char *, char *, size_t, b + a % c)
BODY(popping, int, double, uint64_t, a + (int)b + (int)(c >> 32))
BODY(in_three, int, int, int, a + 10 * b + 100 * c)
BODY(in_pair, int64_t, float, int64_t, a + (int)b + c)
BODY(spilling, int, int, int64_t, a + b + (int)(c >> 32))

__attribute__((noipa)) Pair pair(int a, int b) {
    printf("pair(%d %d)\n", a, b);
    return (Pair){a + b, a - b};
}

__attribute__((noipa)) int eight(int a, int b, int c, int d, int e, int f, int g, int h) {
    printf("eight(%d %d %d %d %d %d %d %d)\n", a, b, c, d, e, f, g, h);
    return a - b + c - d + e - f + g - h;
}

/* Ten rounds would overflow the x87 stack if a value were left on it. */
int main(int argc, char **argv) {
    int added = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    for (int first = added; first < added + 10; first++) {
        try_mixed(first, 0.5F, 1024.125);
        try_single(first, 8.25, 0.5F);
        try_wide(first, 0x123456789abcdef0, -3);
        try_negative(first, -70000, -5);
        try_text(first, "abcdef", 5);
        try_popping(first, 2.5, 0x700000001);
        try_in_three(first, 2, 3);
        try_in_pair(first, 4.5F, 0x500000006);
        try_spilling(first, -2, 0x900000008);
        Pair both = pair(first, 7);
        printf("pair = %d %d\n", both.first, both.second);
        printf("eight = %d\n", eight(first, 20, 30, 40, 50, 60, 70, -80));
    }
}
