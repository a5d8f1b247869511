/* Runs guesses on all jobs, and remembers the runs. */
#pragma once

#include "cli/solve/run.h"

enum { MAX_BATCH = 320 };

/* Starts out zeroed. The runs last until runner_forget. */
typedef struct {
    Run *runs[MAX_BATCH];
    int count;
} Batch;

/* `on_interrupt` gets the signal once no process is left, and must not return. */
void runner_open(void (*on_interrupt)(int signal));
/* Ends all processes, and removes all files. */
void runner_close(void);

/* Adds a guess. If it has run before, it does not run again. */
Run *batch_add(Batch *batch, const char *guess);
/* Adds a guess that runs in any case. */
Run *batch_add_anew(Batch *batch, const char *guess);
void batch_run(Batch *batch);
/* Stops at a run that `is_wanted`, and gives it. Gives null if all have run and none was. */
Run *batch_run_until(Batch *batch, bool (*is_wanted)(const Run *run, const void *data),
                     const void *data);

/* Runs are cut long before --timeout once the usual time is known. This one may take all of it. */
Run *runner_run_patiently(const char *guess);
Run *runner_run_natively(const char *guess, double limit);

/* Frees the runs if they take much memory. */
void runner_forget(void);

uint64_t runner_run_count(void);
