/* A sleep before the verdict would cost its time in every run. And a real PTRACE_TRACEME would
 * stop the run at each signal, the engine's own included. */
#include <errno.h>
#include <sys/ptrace.h>

#include "solve/counter.h"

typedef struct {
    ADDRINT ptrace, nanosleep, clock_nanosleep, clock_nanosleep_time64;
} CallNumbers;

static const CallNumbers numbers_64 = {101, 35, 230, 230}, numbers_32 = {26, 162, 267, 407};

static bool has_threads, is_traced;

static void answer(CONTEXT *context, ADDRINT result) {
    enum { SYSCALL_INSTRUCTION_BYTES = 2 };
    PIN_SetContextReg(context, REG_GAX, result);
    PIN_SetContextReg(context, REG_INST_PTR,
                      PIN_GetContextReg(context, REG_INST_PTR) + SYSCALL_INSTRUCTION_BYTES);
}

static void on_syscall(THREADID thread, CONTEXT *context, SYSCALL_STANDARD standard, void *unused) {
    const CallNumbers *calls = standard == SYSCALL_STANDARD_IA32E_LINUX ? &numbers_64 : &numbers_32;
    ADDRINT number = PIN_GetSyscallNumber(context, standard);
    bool sleeps = number == calls->nanosleep || number == calls->clock_nanosleep ||
                  number == calls->clock_nanosleep_time64;
    /* With threads, a sleep may be there to let another one work. */
    if (sleeps && !has_threads) {
        answer(context, 0);
    } else if (number == calls->ptrace &&
               PIN_GetSyscallArgument(context, standard, 0) == PTRACE_TRACEME) {
        answer(context, is_traced ? -EPERM : 0);
        is_traced = true;
    }
}

static void on_thread_start(THREADID thread, CONTEXT *context, INT32 flags, void *unused) {
    has_threads |= thread != 0;
}

static void in_forked_child(THREADID thread, const CONTEXT *context, void *unused) {
    has_threads = is_traced = false;
}

void disarm_defences(void) {
    PIN_AddSyscallEntryFunction(on_syscall, NULL);
    PIN_AddThreadStartFunction(on_thread_start, NULL);
    PIN_AddForkFunction(FPOINT_AFTER_IN_CHILD, in_forked_child, NULL);
}
