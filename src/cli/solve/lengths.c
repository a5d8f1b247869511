/* Finds a length, and a filler, with which the program gets as far as looking at characters. The
 * length may be checked before them, between them or after them, so any lead may try these. */
#include <string.h>

#include "cli/solve/jitter.h"
#include "cli/solve/lead.h"
#include "cli/solve/progress.h"

enum { USUAL_LENGTHS = 50, SPIKES_TO_FOLLOW = 4 };

/* Whether the last character is wanted at the end, as a closing brace is, and not where it stands.
 */
static bool closes_guess(const Guess *guess) {
    if (guess->length + 2 > MAX_LENGTH || *settings.suffix ||
        guess->trust[guess->length - 1] == TRUST_OPEN)
        return false;
    Guess stays = guess_resized(guess, guess->length + 2, 0);
    Guess moves = guess_resized(guess, guess->length + 2, 1);
    const Run *without =
        runner_run_patiently(guess_with(&moves, moves.length - 1, guess->filler).text);
    return !differs_in(runner_run_patiently(stays.text), without, total_slot(SCOPE_PROGRAM)) &&
           differs_in(runner_run_patiently(moves.text), without, total_slot(SCOPE_PROGRAM));
}

/* The characters that move with the end when the guess changes its length. */
static int moving_tail(const Lead *lead) {
    const Guess *guess = &lead->guess;
    int head = (int)strlen(settings.prefix);
    bool is_backward = lead->position == head && guess_found_count(guess) > 1;
    if (guess_open_positions(guess).count)
        return guess_known_tail(guess);
    return is_backward ? guess->length - head : closes_guess(guess) ? 1 : guess_known_tail(guess);
}

static Lead lead_of_length(const Lead *parent, int length, int tail, float doubt) {
    Lead lead = lead_from(parent);
    lead.guess = guess_resized(&parent->guess, length, tail);
    lead.length_weight = 0;
    lead.doubt = doubt;
    Positions open = guess_open_positions(&lead.guess);
    lead.next = open.count ? open.items[0] : NO_POSITION;
    return lead;
}

static void offer_length(const Lead *parent, int length, int tail, float doubt) {
    if (length < guess_least_length() || length > MAX_LENGTH)
        return;
    Lead lead = lead_of_length(parent, length, tail, doubt);
    search_offer(&lead);
}

/* How many blocks of the program `run` reached and `base` did not. */
static int new_blocks(const Run *run, const Run *base) {
    int count = 0;
    for (int slot = total_slot(SCOPE_PROGRAM); slot < total_slot(SCOPE_PROGRAM + 1); slot++)
        count += !base->counts[slot] && differs_in(run, base, slot);
    return count;
}

static void offer_spikes(const Lead *parent, const Batch *batch, Scope scope) {
    Outliers found;
    outliers_find_spikes(batch, scope, &found);
    if (scope == SCOPE_PROGRAM)
        progress_draw_lengths(batch, scope, &found);
    for (int i = 0; i < found.count && i < SPIKES_TO_FOLLOW; i++) {
        int length = (int)strlen(batch->runs[found.items[i].index]->guess);
        Lead lead = lead_of_length(parent, length, moving_tail(parent), 0.01f * (float)i);
        /* libc treats many sizes specially, so its spikes wait until little else is left. */
        if (scope == SCOPE_PROGRAM)
            lead.length_weight = outlier_weight(&found.items[i]);
        else
            lead.doubt += 0.5f;
        if (guess_found_count(&lead.guess) < guess_found_count(&parent->guess))
            search_try(&lead);
        search_offer(&lead);
    }
}

/* A check for a range of lengths makes no spike, but lets those within it reach more code. */
static void offer_furthest(const Lead *lead, const Batch *batch) {
    const Run *base = runner_run_patiently(lead->guess.text);
    int most = 1, length = 0;
    for (int i = 0; i < batch->count; i++) {
        int count = new_blocks(batch->runs[i], base);
        if (count >= most) {
            most = count;
            length = (int)strlen(batch->runs[i]->guess);
        }
    }
    offer_length(lead, length, moving_tail(lead), 0.3f);
}

/* The right length may choose the message without a branch. */
static void try_odd_endings(const Lead *parent, const Batch *batch) {
    for (int i = 1; i + 1 < batch->count; i++) {
        const Run *shorter = batch->runs[i - 1], *run = batch->runs[i];
        if (ends_alike(shorter, batch->runs[i + 1]) && !ends_alike(shorter, run)) {
            Lead lead = lead_of_length(parent, (int)strlen(run->guess), moving_tail(parent), 0);
            search_try(&lead);
        }
    }
}

static void try_lengths(const Lead *lead, int first, int last) {
    Batch batch = {0};
    if (first >= MAX_LENGTH)
        return;
    int tail = moving_tail(lead);
    for (int length = first; length <= last && length <= MAX_LENGTH; length++)
        batch_add(&batch, guess_resized(&lead->guess, length, tail).text);
    batch_run(&batch);
    try_odd_endings(lead, &batch);
    offer_spikes(lead, &batch, SCOPE_PROGRAM);
    offer_spikes(lead, &batch, SCOPE_LIBRARIES);
    offer_furthest(lead, &batch);
}

static int last_usual_length(const Lead *lead) {
    int known = lead->guess.length - guess_open_positions(&lead->guess).count;
    return known + USUAL_LENGTHS / 2 > USUAL_LENGTHS ? known + USUAL_LENGTHS / 2 : USUAL_LENGTHS;
}

/* For a program that takes any length, or whose buffer the guess overflows. */
static void offer_other_room(const Lead *lead) {
    const Guess *guess = &lead->guess;
    int suffix = (int)strlen(settings.suffix);
    if (!guess_open_positions(guess).count)
        offer_length(lead, guess->length < MAX_LENGTH / 2 ? 2 * guess->length + 8 : MAX_LENGTH,
                     moving_tail(lead), 0.1f);
    else if (lead->length_weight < 1)
        offer_length(lead, 2 * guess->length, closes_guess(guess) ? 1 : suffix, 0.5f);
    if (guess_found_count(guess)) {
        Guess trimmed = guess_trimmed(guess);
        Lead shorter = lead_of_length(lead, trimmed.length, guess_known_tail(guess), 0);
        shorter.guess = trimmed;
        search_try(&shorter);
        /* A closing character may count only where nothing follows it. */
        if (trimmed.length + 1 < guess->length)
            offer_length(lead, trimmed.length + 1, guess_known_tail(guess), 0.4f);
    } else if (!lead->parent) {
        offer_length(lead, guess_least_length() + 7, suffix, 0.6f);
        offer_length(lead, guess_least_length(), suffix, 0.6f);
    }
}

void try_usual_lengths(const Lead *lead) {
    if (settings.length)
        return;
    offer_other_room(lead);
    if (!search_is_solved())
        try_lengths(lead, guess_least_length(), last_usual_length(lead));
}

void try_long_lengths(const Lead *lead) {
    if (!settings.length && lead->length_weight < 1)
        try_lengths(lead, last_usual_length(lead) - 1, MAX_LENGTH);
}

/* For a program that first makes sure that all are digits, say. */
void try_fillers(const Lead *parent) {
    for (const char *filler = "aA0"; *filler; filler++) {
        if (!strchr(settings.charset, *filler))
            continue;
        Lead lead = lead_from(parent);
        lead.guess = guess_refilled(&parent->guess, *filler);
        lead.doubt = 0.1f;
        if (run_excess(runner_run_patiently(lead.guess.text),
                       runner_run_patiently(parent->guess.text), total_slot(SCOPE_PROGRAM)))
            search_offer(&lead);
    }
}
