/* A guess, and how far each of its characters can be trusted. */
#pragma once

#include "cli/solve/settings.h"

/* Between OPEN and SURE lie the characters that tied with others. */
#define TRUST_OPEN 0.0f
#define TRUST_SURE 1.0f
#define TRUST_GIVEN 2.0f /* by --prefix or --suffix */

typedef struct {
    int length;
    char text[MAX_LENGTH + 1];
    char filler; /* what stands at the open positions */
    float trust[MAX_LENGTH];
} Guess;

typedef struct {
    int count;
    int items[MAX_LENGTH];
} Positions;

/* The prefix, fillers and the suffix. */
Guess guess_initial(int length);

/* The least length that has room for the prefix and the suffix, and is not 0. */
int guess_least_length(void);

/* Grows or shrinks just before the last `tail` characters, which move with the end. */
Guess guess_resized(const Guess *guess, int length, int tail);

/* How many characters at the end are known, and lie behind an open position or in the suffix. */
int guess_known_tail(const Guess *guess);

/* Without the open positions just before that tail. */
Guess guess_trimmed(const Guess *guess);

Guess guess_refilled(const Guess *guess, char filler);

/* The positions with less trust than this. */
Positions guess_positions_below(const Guess *guess, float trust);
Positions guess_open_positions(const Guess *guess);

/* A blank at either end or beside another. Programs skip those, which looks like progress. */
bool guess_has_stray_blank(const Guess *guess, int position);

/* How many characters the counts have shown. */
int guess_found_count(const Guess *guess);

/* Use these in place: batch_add(batch, guess_with(guess, 3, 'x').text). */
typedef struct {
    char text[MAX_LENGTH + 1];
} GuessText;
GuessText guess_with(const Guess *guess, int position, char character);
/* With `mark` at the open positions. */
GuessText guess_marked(const Guess *guess, char mark);
