/* The virtual part of the guest's signal state, and what the files of this folder share. */
#pragma once

#include <signal.h>

#include "linux/signal/signals.h"
#include "linux/syscall.h"

enum { LAST_SIGNAL = 64, ACTION_RESTORER = 0x04000000 };
/* Set by a 32-bit call, so that the handler gets a 32-bit frame. The guest never sees this flag. */
enum { ACTION_I386 = 0x02000000 };
#define STACK_AUTODISARM (1u << 31)

#define UNBLOCKABLE_SIGNALS (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))
#define FAULT_SIGNALS                                                                              \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |          \
     SIGNAL_BIT(SIGTRAP))

/* Carries the engine's interrupts, and requests to detach. */
enum { INTERRUPT_SIGNAL = SIGFPE };

/* As the kernel takes it. */
typedef struct {
    GuestAddress handler;
    uint64_t flags;
    GuestAddress restorer;
    SignalSet mask;
} Action;

enum { HANDLER_DEFAULT = 0, HANDLER_IGNORE = 1 };

/* Shared by the threads of a process, under the engine lock. */
typedef struct {
    Action of[LAST_SIGNAL + 1];
} Actions;

typedef struct {
    siginfo_t info; /* si_signo is 0 if there is none */
    bool is_fault;
    bool restarts; /* the processor stopped before the instruction, and so set the resume flag */
} Caught;

typedef struct {
    Actions *actions;
    SignalSet mask;
    SignalSet waiting_mask; /* that of an interrupted sigsuspend or its kin, if `was_waiting` */
    bool was_waiting;
    bool is_in_exec; /* an interrupt would stay pending, and kill the next program */
    stack_t alternate;
    uint64_t trap, error, fault_address; /* of the last fault: every frame shows them */
    Caught fault, sent;
    SignalSet held; /* arrived although the guest blocks them */
    siginfo_t held_info[LAST_SIGNAL + 1];
} SignalState;

SignalState *signal_state(Thread *thread);

/* actions.c */
void signals_catch_faults(void);
void signals_start(SignalState *state); /* reads what the process inherited */
Actions *signals_process_actions(void); /* null before that */
void signal_set_action(Actions *actions, int number, Action action);
void signals_reset_handlers(Actions *actions);
void signals_hand_actions_to_kernel(const Actions *actions, SignalSet which);
void signals_take_actions_back(const Actions *actions, SignalSet which);
bool signal_is_watched(int number);
SignalSet signals_never_blocked(void);
bool signal_ends_process(int number); /* by default */
bool signal_stops_process(int number);

/* masks.c */
/* Both give 0, or SYSCALL_NOT_STARTED if a signal has been caught; then nothing has changed. */
long signals_set_mask(Thread *thread, SignalSet mask);
long signals_block_all(void);
SignalSet signals_block_all_now(void); /* returns the real mask as it was */
void signals_set_real_mask(SignalSet mask);
/* Gives the kernel the guest's mask again, unless a delivery is due, which will. */
void signals_unblock(Thread *thread);
/* Hands a signal back to the kernel, for this thread. */
void signal_requeue(const siginfo_t *info);
void signals_requeue_all(SignalState *state);
/* Whether this result is a signalfd's report of the engine's own interrupt. */
bool interrupt_was_read(const Syscall *call, long result);

SyscallHandler handle_sigprocmask, handle_sigpending, handle_sigtimedwait, handle_wait_with_mask;

/* calls.c */
/* For the signal in the call's first argument. `wanted` may be null. */
long signal_exchange_action(const Syscall *call, const Action *wanted, Action *old);
bool is_on_alternate_stack(const SignalState *state, GuestAddress stack_pointer);
long signal_set_alternate_stack(SignalState *state, stack_t stack, GuestAddress stack_pointer);
SyscallHandler handle_sigaction, handle_sigaltstack, handle_sigreturn;

/* deliver.c */
void signal_raise_fault(Thread *thread, const siginfo_t *info);
/* A fault that the processor raises, whose vector is in the thread's signal state already. */
void signal_raise_exception(Thread *thread, const siginfo_t *info);
SignalReport signal_report_of(const siginfo_t *info, bool is_fault, uint64_t trap, uint64_t error);

/* x86/frame.c */
/* Moves the Machine into the handler. False if the frame cannot be written. */
bool frame_push(Thread *thread, const Caught *caught, const Action *action);
/* Returns through the frame at the stack pointer: 0, SYSCALL_NOT_STARTED or minus EFAULT. */
long frame_pop(const Syscall *call);
/* Hands the thread to the processor with the Machine's state. All signals are blocked. */
_Noreturn void frame_go_native(Thread *thread, SignalSet mask);
