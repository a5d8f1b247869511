/* The system calls for the signal state that is wholly virtual. */
#include <errno.h>

#include "core/backend.h"
#include "core/system.h"
#include "core/thread.h"
#include "linux/signal/state.h"

enum { EXPOSE_TAG_BITS = 0x800, SMALLEST_ALTERNATE_STACK = 2048 };

#define KNOWN_ACTION_FLAGS                                                                         \
    (SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER |             \
     (uint32_t)SA_RESETHAND | ACTION_RESTORER | EXPOSE_TAG_BITS)

long signal_exchange_action(const Syscall *call, const Action *wanted, Action *old) {
    SignalState *state = signal_state(call->thread);
    int number = (int)call->arguments[0];
    if (number < 1 || number > LAST_SIGNAL || (wanted && SIGNAL_BIT(number) & UNBLOCKABLE_SIGNALS))
        return -EINVAL;
    engine_lock();
    *old = state->actions->of[number];
    old->flags &= ~ACTION_I386;
    if (wanted) {
        Action action = *wanted;
        action.flags &= KNOWN_ACTION_FLAGS;
        action.flags |= call->abi == SYSCALL_ABI_32 ? ACTION_I386 : 0;
        action.mask &= ~UNBLOCKABLE_SIGNALS;
        signal_set_action(state->actions, number, action);
        if (action.handler == HANDLER_IGNORE)
            __atomic_fetch_and(&state->held, ~SIGNAL_BIT(number), __ATOMIC_RELAXED);
    }
    engine_unlock();
    return 0;
}

long handle_sigaction(Syscall *call) {
    bool changes = call->arguments[1];
    Action wanted, old;
    if (call->arguments[3] != sizeof(SignalSet))
        return -EINVAL;
    if (changes && !guest_read(&wanted, call->arguments[1], sizeof wanted))
        return -EFAULT;
    long result = signal_exchange_action(call, changes ? &wanted : NULL, &old);
    if (result || !call->arguments[2])
        return result;
    return guest_write(call->arguments[2], &old, sizeof old) ? 0 : -EFAULT;
}

bool is_on_alternate_stack(const SignalState *state, GuestAddress stack_pointer) {
    const stack_t *stack = &state->alternate;
    return !(stack->ss_flags & STACK_AUTODISARM) &&
           stack_pointer - (uintptr_t)stack->ss_sp - 1 < stack->ss_size;
}

long signal_set_alternate_stack(SignalState *state, stack_t stack, GuestAddress stack_pointer) {
    unsigned mode = stack.ss_flags & ~STACK_AUTODISARM;
    if (is_on_alternate_stack(state, stack_pointer))
        return -EPERM;
    if (mode != 0 && mode != SS_DISABLE && mode != SS_ONSTACK)
        return -EINVAL;
    if (mode == SS_DISABLE)
        stack = (stack_t){.ss_flags = stack.ss_flags};
    else if (stack.ss_size < SMALLEST_ALTERNATE_STACK)
        return -ENOMEM;
    state->alternate = stack;
    return 0;
}

long handle_sigaltstack(Syscall *call) {
    SignalState *state = signal_state(call->thread);
    GuestAddress stack_pointer = backend_stack_pointer(thread_machine(call->thread));
    stack_t wanted, old = state->alternate;
    int mode = !old.ss_size                                  ? SS_DISABLE
               : is_on_alternate_stack(state, stack_pointer) ? SS_ONSTACK
                                                             : 0;
    old.ss_flags = (int)(mode | (old.ss_flags & STACK_AUTODISARM));
    if (call->arguments[0]) {
        if (!guest_read(&wanted, call->arguments[0], sizeof wanted))
            return -EFAULT;
        long result = signal_set_alternate_stack(state, wanted, stack_pointer);
        if (result)
            return result;
    }
    return !call->arguments[1] || guest_write(call->arguments[1], &old, sizeof old) ? 0 : -EFAULT;
}

long handle_sigreturn(Syscall *call) {
    Thread *thread = call->thread;
    Machine before;
    if (hooks.context_change)
        before = *thread_machine(thread);
    long result = frame_pop(call);
    if (result == SYSCALL_NOT_STARTED)
        return result;
    if (result) {
        signal_raise_fault(thread, &(siginfo_t){.si_signo = SIGSEGV, .si_code = SI_KERNEL});
        return 0;
    }
    CALL_HOOK(context_change, thread, CHANGE_FROM_HANDLER, &before, 0);
    return SYSCALL_STATE_SET;
}
