/* The signal calls of 32-bit programs, with the old ones that know only 32 signals. */
#include <errno.h>
#include <sys/syscall.h>

#include "core/engine.h"
#include "linux/i386/i386.h"

typedef struct {
    uint32_t handler, mask, flags, restorer;
} OldAction;

static long exchange_action(Syscall *call, const NarrowAction *wanted, NarrowAction *old) {
    Action action, was = {0};
    if (wanted)
        action = (Action){wanted->handler, wanted->flags, wanted->restorer, wanted->mask};
    long result = signal_exchange_action(call, wanted ? &action : NULL, &was);
    *old = (NarrowAction){was.handler, was.flags, was.restorer, was.mask};
    return result;
}

/* For the optional pointer through which a call gives the old state. */
static long give_back(long result, GuestAddress to, const void *old, size_t size) {
    return result || !to || guest_write(to, old, size) ? result : -EFAULT;
}

long convert_rt_sigaction(Syscall *call) {
    NarrowAction wanted, old;
    if (call->arguments[3] != sizeof(SignalSet))
        return -EINVAL;
    if (call->arguments[1] && !guest_read(&wanted, call->arguments[1], sizeof wanted))
        return -EFAULT;
    long result = exchange_action(call, call->arguments[1] ? &wanted : NULL, &old);
    return give_back(result, call->arguments[2], &old, sizeof old);
}

long convert_sigaction(Syscall *call) {
    OldAction given = {0};
    if (call->arguments[1] && !guest_read(&given, call->arguments[1], sizeof given))
        return -EFAULT;
    NarrowAction wanted = {given.handler, given.flags, given.restorer, given.mask}, old;
    long result = exchange_action(call, call->arguments[1] ? &wanted : NULL, &old);
    given = (OldAction){old.handler, old.mask, old.flags, old.restorer};
    return give_back(result, call->arguments[2], &given, sizeof given);
}

long convert_signal(Syscall *call) {
    NarrowAction wanted = {.handler = call->arguments[1], .flags = SA_RESETHAND | SA_NODEFER}, old;
    long result = exchange_action(call, &wanted, &old);
    return result ? result : old.handler;
}

/* Without a restorer the kernel would return through its own vDSO, which may be a 64-bit one. */
void i386_set_real_action(int number, const Action *action) {
    NarrowAction *low = low_buffer();
    *low = (NarrowAction){action->handler, action->flags & ~ACTION_I386, action->restorer,
                          action->mask};
    if (action->handler > HANDLER_IGNORE && !(action->flags & ACTION_RESTORER) &&
        i386_vdso.is_ours) {
        low->flags |= ACTION_RESTORER;
        low->restorer =
            action->flags & SA_SIGINFO ? i386_vdso.rt_signal_return : i386_vdso.signal_return;
    }
    I386_RAW_SYSCALL(I386_RT_SIGACTION, number, (uintptr_t)low, 0, sizeof(SignalSet));
}

long convert_sigaltstack(Syscall *call) {
    uint32_t words[3] = {0};
    if (call->arguments[0] && !guest_read(words, call->arguments[0], sizeof words))
        return -EFAULT;
    stack_t wanted = {guest_pointer(words[0]), (int)words[1], words[2]}, old = {0};
    long result = handle_sigaltstack(WIDENED_CALL(
        call, sigaltstack, call->arguments[0] ? (uintptr_t)&wanted : 0, (uintptr_t)&old));
    return give_back(result, call->arguments[1],
                     (uint32_t[]){(uintptr_t)old.ss_sp, old.ss_flags, old.ss_size}, sizeof words);
}

long convert_sigprocmask(Syscall *call) {
    SignalSet set = 0, old = signal_state(call->thread)->mask;
    if (call->arguments[1] && !guest_read(&set, call->arguments[1], sizeof(uint32_t)))
        return -EFAULT;
    if (call->arguments[0] == SIG_SETMASK)
        set |= old & ~(SignalSet)UINT32_MAX;
    long result =
        handle_sigprocmask(WIDENED_CALL(call, rt_sigprocmask, call->arguments[0],
                                        call->arguments[1] ? (uintptr_t)&set : 0, 0, sizeof set));
    return give_back(result, call->arguments[2], &old, sizeof(uint32_t));
}

long convert_sgetmask(Syscall *call) {
    return (uint32_t)signal_state(call->thread)->mask;
}

/* The kernel takes the mask for a signed number. */
long convert_ssetmask(Syscall *call) {
    long old = convert_sgetmask(call);
    long result = signals_set_mask(call->thread, (int64_t)(int32_t)call->arguments[0]);
    return result ? result : old;
}

long convert_sigpending(Syscall *call) {
    return handle_sigpending(
        WIDENED_CALL(call, rt_sigpending, call->arguments[0], sizeof(uint32_t)));
}

long convert_sigsuspend(Syscall *call) {
    SignalSet mask = call->arguments[2];
    return handle_wait_with_mask(WIDENED_CALL(call, rt_sigsuspend, (uintptr_t)&mask, sizeof mask));
}
