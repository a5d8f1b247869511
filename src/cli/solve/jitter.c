#include "cli/solve/jitter.h"

#include <stdlib.h>

#include "cli/solve/runner.h"

enum { REPEATS_IF_STEADY = 2, REPEATS_IF_UNSTEADY = 40 };

static int64_t widest[SLOT_COUNT];
static bool is_unsteady;

void jitter_note(const Run *run, const Run *again) {
    /* A run that was cut may have stopped short of the very blocks that tell. */
    if (run->was_cut || again->was_cut)
        return;
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        int64_t distance = llabs(run_excess(run, again, slot));
        is_unsteady |= distance > 0;
        if (distance > widest[slot])
            widest[slot] = distance;
    }
}

static void repeat(const Run *run, int times) {
    Batch batch = {0};
    while (batch.count < times)
        batch_add_anew(&batch, run->guess);
    batch_run(&batch);
    for (int i = 0; i < times; i++)
        jitter_note(run, batch.runs[i]);
}

void jitter_survey(const char *guess) {
    const Run *run = runner_run_patiently(guess);
    repeat(run, REPEATS_IF_STEADY);
    /* Fresh starts are too dear for this. */
    if (is_unsteady && !settings.fresh)
        repeat(run, REPEATS_IF_UNSTEADY);
}

/* The widest so far is seldom the widest there is. */
bool is_beyond_jitter(int64_t excess, int slot) {
    return llabs(excess) > 2 * widest[slot];
}
