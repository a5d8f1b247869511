/* The tool's own threads, and waiting for a thread of either kind to end.
 *
 * A thread gets a Life when the tool first learns its unique id, and keeps it for good, so that
 * its status can be asked for at any time. A program's countless other threads cost nothing. */
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "api/runtime.h"
#include "base/fail.h"
#include "base/table.h"
#include "core/engine.h"

typedef struct {
    PIN_THREAD_UID uid;
    THREADID id;
    bool ended;
    int status;
    /* Of an internal thread. */
    ROOT_THREAD_FUNC *function;
    void *argument;
    OS_THREAD_ID parent;
} Life;

/* Guards the tables and each Life's end. Ranks below the engine lock, which a waiter may hold. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t some_life_ended = PTHREAD_COND_INITIALIZER;
static Table lives_by_uid;
static Life *running[MAX_THREADS];

/* Set on an internal thread. */
static __thread Life *own_life;
static __thread jmp_buf *way_out;

static Life *begin_life(Life initial) {
    Life *life = must_have(malloc(sizeof *life));
    *life = initial;
    pthread_mutex_lock(&lock);
    table_set(&lives_by_uid, life->uid, life);
    running[life->id] = life;
    pthread_mutex_unlock(&lock);
    return life;
}

void thread_lives_end(THREADID id, int status) {
    pthread_mutex_lock(&lock);
    Life *life = running[id];
    if (life) {
        running[id] = NULL;
        life->ended = true;
        life->status = status;
        pthread_cond_broadcast(&some_life_ended);
    }
    pthread_mutex_unlock(&lock);
}

/* Only the forking thread exists in the child. */
void thread_lives_after_fork(void) {
    pthread_mutex_init(&lock, NULL);
    pthread_cond_init(&some_life_ended, NULL);
    for (size_t i = 0; i < lives_by_uid.capacity; i++) {
        const Life *life = lives_by_uid.cells[i].value;
        if (life && !life->ended && life->id != PIN_ThreadId())
            thread_lives_end(life->id, 0);
    }
}

PIN_THREAD_UID PIN_ThreadUid(void) {
    THREADID id = PIN_ThreadId();
    if (id == INVALID_THREADID)
        return INVALID_PIN_THREAD_UID;
    if (running[id])
        return running[id]->uid;
    Thread *thread = engine_thread();
    return begin_life((Life){.uid = thread ? thread_serial(thread) : 0, .id = id})->uid;
}

OS_THREAD_ID PIN_GetParentTid(void) {
    if (own_life)
        return own_life->parent;
    Thread *thread = engine_thread();
    return thread ? (OS_THREAD_ID)thread_parent_system_id(thread) : INVALID_OS_THREAD_ID;
}

BOOL PIN_IsApplicationThread(void) {
    return !own_life && PIN_ThreadId() != INVALID_THREADID;
}

/* Takes no engine lock: a Fini callback holds it while it waits for this thread. */
static void *run_internal_thread(void *life) {
    jmp_buf exit_point;
    own_life = life;
    way_out = &exit_point;
    thread_adopt_id(own_life->id);
    if (setjmp(exit_point) == 0)
        own_life->function(own_life->argument);
    try_handlers_drop();
    thread_data_end(own_life->id);
    thread_lives_end(own_life->id, own_life->status);
    engine_release_thread_id((int)own_life->id);
    return NULL;
}

static bool start_detached(Life *life, size_t stack_size) {
    enum { SMALLEST_STACK = 256 << 10 }; /* libc takes the thread's variables out of it */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    if (stack_size)
        pthread_attr_setstacksize(&attributes, align_up(stack_size + SMALLEST_STACK, PAGE_BYTES));
    pthread_t unused;
    int error = pthread_create(&unused, &attributes, run_internal_thread, life);
    pthread_attr_destroy(&attributes);
    return error == 0;
}

THREADID PIN_SpawnInternalThread(ROOT_THREAD_FUNC *function, VOID *argument, size_t stack_size,
                                 PIN_THREAD_UID *uid) {
    TOOL_CHECK(function, "%s: the function is null; pass the thread's first function", __func__);
    uint64_t serial;
    int id = engine_claim_thread_id(&serial);
    if (id == NO_THREAD_ID)
        return INVALID_THREADID;
    engine_lock();
    thread_data_begin(id);
    engine_unlock();
    Life *life = begin_life((Life){.uid = serial,
                                   .id = id,
                                   .function = function,
                                   .argument = argument,
                                   .parent = PIN_GetTid()});
    if (uid)
        *uid = serial;
    if (start_detached(life, stack_size))
        return id;
    thread_lives_end(id, 0);
    engine_release_thread_id(id);
    return INVALID_THREADID;
}

VOID PIN_ExitThread(INT32 status) {
    if (own_life) {
        own_life->status = status;
        longjmp(*way_out, 1);
    }
    if (PIN_ThreadId() == INVALID_THREADID)
        pthread_exit(NULL);
    thread_exit(program_thread(__func__), status);
}

static struct timespec deadline_after(UINT32 milliseconds) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long nanoseconds = now.tv_nsec + milliseconds * 1000000L;
    return (struct timespec){now.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

BOOL PIN_WaitForThreadTermination(PIN_THREAD_UID uid, UINT32 milliseconds, INT32 *status) {
    struct timespec deadline = deadline_after(milliseconds);
    pthread_mutex_lock(&lock);
    const Life *life = table_get(&lives_by_uid, uid);
    bool waiting = life && life->id != PIN_ThreadId();
    while (waiting && !life->ended)
        waiting =
            pthread_cond_clockwait(&some_life_ended, &lock, CLOCK_MONOTONIC, &deadline) == 0 ||
            milliseconds == UINT32_MAX;
    bool ended = life && life->ended;
    pthread_mutex_unlock(&lock);
    if (ended && status)
        *status = life->status;
    return ended;
}
