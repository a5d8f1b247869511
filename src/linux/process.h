/* The parts of a Linux process that stand apart from translation: loading, identity, exec and
 * seccomp. */
#pragma once

#include "core/engine.h"
#include "linux/syscall.h"

/* Opens options.program_file, follows #! lines and checks the result, failing as a shell would.
 * Runs before the tool is loaded. Returns the guest's word size. */
int program_open(void);

/* Maps the program and its interpreter where the kernel would, builds the initial stack on the
 * process's real stack below `stack_limit`, and takes on the program's name, command line,
 * environment, auxiliary vector and break. Reports each executable range to memory_note_code. */
void program_load(GuestAddress stack_limit, LoadedProgram *loaded);

/* Tells the translator about guest memory that it did not see being mapped. */
void memory_note_code(GuestAddress start, GuestAddress end, int protection);

/* Handlers for calls that could reveal or disturb the engine's presence, and for brk and exec.
 * Null for all others. */
SyscallHandler *process_syscall_handler(long number);

/* Those, and the engine's own for the calls that edit memory, signals and threads. */
SyscallHandler *syscall_handler(const Syscall *call);
/* A call with the number that the guest gave, and no thread or arguments yet. */
Syscall syscall_numbered(SyscallAbi abi, long number);

/* The resource limits that the guest believes it has, where the kernel's are wider. */
enum { VIRTUAL_LIMIT_COUNT = 3 };
typedef struct {
    struct {
        uint64_t soft, hard;
    } value[VIRTUAL_LIMIT_COUNT];
    bool is_set[VIRTUAL_LIMIT_COUNT];
} VirtualLimits;

/* What each thread inherits from its creator and keeps for the files named here. */
typedef struct {
    struct SeccompFilter *filters;
    uint8_t seccomp_mode;
    bool synced_no_new_privileges; /* passed on by another thread's filter, unknown to the kernel */
    bool has_own_limits;           /* only a thread that borrows memory does */
    VirtualLimits own_limits;
} ThreadIdentity;

ThreadIdentity *thread_identity(Thread *thread);
/* The first thread's, which a followed exec may have passed on. After program_open. */
ThreadIdentity process_first_identity(void);

/* Judges a call by the thread's filters; asked only when seccomp_mode is set. True lets it run.
 * Otherwise `result` is its result, and any signal has been raised. Machine.pc is already past the
 * instruction. */
bool seccomp_allows(Syscall *call, long *result);
/* Hands the calling thread's filters to the kernel, before it goes native. */
void seccomp_install_for_real(Thread *thread);

/* Provided by the signal code, for seccomp. */
void signal_raise_seccomp(Syscall *call, int filter_data, uint32_t architecture);
_Noreturn void signal_kill_process(Thread *thread, int number);

/* Provided by the signal code, for exec. Gives the kernel the guest's true mask and ignored
 * signals, makes the call, and takes them back if it fails. Like syscall_pass it may return
 * SYSCALL_NOT_STARTED. */
long syscall_pass_exec(Syscall *call);
/* For syscall_pass_exec to call last of all. A program that goes native gets its limits and
 * filters for real here, and those may forbid anything but the exec. */
void exec_last_step(Syscall *call);

/* Says on hatpin's standard error whether the engine or the tool crashed at `physical`, with the
 * thread, the guest address (0 if unknown) and a backtrace. Called from the signal handler.
 * `routine` is the analysis routine whose copy in the cache faulted, or null. */
void crash_report(const SignalReport *report, const Machine *physical, GuestAddress guest_pc,
                  void (*routine)(void));
