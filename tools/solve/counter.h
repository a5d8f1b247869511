/* The counting tool behind `hatpin solve`. */
#pragma once

#include <hatpin.h>

#include "solve/exchange.h"

extern Exchange *exchange;

/* The counter of the instruction at this address. */
UINT32 *slot_for(Scope scope, ADDRINT address);
void clear_counts(void);

/* Counts the bytes that match in the block's wide comparisons. */
void count_comparisons(BBL bbl, Scope scope);

/* Forks a run for each request, from the program's entry. */
void serve_runs(void);

/* Ends a run that asks for another try for ever. */
void end_endless_prompts(void);

/* Answers the system calls that challenges use against debuggers and against guessing. */
void disarm_defences(void);
