/* Finds the runs that stand out from others like them. Each slot is judged by itself, so that noise
 * in one block does not drown the signal in another, and neither more work nor less is favoured. */
#pragma once

#include "cli/solve/runner.h"

enum { MAX_EVIDENCE = 48 };

/* In one slot, a run differs from `peer`, an ordinary run that comes closest to it there. */
typedef struct {
    int slot;
    int peer;     /* an index into the batch */
    float weight; /* 1 for a run that stands alone, 1/2 for each of two, and so on */
    int64_t excess;
} Evidence;

typedef struct {
    int index; /* into the batch */
    int count;
    Evidence evidence[MAX_EVIDENCE]; /* the weightiest first */
} Outlier;

enum { MAX_OUTLIERS = 40 };

/* The likeliest first. */
typedef struct {
    int count;
    Outlier items[MAX_OUTLIERS];
} Outliers;

/* Among runs that should all count the same. */
void outliers_find(const Batch *batch, Scope scope, Outliers *found);

/* Among runs whose counts should follow a line, as those of ever longer guesses do. */
void outliers_find_spikes(const Batch *batch, Scope scope, Outliers *found);

/* Drops those without evidence, and puts the rest in order. */
void outliers_rank(Outliers *outliers);

static inline float outlier_weight(const Outlier *outlier) {
    return outlier->count ? outlier->evidence[0].weight : 0;
}
