/* From a guest address to translated code: decode, ask the tool, emit, publish. */
#pragma once

#include "core/thread.h"
#include "core/translation.h"

/* The entry that takes plain guest state, for a branch that wants this key. */
static inline Key key_to_resume(Key key) {
    bool has_own_body = key_kind(key) >= ENTRY_CALL_SITE;
    return has_own_body ? key : key_as(key, ENTRY_BODY);
}

/* Makes sure that the key has code in the newest generation, which the thread joins, and links the
 * branch that asked for it, if any. Returns the code for key_to_resume, or null after raising the
 * fault that the guest gets for running there. */
CacheAddress translate(Thread *thread, Key key, Link *from);
/* The same for code that the thread is not about to run, so it raises nothing. */
void translate_ahead(Thread *thread, Key key, Link *from);
/* If set, hears of each call of `translate`, under the engine lock. */
extern void (*translate_on_miss)(Key key);
