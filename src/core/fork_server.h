/* A process that stops running the guest and forks one child for each run. The system provides it,
 * and core/warming.h keeps its cache warm. Results are a value or minus errno. */
#pragma once

#include "core/engine.h"

/* Why this thread cannot become a server, with the fix, or null. */
const char *fork_server_obstacle(const Thread *thread);
/* Makes the process a server if it is none yet. Gives the child's id, and 0 in the child. */
long fork_server_fork(Thread *thread);
bool fork_server_is_serving(void);
bool fork_server_is_child(void);    /* or a descendant of one */
bool fork_server_has_company(void); /* other threads, the guest's or the tool's */

/* In a child: replaces the guest's standard input. */
long fork_server_set_input(const void *bytes, size_t size);

/* Only the serving thread calls these. */
enum { ANY_SERVED_CHILD = -1 };
/* Gives the child, or 0 after this long if that is not negative. */
long served_children_wait(int child, int milliseconds, int *status);
bool served_children_end(int child); /* false if there is no such child */
