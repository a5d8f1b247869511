/* Hash tables by address. A freed block keeps its cell, which the next block at that address takes
 * over; old ones are dropped when the table fills up. Nothing takes another lock under a shard's.
 */
#include "leaks/blocks.h"

#include <stdlib.h>

/* Allocators give each thread a large region of its own, so threads seldom share a shard. */
enum { SHARDS = 16, REGION_BITS = 26, REMEMBERED_FREES = 1 << 14, FEWEST_CELLS = 256 };

typedef struct {
    _Alignas(64) PIN_MUTEX lock;
    UINT32 frees;
    Block *cells;
    size_t used, capacity;
} Shard;

static Shard shards[SHARDS];

static Block *cell_for(const Shard *shard, ADDRINT start) {
    /* Neighbours in the heap stay close in the table, which saves cache misses. */
    for (size_t index = ((start >> 8) * 0x9e3779b97f4a7c15 >> 32) + (start >> 5 & 7);; index++) {
        Block *cell = &shard->cells[index & (shard->capacity - 1)];
        if (cell->start == start || !cell->start)
            return cell;
    }
}

static bool is_worth_keeping(const Shard *shard, const Block *cell) {
    return cell->start && (!cell->freed || shard->frees - cell->free_number < REMEMBERED_FREES);
}

static void rebuild(Shard *shard) {
    Block *old = shard->cells;
    size_t old_capacity = shard->capacity;
    shard->used = 0;
    for (size_t i = 0; i < old_capacity; i++)
        shard->used += is_worth_keeping(shard, &old[i]);
    for (shard->capacity = FEWEST_CELLS; shard->capacity < 3 * shard->used;)
        shard->capacity *= 2;
    shard->cells = allocate(shard->capacity, sizeof(Block));
    for (size_t i = 0; i < old_capacity; i++)
        if (is_worth_keeping(shard, &old[i]))
            *cell_for(shard, old[i].start) = old[i];
    free(old);
}

/* With room for one more block. */
static Shard *lock_shard(ADDRINT start) {
    Shard *shard = &shards[(start >> REGION_BITS) % SHARDS];
    PIN_MutexLock(&shard->lock);
    if (5 * shard->used >= 3 * shard->capacity)
        rebuild(shard);
    return shard;
}

void block_add(Block block) {
    Shard *shard = lock_shard(block.start);
    Block *cell = cell_for(shard, block.start);
    shard->used += !cell->start;
    *cell = block;
    PIN_MutexUnlock(&shard->lock);
}

Block block_free(ADDRINT start, const Stack *freed) {
    Shard *shard = lock_shard(start);
    Block *cell = cell_for(shard, start), before = *cell;
    if (cell->start && !cell->freed) {
        cell->freed = freed;
        cell->free_number = shard->frees++;
    }
    PIN_MutexUnlock(&shard->lock);
    return before;
}

void block_set_usable_size(ADDRINT start, ADDRINT usable_size) {
    Shard *shard = lock_shard(start);
    Block *cell = cell_for(shard, start);
    if (cell->start && usable_size > cell->size)
        cell->slack = usable_size - cell->size;
    PIN_MutexUnlock(&shard->lock);
}

static Blocks live_blocks_within(ADDRINT first, ADDRINT last) {
    Blocks found = {0};
    for (Shard *shard = shards; shard < shards + SHARDS; shard++) {
        PIN_MutexLock(&shard->lock);
        for (size_t i = 0; i < shard->capacity; i++) {
            const Block *cell = &shard->cells[i];
            if (cell->allocated && !cell->freed && cell->start <= last &&
                cell->start + cell->size > first)
                *LIST_ADD(&found) = *cell;
        }
        PIN_MutexUnlock(&shard->lock);
    }
    return found;
}

Block live_block_around(ADDRINT address) {
    Blocks found = live_blocks_within(address, address);
    Block block = found.count ? found.items[0] : (Block){0};
    free(found.items);
    return block;
}

static int compare_starts(const void *first, const void *second) {
    return compare_numbers(((const Block *)first)->start, ((const Block *)second)->start);
}

Blocks live_blocks(void) {
    Blocks all = live_blocks_within(0, UINT64_MAX);
    LIST_SORT(&all, compare_starts);
    return all;
}

static void before_fork(THREADID thread, const CONTEXT *context, void *unused) {
    for (Shard *shard = shards; shard < shards + SHARDS; shard++)
        PIN_MutexLock(&shard->lock);
}

static void after_fork(THREADID thread, const CONTEXT *context, void *unused) {
    for (Shard *shard = shards; shard < shards + SHARDS; shard++)
        PIN_MutexUnlock(&shard->lock);
}

void blocks_start(void) {
    PIN_AddForkFunction(FPOINT_BEFORE, before_fork, NULL);
    PIN_AddForkFunction(FPOINT_AFTER_IN_PARENT, after_fork, NULL);
    PIN_AddForkFunction(FPOINT_AFTER_IN_CHILD, after_fork, NULL);
}
