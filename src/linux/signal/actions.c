/* Which signals the engine catches. It does so only where it must: for the guest's handlers, for
 * faults, and for a tool that has to hear of a signal or of the process's end. */
#include <sys/syscall.h>

#include "base/options.h"
#include "core/thread.h"
#include "host/host.h"
#include "linux/i386/i386.h"
#include "linux/signal/catch.h"
#include "linux/signal/state.h"
#include "linux/x86/gate.h"

static SignalSet watched, watched_when_blocked;
static Actions first_actions;
static Actions *process_actions; /* null until the guest starts */

bool signal_is_watched(int number) {
    return watched & SIGNAL_BIT(number);
}

SignalSet signals_never_blocked(void) {
    return FAULT_SIGNALS | watched_when_blocked;
}

bool signal_stops_process(int number) {
    return number == SIGSTOP || number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

bool signal_ends_process(int number) {
    return number != SIGCHLD && number != SIGCONT && number != SIGURG && number != SIGWINCH &&
           !signal_stops_process(number);
}

static bool is_caught(int number, const Action *action) {
    if (action->handler > HANDLER_IGNORE || (FAULT_SIGNALS | watched) & SIGNAL_BIT(number))
        return true;
    bool end_matters = options.tool_file || options.stats;
    return action->handler == HANDLER_DEFAULT &&
           (host_tool_handler(number) || (end_matters && signal_ends_process(number)));
}

static void set_real_action(int number, const Action *action) {
    if (action->flags & ACTION_I386 && action->handler > HANDLER_IGNORE)
        i386_set_real_action(number, action);
    else
        RAW_SYSCALL(SYS_rt_sigaction, number, action, NULL, sizeof(SignalSet));
}

static void install(int number, const Action *guest) {
    if (!is_caught(number, guest)) {
        set_real_action(number, guest);
        return;
    }
    uint64_t flags = guest->flags & (SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT);
    if (guest->handler <= HANDLER_IGNORE)
        flags |= SA_RESTART;
    if (guest->handler == HANDLER_IGNORE && number == SIGCHLD)
        flags |= SA_NOCLDWAIT;
    set_real_action(number, &(Action){.handler = (uintptr_t)catch_signal,
                                      .flags = flags | SA_SIGINFO | SA_ONSTACK | ACTION_RESTORER,
                                      .restorer = (uintptr_t)gate_return_from_handler,
                                      .mask = ~(SignalSet)0});
}

void signal_set_action(Actions *actions, int number, Action action) {
    actions->of[number] = action;
    install(number, &action);
}

#define FOR_EACH_SIGNAL(number, set)                                                               \
    for (int number = 1; (number) <= LAST_SIGNAL; (number)++)                                      \
        if ((set) & ~UNBLOCKABLE_SIGNALS & SIGNAL_BIT(number))

void signals_reset_handlers(Actions *actions) {
    FOR_EACH_SIGNAL(number, ~(SignalSet)0) {
        if (actions->of[number].handler > HANDLER_IGNORE)
            signal_set_action(actions, number, (Action){0});
    }
}

void signals_hand_actions_to_kernel(const Actions *actions, SignalSet which) {
    FOR_EACH_SIGNAL(number, which) {
        set_real_action(number, &actions->of[number]);
    }
}

void signals_take_actions_back(const Actions *actions, SignalSet which) {
    FOR_EACH_SIGNAL(number, which) {
        install(number, &actions->of[number]);
    }
}

static void read_inherited(SignalSet which) {
    FOR_EACH_SIGNAL(number, which) {
        Action *action = &first_actions.of[number];
        RAW_SYSCALL(SYS_rt_sigaction, number, NULL, action, sizeof(SignalSet));
        if (is_caught(number, action))
            install(number, action);
    }
}

void signals_catch_faults(void) {
    read_inherited(FAULT_SIGNALS);
}

static void install_again(int number) {
    engine_lock();
    if (process_actions && !(UNBLOCKABLE_SIGNALS & SIGNAL_BIT(number)))
        install(number, &process_actions->of[number]);
    engine_unlock();
}

void signals_start(SignalState *state) {
    state->actions = process_actions = &first_actions;
    host_on_tool_handler = install_again;
    read_inherited(~FAULT_SIGNALS);
    /* An attach finds handlers, and the kernel does not say which frame they get. */
    FOR_EACH_SIGNAL(number, engine_word_size() == 4 ? ~(SignalSet)0 : 0) {
        first_actions.of[number].flags |= ACTION_I386;
    }
}

Actions *signals_process_actions(void) {
    return process_actions;
}

void engine_watch_signal(int number, bool is_watched, bool unblockable) {
    SignalSet bit = SIGNAL_BIT(number) & ~UNBLOCKABLE_SIGNALS;
    engine_lock();
    watched = is_watched ? watched | bit : watched & ~bit;
    watched_when_blocked = unblockable ? watched_when_blocked | bit : watched_when_blocked & ~bit;
    install_again(number);
    /* A delivery ends by setting the real mask. */
    FOR_EACH_THREAD(thread) {
        thread_interrupt(thread, ATTEND_SIGNAL);
    }
    engine_unlock();
}

GuestSignalSets signals_describe(Thread *thread) {
    const SignalState *state = signal_state(thread);
    GuestSignalSets sets = {.blocked = state->mask, .held = state->held};
    FOR_EACH_SIGNAL(number, ~(SignalSet)0) {
        GuestAddress handler = state->actions->of[number].handler;
        sets.ignored |= handler == HANDLER_IGNORE ? SIGNAL_BIT(number) : 0;
        sets.caught |= handler > HANDLER_IGNORE ? SIGNAL_BIT(number) : 0;
    }
    return sets;
}
