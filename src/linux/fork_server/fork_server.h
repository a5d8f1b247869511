/* A process that stops running the guest and forks one child for each run. */
#pragma once

#include <signal.h>

#include "core/thread.h"

/* server.c */
/* Makes the process a server if it is none yet. Gives the kernel's result. */
long fork_server_fork(Thread *thread);
bool fork_server_is_serving(void);
bool fork_server_is_child(void); /* or a descendant of one */
/* For the signal handler. The guest will never get to a signal that was sent to its server, so this
 * runs the tool's handler or drops the signal. False if the signal has to end the process. */
bool fork_server_survives(siginfo_t *info, void *context);

/* guest_libc.c; no signal may be waiting for the guest. */
void guest_libc_survey(Thread *thread);
int *guest_libc_clear_tid(void); /* the word for the kernel to clear when the thread ends */
void guest_libc_after_fork(const Thread *thread);

/* slimming.c */
void slim_for_forks(void);
void slim_cache(void); /* after it has been written; needs the engine lock */

/* children.c; only the serving thread calls these. */
enum { ANY_SERVED_CHILD = -1 };
void served_children_add(int child);
void served_children_forget(void);
/* Gives the child, 0 after this long if that is not negative, or minus errno. */
long served_children_wait(int child, int milliseconds, int *status);
bool served_children_end(int child); /* false if there is no such child */
