/* The calls that concern translated code, signals or threads. All others pass through. */
#include <sys/syscall.h>

#include "linux/i386/i386.h"
#include "linux/memory/mappings.h"
#include "linux/process.h"
#include "linux/restartable.h"
#include "linux/thread/thread.h"
#include "linux/x86/segments.h"

#define HANDLED_CALLS(CALL)                                                                        \
    CALL(mmap, handle_mmap)                                                                        \
    CALL(munmap, handle_munmap)                                                                    \
    CALL(mprotect, handle_mprotect)                                                                \
    CALL(pkey_mprotect, handle_mprotect)                                                           \
    CALL(mremap, handle_mremap)                                                                    \
    CALL(madvise, handle_madvise)                                                                  \
    CALL(shmat, handle_shmat)                                                                      \
    CALL(shmdt, handle_shmdt)                                                                      \
    CALL(rt_sigaction, handle_sigaction)                                                           \
    CALL(rt_sigprocmask, handle_sigprocmask)                                                       \
    CALL(rt_sigreturn, handle_sigreturn)                                                           \
    CALL(rt_sigpending, handle_sigpending)                                                         \
    CALL(rt_sigtimedwait, handle_sigtimedwait)                                                     \
    CALL(sigaltstack, handle_sigaltstack)                                                          \
    CALL(rt_sigsuspend, handle_wait_with_mask)                                                     \
    CALL(ppoll, handle_wait_with_mask)                                                             \
    CALL(pselect6, handle_wait_with_mask)                                                          \
    CALL(epoll_pwait, handle_wait_with_mask)                                                       \
    CALL(epoll_pwait2, handle_wait_with_mask)                                                      \
    CALL(io_pgetevents, handle_wait_with_mask)                                                     \
    CALL(io_uring_enter, handle_wait_with_mask)                                                    \
    CALL(clone, handle_clone)                                                                      \
    CALL(clone3, handle_clone)                                                                     \
    CALL(fork, handle_clone)                                                                       \
    CALL(vfork, handle_clone)                                                                      \
    CALL(exit, handle_exit)                                                                        \
    CALL(exit_group, handle_exit_group)                                                            \
    CALL(rseq, handle_rseq)                                                                        \
    CALL(arch_prctl, handle_arch_prctl)

static SyscallHandler *engine_syscall_handler(long number) {
    switch (number) {
#define CASE(name, handler)                                                                        \
    case SYS_##name:                                                                               \
        return handler;
        HANDLED_CALLS(CASE) // NOLINT(bugprone-branch-clone)
#undef CASE
    default:
        return NULL;
    }
}

SyscallHandler *syscall_handler(const Syscall *call) {
    SyscallHandler *handler = NULL;
    if (call->abi == SYSCALL_ABI_32)
        handler = i386_converter(call->i386_number);
    if (!handler)
        handler = engine_syscall_handler(call->number);
    return handler ? handler : process_syscall_handler(call->number);
}

Syscall syscall_numbered(SyscallAbi abi, long number) {
    if (abi == SYSCALL_ABI_64)
        return (Syscall){.abi = abi, .number = number};
    return (Syscall){.abi = abi, .number = i386_equivalent(number), .i386_number = number};
}
