/* Calls a stdcall function that only jumps to an import, and tells how far its stack has moved. */
#include <stdio.h>
#include <windows.h>

__attribute__((noipa)) int WINAPI pass_on(int value, int factor, int divisor) {
    return MulDiv(value, factor, divisor);
}

int main(void) {
    int before, after;
    __asm__ volatile("mov %%esp, %0" : "=r"(before) : : "memory");
    int result = pass_on(6, 4, 3);
    __asm__ volatile("mov %%esp, %0" : "=r"(after) : : "memory");
    printf("result %d, moved by %d\n", result, after - before);
    return 0;
}
