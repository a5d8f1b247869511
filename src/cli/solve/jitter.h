/* How far each slot moves between runs of one guess, as it does with threads, clocks and random
 * seeds. A difference within that range tells nothing. */
#pragma once

#include "cli/solve/run.h"

/* Repeats a guess, often enough to know most of the unsteady slots. */
void jitter_survey(const char *guess);
/* Learns from two runs of one guess. */
void jitter_note(const Run *run, const Run *again);

bool is_beyond_jitter(int64_t excess, int slot);

static inline bool differs_in(const Run *run, const Run *other, int slot) {
    return is_beyond_jitter(run_excess(run, other, slot), slot);
}
