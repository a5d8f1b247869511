/* What the core asks of the operating system. */
#pragma once

#include "base/ranges.h"
#include "core/hooks.h"

/* Zeroed memory, or null. The cache is executable and aligned for the branch tables. Dense data
 * will all be touched. */
void *system_map_cache(size_t size);
void *system_map_data(size_t size);
void *system_map_dense_data(size_t size);
void *system_map_stack(size_t size); /* its lowest page is a guard */
void system_unmap(void *memory, size_t size);

/* Sleeps while the word has this value, for at most this long if that is not negative. */
void system_wait(uint32_t *word, uint32_t value, int milliseconds);
void system_wake(uint32_t *word);

/* Makes a thread that is in the cache notice its attention word. */
void system_interrupt(Thread *thread);

/* Makes the guest's call; the Machine's pc is the instruction. False if it was not started, since
 * the thread needs attention first. */
bool system_call(Thread *thread, SyscallAbi abi, int length);
/* By the low 16 bits of its number: whether translated code may make a call by itself. The review
 * ends that once it has to, and so follows every change under the engine lock. */
extern uint8_t system_shortcuts[1 << 16];
void system_open_shortcuts(void);
void system_review_shortcuts(void);
void system_deliver_signals(Thread *thread);
/* Has this fault delivered before the thread runs another instruction. */
void system_raise(Thread *thread, const SignalReport *report);

typedef enum {
    FAULT_FETCH,
    FAULT_INVALID,
    FAULT_PROTECTION,
    FAULT_STACK,
    FAULT_EMULATED_STORE, /* of an instruction that the kernel runs for the processor */
    FAULT_SINGLE_STEP
} FaultKind;
SignalReport system_describe_fault(FaultKind kind, GuestAddress address);

/* For code at an address that the engine never saw being mapped. Reports it to code_map_set. */
void system_discover_code(GuestAddress address);
/* Runs what the system provides at addresses that hold no code. False if there is nothing. */
bool system_emulate_at(Thread *thread);

/* Takes write access from writable code, or gives it back. */
bool system_protect_code(GuestAddress start, GuestAddress end, bool protect);

/* Guest code that the system sends to `abort` if the thread is preempted in it. */
typedef struct {
    GuestAddress start, end, abort;
} Restartable;

/* The first that ends after `address`; it starts at UINT64_MAX if there is none. */
Restartable system_next_restartable(GuestAddress address);
/* Makes the sequence that the calling thread may be in fail. The system overlooks a thread that
 * waits in the engine, and must not be left pointing into a generation that the thread has left. */
void system_cancel_restartable(void);

/* Whether the engine's or the tool's memory at this address will never change, and whether it is
 * an ordinary variable, which no other process sees. */
bool system_is_constant(uint64_t address);
bool system_is_variable(uint64_t address);

/* The symbol, or else the file and offset, of the engine's or the tool's code. */
void system_name_code(const void *address, char *name, size_t capacity);

/* Loads the program and gives the first thread its state. */
void system_start_program(Thread *thread, LoadedProgram *loaded);
/* A thread in a prelude runs a loader that the tool is not to see. Ends that and announces the
 * thread, if the Machine's pc is the program's own first instruction. */
void system_check_prelude(Thread *thread);
/* After the tool has seen the program's images, and before any thread runs. */
void system_release_program(Thread *thread);
void system_found_thread_announced(void);
_Noreturn void system_exit(int status);
/* Whether the detach was asked for from outside the process, which ends the tool's run. */
bool system_detach_is_requested(void);
/* In this order: on each thread, on one thread once all have arrived, and on each again. */
void system_await_detach(void);
void system_prepare_detach(void);
_Noreturn void system_go_native(Thread *thread);
