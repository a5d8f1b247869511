/* Whether the program accepts a guess, going by its output and its status. */
#pragma once

#include "cli/solve/guess.h"
#include "cli/solve/run.h"

typedef enum {
    VERDICT_WRONG,
    /* Every character matters, but the program complains or crashes, as it might at a decoy. */
    VERDICT_DOUBTFUL,
    /* The program seems content, but with other guesses too, so there may be more to find. */
    VERDICT_LIKELY,
    VERDICT_RIGHT,
} Verdict;

/* Gives up at the first sign that the verdict is not VERDICT_RIGHT or VERDICT_DOUBTFUL, unless
 * it is to be `thorough`. Any verdict but VERDICT_WRONG has been confirmed by native runs, and
 * `native` is then the guess's own. */
Verdict verdict_on(const Guess *guess, bool thorough, const Run **native);
