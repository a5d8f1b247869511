/* Adding seccomp filters: to our records when the guest asks, and to the kernel when it goes
 * native. Checks come in the kernel's order, so that a request with two faults gets the same error.
 */
#include <errno.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "core/engine.h"
#include "linux/i386/i386.h"
#include "linux/identity/identity.h"
#include "linux/seccomp/seccomp.h"

enum {
    /* Without NEW_LISTENER: a supervisor can only be told of calls that the kernel stopped. */
    KEPT_FLAGS = SECCOMP_FILTER_FLAG_LOG | SECCOMP_FILTER_FLAG_SPEC_ALLOW,
    SERVED_FLAGS = KEPT_FLAGS | SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_TSYNC_ESRCH,
    LONGEST_CHAIN = 32768,
    CHAIN_COST_OF_FILTER = 4,
};

static long enter_strict_mode(ThreadIdentity *identity) {
    if (identity->seccomp_mode || RAW_SYSCALL(SYS_prctl, PR_GET_SECCOMP))
        return -EINVAL;
    identity->seccomp_mode = SECCOMP_MODE_STRICT;
    return 0;
}

static bool forgoes_privileges(const ThreadIdentity *identity) {
    return identity->synced_no_new_privileges || RAW_SYSCALL(SYS_prctl, PR_GET_NO_NEW_PRIVS) == 1;
}

static bool chain_has(const SeccompFilter *chain, const SeccompFilter *filter) {
    while (chain && chain != filter)
        chain = chain->older;
    return chain == filter;
}

static size_t chain_length(const SeccompFilter *filter) {
    size_t length = filter->length;
    while ((filter = filter->older))
        length += filter->length + CHAIN_COST_OF_FILTER;
    return length;
}

/* Another thread of the caller's process, or null. */
static Thread *sibling(Thread *caller, int id) {
    Thread *thread = engine_thread_by_id(id);
    if (!thread || thread == caller || thread_borrows_memory(thread))
        return NULL;
    return thread_borrows_memory(caller) ? NULL : thread;
}

static void attach(ThreadIdentity *identity, SeccompFilter *filter) {
    __atomic_store_n(&identity->filters, filter, __ATOMIC_RELEASE);
    __atomic_store_n(&identity->seccomp_mode, SECCOMP_MODE_FILTER, __ATOMIC_RELEASE);
}

/* Returns 0, or the id of a thread whose filters have gone another way. */
static long attach_to_siblings(Thread *caller, SeccompFilter *filter) {
    for (int id = 0; id < MAX_THREADS; id++) {
        Thread *thread = sibling(caller, id);
        if (thread && (thread_identity(thread)->seccomp_mode == SECCOMP_MODE_STRICT ||
                       !chain_has(filter, thread_identity(thread)->filters)))
            return thread_system_id(thread);
    }
    bool passes_on_restraint = forgoes_privileges(thread_identity(caller));
    for (int id = 0; id < MAX_THREADS; id++) {
        Thread *thread = sibling(caller, id);
        if (thread) {
            thread_identity(thread)->synced_no_new_privileges |= passes_on_restraint;
            attach(thread_identity(thread), filter);
        }
    }
    return 0;
}

static long attach_as_asked(Thread *thread, SeccompFilter *filter, unsigned flags) {
    ThreadIdentity *identity = thread_identity(thread);
    filter->older = identity->filters;
    if (chain_length(filter) > LONGEST_CHAIN)
        return -ENOMEM;
    long stray = flags & SECCOMP_FILTER_FLAG_TSYNC ? attach_to_siblings(thread, filter) : 0;
    if (stray)
        return flags & SECCOMP_FILTER_FLAG_TSYNC_ESRCH ? -ESRCH : stray;
    attach(identity, filter);
    return 0;
}

static long add_filter(Syscall *call, unsigned flags, GuestAddress address) {
    struct sock_fprog given = {0};
    size_t word = syscall_word_bytes(call);
    if (flags & ~SERVED_FLAGS)
        return -EINVAL;
    if (!guest_read(&given.len, address, sizeof given.len) ||
        !guest_read(&given.filter, address + word, word))
        return -EFAULT;
    if (given.len == 0 || given.len > BPF_MAXINSNS)
        return -EINVAL;
    if (!forgoes_privileges(thread_identity(call->thread)) && !thread_has_capability(CAP_SYS_ADMIN))
        return -EACCES;
    if (!given.filter)
        return -EINVAL;
    SeccompFilter *filter = malloc(seccomp_filter_bytes(given.len));
    if (!filter)
        return -ENOMEM;
    *filter = (SeccompFilter){.flags = flags & KEPT_FLAGS,
                              .came_by_prctl = call->number == SYS_prctl,
                              .length = given.len};

    long result = -EINVAL;
    if (!guest_read(filter->program, (uintptr_t)given.filter, given.len * sizeof *given.filter)) {
        result = -EFAULT;
    } else if (bpf_is_valid(filter->program, filter->length)) {
        engine_lock();
        result = attach_as_asked(call->thread, filter, flags);
        engine_unlock();
    }
    if (result)
        free(filter);
    return result;
}

long handle_seccomp(Syscall *call) {
    unsigned flags = call->arguments[1];
    GuestAddress address = call->arguments[2];
    uint32_t action;
    switch ((unsigned)call->arguments[0]) {
    case SECCOMP_SET_MODE_STRICT:
        return flags || address ? -EINVAL : enter_strict_mode(thread_identity(call->thread));
    case SECCOMP_SET_MODE_FILTER:
        return add_filter(call, flags, address);
    case SECCOMP_GET_ACTION_AVAIL:
        if (!flags && guest_read(&action, address, sizeof action) &&
            action == SECCOMP_RET_USER_NOTIF)
            return -EOPNOTSUPP;
        return syscall_pass(call);
    default:
        return syscall_pass(call);
    }
}

long handle_prctl_seccomp(Syscall *call) {
    if (call->arguments[1] == SECCOMP_MODE_STRICT)
        return enter_strict_mode(thread_identity(call->thread));
    return call->arguments[1] == SECCOMP_MODE_FILTER ? add_filter(call, 0, call->arguments[2])
                                                     : -EINVAL;
}

size_t seccomp_virtual_count(const SeccompFilter *newest) {
    size_t count = 0;
    for (; newest; newest = newest->older)
        count++;
    return count;
}

/* The calls are the ones that the guest made, which its older filters are known to allow. */
static void install_narrow_filter(const SeccompFilter *filter) {
    uint32_t *program = low_buffer();
    program[0] = filter->length;
    program[1] =
        (uintptr_t)memcpy(program + 2, filter->program, filter->length * sizeof *filter->program);
    if (filter->came_by_prctl)
        I386_RAW_SYSCALL(I386_PRCTL, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, (uintptr_t)program);
    else
        I386_RAW_SYSCALL(I386_SECCOMP, SECCOMP_SET_MODE_FILTER, filter->flags, (uintptr_t)program);
}

static void install_filter(const SeccompFilter *filter) {
    if (engine_word_size() == 4) {
        install_narrow_filter(filter);
        return;
    }
    struct sock_fprog program = {filter->length, (struct sock_filter *)filter->program};
    if (filter->came_by_prctl)
        RAW_SYSCALL(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
    else
        RAW_SYSCALL(SYS_seccomp, SECCOMP_SET_MODE_FILTER, filter->flags, &program);
}

void seccomp_install_for_real(Thread *thread) {
    ThreadIdentity *identity = thread_identity(thread);
    if (!identity->seccomp_mode)
        return;
    /* A guest may have dropped the capability with which it added its filters. */
    if (identity->synced_no_new_privileges || !thread_has_capability(CAP_SYS_ADMIN))
        RAW_SYSCALL(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1);
    if (identity->seccomp_mode == SECCOMP_MODE_STRICT)
        RAW_SYSCALL(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
    /* Oldest first. If the exec then fails, the kernel alone has them. */
    for (const SeccompFilter *done = NULL; done != identity->filters;) {
        const SeccompFilter *next = identity->filters;
        while (next->older != done)
            next = next->older;
        install_filter(next);
        done = next;
    }
    identity->filters = NULL;
    identity->seccomp_mode = SECCOMP_MODE_DISABLED;
}
