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

/* The processor time that it has had. */
double process_seconds(pid_t process);
/* Asleep or stopped, rather than waiting for a processor or for the disk. */
bool process_is_idle(pid_t process);

/* Kills every child and all that they started, and waits until they are gone. */
void processes_end_all(void);

double seconds_now(void);
