/* A guest thread. It lies in the thread-local storage of the engine's libc, so it exists, zeroed,
 * on the tool's own threads too. */
#pragma once

#include "core/engine.h"
#include "x86/cpu.h"

/* A system call whose analysis calls have run, and which has yet to start. */
typedef struct {
    GuestAddress pc; /* 0 if there is none */
    uint8_t abi, length;
} DueSyscall;

struct Thread {
    Cpu cpu;
    bool is_guest;
    bool announced;      /* the tool has had its thread_start, and no thread_end yet */
    bool was_found;      /* running already, by an attach */
    bool is_own_process; /* that shares this one's memory */
    bool is_lent;        /* to such a process, its child, while it waits */
    bool passes_interception;
    bool detach_deferred, awaits_detach;
    uint16_t version;
    bool is_uninstrumented; /* all of its code is in VERSION_UNINSTRUMENTED for now */
    bool is_in_prelude;     /* and stays there until system_check_prelude ends that */
    uint32_t interrupt_in_flight;
    uint64_t serial;
    int system_id, parent_system_id, process_id;
    DueSyscall due_syscall;
    GuestAddress repeats_at; /* the pc, if the rep instruction there is past its first iteration */
    struct Activation *activation;
    struct SystemThread *system;
    Thread *next, *previous;
};
_Static_assert(sizeof(Thread) <= THREAD_STORAGE_BYTES, "the engine program reserves this much");

static inline Thread *current_thread(void) {
    return (Thread *)current_cpu();
}

/* The list needs the engine lock. */
extern Thread *first_thread;
#define FOR_EACH_THREAD(thread)                                                                    \
    for (Thread *thread = first_thread; thread; (thread) = (thread)->next)

/* Enters a zeroed thread into the list. False if there are too many. */
bool thread_register(Thread *thread);
void thread_unregister(Thread *thread);
int threads_alive(void);
/* In a forked child. */
void threads_keep_only(Thread *survivor);
/* Tells the tool of a registered thread. */
void thread_announce(Thread *thread, uint64_t clone_flags);
/* Does that, unless the thread is in a prelude, and runs the guest from its Machine. */
_Noreturn void thread_run(Thread *thread, uint64_t clone_flags, char *stack_top);

/* Sets attention bits, and makes the thread act on them if it is in the cache. */
void thread_interrupt(Thread *thread, uint32_t reasons);
static inline void thread_attend(Thread *thread, uint32_t reasons) {
    __atomic_fetch_or(&thread->cpu.attention, reasons, __ATOMIC_SEQ_CST);
}
/* Clears these bits and says whether any was set. */
static inline bool thread_take_attention(Thread *thread, uint32_t reasons) {
    return __atomic_fetch_and(&thread->cpu.attention, ~reasons, __ATOMIC_SEQ_CST) & reasons;
}

/* Around a call that may block. Leaving waits while threads are stopped. */
void thread_halt(Thread *thread);
void thread_unhalt(Thread *thread);
/* Like engine_stop_threads, but waits its turn, and gives up on threads that stay in tool code. */
void threads_stop_patiently(void);
void threads_forget_stop(void); /* in a forked child */

/* Releases the engine lock however often the caller holds it, and takes it back. */
int engine_unlock_all(void);
void engine_relock(int depth);

/* Calls a hook, if there is one, under the engine lock. */
#define CALL_HOOK(name, ...)                                                                       \
    do {                                                                                           \
        if (hooks.name) {                                                                          \
            engine_lock();                                                                         \
            if (hooks.name) /* it may have been cleared meanwhile */                               \
                hooks.name(__VA_ARGS__);                                                           \
            engine_unlock();                                                                       \
        }                                                                                          \
    } while (0)
