/* Has no C library, and exits with the first byte of its input. */
#include <sys/syscall.h>

static long call(long number, long first, void *second, long third) {
#ifdef __x86_64__
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third)
                     : "rcx", "r11", "memory");
#else
    __asm__ volatile("int $0x80" : "+a"(number) : "b"(first), "c"(second), "d"(third) : "memory");
#endif
    return number;
}

__attribute__((noipa)) int main(void) {
    static unsigned char byte;
    call(SYS_read, 0, &byte, 1);
    return byte;
}

void _start(void) { /* NOLINT: the linker's name */
    call(SYS_getpid, 0, 0, 0);
    call(SYS_exit, main(), 0, 0);
}
