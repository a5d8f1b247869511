#include "cli/solve/guess.h"

#include <float.h>
#include <string.h>

static void give(Guess *guess, int position, const char *text) {
    for (; *text; text++, position++) {
        guess->text[position] = *text;
        guess->trust[position] = TRUST_GIVEN;
    }
}

Guess guess_initial(int length) {
    Guess guess = {.length = length, .filler = settings.charset[0]};
    for (const char *plain = "0Aa"; *plain; plain++)
        if (strchr(settings.charset, *plain))
            guess.filler = *plain;
    memset(guess.text, guess.filler, length);
    give(&guess, 0, settings.prefix);
    give(&guess, length - (int)strlen(settings.suffix), settings.suffix);
    return guess;
}

int guess_least_length(void) {
    int given = (int)(strlen(settings.prefix) + strlen(settings.suffix));
    return given ? given : 1;
}

Guess guess_resized(const Guess *guess, int length, int tail) {
    Guess resized = {.length = length, .filler = guess->filler};
    int room = length - (int)strlen(settings.prefix);
    int kept_tail = tail < room ? tail : room;
    for (int i = 0; i < length; i++) {
        bool in_tail = i >= length - kept_tail;
        int from = in_tail ? i + guess->length - length : i;
        bool is_new = !in_tail && i >= guess->length - tail;
        resized.text[i] = is_new ? guess->filler : guess->text[from];
        resized.trust[i] = is_new ? TRUST_OPEN : guess->trust[from];
    }
    give(&resized, 0, settings.prefix);
    return resized;
}

int guess_known_tail(const Guess *guess) {
    Positions open = guess_open_positions(guess);
    return open.count ? guess->length - 1 - open.items[open.count - 1]
                      : (int)strlen(settings.suffix);
}

Guess guess_trimmed(const Guess *guess) {
    int tail = guess_known_tail(guess), head = guess->length - tail;
    while (head > 0 && guess->trust[head - 1] == TRUST_OPEN)
        head--;
    /* Without a check of the length, the search finds the suffix once more where it belongs. */
    int suffix = (int)strlen(settings.suffix);
    if (tail == suffix && head < guess->length - tail &&
        head - suffix >= (int)strlen(settings.prefix) &&
        !memcmp(guess->text + head - suffix, settings.suffix, suffix))
        head -= suffix;
    return head + tail ? guess_resized(guess, head + tail, tail) : *guess;
}

Guess guess_refilled(const Guess *guess, char filler) {
    Guess refilled = *guess;
    refilled.filler = filler;
    memcpy(refilled.text, guess_marked(guess, filler).text, sizeof refilled.text);
    return refilled;
}

Positions guess_positions_below(const Guess *guess, float trust) {
    Positions positions = {0};
    for (int i = 0; i < guess->length; i++)
        if (guess->trust[i] < trust)
            positions.items[positions.count++] = i;
    return positions;
}

Positions guess_open_positions(const Guess *guess) {
    return guess_positions_below(guess, FLT_MIN);
}

bool guess_has_stray_blank(const Guess *guess, int position) {
    const char *at = &guess->text[position];
    return *at == ' ' && (!position || !at[1] || at[-1] == ' ' || at[1] == ' ');
}

int guess_found_count(const Guess *guess) {
    return guess_positions_below(guess, TRUST_GIVEN).count - guess_open_positions(guess).count;
}

GuessText guess_with(const Guess *guess, int position, char character) {
    GuessText changed;
    memcpy(changed.text, guess->text, sizeof changed.text);
    changed.text[position] = character;
    return changed;
}

GuessText guess_marked(const Guess *guess, char mark) {
    GuessText marked = {{0}};
    for (int i = 0; i < guess->length; i++)
        marked.text[i] = guess->trust[i] == TRUST_OPEN ? mark : guess->text[i];
    return marked;
}
