/* A block is the list of its instructions' totals, and blocks with equal lists share a counter.
 * While there is one thread, the counter has a fixed address, so the engine merges the add. */
#include "common/counting.h"

#include <string.h>
#include <sys/mman.h>

#include "common/map.h"
#include "common/tool.h"

enum { MAX_COUNTERS = 1 << 24 };
enum { AMOUNT_LIMIT = 1 << 15 }; /* the engine merges only smaller amounts */

typedef struct {
    UINT32 counter, first_total;
} Block;

__thread ThreadCounts thread_counts;

static UINT64 *(*total_for)(INS ins);
static bool keeps_clock, has_threads;
static UINT32 counter_count;
static UINT64 *counters_by_thread[PIN_MAX_THREADS]; /* a thread inherits those of its id */
static THREADID thread_limit;
static Map blocks;               /* by the hash and length of their lists */
static LIST_OF(UINT64 *) totals; /* the lists of all blocks, each ending with a null */

/* In a 32-bit process that was attached to, the tool shares 4 GiB with the program. */
static size_t counter_limit(void) {
    enum { BUDGET_BYTES = 1 << 30, LATER_THREADS = 128 };
    if (!PIN_IsAttaching() || HATPIN_PointerSize() == 8)
        return MAX_COUNTERS;
    return BUDGET_BYTES / sizeof(UINT64) / (PIN_GetInitialThreadCount() + LATER_THREADS);
}

UINT32 counters_reserve(UINT32 count) {
    if (counter_count + count > counter_limit())
        tool_fail("the program has too much code to count; run a smaller part of it");
    counter_count += count;
    return counter_count - count;
}

UINT64 counter_sum(UINT32 index) {
    UINT64 sum = 0;
    for (THREADID thread = 0; thread < thread_limit; thread++)
        sum += counters_by_thread[thread] ? counters_by_thread[thread][index] : 0;
    return sum;
}

static void count_alone(UINT64 *counter) {
    ++*counter;
}

static void count_in_thread(ADDRINT index) {
    thread_counts.counters[index]++;
}

/* For rep instructions, which run at full speed only if the counter has a fixed address. */
static void count_atomically(UINT64 *counter) { /* NOLINT(readability-non-const-parameter) */
    __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

static void advance_clock(UINT64 instructions) {
    thread_counts.executed += instructions;
}

/* The amounts of a block sum to zero, so the engine emits nothing for them. Yet if the block is
 * left midway, the engine works out how far these had come. */
static void track_position(INT64 low, INT64 high, INT64 instructions) {
    thread_counts.list_low += low;
    thread_counts.list_high += high;
    thread_counts.reached += instructions;
}

static void uncount_rest_of_block(void) {
    if (thread_counts.reached) {
        size_t list = thread_counts.list_high * AMOUNT_LIMIT + thread_counts.list_low;
        for (UINT64 **total = &totals.items[list + thread_counts.reached]; *total; total++) {
            --**total;
            thread_counts.executed -= keeps_clock;
        }
    }
    thread_counts.list_low = thread_counts.list_high = thread_counts.reached = 0;
}

static const Block *block_for(BBL bbl, bool repeats) {
    size_t first = totals.count;
    UINT64 hash = repeats;
    for (INS ins = BBL_InsHead(bbl); INS_Valid(ins); ins = INS_Next(ins)) {
        UINT64 *total = total_for(ins);
        *LIST_ADD(&totals) = total;
        hash = (hash << 7 | hash >> 57) * 0x9e3779b97f4a7c15 + (UINT64)total;
    }
    *LIST_ADD(&totals) = NULL;
    size_t bytes = (totals.count - first) * sizeof *totals.items;
    Block *block;
    for (; (block = map_get(&blocks, hash, bytes)); hash++) {
        if (!memcmp(&totals.items[block->first_total], &totals.items[first], bytes)) {
            totals.count = first;
            return block;
        }
    }
    block = NEW(Block);
    *block = (Block){counters_reserve(1), first};
    map_set(&blocks, hash, bytes, block);
    return block;
}

static void insert_tracking(BBL bbl, const Block *block) {
    INT64 count = BBL_NumIns(bbl), first = block->first_total, index = 0;
    for (INS ins = BBL_InsHead(bbl); count > 1 && INS_Valid(ins); ins = INS_Next(ins), index++) {
        INT64 sign = (index == 0) - (index == count - 1);
        INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)track_position, IARG_UINT64,
                       sign * (first % AMOUNT_LIMIT), IARG_UINT64, sign * (first / AMOUNT_LIMIT),
                       IARG_UINT64, sign < 0 ? -index : 1, IARG_END);
    }
}

static void on_trace(TRACE trace, void *unused) {
    for (BBL bbl = TRACE_BblHead(trace); BBL_Valid(bbl); bbl = BBL_Next(bbl)) {
        bool repeats = BBL_NumIns(bbl) == 1 && INS_HasRealRep(BBL_InsHead(bbl));
        const Block *block = block_for(bbl, repeats);
        if (has_threads && !repeats)
            BBL_InsertCall(bbl, IPOINT_BEFORE, (AFUNPTR)count_in_thread, IARG_ADDRINT,
                           (ADDRINT)block->counter, IARG_END);
        else
            BBL_InsertCall(bbl, IPOINT_BEFORE, (AFUNPTR)(repeats ? count_atomically : count_alone),
                           IARG_PTR, &counters_by_thread[0][block->counter], IARG_END);
        if (keeps_clock)
            BBL_InsertCall(bbl, IPOINT_BEFORE, (AFUNPTR)advance_clock, IARG_UINT64,
                           (UINT64)BBL_NumIns(bbl), IARG_END);
        insert_tracking(bbl, block);
    }
}

/* The first thread may run its old code a little longer, which touches only its own counters. */
static void on_thread_start(THREADID thread, CONTEXT *context, INT32 flags, void *unused) {
    if (thread_limit && !has_threads) {
        has_threads = true;
        PIN_RemoveInstrumentation();
    }
    if (!counters_by_thread[thread]) {
        void *pages = mmap(NULL, counter_limit() * sizeof(UINT64), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (pages == MAP_FAILED)
            tool_fail("cannot reserve counters for a thread: %m; raise ulimit -v");
        counters_by_thread[thread] = pages;
    }
    thread_counts = (ThreadCounts){.counters = counters_by_thread[thread]};
    thread_limit = thread < thread_limit ? thread_limit : thread + 1;
}

static void on_context_change(THREADID thread, CONTEXT_CHANGE_REASON reason, const CONTEXT *from,
                              CONTEXT *to, INT32 signal, void *unused) {
    uncount_rest_of_block();
}

static void on_changed_code(ADDRINT first, ADDRINT last, void *unused) {
    uncount_rest_of_block();
}

static void in_forked_child(THREADID forking, const CONTEXT *context, void *unused) {
    for (THREADID thread = 0; thread < thread_limit; thread++)
        if (counters_by_thread[thread])
            madvise(counters_by_thread[thread], counter_limit() * sizeof(UINT64), MADV_DONTNEED);
    for (size_t i = 0; i < totals.count; i++)
        if (totals.items[i])
            *totals.items[i] = 0;
    thread_counts.executed = 0;
}

void counting_start(UINT64 *(*choose_total)(INS ins), bool keep_clock) {
    total_for = choose_total;
    keeps_clock = keep_clock;
    TRACE_AddInstrumentFunction(on_trace, NULL);
    PIN_AddThreadStartFunction(on_thread_start, NULL);
    PIN_AddContextChangeFunction(on_context_change, NULL);
    TRACE_AddSmcDetectedFunction(on_changed_code, NULL);
    PIN_AddForkFunction(FPOINT_AFTER_IN_CHILD, in_forked_child, NULL);
}

void counting_collect(void) {
    FOR_EACH_CELL (cell, &blocks) {
        const Block *block = cell->value;
        UINT64 runs = counter_sum(block->counter);
        for (UINT64 **total = &totals.items[block->first_total]; runs && *total; total++)
            **total += runs;
    }
}
