/* The search for the answer. */
#pragma once

#include "cli/solve/lead.h"
#include "cli/solve/verdict.h"

typedef struct {
    const Lead *best; /* the answer, or else the lead that knows most */
    Verdict verdict;
    int status; /* of the native run on the answer */
    char *output;
} Findings;

/* It is up to date at any time, for an interrupt. */
extern Findings findings;

void search_run(void);
