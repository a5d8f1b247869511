/* The Linux side of a guest thread, and the calls that start and end threads and processes. */
#pragma once

#include <linux/sched.h>

#include "core/thread.h"
#include "host/host.h"
#include "linux/attach/attach.h"
#include "linux/process.h"
#include "linux/signal/state.h"

/* Kept for the next thread when its own has ended. */
typedef struct SystemThread {
    HostThreadBlock block; /* zeroed for the first thread, which has the process's own */
    char *signal_stack;
    struct SystemThread *next_spare;
    uint32_t in_use; /* cleared as the thread's very last act */
    uint64_t clone_flags;
    FoundCall found_call;
    ThreadIdentity identity;
    Actions own_actions; /* of a process that shares memory but not handlers */
    SignalState signals;
} SystemThread;

/* pool.c; these two need the engine lock. */
SystemThread *system_thread_take(void); /* null without memory */
void system_thread_retire(SystemThread *system);
/* On the thread itself: its ids and its signal stack. */
void system_thread_begin(Thread *thread);
void system_first_thread_begin(void);
SyscallHandler handle_exit, handle_exit_group;

/* All four calls in the terms of clone3, except that `stack` is the child's stack pointer. */
typedef struct {
    Syscall *call;
    struct clone_args arguments;
} Clone;

/* clone.c */
SyscallHandler handle_clone;
/* Gives the child's Machine, a copy of its parent's, what differs. */
void clone_prepare_machine(const Clone *clone, Machine *machine);
/* Makes the call. The child runs `start` on this stack, with this FS if it is not null. */
long clone_onto(const Clone *clone, char *stack_top, void *thread_pointer, void (*start)(void));
void clone_take_actions(const Clone *clone, SystemThread *child, Actions *own);

/* fork.c; signals are blocked. */
long clone_process(const Clone *clone);
long clone_borrowing_thread(const Clone *clone);
/* In a child with a copy of our memory: makes the calling thread its only one. */
void thread_survive_fork(Thread *self);
