/* What the engine does for the tool API. Any thread may call these unless it says otherwise. */
#pragma once

#include "core/hooks.h"

/* Loads the program and runs it. The tool's main ends here. */
_Noreturn void engine_run_program(void);
int engine_word_size(void); /* the guest's; known before the tool's main */
/* How many words at the start of a command name a loader that the tool is not to see, as Wine's. */
int engine_loader_words(const char *path, char *const *arguments);
/* The system's id for the process, which a child that the tool forks by itself does not have. */
int engine_process_id(void);

/* Recursive. Serialises translation and hooks, and is the tool's client lock too. */
void engine_lock(void);
void engine_unlock(void);

/* Attached processes. The first function visits nothing in a launched one. */
typedef struct {
    GuestAddress start, end;
    bool is_writable, is_shared;
    const char *name;
} FoundMemory;
void engine_visit_found_memory(void (*visit)(const FoundMemory *memory, void *data), void *data);
void engine_set_detach_status(int status); /* of the command that asks for the detach */

/* Threads. */
enum { MAX_THREADS = 8192, NO_THREAD_ID = -1 };
int engine_found_threads(void);      /* by an attach; 0 if the program was launched */
Thread *engine_thread(void);         /* the caller, or null on one of the tool's own threads */
Thread *engine_thread_by_id(int id); /* null if none; the result lasts while that thread does */
Machine *thread_machine(Thread *thread);
int thread_id(const Thread *thread);          /* small, from 0, and reused after the thread ends */
uint64_t thread_serial(const Thread *thread); /* never reused */
int thread_system_id(const Thread *thread);
int thread_parent_system_id(const Thread *thread); /* 0 for the first thread */
bool thread_is_in_cache(const Thread *thread);     /* or in tool code that was called lightly */
bool thread_is_announced(const Thread *thread);    /* to hooks.thread_start, and not yet ended */
/* Whether the thread is a process of its own that shares memory with its parent, as after vfork.
 * What it changes in the engine's memory, the parent sees, and nothing that it allocates or locks
 * is released by a successful exec. Its stack is reclaimed. */
bool thread_borrows_memory(const Thread *thread);
/* Ids for the tool's own threads, from the same range. NO_THREAD_ID when they run out. */
int engine_claim_thread_id(uint64_t *serial);
void engine_release_thread_id(int id);
/* Starts a guest thread with this state. */
bool engine_spawn_guest_thread(const Machine *start);

/* Brings all other guest threads to a halt with exact Machines, which may then be changed. Threads
 * in a system call count as stopped. Call it without the engine lock. False if another thread is
 * stopping them already; a guest caller is then held until they resume. */
bool engine_stop_threads(void);
void engine_resume_threads(void);
/* For a process that is about to end: lets go of the engine lock, and stops the other threads but
 * for those that stay blocked in tool code. */
void engine_stop_threads_for_good(void);
/* Whether a signal or a stop is waiting for the caller to leave tool code. */
bool engine_action_pending(const Thread *thread);

/* Control. These need a guest thread, in a full call, `intercept` or a hook. */
_Noreturn void engine_execute_at(const Machine *state);
/* Raises a fault in the guest as if the instruction at `state` had. */
_Noreturn void engine_raise(const Machine *state, const SignalReport *report);
/* Calls guest code from `state`, whose pc is the function and whose stack pointer points at the
 * slot for the return address, which the engine fills in. Leaves the state at the return in `state`
 * and the thread's Machine as it was. An interception of that pc is passed over once. The engine
 * lock is released meanwhile. */
void engine_call_guest(Machine *state, bool instrumented);
/* From `intercept`: the thread runs the guest's own code at its pc, once. */
void engine_pass_interception(Thread *thread);

_Noreturn void thread_exit(Thread *thread, int status); /* the caller's own */
_Noreturn void engine_exit(int status);                 /* with the exit hooks; any thread */
void engine_detach(void); /* returns at once; threads go native soon after */

/* Has hooks.signal see this signal; with `unblockable` even while the guest blocks it. */
void engine_watch_signal(int number, bool watched, bool unblockable);

/* Code is translated again when next reached. A running trace may finish first. */
void engine_invalidate(GuestAddress start, GuestAddress end);
void engine_invalidate_all(void);
size_t engine_cache_used(void);
size_t engine_cache_limit(void);
void engine_set_cache_limit(size_t bytes);

/* Copies until a fault on either side, and returns the number of bytes copied. */
size_t guest_copy(void *to, const void *from, size_t size);
/* What stopped the calling thread's last short guest_copy. */
SignalReport guest_copy_fault(void);
bool guest_read(void *to, GuestAddress from, size_t size);
bool guest_write(GuestAddress to, const void *from, size_t size);
/* Returns the length, or minus EFAULT or ENAMETOOLONG. */
long guest_read_string(char *to, GuestAddress from, size_t capacity);
