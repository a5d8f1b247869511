/* What `solve` shows on standard error while it works. */
#pragma once

#include "cli/solve/guess.h"
#include "cli/solve/outliers.h"

#define OPEN_MARK '.'

void progress_begin(void);
double progress_seconds(void);

/* The answer so far, which must last. */
void progress_show(const Guess *guess);
/* Keeps the speed up to date on a terminal. Call it often. */
void progress_tick(void);
/* Makes room for other text. */
void progress_end_line(void);

/* For --verbose. */
void progress_draw_sweep(const Batch *batch, int position, Scope scope, const Outliers *found);
void progress_draw_lengths(const Batch *batch, Scope scope, const Outliers *found);
