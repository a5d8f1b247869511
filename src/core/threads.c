/* The list of guest threads, and the small ids that tools use as array indexes. */
#include "core/backend.h"
#include "core/process.h"
#include "core/system.h"

Thread *first_thread;
static int alive;

static Thread *by_id[MAX_THREADS];
static uint64_t ids_taken[MAX_THREADS / 64];
static uint64_t next_serial;

int engine_claim_thread_id(uint64_t *serial) {
    int id = NO_THREAD_ID;
    engine_lock();
    for (size_t word = 0; word < COUNT_OF(ids_taken) && id == NO_THREAD_ID; word++) {
        /* Id 0 waits for the first guest thread, even if the tool starts a thread before it. */
        uint64_t free = ~ids_taken[word] & (word ? UINT64_MAX : UINT64_MAX - 1);
        if (free) {
            __atomic_fetch_or(&ids_taken[word], free & -free, __ATOMIC_RELAXED);
            id = (int)word * 64 + __builtin_ctzl(free);
            *serial = ++next_serial;
        }
    }
    engine_unlock();
    return id;
}

/* Takes no lock, since a tool may wait for one of its threads to end while it holds that. */
void engine_release_thread_id(int id) {
    __atomic_fetch_and(&ids_taken[id / 64], ~((uint64_t)1 << id % 64), __ATOMIC_RELAXED);
}

bool thread_register(Thread *thread) {
    static bool had_first;
    int id = had_first ? engine_claim_thread_id(&thread->serial) : 0;
    had_first = true;
    if (id == NO_THREAD_ID)
        return false;
    thread->cpu.id = id;
    thread->cpu.restart_word = &thread->cpu.unregistered_restart_word;
    thread->cpu.unregistered_restart_word = 1;
    thread->is_guest = true;
    if (process_is_detaching())
        thread_attend(thread, ATTEND_DETACH);
    thread->previous = NULL;
    thread->next = first_thread;
    if (first_thread)
        first_thread->previous = thread;
    first_thread = thread;
    __atomic_store_n(&by_id[id], thread, __ATOMIC_RELEASE);
    alive++;
    return true;
}

void thread_unregister(Thread *thread) {
    *(thread->previous ? &thread->previous->next : &first_thread) = thread->next;
    if (thread->next)
        thread->next->previous = thread->previous;
    __atomic_store_n(&by_id[thread->cpu.id], NULL, __ATOMIC_RELEASE);
    engine_release_thread_id(thread_id(thread));
    alive--;
}

int threads_alive(void) {
    return alive;
}

void threads_keep_only(Thread *survivor) {
    FOR_EACH_THREAD(thread) {
        if (thread != survivor)
            thread_unregister(thread);
    }
    /* The tool's own threads are gone too. */
    __builtin_memset(ids_taken, 0, sizeof ids_taken);
    ids_taken[survivor->cpu.id / 64] = (uint64_t)1 << survivor->cpu.id % 64;
}

void thread_announce(Thread *thread, uint64_t clone_flags) {
    engine_lock();
    thread->announced = true;
    if (hooks.thread_start)
        hooks.thread_start(thread, clone_flags);
    engine_unlock();
}

static void announce_and_run(void *clone_flags) {
    Thread *thread = current_thread();
    /* A thread that starts while the others are stopped joins them before the tool hears of it. */
    thread_halt(thread);
    thread_unhalt(thread);
    if (!thread->is_in_prelude)
        thread_announce(thread, (uintptr_t)clone_flags);
    if (thread->was_found)
        system_found_thread_announced();
    backend_enter_dispatcher();
}

void thread_run(Thread *thread, uint64_t clone_flags, char *stack_top) {
    thread->cpu.stack_top = (char *)align_down((uintptr_t)stack_top, 16);
    backend_switch_stack(announce_and_run, (void *)clone_flags, thread->cpu.stack_top);
}

Thread *engine_thread(void) {
    return current_thread()->is_guest ? current_thread() : NULL;
}

Thread *engine_thread_by_id(int id) {
    return id >= 0 && id < MAX_THREADS ? __atomic_load_n(&by_id[id], __ATOMIC_ACQUIRE) : NULL;
}

Machine *thread_machine(Thread *thread) {
    return &thread->cpu.machine;
}

int thread_id(const Thread *thread) {
    return (int)thread->cpu.id;
}

uint64_t thread_serial(const Thread *thread) {
    return thread->serial;
}

int thread_system_id(const Thread *thread) {
    return thread->system_id;
}

bool thread_is_announced(const Thread *thread) {
    return thread->announced;
}

int thread_parent_system_id(const Thread *thread) {
    return thread->parent_system_id;
}

bool thread_borrows_memory(const Thread *thread) {
    return thread->is_own_process || thread->is_lent;
}

bool thread_is_in_cache(const Thread *thread) {
    return thread->cpu.place == PLACE_CACHE;
}
