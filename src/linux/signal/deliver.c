/* Does with a caught signal what the kernel would have, once the thread's Machine is exact. */
#include <sys/syscall.h>

#include "base/options.h"
#include "base/stats.h"
#include "core/process.h"
#include "core/system.h"
#include "host/host.h"
#include "linux/attach/attach.h"
#include "linux/process.h"
#include "linux/restartable.h"
#include "linux/signal/state.h"

SignalReport signal_report_of(const siginfo_t *info, bool is_fault, uint64_t trap, uint64_t error) {
    return (SignalReport){.number = info->si_signo,
                          .code = info->si_code,
                          .is_fault = is_fault,
                          .address = is_fault ? (uintptr_t)info->si_addr : 0,
                          .trap = trap,
                          .error = error};
}

void signal_raise_fault(Thread *thread, const siginfo_t *info) {
    signal_state(thread)->fault = (Caught){.info = *info, .is_fault = true};
    thread_attend(thread, ATTEND_SIGNAL);
}

void signal_raise_exception(Thread *thread, const siginfo_t *info) {
    enum { TRAP_OVERFLOW = 4 };
    SignalState *state = signal_state(thread);
    signal_raise_fault(thread, info);
    state->fault.restarts = info->si_signo != SIGTRAP && state->trap != TRAP_OVERFLOW;
}

void system_raise(Thread *thread, const SignalReport *report) {
    enum { TRAP_PAGE_FAULT = 14 };
    SignalState *state = signal_state(thread);
    siginfo_t info = {.si_signo = report->number, .si_code = report->code};
    info.si_addr = guest_pointer(report->address);
    state->trap = report->trap;
    state->error = report->error;
    if (report->trap == TRAP_PAGE_FAULT)
        state->fault_address = report->address;
    signal_raise_exception(thread, &info);
}

void signal_raise_seccomp(Syscall *call, int filter_data, uint32_t architecture) {
    enum { CODE_SECCOMP = 1 };
    siginfo_t info = {.si_signo = SIGSYS, .si_code = CODE_SECCOMP, .si_errno = filter_data};
    info.si_call_addr = guest_pointer(thread_machine(call->thread)->pc);
    info.si_syscall = (int)syscall_given_number(call);
    info.si_arch = architecture;
    signal_raise_fault(call->thread, &info);
}

/* The signal strikes once the guest's registers are back, so a core dump shows those. */
static _Noreturn void die(Thread *thread, const siginfo_t *info) {
    int number = info->si_signo;
    signals_set_real_mask(~FAULT_SIGNALS);
    if (!thread_borrows_memory(thread)) {
        CALL_HOOK(context_change, thread, CHANGE_FATAL, thread_machine(thread), number);
        process_finish(128 + number);
    }
    signals_block_all_now();
    RAW_SYSCALL(SYS_rt_sigaction, number, &(Action){0}, NULL, sizeof(SignalSet));
    signal_requeue(info);
    frame_go_native(thread, ~SIGNAL_BIT(number));
}

void signal_kill_process(Thread *thread, int number) {
    die(thread, &(siginfo_t){.si_signo = number, .si_code = SI_KERNEL});
}

static bool tool_lets_through(Thread *thread, const Caught *caught, const Action *action) {
    if (!hooks.signal || !signal_is_watched(caught->info.si_signo))
        return true;
    const SignalState *state = signal_state(thread);
    SignalReport report =
        signal_report_of(&caught->info, caught->is_fault, state->trap, state->error);
    report.has_handler = action->handler > HANDLER_IGNORE;
    return hooks.signal(thread, &report);
}

static void run_handler(Thread *thread, const Caught *caught, Action action) {
    SignalState *state = signal_state(thread);
    int number = caught->info.si_signo;
    rseq_abort(thread);
    found_call_meet_handler(thread, action.flags);
    Machine before;
    if (hooks.context_change)
        before = *thread_machine(thread);
    if (action.flags & (uint32_t)SA_RESETHAND)
        signal_set_action(state->actions, number,
                          (Action){HANDLER_DEFAULT, action.flags, action.restorer, action.mask});
    if (!frame_push(thread, caught, &action)) {
        if (number == SIGSEGV)
            signal_kill_process(thread, SIGSEGV);
        signal_raise_fault(thread, &(siginfo_t){.si_signo = SIGSEGV, .si_code = SI_KERNEL});
        return;
    }
    stats.signals++;
    state->mask = (state->was_waiting ? state->waiting_mask : state->mask) | action.mask |
                  (action.flags & SA_NODEFER ? 0 : SIGNAL_BIT(number));
    state->was_waiting = false;
    thread->version = 0;
    thread->repeats_at = 0;
    thread->due_syscall.pc = 0;
    if (hooks.context_change)
        hooks.context_change(thread, CHANGE_TO_HANDLER, &before, number);
}

static void act_by_default(Thread *thread, Caught *caught) {
    int number = caught->info.si_signo;
    void (*tool_handler)(int, void *, void *) = host_tool_handler(number);
    if (tool_handler && !caught->is_fault)
        tool_handler(number, &caught->info, NULL);
    else if (signal_stops_process(number))
        RAW_SYSCALL(SYS_kill, thread->process_id, SIGSTOP);
    else if (signal_ends_process(number))
        die(thread, &caught->info);
}

static SignalSet mask_in_force(const SignalState *state) {
    return state->was_waiting ? state->waiting_mask : state->mask;
}

static void put_off(SignalState *state, const siginfo_t *info) {
    if (!(signals_never_blocked() & SIGNAL_BIT(info->si_signo))) {
        signal_requeue(info);
    } else if (!(state->held & SIGNAL_BIT(info->si_signo))) {
        state->held_info[info->si_signo] = *info;
        __atomic_fetch_or(&state->held, SIGNAL_BIT(info->si_signo), __ATOMIC_RELAXED);
    }
}

static void deliver(Thread *thread, Caught caught) {
    SignalState *state = signal_state(thread);
    int number = caught.info.si_signo;
    if (number == SIGSYS && caught.info.si_code > 0 && !caught.info.si_call_addr)
        caught.info.si_call_addr = guest_pointer(thread_machine(thread)->pc);
    if (number == SIGTRAP && caught.info.si_code == TRAP_HWBKPT && !caught.info.si_addr)
        caught.info.si_addr = guest_pointer(thread_machine(thread)->pc);
    bool blocked = mask_in_force(state) & SIGNAL_BIT(number);
    bool tool_sees_it = caught.is_fault || !blocked ||
                        (signals_never_blocked() & ~FAULT_SIGNALS & SIGNAL_BIT(number));
    LOG_TO(SIGNAL, "signal %d, code %d, at %#lx", number, caught.info.si_code,
           thread_machine(thread)->pc);
    if (tool_sees_it && !tool_lets_through(thread, &caught, &state->actions->of[number]))
        return;
    Action action = state->actions->of[number];
    if (caught.is_fault && (blocked || action.handler == HANDLER_IGNORE))
        die(thread, &caught.info);
    if (blocked)
        put_off(state, &caught.info);
    else if (action.handler > HANDLER_IGNORE)
        run_handler(thread, &caught, action);
    else if (action.handler == HANDLER_DEFAULT)
        act_by_default(thread, &caught);
}

static bool take(Caught *slot, Caught *taken) {
    if (!slot->info.si_signo)
        return false;
    *taken = *slot;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    slot->info.si_signo = 0;
    return true;
}

static bool take_held(SignalState *state, Caught *taken) {
    SignalSet ready = state->held & ~mask_in_force(state);
    if (!ready)
        return false;
    int number = __builtin_ctzl(ready) + 1;
    *taken = (Caught){.info = state->held_info[number]};
    __atomic_fetch_and(&state->held, ~SIGNAL_BIT(number), __ATOMIC_RELAXED);
    return true;
}

void system_deliver_signals(Thread *thread) {
    SignalState *state = signal_state(thread);
    Caught caught;
    engine_lock();
    while (take(&state->fault, &caught) || take(&state->sent, &caught) || take_held(state, &caught))
        deliver(thread, caught);
    engine_unlock();
    state->was_waiting = false;
    signals_unblock(thread);
}
