/* What the files of this folder share. */
#pragma once

#include <signal.h>

#include "core/fork_server.h"
#include "core/thread.h"

/* server.c */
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
void served_children_add(int child);
void served_children_forget(void);
