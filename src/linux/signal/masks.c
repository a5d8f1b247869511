/* The guest's signal mask. The kernel has the same one, less the signals that are never blocked. */
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

#include "core/thread.h"
#include "linux/i386/i386.h"
#include "linux/process.h"
#include "linux/signal/state.h"
#include "linux/x86/gate.h"

/* Through the gate, so that a caught signal is never overtaken by another, nor blocked after the
 * kernel has handed it over. */
static long set_real_mask_unless_caught(SignalSet mask) {
    return GATE_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, (uintptr_t)&mask, 0, sizeof mask);
}

long signals_set_mask(Thread *thread, SignalSet mask) {
    SignalState *state = signal_state(thread);
    if (set_real_mask_unless_caught(mask & ~signals_never_blocked()))
        return SYSCALL_NOT_STARTED;
    state->mask = mask & ~UNBLOCKABLE_SIGNALS;
    if (state->held & ~mask)
        thread_attend(thread, ATTEND_SIGNAL);
    return 0;
}

long signals_block_all(void) {
    return set_real_mask_unless_caught(~FAULT_SIGNALS);
}

SignalSet signals_block_all_now(void) {
    SignalSet all = ~(SignalSet)0, old = 0;
    RAW_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &old, sizeof all);
    return old;
}

void signals_set_real_mask(SignalSet mask) {
    RAW_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

void signals_unblock(Thread *thread) {
    if (signals_set_mask(thread, signal_state(thread)->mask))
        thread_attend(thread, ATTEND_SIGNAL);
}

void signal_requeue(const siginfo_t *info) {
    RAW_SYSCALL(SYS_rt_tgsigqueueinfo, RAW_SYSCALL(SYS_getpid), RAW_SYSCALL(SYS_gettid),
                info->si_signo, info);
}

void signals_requeue_all(SignalState *state) {
    if (state->sent.info.si_signo)
        signal_requeue(&state->sent.info);
    state->sent.info.si_signo = 0;
    for (; state->held; state->held &= state->held - 1)
        signal_requeue(&state->held_info[__builtin_ctzl(state->held) + 1]);
}

long handle_sigprocmask(Syscall *call) {
    SignalSet old = signal_state(call->thread)->mask, set;
    int how = (int)call->arguments[0];
    if (call->arguments[3] != sizeof set)
        return -EINVAL;
    if (call->arguments[1]) {
        if (!guest_read(&set, call->arguments[1], sizeof set))
            return -EFAULT;
        if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
            return -EINVAL;
        set = how == SIG_BLOCK ? old | set : how == SIG_UNBLOCK ? old & ~set : set;
        if (signals_set_mask(call->thread, set))
            return SYSCALL_NOT_STARTED;
    }
    return !call->arguments[2] || guest_write(call->arguments[2], &old, sizeof old) ? 0 : -EFAULT;
}

long handle_sigpending(Syscall *call) {
    SignalSet pending = 0;
    long result = syscall_pass(call);
    if (!result && guest_read(&pending, call->arguments[0], call->arguments[1])) {
        pending |= signal_state(call->thread)->held;
        guest_write(call->arguments[0], &pending, call->arguments[1]);
    }
    return result;
}

/* A wait for all signals also takes the interrupt that was to fetch the thread for a detach. */
static long wait_for_signal(Syscall *call) {
    long result = syscall_pass(call);
    bool is_interrupt = result == INTERRUPT_SIGNAL && call->thread->cpu.attention & ATTEND_DETACH;
    return is_interrupt ? SYSCALL_NOT_STARTED : result;
}

long handle_sigtimedwait(Syscall *call) {
    SignalState *state = signal_state(call->thread);
    SignalSet wanted;
    if (call->arguments[3] != sizeof wanted || !state->held ||
        !guest_read(&wanted, call->arguments[0], sizeof wanted) || !(wanted & state->held))
        return wait_for_signal(call);
    int number = __builtin_ctzl(wanted & state->held) + 1;
    __atomic_fetch_and(&state->held, ~SIGNAL_BIT(number), __ATOMIC_RELAXED);
    siginfo_t info = state->held_info[number];
    if (call->abi == SYSCALL_ABI_32)
        i386_describe_signal(&state->held_info[number], &info);
    if (call->arguments[1] && !guest_write(call->arguments[1], &info, sizeof info))
        return -EFAULT;
    return number;
}

/* The argument that points at the mask, or at a block of this size whose first word does. */
typedef struct {
    int argument;
    size_t block_bytes;
} MaskPlace;

enum { LARGEST_MASK_BLOCK = 24 };

static MaskPlace place_of_waiting_mask(const Syscall *call) {
    enum { ENTER_WITH_EXTENDED_ARGUMENT = 8 };
    switch (call->number) {
    case SYS_rt_sigsuspend:
        return (MaskPlace){0, 0};
    case SYS_ppoll:
        return (MaskPlace){3, 0};
    case SYS_io_uring_enter:
        return (MaskPlace){4, call->arguments[3] & ENTER_WITH_EXTENDED_ARGUMENT ? LARGEST_MASK_BLOCK
                                                                                : 0};
    case SYS_pselect6:
    case SYS_io_pgetevents:
        return (MaskPlace){5, 2 * syscall_word_bytes(call)};
    default:
        return (MaskPlace){4, 0};
    }
}

typedef struct {
    uint8_t block[LARGEST_MASK_BLOCK];
    SignalSet mask;
} Substitute;

/* A detach has to be able to fetch the thread out of the call. False if it has no mask. */
static bool substitute_waiting_mask(Syscall *call, Substitute *own, SignalSet *mask) {
    MaskPlace place = place_of_waiting_mask(call);
    uint64_t *argument = &call->arguments[place.argument];
    GuestAddress address = place.block_bytes ? 0 : *argument;
    size_t pointer_bytes = place.block_bytes ? syscall_word_bytes(call) : 0;
    if (!*argument || !guest_read(own->block, *argument, place.block_bytes))
        return false;
    memcpy(&address, own->block, pointer_bytes);
    if (!address || !guest_read(mask, address, sizeof *mask))
        return false;
    if (!(*mask & SIGNAL_BIT(INTERRUPT_SIGNAL)))
        return true;
    own->mask = *mask & ~SIGNAL_BIT(INTERRUPT_SIGNAL);
    Substitute *given = memmove(syscall_buffer(call, own), own, sizeof *own);
    address = (uintptr_t)&given->mask;
    memcpy(given->block, &address, pointer_bytes);
    *argument = place.block_bytes ? (uintptr_t)given->block : address;
    return true;
}

/* A handler that such a call lets in runs with the call's mask, and returns to the old one. */
long handle_wait_with_mask(Syscall *call) {
    SignalState *state = signal_state(call->thread);
    Substitute own;
    SignalSet mask;
    if (!substitute_waiting_mask(call, &own, &mask))
        return syscall_pass(call);
    long result = state->held & ~mask ? -EINTR : syscall_pass(call);
    if (result == -EINTR && SIGNAL_BIT(INTERRUPT_SIGNAL) & mask &&
        state->sent.info.si_signo == INTERRUPT_SIGNAL && state->mask & SIGNAL_BIT(INTERRUPT_SIGNAL))
        return SYSCALL_NOT_STARTED;
    if (result == -EINTR && (state->sent.info.si_signo || state->held & ~mask)) {
        state->waiting_mask = mask & ~UNBLOCKABLE_SIGNALS;
        state->was_waiting = true;
        thread_attend(call->thread, ATTEND_SIGNAL);
    }
    return result;
}

long syscall_pass_exec(Syscall *call) {
    SignalState *state = signal_state(call->thread);
    SignalSet ignored = signals_describe(call->thread).ignored;
    if (set_real_mask_unless_caught(state->mask))
        return SYSCALL_NOT_STARTED;
    signals_hand_actions_to_kernel(state->actions, ignored);
    if (!state->sent.info.si_signo)
        signals_requeue_all(state);
    exec_last_step(call);
    long result = syscall_pass(call);
    signals_take_actions_back(state->actions, ignored);
    signals_unblock(call->thread);
    return result;
}
