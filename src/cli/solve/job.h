/* A job makes one run at a time: through its fork server, by starting hatpin anew, or natively.
 * All three read the same input and write to the same place, which are files in memory. */
#pragma once

#include <sys/types.h>

#include "cli/solve/run.h"

typedef struct {
    int input, output, shared, requests[2], replies[2];
    Exchange *exchange;
    char *file; /* that holds the guess, for --file */
    pid_t server;

    Run *run;      /* in progress, or null */
    pid_t process; /* of that run, unless the server makes it */
    double start, cut_time;
} Job;

/* All of these give false with errno set on failure. */
bool job_open(Job *job);
bool job_start(Job *job, Run *run, bool natively);

/* In seconds: of processor time, and of real time for a run that is asleep. */
typedef struct {
    double busy, idle;
} Limit;

/* Ends the run if it is past the limit. Call it often. */
void job_watch(Job *job, Limit limit);

/* Fills in the run, whose process has ended with this status. */
void job_finish(Job *job, int status);

/* All that was written since the run began, to free with free. */
char *job_output(const Job *job);

/* Removes the file of --file. */
void job_close(Job *job);
