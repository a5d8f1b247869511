#include "cli/solve/outliers.h"

#include <stdlib.h>
#include <string.h>

#include "cli/solve/jitter.h"

typedef struct {
    int64_t value;
    int index;
} Sample;

/* Samples of one value, in a sorted list. */
typedef struct {
    const Sample *first;
    int size;
} Group;

static Outlier by_run[MAX_BATCH];

static void add_evidence(int index, Evidence evidence) {
    if (!is_beyond_jitter(evidence.excess, evidence.slot))
        return;
    Outlier *outlier = &by_run[index];
    int at = outlier->count;
    while (at > 0 && outlier->evidence[at - 1].weight < evidence.weight)
        at--;
    if (at == MAX_EVIDENCE)
        return;
    outlier->count += outlier->count < MAX_EVIDENCE;
    memmove(&outlier->evidence[at + 1], &outlier->evidence[at],
            (outlier->count - 1 - at) * sizeof evidence);
    outlier->evidence[at] = evidence;
}

static void single_out(Group group, const Sample *peer, int slot, int ties) {
    for (int i = 0; i < group.size; i++)
        add_evidence(group.first[i].index, (Evidence){slot, peer->index, 1.0f / (float)ties,
                                                      group.first->value - peer->value});
}

static int compare_samples(const void *left, const void *right) {
    const Sample *a = left, *b = right;
    return a->value != b->value ? (a->value > b->value) - (a->value < b->value)
                                : a->index - b->index;
}

static bool is_common(Group group, int sample_count) {
    return group.size >= 3 && group.size * 10 >= sample_count;
}

/* Most runs share a few values, as when letters and digits take different paths. */
static void judge_rare_values(const Group *groups, int group_count, int sample_count, int slot) {
    for (const Group *rare = groups; rare < groups + group_count; rare++) {
        const Sample *peer = NULL;
        int64_t value = rare->first->value;
        for (const Group *other = groups; other < groups + group_count; other++)
            if (is_common(*other, sample_count) && other->size > 2 * rare->size &&
                (!peer || llabs(other->first->value - value) < llabs(peer->value - value)))
                peer = other->first;
        if (peer)
            single_out(*rare, peer, slot, rare->size);
    }
}

/* The values are scattered, so only one far beyond the scatter means anything. */
static void judge_far_values(const Group *groups, int group_count, int sample_count, int slot) {
    const Sample *sorted = groups->first;
    const Sample *low = &sorted[sample_count / 5];
    const Sample *high = &sorted[sample_count - 1 - sample_count / 5];
    int64_t margin = 3 * (high->value - low->value) / 2;
    for (const Group *group = groups; group < groups + group_count; group++) {
        int below = (int)(group->first - sorted);
        if (group->first->value < low->value - margin)
            single_out(*group, low, slot, below + group->size);
        else if (group->first->value > high->value + margin)
            single_out(*group, high, slot, sample_count - below);
    }
}

static void judge_slot(const Batch *batch, int slot) {
    Sample samples[MAX_BATCH];
    Group groups[MAX_BATCH];
    int group_count = 0, common_count = 0;
    for (int i = 0; i < batch->count; i++)
        samples[i] = (Sample){batch->runs[i]->counts[slot], i};
    qsort(samples, batch->count, sizeof *samples, compare_samples);
    for (int i = 0; i < batch->count; i++) {
        if (!i || samples[i].value != samples[i - 1].value)
            groups[group_count++] = (Group){&samples[i], 0};
        groups[group_count - 1].size++;
    }
    for (int i = 0; i < group_count; i++)
        common_count += is_common(groups[i], batch->count) ? groups[i].size : 0;
    if (common_count * 5 >= batch->count * 2)
        judge_rare_values(groups, group_count, batch->count, slot);
    else if (group_count)
        judge_far_values(groups, group_count, batch->count, slot);
}

/* A spike leaves the line and comes back to it, unlike the steps that buffers and vectors cause. */
static void judge_spikes(const Batch *batch, int slot) {
    Sample rises[MAX_BATCH];
    int64_t heights[MAX_BATCH] = {0};
    int last = batch->count - 1;
    for (int i = 0; i < last; i++)
        rises[i] = (Sample){run_excess(batch->runs[i + 1], batch->runs[i], slot), i};
    qsort(rises, last, sizeof *rises, compare_samples);
    int64_t slope = last > 0 ? rises[last / 2].value : 0;
    for (int i = 1; i < last; i++) {
        int64_t over_left = run_excess(batch->runs[i], batch->runs[i - 1], slot);
        int64_t over_right = run_excess(batch->runs[i], batch->runs[i + 1], slot);
        /* Where the line bends, a point is off the usual slope on one side at most. */
        int64_t left = over_left - slope, right = over_right + slope;
        if (left && right && (left > 0) == (right > 0))
            heights[i] = llabs(left) < llabs(right) ? left : right;
    }
    for (int i = 1; i < last; i++) {
        int ties = 0;
        for (int other = 1; heights[i] && other < last; other++)
            ties += 2 * llabs(heights[other]) > llabs(heights[i]);
        if (ties && ties <= 3)
            add_evidence(i, (Evidence){slot, i - 1, 1.0f / (float)ties, heights[i]});
    }
}

static float sum_of_weights(const Outlier *outlier) {
    float sum = 0;
    for (int i = 0; i < outlier->count; i++)
        sum += outlier->evidence[i].weight;
    return sum;
}

static int compare_outliers(const void *left, const void *right) {
    float more = outlier_weight(right) - outlier_weight(left);
    if (!more)
        more = sum_of_weights(right) - sum_of_weights(left);
    return more ? (more > 0) - (more < 0)
                : ((const Outlier *)left)->index - ((const Outlier *)right)->index;
}

void outliers_rank(Outliers *outliers) {
    qsort(outliers->items, outliers->count, sizeof *outliers->items, compare_outliers);
    while (outliers->count && !outliers->items[outliers->count - 1].count)
        outliers->count--;
}

static void judge_scope(const Batch *batch, Scope scope, void (*judge)(const Batch *, int slot),
                        Outliers *found) {
    int first = total_slot(scope);
    uint32_t differences[SLOTS_PER_SCOPE] = {0};
    for (int i = 0; i < batch->count; i++) {
        const uint32_t *counts = batch->runs[i]->counts + first;
        for (int slot = 0; slot < SLOTS_PER_SCOPE; slot++)
            differences[slot] |= counts[slot] ^ batch->runs[0]->counts[first + slot];
        by_run[i].index = i;
        by_run[i].count = 0;
    }
    for (int slot = 0; slot < SLOTS_PER_SCOPE; slot++)
        if (differences[slot])
            judge(batch, first + slot);
    qsort(by_run, batch->count, sizeof *by_run, compare_outliers);
    for (found->count = 0;
         found->count < MAX_OUTLIERS && found->count < batch->count && by_run[found->count].count;
         found->count++)
        found->items[found->count] = by_run[found->count];
}

void outliers_find(const Batch *batch, Scope scope, Outliers *found) {
    judge_scope(batch, scope, judge_slot, found);
}

void outliers_find_spikes(const Batch *batch, Scope scope, Outliers *found) {
    judge_scope(batch, scope, judge_spikes, found);
}
