/* What halt.c and borrow.c share. */
#pragma once

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "cli/attach/tracing.h"

enum { SYSCALL_STOP = SIGTRAP | 0x80 };

static inline long trace(int request, int thread, uint64_t address, uint64_t data) {
    return RAW_SYSCALL(SYS_ptrace, request, thread, address, data);
}

static inline void set_mask(int thread, SignalSet mask) {
    trace(PTRACE_SETSIGMASK, thread, sizeof mask, (uintptr_t)&mask);
}

static inline SignalSet get_mask(int thread) {
    SignalSet mask = 0;
    trace(PTRACE_GETSIGMASK, thread, sizeof mask, (uintptr_t)&mask);
    return mask;
}

static inline bool is_event_stop(int status) {
    return status >> 16 == PTRACE_EVENT_STOP;
}

/* Raised by the thread's own instruction, and not sent. */
static inline bool is_fault(const siginfo_t *info) {
    return info->si_code > 0 && SIGNAL_BIT(info->si_signo) & (FAULT_SIGNALS | SIGNAL_BIT(SIGSYS));
}

enum { WAIT_ENDED = 0, WAIT_INTERRUPTED = -1 };

/* Gives the status of the stop. A first thread's end is not reported while others live, so the wait
 * looks up now and then. */
int await_stop(const Halt *halt, int thread, bool may_be_interrupted);
/* Signals that come first are delivered. Any stop uses up the request, so it is made again. */
int await_interrupt(const Halt *halt, int thread, bool may_be_interrupted);
void restore_borrowed(const Halt *halt);
