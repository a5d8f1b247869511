/* The processes that `solve` starts: watching them, and leaving none behind. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Gives a descriptor that is readable when a child has ended, or when the user interrupts. */
int processes_begin(void);

/* Reads that descriptor. Gives the signal that interrupted, or 0. */
int processes_read_signals(void);

/* In a session of its own, with both output streams on `output`. It dies when `solve` does. */
pid_t process_start(const char *file, char **arguments, int input, int output);

/* The next child that has ended, or 0. */
pid_t processes_reap(int *status);

/* Whether a process that began `seconds` ago or more has had that time, asleep or at work.
 * Time spent waiting for a busy processor or for the disk does not make a hang. */
bool process_has_had(pid_t process, double seconds);

/* Kills every child and all that they started, and waits until they are gone. */
void processes_end_all(void);

double seconds_now(void);
