/* Counts every instruction into a total of the tool's choice, at the cost of one add per block.
 * The counts are exact with threads, and when a fault cuts a block short. A forked child starts
 * from zero. */
#pragma once

#include <hatpin.h>

typedef struct {
    UINT64 *counters; /* this thread's copy of every reserved counter */
    UINT64 executed;  /* instructions so far, with all of the current block; needs `keep_clock` */
    UINT64 list_low, list_high, reached; /* private: the open block, and its instructions so far */
} ThreadCounts;
extern __thread ThreadCounts thread_counts;

/* `choose_total` is asked as each instruction is translated. The total has to last for good. Call
 * this before adding callbacks that rely on the counts. */
void counting_start(UINT64 *(*choose_total)(INS ins), bool keep_clock);

/* Fills in the totals. Call it once, when no other thread is running. */
void counting_collect(void);

/* The index of the first of `count` new counters. Needs the client lock. */
UINT32 counters_reserve(UINT32 count);
/* A counter's sum over all threads. */
UINT64 counter_sum(UINT32 index);
