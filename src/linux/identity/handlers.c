/* The system calls that could reveal or disturb the engine's presence. Those that move data, such
 * as read and write, are left alone for speed: programs do not try them on unknown descriptors. */
#include <errno.h>
#include <sys/syscall.h>

#include "linux/exec/exec.h"
#include "linux/identity/identity.h"
#include "linux/seccomp/seccomp.h"
#include "linux/wine/wine.h"

enum { PRCTL_SET_MDWE = 65, PRCTL_GET_MDWE = 66 };

static long handle_prctl(Syscall *call) {
    const ThreadIdentity *identity = thread_identity(call->thread);
    switch ((int)call->arguments[0]) {
    case PR_SET_SECCOMP:
        return handle_prctl_seccomp(call);
    case PR_GET_SECCOMP:
        return identity->seccomp_mode ? identity->seccomp_mode : syscall_pass(call);
    case PR_GET_NO_NEW_PRIVS: {
        long result = syscall_pass(call);
        return result == 0 ? identity->synced_no_new_privileges : result;
    }
    /* These would trap the engine's own calls or forbid its code cache. Older kernels lack them,
     * so programs are prepared for this answer. */
    case PR_SET_SYSCALL_USER_DISPATCH:
    case PRCTL_SET_MDWE:
    case PRCTL_GET_MDWE:
        return -EINVAL;
    default:
        return syscall_pass(call);
    }
}

SyscallHandler *process_syscall_handler(long number) {
    switch (number) {
    case SYS_open:
    case SYS_stat:
    case SYS_lstat:
    case SYS_statfs:
    case SYS_access:
    case SYS_readlink:
    case SYS_getxattr:
        return handle_path;
    case SYS_openat:
    case SYS_openat2:
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_faccessat:
    case SYS_faccessat2:
    case SYS_readlinkat:
        return handle_path_at;
    case SYS_close:
    case SYS_dup:
    case SYS_fcntl:
    case SYS_ioctl:
    case SYS_fstat:
    case SYS_fstatfs:
    case SYS_flock:
    case SYS_fsync:
    case SYS_ftruncate:
    case SYS_fchdir:
    case SYS_fchmod:
    case SYS_fchown:
    case SYS_getsockname:
    case SYS_getpeername:
    case SYS_getsockopt:
    case SYS_shutdown:
        return handle_descriptor;
    case SYS_dup2:
    case SYS_dup3:
        return handle_dup_onto;
    case SYS_close_range:
        return handle_close_range;
    case SYS_getdents:
    case SYS_getdents64:
        return handle_getdents;
    case SYS_getrlimit:
        return handle_getrlimit;
    case SYS_setrlimit:
        return handle_setrlimit;
    case SYS_prlimit64:
        return handle_prlimit;
    case SYS_brk:
        return handle_brk;
    case SYS_prctl:
        return handle_prctl;
    case SYS_seccomp:
        return handle_seccomp;
    case SYS_execve:
    case SYS_execveat:
        return handle_exec;
    default:
        return wine_syscall_handler(number);
    }
}
