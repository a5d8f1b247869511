/* One run of the program on one guess. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "cli/solve/settings.h"
#include "solve/exchange.h"

typedef struct {
    char guess[MAX_LENGTH + 1];
    int status;     /* as from waitpid */
    bool was_cut;   /* it ran out of time */
    double seconds; /* that it took */
    char *output;   /* both streams, with blanks for zero bytes */
    uint32_t counts[SLOT_COUNT];
} Run;

static inline int total_slot(Scope scope) {
    return (int)scope * SLOTS_PER_SCOPE;
}

/* How much more `run` counted in a slot than `other`. */
static inline int64_t run_excess(const Run *run, const Run *other, int slot) {
    return (int64_t)run->counts[slot] - other->counts[slot];
}

/* It was cut, or the tool saw that it only repeats its prompt. */
static inline bool never_ends(const Run *run) {
    return run->status == CUT_SIGNAL;
}

static inline bool ends_alike(const Run *left, const Run *right) {
    return left->status == right->status && !strcmp(left->output, right->output);
}
