/* Runs a thread's filters on a system call, and carries out their verdict as the kernel would. */
#include <errno.h>
#include <linux/audit.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "core/engine.h"
#include "linux/seccomp/seccomp.h"

enum { LARGEST_ERRNO = 4095 };

static bool strict_mode_allows(const Syscall *call) {
    long number = call->number;
    return number == SYS_read || number == SYS_write || number == SYS_exit ||
           number == SYS_rt_sigreturn;
}

static bool has_sibling(const Thread *caller) {
    bool found = false;
    engine_lock();
    for (int id = 0; id < MAX_THREADS && !found; id++) {
        const Thread *thread = engine_thread_by_id(id);
        found = thread && thread != caller && !thread_borrows_memory(thread);
    }
    engine_unlock();
    return found && !thread_borrows_memory(caller);
}

static _Noreturn void kill_thread(Thread *thread, int signal) {
    if (has_sibling(thread))
        thread_exit(thread, 0);
    signal_kill_process(thread, signal);
}

/* Signed, since the harshest action has the top bit set. */
static int32_t leniency(uint32_t verdict) {
    return (int32_t)(verdict & SECCOMP_RET_ACTION_FULL);
}

static uint32_t harshest_verdict(const SeccompFilter *filter, const struct seccomp_data *data) {
    uint32_t harshest = SECCOMP_RET_ALLOW;
    for (; filter; filter = filter->older) {
        uint32_t verdict = bpf_run(filter->program, data);
        if (leniency(verdict) < leniency(harshest))
            harshest = verdict;
    }
    return harshest;
}

bool seccomp_allows(Syscall *call, long *result) {
    const ThreadIdentity *identity = thread_identity(call->thread);
    if (identity->seccomp_mode == SECCOMP_MODE_STRICT) {
        if (!strict_mode_allows(call))
            kill_thread(call->thread, SIGKILL);
        return true;
    }

    struct seccomp_data data = {
        .nr = (int)syscall_given_number(call),
        .arch = call->abi == SYSCALL_ABI_32 ? AUDIT_ARCH_I386 : AUDIT_ARCH_X86_64,
        .instruction_pointer = thread_machine(call->thread)->pc,
    };
    for (size_t i = 0; i < COUNT_OF(data.args); i++)
        data.args[i] = call->arguments[i];
    uint32_t verdict =
        harshest_verdict(__atomic_load_n(&identity->filters, __ATOMIC_ACQUIRE), &data);
    int detail = (int)(verdict & SECCOMP_RET_DATA);

    switch (verdict & SECCOMP_RET_ACTION_FULL) {
    case SECCOMP_RET_ALLOW:
    case SECCOMP_RET_LOG:
        return true;
    case SECCOMP_RET_ERRNO:
        *result = -MIN(detail, LARGEST_ERRNO);
        return false;
    case SECCOMP_RET_TRAP:
        signal_raise_seccomp(call, detail, data.arch);
        *result = data.nr; /* the handler sees the registers as they were */
        return false;
    case SECCOMP_RET_TRACE:
    case SECCOMP_RET_USER_NOTIF:
        *result = -ENOSYS; /* as when no one is listening */
        return false;
    case SECCOMP_RET_KILL_THREAD:
        kill_thread(call->thread, SIGSYS);
    default:
        signal_kill_process(call->thread, SIGSYS);
    }
}
