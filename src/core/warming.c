#include "core/warming.h"

#include <string.h>

#include "base/arena.h"
#include "base/stats.h"
#include "core/code_map.h"
#include "core/directory.h"
#include "core/translate.h"

typedef struct Waiter {
    Link *link;
    struct Waiter *older;
} Waiter;

/* From a key to the branches that want it, in the generation that began with this flush. */
static Table waiters;
static Arena waiter_arena;
static uint64_t flushes_seen;

static void forget_flushed_waiters(void) {
    if (flushes_seen == stats.flushes)
        return;
    flushes_seen = stats.flushes;
    table_free(&waiters);
    arena_reset(&waiter_arena);
}

static void add_waiter(Generation *generation, Link *link) {
    if (generation != cache_newest())
        return;
    forget_flushed_waiters();
    Waiter *waiter = ARENA_NEW(&waiter_arena, Waiter, 1);
    *waiter = (Waiter){link, table_get(&waiters, link->target)};
    table_set(&waiters, link->target, waiter);
}

void warming_start(void) {
    if (!links_on_unlinked)
        links_visit_unlinked(cache_newest(), add_waiter);
    links_on_unlinked = add_waiter;
}

static Miss describe(Key key) {
    Miss miss = {.key = key};
    guest_copy(miss.code, guest_pointer(key_address(key)), sizeof miss.code);
    return miss;
}

static void (*reporter)(const Miss *miss);

static void report_miss(Key key) {
    Miss miss = describe(key);
    reporter(&miss);
}

void warming_report_to(void (*report)(const Miss *miss)) {
    reporter = report;
    translate_on_miss = report ? report_miss : NULL;
}

static bool is_same_code(const Miss *miss) {
    if (!(code_map_traits(key_address(miss->key)) & CODE_EXECUTABLE))
        return false;
    return memcmp(describe(miss->key).code, miss->code, sizeof miss->code) == 0;
}

static Waiter *waiters_for(Key key) {
    forget_flushed_waiters();
    return table_get(&waiters, key);
}

/* The newest branch is most likely the one that the child took, and the code may fit behind it. */
static void translate_miss(Thread *thread, Key key) {
    cache_join();
    const Waiter *newest = waiters_for(key);
    translate_ahead(thread, key, newest && !newest->link->dead ? newest->link : NULL);
    /* A landing pad comes with the second miss. */
    if (key_kind(key) == ENTRY_RETURN)
        translate_ahead(thread, key, NULL);
    if (!directory_find(cache_newest(), key))
        return;
    for (const Waiter *waiter = waiters_for(key); waiter; waiter = waiter->older)
        link_resolve(cache_newest(), waiter->link);
    table_set(&waiters, key, NULL);
}

void warming_translate(Thread *thread, const Miss *misses, size_t count) {
    /* Children go on in the trace that the server stands in, so it has to outlast a flush. */
    Generation *own = thread->cpu.generation;
    if (own)
        own->activations++;
    for (const Miss *miss = misses; miss < misses + count; miss++)
        if (is_same_code(miss))
            translate_miss(thread, miss->key);
    if (own)
        own->activations--;
    __atomic_store_n(&thread->cpu.generation, own, __ATOMIC_SEQ_CST);
}

void warming_fill_tables(void) {
    Generation *generation = cache_newest();
    const Directory *directory = generation->directory;
    for (const Entry *entry = directory->cells; entry <= directory->cells + directory->mask;
         entry++) {
        unsigned kind = key_kind(entry->key);
        if (!entry->code || (kind != ENTRY_CHECKED && kind != ENTRY_RETURN))
            continue;
        CacheAddress *table =
            cache_at(generation, kind == ENTRY_CHECKED ? JUMP_TABLE_OFFSET : RETURN_TABLE_OFFSET);
        CacheAddress *slot = &table[key_address(entry->key) % TARGET_TABLE_SLOTS];
        if (!cache_unit_of(generation, *slot))
            *slot = cache_at(generation, entry->code);
    }
}
