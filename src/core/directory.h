/* From a key to translated code. Read without a lock, by the back end too; changed under the engine
 * lock. A cell keeps its key for good, so a reader never misses because of a removal. */
#pragma once

#include "core/cache.h"

typedef struct {
    Key key;
    CacheOffset code;     /* 0 once invalidated */
    CacheOffset incoming; /* the first of the Links that lead here */
} Entry;

struct Directory {
    uint64_t mask, count;
    Directory *older; /* outgrown, but another thread may still be reading it */
    uint64_t padding;
    Entry cells[];
};
_Static_assert(offsetof(Directory, cells) == 32 && sizeof(Entry) == 16, "the back end probes this");

Directory *directory_create(void);
void directory_destroy(Directory *directory);

/* The key's cell, or the free one that it would get. Valid until the next directory_add. */
static inline Entry *directory_cell(Directory *directory, Key key) {
    for (uint64_t at = key * KEY_HASH_FACTOR >> 32;; at++) {
        Entry *entry = &directory->cells[at & directory->mask];
        Key found = __atomic_load_n(&entry->key, __ATOMIC_ACQUIRE);
        if (found == key || !found)
            return entry;
    }
}

static inline void directory_prefetch(const Directory *directory, Key key) {
    __builtin_prefetch(&directory->cells[key * KEY_HASH_FACTOR >> 32 & directory->mask], 1);
}

static inline CacheAddress directory_find(const Generation *generation, Key key) {
    Entry *entry = directory_cell(__atomic_load_n(&generation->directory, __ATOMIC_ACQUIRE), key);
    /* The free cell may have gone to another key since. */
    CacheOffset code = __atomic_load_n(&entry->code, __ATOMIC_ACQUIRE);
    return code && entry->key == key ? cache_at(generation, code) : NULL;
}

/* False if the key already has code. */
bool directory_add(Generation *generation, Key key, CacheAddress code);
