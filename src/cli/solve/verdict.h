/* Whether the program accepts a guess, going by its output and its status. */
#pragma once

#include "cli/solve/guess.h"
#include "cli/solve/run.h"

typedef enum {
    VERDICT_WRONG,
    /* Every character matters, but the program complains or crashes, as it might at a decoy. Or it
     * is noncommittal, and the guess is one of several. */
    VERDICT_DOUBTFUL,
    /* The program seems content, but with other guesses too, so there may be more to find. */
    VERDICT_LIKELY,
    VERDICT_RIGHT,
} Verdict;

/* When a guess may be VERDICT_LIKELY, by what the program says to it. */
typedef enum { LENIENT_NEVER, LENIENT_IF_PRAISED, LENIENT_UNLESS_BLAMED } Leniency;

/* Any verdict but VERDICT_WRONG has been confirmed by native runs. `native` gets the guess's. */
Verdict verdict_on(const Guess *guess, Leniency leniency, const Run **native);
