/* Finds the next right character. A sweep tries every character at one position. A flood puts one
 * character at all open positions, which shows the right one whatever position is checked next. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "cli/solve/controls.h"
#include "cli/solve/jitter.h"
#include "cli/solve/lead.h"
#include "cli/solve/progress.h"

enum { LEAST_SWEEP = 8, FLOODS_TO_FOLLOW = 8, POSITIONS_TO_FOLLOW = 2, TOO_FEW_TO_FLOOD = 2 };

/* The open positions, or once there are none, those that were a tie. */
static Positions unsettled_positions(const Guess *guess) {
    Positions open = guess_open_positions(guess);
    return open.count ? open : guess_positions_below(guess, TRUST_SURE);
}

/* A small charset gets strangers for company, or no character could be the odd one. */
static const char *characters_to_try(void) {
    static char characters[sizeof settings.charset];
    if (!*characters) {
        strcpy(characters, settings.charset);
        for (const char *at = "qzxjQZXJ79"; strlen(characters) < LEAST_SWEEP; at++)
            if (!strchr(characters, *at))
                characters[strlen(characters)] = *at;
    }
    return characters;
}

static bool may_stand_at(char character, int position) {
    return strchr(settings.charset, character) && (position > 0 || character != ' ');
}

static bool shows_signature(const Signature *signature, const Run *run, const Run *base) {
    for (int i = 0; i < signature->count; i++) {
        int64_t excess = run_excess(run, base, signature->signs[i].slot);
        if (!is_beyond_jitter(excess, signature->signs[i].slot) ||
            (excess > 0) != signature->signs[i].rises)
            return false;
    }
    return signature->count > 0;
}

static const Run *peer_of(const Batch *batch, const Outlier *outlier) {
    return batch->runs[outlier->evidence[0].peer];
}

static bool outlier_shows(const Signature *signature, const Batch *batch, const Outlier *outlier) {
    return shows_signature(signature, batch->runs[outlier->index], peer_of(batch, outlier));
}

/* Whether in this slot no other character was even partly right. */
static bool stands_alone(const Batch *batch, const Outlier *outlier, int position, int slot) {
    const Run *peer = peer_of(batch, outlier);
    for (int i = 0; i < batch->count; i++) {
        const Run *run = batch->runs[i];
        if (i != outlier->index && run->guess[position] != ' ' && run->status == peer->status &&
            differs_in(run, peer, slot))
            return false;
    }
    return true;
}

/* What this character has in common with the earlier ones, or else all that it did. */
static Signature next_signature(const Signature *old, const Batch *batch, const Outlier *outlier,
                                int position) {
    Signature all = {0}, shared = {0};
    for (int i = 0; i < outlier->count; i++) {
        const Evidence *evidence = &outlier->evidence[i];
        typeof(*all.signs) sign = {evidence->slot, evidence->excess > 0};
        if (all.count < MAX_SIGNS)
            all.signs[all.count++] = sign;
        for (int j = 0; j < old->count; j++)
            if (old->signs[j].slot == sign.slot && old->signs[j].rises == sign.rises)
                shared.signs[shared.count++] = sign;
    }
    Signature signature = shared.count ? shared : all;
    int showing = 0;
    for (int i = 0; i < batch->count; i++)
        showing += shows_signature(&signature, batch->runs[i], peer_of(batch, outlier));
    for (int i = 0; showing == 1 && i < signature.count; i++)
        signature.is_telling |= stands_alone(batch, outlier, position, signature.signs[i].slot);
    return signature;
}

static int likely_next(const Lead *lead, int position) {
    const Guess *guess = &lead->guess;
    Positions left = unsettled_positions(guess);
    int stride = lead->parent->position == NO_POSITION ? 0 : position - lead->parent->position;
    bool keeps_on = abs(stride) == 1 || (stride && position == lead->parent->next);
    for (int i = 0; keeps_on && i < left.count; i++)
        if (left.items[i] == position + stride)
            return left.items[i];
    if (left.count && position < left.items[0])
        return left.items[0];
    if (left.count && position > left.items[left.count - 1])
        return left.items[left.count - 1];
    return NO_POSITION;
}

static Lead lead_with(const Lead *parent, int position, const Run *run, const Run *peer,
                      float trust) {
    Lead lead = lead_from(parent);
    lead.guess.text[position] = run->guess[position];
    lead.guess.trust[position] = trust;
    lead.position = position;
    lead.doubt = guess_has_stray_blank(&lead.guess, position) ? 0.32f : 0;
    lead.next = likely_next(&lead, position);
    int64_t work = run_excess(run, peer, total_slot(SCOPE_PROGRAM));
    lead.work += work ? (work > 0) - (work < 0) : 1;
    return lead;
}

/* Orders equally rare characters by how much they behave like the earlier right ones. */
static float doubt_about(const Lead *lead, const Run *run, const Run *peer) {
    int64_t work = run_excess(run, peer, total_slot(lead->scope));
    bool is_backward = work && (work > 0) != (lead->parent->work >= 0);
    return 0.03f * (float)is_backward + 0.04f * (float)(run->status != peer->status && run->status);
}

static void sweep(const Lead *lead, int position, Batch *batch) {
    for (const char *at = characters_to_try(); *at; at++)
        batch_add(batch, guess_with(&lead->guess, position, *at).text);
}

/* Keeps the outliers that would be news at this position, and are not noise. */
static void weed_out(const Lead *lead, int position, const Batch *batch, Outliers *found) {
    const Guess *guess = &lead->guess;
    for (Outlier *outlier = found->items; outlier < found->items + found->count; outlier++) {
        char character = batch->runs[outlier->index]->guess[position];
        float gain = outlier_weight(outlier) - guess->trust[position];
        bool is_news = character == guess->text[position] ? gain > 0 : gain >= 0;
        if (!is_news || !may_stand_at(character, position))
            outlier->count = 0;
    }
    outliers_rank(found);
    controls_weed_out(lead, position, batch, found);
}

/* The last character may choose the message without a branch, and so leave no trace in counts. */
static bool offer_odd_ending(const Lead *parent, int position, const Batch *batch) {
    const Run *usual = batch->runs[ends_alike(batch->runs[0], batch->runs[1]) ? 0 : 2], *odd = NULL;
    int odd_count = 0;
    for (int i = 0; i < batch->count; i++) {
        const Run *run = batch->runs[i];
        if (run->guess[position] != ' ' && WIFEXITED(run->status) && !ends_alike(run, usual)) {
            odd = run;
            odd_count++;
        }
    }
    if (odd_count != 1 || parent->guess.trust[position] == TRUST_SURE ||
        !may_stand_at(odd->guess[position], position))
        return false;
    Lead lead = lead_with(parent, position, odd, usual, TRUST_SURE);
    search_offer(&lead);
    return true;
}

bool try_position(const Lead *parent, int position, Scope scope) {
    Batch batch = {0};
    Outliers found;
    sweep(parent, position, &batch);
    batch_run(&batch);
    outliers_find(&batch, scope, &found);
    weed_out(parent, position, &batch, &found);
    progress_draw_sweep(&batch, position, scope, &found);

    bool any_is_familiar = false, has_news = false;
    for (int i = 0; i < found.count; i++)
        any_is_familiar |= outlier_shows(&parent->signature, &batch, &found.items[i]);
    for (int i = 0; i < found.count; i++) {
        const Outlier *outlier = &found.items[i];
        const Run *run = batch.runs[outlier->index], *peer = peer_of(&batch, outlier);
        bool is_odd = any_is_familiar && !outlier_shows(&parent->signature, &batch, outlier);
        Lead lead = lead_with(parent, position, run, peer, outlier_weight(outlier));
        lead.scope = scope;
        lead.signature = next_signature(&parent->signature, &batch, outlier, position);
        lead.doubt += doubt_about(&lead, run, peer) + 0.05f * (float)is_odd;
        search_offer(&lead);
        has_news |= !guess_has_stray_blank(&lead.guess, position);
    }
    return has_news || offer_odd_ending(parent, position, &batch);
}

bool try_next_position(const Lead *lead, Scope scope) {
    return lead->next != NO_POSITION && try_position(lead, lead->next, scope);
}

static Guess flooded(const Guess *guess, const Positions *positions, char character) {
    Guess flood = *guess;
    for (int i = 0; i < positions->count; i++)
        flood.text[positions->items[i]] = character;
    return flood;
}

static void flood(const Lead *lead, const Positions *positions, Batch *batch) {
    for (const char *at = characters_to_try(); *at; at++)
        batch_add(batch, flooded(&lead->guess, positions, *at).text);
}

static void place_singly(const Lead *lead, const Positions *positions, char character,
                         Batch *batch) {
    for (int i = 0; i < positions->count; i++)
        batch_add(batch, guess_with(&lead->guess, positions->items[i], character).text);
}

/* Sweeps the positions at which the character makes a difference. */
static bool try_where_it_tells(const Lead *lead, const Positions *positions, char character,
                               Scope scope) {
    Batch batch = {0};
    Outliers found;
    place_singly(lead, positions, character, &batch);
    for (int i = 0; i < LEAST_SWEEP; i++)
        batch_add(&batch, lead->guess.text);
    batch_run(&batch);
    outliers_find(&batch, scope, &found);
    for (int i = 0; i < found.count && i < POSITIONS_TO_FOLLOW; i++)
        if (found.items[i].index < positions->count &&
            try_position(lead, positions->items[found.items[i].index], scope))
            return true;
    return false;
}

bool try_any_position(const Lead *lead, Scope scope) {
    Positions positions = unsettled_positions(&lead->guess);
    if (positions.count <= TOO_FEW_TO_FLOOD) {
        for (int i = 0; i < positions.count; i++)
            if (try_position(lead, positions.items[i], scope))
                return true;
        return false;
    }
    Batch batch = {0};
    Outliers found;
    flood(lead, &positions, &batch);
    batch_run(&batch);
    outliers_find(&batch, scope, &found);
    /* Blanks stand out in most programs, so they go last. */
    for (Outlier *outlier = found.items; outlier < found.items + found.count; outlier++)
        if (batch.runs[outlier->index]->guess[positions.items[0]] == ' ')
            outlier->evidence[0].weight /= 100;
    outliers_rank(&found);
    for (int i = 0; i < found.count && i < FLOODS_TO_FOLLOW; i++) {
        const Outlier *outlier = &found.items[i];
        const Run *run = batch.runs[outlier->index];
        char character = run->guess[positions.items[0]];
        Lead whole = lead_from(lead);
        whole.guess = flooded(&lead->guess, &positions, character);
        if (character != ' ')
            search_try(&whole);
        /* Where the filler is right, it is any other character that makes a difference. */
        if (!strcmp(run->guess, lead->guess.text))
            character = peer_of(&batch, outlier)->guess[positions.items[0]];
        if (try_where_it_tells(lead, &positions, character, scope))
            return true;
    }
    return false;
}

/* A test of form, as for AAAA-AAAA, lets fillers pass up to some position, and no flood gets that
 * far. It lies next to the positions at which an unlikely character still spoils something. */
void try_frontier(const Lead *lead) {
    const Run *base = runner_run_patiently(lead->guess.text);
    Positions open = guess_open_positions(&lead->guess);
    Batch batch = {0};
    place_singly(lead, &open, '~', &batch);
    batch_run(&batch);
    bool passes[MAX_LENGTH];
    for (int i = 0; i < open.count; i++) {
        int64_t excess = run_excess(batch.runs[i], base, total_slot(SCOPE_PROGRAM));
        passes[i] = excess < 0 && is_beyond_jitter(excess, total_slot(SCOPE_PROGRAM));
    }
    for (int i = 0, swept = 0; i < open.count && swept < POSITIONS_TO_FOLLOW; i++) {
        if (passes[i] || !((i > 0 && passes[i - 1]) || (i + 1 < open.count && passes[i + 1])))
            continue;
        if (try_position(lead, open.items[i], SCOPE_PROGRAM))
            return;
        swept++;
    }
}

/* A second pass over the guess comes to characters that were only good enough for the first. */
void try_onward(const Lead *lead) {
    enum { POSITIONS_ONWARD = 5 }; /* past a separator, and a few that are right by chance */
    if (lead->position == NO_POSITION || lead->parent->position == NO_POSITION)
        return;
    int step = lead->position < lead->parent->position ? -1 : 1;
    for (int i = 1; i <= POSITIONS_ONWARD; i++) {
        int position = lead->position + i * step;
        if (position < 0 || position >= lead->guess.length ||
            (lead->guess.trust[position] == TRUST_SURE &&
             try_position(lead, position, lead->scope)))
            return;
    }
}

typedef struct {
    const Signature *signature;
    const Run *base;
} Expectation;

static bool is_as_expected(const Run *run, const void *data) {
    const Expectation *expectation = data;
    return shows_signature(expectation->signature, run, expectation->base);
}

/* Now and then a comparison with a random value, such as malloc's key, matches in part. */
static bool repeats(const Run *run, const Expectation *expectation) {
    Batch batch = {0};
    const Run *again = batch_add_anew(&batch, run->guess);
    const Run *base = batch_add_anew(&batch, expectation->base->guess);
    batch_run(&batch);
    return shows_signature(expectation->signature, again, base);
}

/* The position at which a flood's first telling character tells, with the run that shows it. */
static const Run *find_by_flood(const Lead *lead, const Expectation *expectation, int *position) {
    Positions positions = unsettled_positions(&lead->guess);
    Batch floods = {0}, singles = {0};
    flood(lead, &positions, &floods);
    const Run *run = positions.count ? batch_run_until(&floods, is_as_expected, expectation) : NULL;
    if (!run)
        return NULL;
    place_singly(lead, &positions, run->guess[positions.items[0]], &singles);
    run = batch_run_until(&singles, is_as_expected, expectation);
    for (int i = 0; i < positions.count; i++)
        if (singles.runs[i] == run)
            *position = positions.items[i];
    return run;
}

void try_by_signature(const Lead *parent) {
    if (!parent->signature.is_telling || settings.verbose)
        return;
    Expectation expectation = {&parent->signature, runner_run_patiently(parent->guess.text)};
    int position = parent->next;
    const Run *run;
    if (position == NO_POSITION) {
        run = find_by_flood(parent, &expectation, &position);
    } else {
        Batch batch = {0};
        sweep(parent, position, &batch);
        run = batch_run_until(&batch, is_as_expected, &expectation);
    }
    /* A blank has to pass the controls of a full sweep. */
    if (run && run->guess[position] != ' ' && may_stand_at(run->guess[position], position) &&
        repeats(run, &expectation)) {
        Lead lead = lead_with(parent, position, run, expectation.base, TRUST_SURE);
        search_offer(&lead);
    }
}
