/* The tool's slots in each thread. Analysis routines read them all the time, so a slot is found by
 * arithmetic alone, and each thread's row has its own cache lines. Untouched rows cost no memory.
 */
#include <string.h>

#include "api/runtime.h"
#include "base/fail.h"
#include "core/engine.h"

static _Alignas(64) void *slots[MAX_THREADS][MAX_CLIENT_TLS_KEYS];

/* All under the engine lock. */
static bool id_was_used[MAX_THREADS];
static THREADID row_count; /* past the highest id that has been used */
static uint64_t keys_in_use;
static DESTRUCTFUN destructors[MAX_CLIENT_TLS_KEYS];

static bool is_key(TLS_KEY key) {
    return (UINT32)key < MAX_CLIENT_TLS_KEYS && keys_in_use >> key & 1;
}

TLS_KEY PIN_CreateThreadDataKey(DESTRUCTFUN destructor) {
    static bool has_warned;
    engine_lock();
    TLS_KEY key = ~keys_in_use ? __builtin_ctzll(~keys_in_use) : INVALID_TLS_KEY;
    if (key != INVALID_TLS_KEY) {
        keys_in_use |= 1ULL << key;
        destructors[key] = destructor;
    } else if (!has_warned) {
        has_warned = true;
        warn_user("%s: all %d keys are in use; let one point to a struct, or use thread_local",
                  __func__, (int)MAX_CLIENT_TLS_KEYS);
    }
    engine_unlock();
    return key;
}

BOOL PIN_DeleteThreadDataKey(TLS_KEY key) {
    engine_lock();
    bool known = is_key(key);
    if (known) {
        keys_in_use &= ~(1ULL << key);
        destructors[key] = NULL;
        for (THREADID id = 0; id == 0 || id < row_count; id++)
            slots[id][key] = NULL;
    }
    engine_unlock();
    return known;
}

BOOL PIN_SetThreadData(TLS_KEY key, const VOID *value, THREADID thread) {
    if (!is_key(key) || thread >= MAX_THREADS)
        return false;
    slots[thread][key] = (void *)value;
    return true;
}

/* Reached by a jump, which keeps PIN_GetThreadData free of a stack frame. */
__attribute__((cold, noinline)) static void *refuse_slot(TLS_KEY key, THREADID thread) {
    TOOL_CHECK(thread < MAX_THREADS,
               "PIN_GetThreadData: %d is no thread id; pass IARG_THREAD_ID or PIN_ThreadId()",
               (int)thread);
    TOOL_CHECK(is_key(key), "PIN_GetThreadData: %d is no key; get one from PIN_CreateThreadDataKey",
               key);
    return NULL;
}

VOID *PIN_GetThreadData(TLS_KEY key, THREADID thread) {
    if (__builtin_expect((UINT32)key >= MAX_CLIENT_TLS_KEYS || thread >= MAX_THREADS, 0))
        return refuse_slot(key, thread);
    return slots[thread][(UINT32)key];
}

/* Rows are kept past a thread's end because Fini callbacks read them, and are not emptied at their
 * first use because main may have filled them. */
void thread_data_begin(THREADID id) {
    if (id_was_used[id])
        memset(slots[id], 0, sizeof slots[id]);
    id_was_used[id] = true;
    if (id >= row_count)
        row_count = id + 1;
}

void thread_data_end(THREADID id) {
    for (UINT32 key = 0; key < MAX_CLIENT_TLS_KEYS; key++) {
        void *value = destructors[key] ? slots[id][key] : NULL;
        if (value) {
            slots[id][key] = NULL;
            destructors[key](value);
        }
    }
}
