/* Holding a process's threads still with ptrace, and making system calls on one of them.
 *
 * ptrace shows a 64-bit tracer the same registers for both word sizes. */
#pragma once

#include <sys/user.h>

#include "cli/attach/target.h"
#include "linux/attach/protocol.h"

typedef struct user_regs_struct Registers;

extern volatile int user_interrupted; /* by Ctrl-C or a signal like it */

/* A stopped thread, and the state that it is to go on with. */
typedef struct {
    int id;
    Registers registers;
    SignalSet mask;
    uint8_t *vectors; /* an XSAVE image; null until tracee_save_vectors */
    size_t vector_bytes;
    GuestAddress rseq_area;
} Tracee;

typedef struct {
    Target *target;
    Tracee *threads; /* the target's own `thread` comes first */
    size_t count;
    bool waits_its_turn; /* for another tracer, which may be a second hatpin detach */
    bool job_is_stopped; /* by SIGSTOP or its kin */
    GuestAddress syscall_site;
    bool first_is_borrowed;
    bool skips_calls; /* halt_step stops for signals only */
} Halt;

/* Stops a thread, or all that are not held yet. Both fail with a message if ptrace refuses, and the
 * first is false if the thread has ended. */
bool halt_thread(Halt *halt, int id);
void halt_all(Halt *halt);
/* Lets all threads go on as they were found. */
void halt_release(Halt *halt);
/* Lets them go on as they are set now. */
void halt_let_go(Halt *halt);
/* Makes a thread exit, and takes it off the list. */
void halt_end_thread(Halt *halt, size_t index);

/* Finds a system call instruction to use, and saves what running code on the first thread would
 * lose. False if the process has no such instruction. */
bool halt_borrow_first(Halt *halt, const Ledger *avoided /* or null */);
/* Gives the kernel's result, or minus ESRCH if the process has died. The number is the x86-64 one,
 * but a 32-bit process makes its own form of the call, and so takes its own structures. */
long halt_call(Halt *halt, long number, const uint64_t arguments[6]);
#define HALT_CALL(halt, number, ...) halt_call(halt, number, (const uint64_t[6]){__VA_ARGS__})

void tracee_save_vectors(Tracee *tracee);
/* The thread as the engine takes it. */
void tracee_describe(const Target *target, Tracee *tracee, FoundThread *found);

typedef struct {
    GuestAddress pc, stack_pointer, thread_pointer;
    uint64_t argument;
    SignalSet open; /* all other signals are blocked */
} Aim;

/* Sets the thread up to run 64-bit code. */
void tracee_aim(const Tracee *tracee, Aim aim);

/* What a borrowed thread has stopped for. */
typedef enum { STOP_ENTRY, STOP_EXIT, STOP_OWN_SIGNAL, STOP_INTERRUPTED, STOP_GONE } StopKind;
typedef struct {
    StopKind kind;
    int signal;
    bool is_narrow; /* the entry is that of an i386 call */
} Stop;

/* Runs the first thread, with this signal or 0, up to a system call's entry or exit, or a signal
 * that it has brought on itself. Signals from elsewhere are left pending. */
Stop halt_step(Halt *halt, int signal, bool may_be_interrupted);
Registers halt_registers(const Halt *halt);
void halt_set_registers(const Halt *halt, const Registers *registers);
