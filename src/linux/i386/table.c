/* The 32-bit calls that the engine has to know, by their numbers. All others pass through. */
#include <sys/syscall.h>

#include "linux/i386/i386.h"

typedef struct {
    uint16_t equivalent_plus_one;
    SyscallHandler *converter;
} Row;

/* The x86-64 call's handler minds any difference itself. */
#define SAME(number, name) [number] = {SYS_##name + 1, NULL}

static const Row rows[] = {
    SAME(1, exit),
    SAME(2, fork),
    SAME(3, read),
    SAME(4, write),
    SAME(5, open),
    SAME(6, close),
    SAME(33, access),
    SAME(41, dup),
    SAME(45, brk),
    SAME(54, ioctl),
    SAME(55, fcntl),
    SAME(63, dup2),
    SAME(85, readlink),
    SAME(91, munmap),
    SAME(93, ftruncate),
    SAME(94, fchmod),
    SAME(95, fchown),
    SAME(99, statfs),
    SAME(100, fstatfs),
    SAME(106, stat),
    SAME(107, lstat),
    SAME(108, fstat),
    SAME(118, fsync),
    SAME(119, rt_sigreturn), /* sigreturn */
    SAME(125, mprotect),
    SAME(133, fchdir),
    SAME(141, getdents),
    SAME(143, flock),
    SAME(145, readv),
    SAME(146, writev),
    SAME(163, mremap),
    SAME(172, prctl),
    SAME(173, rt_sigreturn),
    SAME(175, rt_sigprocmask),
    SAME(176, rt_sigpending),
    SAME(177, rt_sigtimedwait),
    SAME(178, rt_sigqueueinfo),
    SAME(179, rt_sigsuspend),
    SAME(190, vfork),
    SAME(194, ftruncate), /* ftruncate64 */
    SAME(195, stat),      /* stat64 */
    SAME(196, lstat),     /* lstat64 */
    SAME(197, fstat),     /* fstat64 */
    SAME(207, fchown),    /* fchown32 */
    SAME(219, madvise),
    SAME(220, getdents64),
    SAME(221, fcntl), /* fcntl64 */
    SAME(229, getxattr),
    SAME(252, exit_group),
    SAME(268, statfs),  /* statfs64 */
    SAME(269, fstatfs), /* fstatfs64 */
    SAME(295, openat),
    SAME(300, newfstatat), /* fstatat64 */
    SAME(305, readlinkat),
    SAME(307, faccessat),
    SAME(308, pselect6),
    SAME(309, ppoll),
    SAME(316, vmsplice),
    SAME(319, epoll_pwait),
    SAME(330, dup3),
    SAME(333, preadv),
    SAME(335, rt_tgsigqueueinfo),
    SAME(337, recvmmsg),
    SAME(340, prlimit64),
    SAME(347, process_vm_readv),
    SAME(348, process_vm_writev),
    SAME(354, seccomp),
    SAME(365, getsockopt),
    SAME(367, getsockname),
    SAME(368, getpeername),
    SAME(372, recvmsg),
    SAME(373, shutdown),
    SAME(378, preadv2),
    SAME(380, pkey_mprotect),
    SAME(383, statx),
    SAME(385, io_pgetevents),
    SAME(386, rseq),
    SAME(397, shmat),
    SAME(398, shmdt),
    SAME(413, pselect6),        /* pselect6_time64 */
    SAME(414, ppoll),           /* ppoll_time64 */
    SAME(416, io_pgetevents),   /* io_pgetevents_time64 */
    SAME(417, recvmmsg),        /* recvmmsg_time64 */
    SAME(421, rt_sigtimedwait), /* rt_sigtimedwait_time64 */
    SAME(424, pidfd_send_signal),
    SAME(426, io_uring_enter),
    SAME(436, close_range),
    SAME(437, openat2),
    SAME(439, faccessat2),
    SAME(441, epoll_pwait2),

    [11] = {SYS_execve + 1, convert_exec},          /* execve */
    [48] = {0, convert_signal},                     /* signal */
    [67] = {0, convert_sigaction},                  /* sigaction */
    [68] = {0, convert_sgetmask},                   /* sgetmask */
    [69] = {0, convert_ssetmask},                   /* ssetmask */
    [72] = {0, convert_sigsuspend},                 /* sigsuspend */
    [73] = {0, convert_sigpending},                 /* sigpending */
    [75] = {0, convert_setrlimit},                  /* setrlimit */
    [76] = {0, convert_getrlimit},                  /* getrlimit */
    [90] = {SYS_mmap + 1, convert_old_mmap},        /* mmap */
    [117] = {0, convert_ipc},                       /* ipc */
    [120] = {SYS_clone + 1, convert_clone},         /* clone */
    [123] = {0, handle_descriptor_change},          /* modify_ldt */
    [126] = {0, convert_sigprocmask},               /* sigprocmask */
    [174] = {0, convert_rt_sigaction},              /* rt_sigaction */
    [186] = {0, convert_sigaltstack},               /* sigaltstack */
    [191] = {SYS_getrlimit + 1, convert_getrlimit}, /* ugetrlimit */
    [192] = {SYS_mmap + 1, convert_mmap},           /* mmap2 */
    [243] = {0, handle_descriptor_change},          /* set_thread_area */
    [358] = {SYS_execveat + 1, convert_exec},       /* execveat */
    [435] = {SYS_clone3 + 1, convert_clone},        /* clone3 */
};

static Row row_of(long number) {
    return (size_t)number < COUNT_OF(rows) ? rows[number] : (Row){0};
}

long i386_equivalent(long number) {
    return row_of(number).equivalent_plus_one ? row_of(number).equivalent_plus_one - 1
                                              : NO_EQUIVALENT;
}

SyscallHandler *i386_converter(long number) {
    return row_of(number).converter;
}
