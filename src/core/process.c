#include "core/process.h"

#include "base/options.h"
#include "base/stats.h"
#include "core/activation.h"
#include "core/cache.h"
#include "core/counters.h"
#include "core/system.h"

Hooks hooks;

static int guest_word_size;
static int system_id;
static bool started, detaching;

void process_prepare(int word_size) {
    guest_word_size = word_size;
}

int engine_word_size(void) {
    return guest_word_size;
}

int engine_process_id(void) {
    return system_id;
}

void process_note_system_id(int id) {
    system_id = id;
}

void engine_run_program(void) {
    enum { STACK_GAP_BYTES = 1024 };
    Thread *thread = current_thread();
    static LoadedProgram loaded;
    engine_lock();
    started = true;
    system_id = thread->process_id;
    thread_register(thread);
    cache_newest();
    system_start_program(thread, &loaded);
    system_open_shortcuts();
    if (hooks.program_loaded)
        hooks.program_loaded(thread, &loaded);
    system_release_program(thread);
    engine_unlock_all();
    thread_run(thread, 0, (char *)__builtin_frame_address(0) - STACK_GAP_BYTES);
}

static void announce_end(Thread *thread, int status) {
    if (thread->announced && hooks.thread_end)
        hooks.thread_end(thread, status);
    thread->announced = false;
}

static bool has_siblings(const Thread *self) {
    FOR_EACH_THREAD(thread) {
        if (thread != self && !thread->is_own_process)
            return true;
    }
    return false;
}

bool process_end_thread(Thread *thread, int status) {
    engine_lock();
    bool others_go_on = thread_borrows_memory(thread) || has_siblings(thread);
    if (others_go_on) {
        announce_end(thread, status);
        activations_abandon(thread);
        thread_unregister(thread);
    }
    engine_unlock_all();
    return others_go_on;
}

/* Threads end in the order of their ids, so that reports come out the same on each run. */
static void announce_all_ends(int status) {
    for (int id = 0, seen = 0; id < MAX_THREADS && seen < threads_alive(); id++) {
        Thread *thread = engine_thread_by_id(id);
        seen += thread != NULL;
        if (thread)
            announce_end(thread, status);
    }
}

static void wait_for_the_end(Thread *self) {
    uint32_t never = 0;
    thread_halt(self);
    for (;;)
        system_wait(&never, 0, -1);
}

void process_finish(int status) {
    static Thread *finisher;
    Thread *self = current_thread(), *first = NULL;
    engine_unlock_all();
    if (!__atomic_compare_exchange_n(&finisher, &first, self, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST)) {
        if (first != self)
            wait_for_the_end(self);
        return;
    }
    counters_fold(self);
    /* The tool's own threads are told first, while they can still get answers from the guest's. */
    if (hooks.prepare_exit)
        hooks.prepare_exit();
    if (hooks.thread_end || hooks.exit) {
        if (started)
            threads_stop_patiently();
        engine_lock();
        announce_all_ends(status);
        if (hooks.exit)
            hooks.exit(status);
    }
    if (options.stats)
        stats_print();
}

void engine_exit(int status) {
    if (!thread_borrows_memory(current_thread()))
        process_finish(status);
    system_exit(status);
}

bool process_is_detaching(void) {
    return detaching;
}

void engine_detach(void) {
    engine_lock();
    detaching = true;
    FOR_EACH_THREAD(thread) {
        thread_interrupt(thread, ATTEND_DETACH);
    }
    engine_unlock();
}

/* A thread that is blocked in a system call has to be fetched out of it. */
static bool all_await_detach(void) {
    bool all = true;
    FOR_EACH_THREAD(thread) {
        if (thread->awaits_detach || thread->is_own_process)
            continue;
        all = false;
        if (thread->cpu.place == PLACE_HALTED && thread->cpu.attention & ATTEND_DETACH)
            system_interrupt(thread);
    }
    return all;
}

/* Lets go of the engine lock on the way. */
static void announce_detach(void) {
    bool ends_tool = system_detach_is_requested();
    if (ends_tool && hooks.prepare_exit) {
        engine_unlock();
        hooks.prepare_exit();
        engine_lock();
    }
    FOR_EACH_THREAD(thread) {
        if (thread->announced && hooks.thread_detach)
            hooks.thread_detach(thread);
    }
    if (hooks.detach)
        hooks.detach();
    if (ends_tool) {
        announce_all_ends(0);
        if (hooks.exit)
            hooks.exit(0);
    }
    if (options.stats)
        stats_print();
}

/* Signal handlers belong to the whole process, so no thread may go native before all can. */
void process_detach_thread(Thread *thread) {
    enum { POLL_MS = 5 };
    static uint32_t released;
    static bool has_last;
    if (!detaching)
        engine_detach();
    /* Guest code beneath tool code has to return to the engine first, and so has a vfork child. */
    if (thread->activation || thread_borrows_memory(thread)) {
        thread->detach_deferred = true;
        return;
    }
    system_await_detach();
    /* A caught signal is delivered first. Handed back, it would lose its place in the queue. */
    if (thread->cpu.attention & ATTEND_SIGNAL) {
        thread_attend(thread, ATTEND_DETACH);
        return;
    }
    thread->awaits_detach = true;
    while (!__atomic_load_n(&released, __ATOMIC_SEQ_CST)) {
        engine_lock();
        if (!has_last && all_await_detach()) {
            has_last = true;
            announce_detach();
            system_prepare_detach();
            __atomic_store_n(&released, 1, __ATOMIC_SEQ_CST);
            system_wake(&released);
        }
        engine_unlock();
        thread_halt(thread);
        system_wait(&released, 0, POLL_MS);
        thread_unhalt(thread);
    }
    system_go_native(thread);
}
