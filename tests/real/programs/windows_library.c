/* A DLL for windows_calls.c to load. */
#include <stdint.h>

#define EXPORTED __declspec(dllexport) __attribute__((noipa))

static int total;

EXPORTED int add_to_total(int amount) {
    return total += amount;
}

EXPORTED int __stdcall weigh(int a, int b, int c, int d, int e, int f) {
    return a + 10 * b + 100 * c + 1000 * d + 10000 * e + 100000 * f;
}

EXPORTED double blend(int a, double b, int c, float d, double e, int f) {
    return a + 10 * b + 100 * c + 1000 * d + 10000 * e + 100000 * f;
}
