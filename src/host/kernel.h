/* System calls for the engine's own needs. They go straight to the kernel, past libc, errno and the
 * host gate, and give a value or minus errno. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

static inline bool syscall_failed(long result) {
    return (unsigned long)result >= (unsigned long)-4095;
}

static inline long raw_syscall6(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

#define RAW_SYSCALL_PADDED(number, a, b, c, d, e, f, ...)                                          \
    raw_syscall6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define RAW_SYSCALL(...) RAW_SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0)

/* The 32-bit calls that the engine names. */
enum {
    I386_RESTART_SYSCALL = 0,
    I386_EXIT = 1,
    I386_CLOSE = 6,
    I386_BRK = 45,
    I386_MUNMAP = 91,
    I386_SOCKETCALL = 102,
    I386_SIGRETURN = 119,
    I386_PRCTL = 172,
    I386_RT_SIGRETURN = 173,
    I386_RT_SIGACTION = 174,
    I386_SIGALTSTACK = 186,
    I386_MMAP2 = 192,
    I386_SET_THREAD_AREA = 243,
    I386_GET_THREAD_AREA = 244,
    I386_OPENAT = 295,
    I386_SECCOMP = 354,
    I386_SET_ROBUST_LIST = 311,
    I386_GET_ROBUST_LIST = 312,
    I386_SOCKETPAIR = 360,
};

/* Pointers have to be below 4 GiB. */
static inline long i386_raw_syscall(long number, const uint64_t arguments[6]) {
    uint64_t sixth = arguments[5];
    __asm__ volatile("xchg %[sixth], %%rbp; int $0x80; xchg %[sixth], %%rbp"
                     : "+a"(number), [sixth] "+&r"(sixth) /* even beside an equal argument */
                     : "b"(arguments[0]), "c"(arguments[1]), "d"(arguments[2]), "S"(arguments[3]),
                       "D"(arguments[4])
                     : "r8", "r9", "r10", "r11", "memory");
    return number;
}

#define I386_RAW_SYSCALL(number, ...) i386_raw_syscall(number, (const uint64_t[6]){__VA_ARGS__})
