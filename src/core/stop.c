/* Getting other threads' attention, and holding them still.
 *
 * Each handshake here is a store followed by a load on both sides, all sequentially consistent, so
 * at least one side sees the other. */
#include "base/stats.h"
#include "core/system.h"
#include "core/thread.h"

enum { PATIENCE_MS = 2000 };

static Thread *stopper;  /* changed under the engine lock */
static uint32_t stopped; /* whether there is a stopper, as a word to sleep on */
static uint32_t halts;   /* advances whenever a thread halts for the stopper */

#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_SEQ_CST)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_SEQ_CST)

/* A thread outside the cache checks its attention word on the way back, and gets no signal, which
 * would cut a system call short. */
void thread_interrupt(Thread *thread, uint32_t reasons) {
    thread_attend(thread, reasons);
    if (__atomic_exchange_n(&thread->interrupt_in_flight, 1, __ATOMIC_SEQ_CST))
        return;
    if (LOAD(thread->cpu.place) == PLACE_CACHE)
        system_interrupt(thread);
    else
        STORE(thread->interrupt_in_flight, 0);
}

void thread_halt(Thread *thread) {
    STORE(thread->cpu.place, PLACE_HALTED);
    /* The thread may have left the cache just after an interrupt was decided on. */
    while (LOAD(thread->interrupt_in_flight))
        system_wait(&thread->interrupt_in_flight, 1, 1);
    if (LOAD(stopped)) {
        __atomic_fetch_add(&halts, 1, __ATOMIC_SEQ_CST);
        system_wake(&halts);
    }
}

static bool must_wait(const Thread *thread) {
    return LOAD(stopped) && LOAD(stopper) != thread && !thread_borrows_memory(thread);
}

void thread_unhalt(Thread *thread) {
    for (;;) {
        STORE(thread->cpu.place, PLACE_ENGINE);
        if (!must_wait(thread))
            return;
        thread_halt(thread);
        system_wait(&stopped, 1, -1);
    }
}

static bool is_running(const Thread *thread) {
    return thread != current_thread() && !thread_borrows_memory(thread) &&
           LOAD(thread->cpu.place) != PLACE_HALTED;
}

static bool any_running(void) {
    bool found = false;
    engine_lock();
    FOR_EACH_THREAD(thread) {
        if (is_running(thread)) {
            thread_interrupt(thread, ATTEND_STOP);
            found = true;
        }
    }
    engine_unlock();
    return found;
}

static bool become_stopper(void) {
    engine_lock();
    bool free = !stopper;
    if (free) {
        STORE(stopper, current_thread());
        STORE(stopped, 1);
    }
    engine_unlock();
    return free;
}

static void await_halts(bool gives_up) {
    for (uint64_t since = 0;;) {
        uint32_t seen = LOAD(halts);
        if (!any_running())
            return;
        uint64_t now = stats_clock_ns();
        since = since ? since : now;
        if (gives_up && now - since > PATIENCE_MS * UINT64_C(1000000))
            return;
        system_wait(&halts, seen, 10);
    }
}

/* The caller may be in a light call, so it keeps its place. */
static void await_resume(void) {
    Thread *self = current_thread();
    uint32_t place = self->cpu.place;
    thread_halt(self);
    thread_unhalt(self);
    STORE(self->cpu.place, place);
    if (place == PLACE_CACHE && LOAD(self->cpu.attention))
        thread_interrupt(self, 0);
}

bool engine_stop_threads(void) {
    if (!become_stopper()) {
        if (engine_thread())
            await_resume();
        return false;
    }
    await_halts(false);
    return true;
}

void threads_stop_patiently(void) {
    while (LOAD(stopper) != current_thread() && !become_stopper())
        await_resume();
    await_halts(true);
}

void engine_stop_threads_for_good(void) {
    engine_unlock_all();
    threads_stop_patiently();
}

void threads_forget_stop(void) {
    STORE(stopped, 0);
    STORE(stopper, NULL);
}

void engine_resume_threads(void) {
    engine_lock();
    threads_forget_stop();
    engine_unlock();
    system_wake(&stopped);
}

bool engine_action_pending(const Thread *thread) {
    return LOAD(thread->cpu.attention) & (ATTEND_SIGNAL | ATTEND_STOP | ATTEND_DETACH);
}
