/* Calls that run once and then cost nothing: a jump to the engine lies over the code of a step
 * until a thread gets there. */
#pragma once

#include "core/translation.h"

enum { FIRST_RUN_BYTES = 5 };

typedef struct {
    Exit exit; /* EXIT_FIRST_RUN; `resume` is where the jump lies */
    FirstRunCall call;
    uint8_t covered[FIRST_RUN_BYTES];
} FirstRun;

void first_run_serve(Generation *generation, FirstRun *first_run);
