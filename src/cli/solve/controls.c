#include "cli/solve/controls.h"

#include <stdlib.h>
#include <sys/param.h>

#include "cli/solve/jitter.h"

enum { OPEN_CONTROLS = 3, MAX_PEERS = 4 };

/* Once a character this rare has passed, those far more common are not worth their runs. */
static const float RARE = 0.5f, COMMON = 0.2f;

/* The suspect and its peer, side by side at some position. */
typedef struct {
    const Run *suspect, *peer;
} Pair;

/* One peer's controls. A pair is null where the guess has no fit position. */
typedef struct {
    int peer;
    Pair again, known, open[OPEN_CONTROLS];
    Pair recent[OPEN_CONTROLS];    /* at the positions found last, if too few are open */
    Pair disturbed[OPEN_CONTROLS]; /* in their own place, with another open position changed */
    const Run *cut_short; /* for a blank: the guess that ends before it, which is all scanf reads */
} Controls;

static Pair pair_at(Batch *batch, const Guess *guess, int position, char suspect, char peer) {
    return (Pair){batch_add(batch, guess_with(guess, position, suspect).text),
                  batch_add(batch, guess_with(guess, position, peer).text)};
}

static Pair disturbed_pair(Batch *batch, Guess guess, int at, int position, char suspect,
                           char peer) {
    guess.text[at]++;
    return pair_at(batch, &guess, position, suspect, peer);
}

/* Both characters are sure to be wholly wrong there, and the check gets that far. */
static int known_position(const Lead *lead, int position, char suspect, char peer) {
    const Guess *guess = &lead->guess;
    for (; lead && lead->position != NO_POSITION; lead = lead->parent) {
        int at = lead->position;
        if (lead->signature.is_telling && at != position && at < guess->length &&
            guess->trust[at] == TRUST_SURE && guess->text[at] != suspect && guess->text[at] != peer)
            return at;
    }
    return NO_POSITION;
}

static void add_recent(Batch *batch, const Lead *lead, int position, char suspect, char peer,
                       Pair recent[OPEN_CONTROLS]) {
    const Guess *guess = &lead->guess;
    for (int count = 0; count < OPEN_CONTROLS && lead && lead->position != NO_POSITION;
         lead = lead->parent) {
        int at = lead->position;
        if (at != position && at != lead->parent->position && at < guess->length &&
            guess->text[at] != suspect && guess->text[at] != peer)
            recent[count++] = pair_at(batch, guess, at, suspect, peer);
    }
}

static Controls run_controls(const Lead *lead, int position, const Run *suspect_run,
                             const Run *peer_run, bool may_be_hash) {
    const Guess *guess = &lead->guess;
    char suspect = suspect_run->guess[position], peer = peer_run->guess[position];
    Batch batch = {0};
    Controls controls = {.again = {batch_add_anew(&batch, suspect_run->guess),
                                   batch_add_anew(&batch, peer_run->guess)}};
    if (suspect == ' ')
        controls.cut_short = batch_add(&batch, guess_with(guess, position, 0).text);
    int known = known_position(lead, position, suspect, peer);
    if (known != NO_POSITION)
        controls.known = pair_at(&batch, guess, known, suspect, peer);

    Positions open = guess_open_positions(guess), others = {0};
    for (int i = 0; i < open.count; i++)
        if (open.items[i] != position)
            others.items[others.count++] = open.items[i];
    for (int i = 0; others.count >= OPEN_CONTROLS && i < OPEN_CONTROLS; i++) {
        int at = others.items[(2 * i + 1) * others.count / (2 * OPEN_CONTROLS)];
        controls.open[i] = pair_at(&batch, guess, at, suspect, peer);
    }
    if (others.count < OPEN_CONTROLS)
        add_recent(&batch, lead, position, suspect, peer, controls.recent);
    for (int i = 0; may_be_hash && others.count > 1 && i < MIN(others.count, OPEN_CONTROLS); i++)
        controls.disturbed[i] =
            disturbed_pair(&batch, *guess, others.items[i], position, suspect, peer);
    batch_run(&batch);
    jitter_note(suspect_run, controls.again.suspect);
    jitter_note(peer_run, controls.again.peer);
    return controls;
}

static int64_t excess_in(Pair pair, int slot) {
    return pair.suspect ? run_excess(pair.suspect, pair.peer, slot) : 0;
}

static bool is_comparable(int64_t excess, const Evidence *evidence) {
    return 2 * llabs(excess) >= llabs(evidence->excess);
}

/* One hash in 256 matches in its first byte, and no longer does once anything else changes. */
static bool is_chance(const Evidence *evidence, const Controls *controls) {
    for (int i = 0; i < OPEN_CONTROLS; i++)
        if (is_comparable(excess_in(controls->disturbed[i], evidence->slot), evidence))
            return false;
    return controls->disturbed[0].suspect;
}

static bool holds(const Evidence *evidence, const Controls *controls) {
    int64_t again = excess_in(controls->again, evidence->slot);
    if (!is_beyond_jitter(again, evidence->slot) || (again > 0) != (evidence->excess > 0) ||
        !is_comparable(again, evidence) ||
        is_comparable(excess_in(controls->known, evidence->slot), evidence))
        return false;
    if (controls->cut_short &&
        !run_excess(controls->again.suspect, controls->cut_short, evidence->slot))
        return false;
    int repeats = 0;
    for (int i = 0; i < OPEN_CONTROLS; i++)
        repeats += excess_in(controls->recent[i], evidence->slot) == again;
    if (repeats == OPEN_CONTROLS)
        return false;
    /* At one or two open positions the character may be right as well. */
    bool shows_everywhere = true, shows_strongly = false;
    for (int i = 0; i < OPEN_CONTROLS; i++) {
        int64_t excess = excess_in(controls->open[i], evidence->slot);
        shows_everywhere &= excess != 0;
        shows_strongly |= is_comparable(excess, evidence);
    }
    return !(shows_everywhere && shows_strongly);
}

static void weed_out(const Lead *lead, int position, const Batch *sweep, Outlier *outlier) {
    Controls by_peer[MAX_PEERS];
    int peer_count = 0, kept = 0;
    for (int i = 0; i < outlier->count; i++) {
        Evidence evidence = outlier->evidence[i];
        int at = 0;
        while (at < peer_count && by_peer[at].peer != evidence.peer)
            at++;
        if (at == MAX_PEERS)
            continue;
        if (at == peer_count) {
            by_peer[peer_count++] = run_controls(lead, position, sweep->runs[outlier->index],
                                                 sweep->runs[evidence.peer],
                                                 evidence.slot >= total_slot(SCOPE_COMPARISONS));
            by_peer[at].peer = evidence.peer;
        }
        if (holds(&evidence, &by_peer[at]) && !is_chance(&evidence, &by_peer[at]))
            outlier->evidence[kept++] = evidence;
    }
    outlier->count = kept;
}

void controls_weed_out(const Lead *lead, int position, const Batch *sweep, Outliers *found) {
    bool has_rare = false;
    for (Outlier *outlier = found->items; outlier < found->items + found->count; outlier++) {
        if (has_rare && outlier_weight(outlier) < COMMON)
            outlier->count = 0;
        weed_out(lead, position, sweep, outlier);
        has_rare |= outlier_weight(outlier) >= RARE;
    }
    outliers_rank(found);
}
