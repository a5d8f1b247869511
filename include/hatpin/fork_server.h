/* A fork server: many short runs of one program, each a copy of the process at a point that the
 * tool chooses. Children report the code that they had to translate, and the server translates it
 * once for all later ones. */
#ifndef HATPIN_FORK_SERVER_H
#define HATPIN_FORK_SERVER_H

/* Starts a run. Gives the child's process id in the server, 0 in the child, and -1 with errno set
 * on failure. Call it where the tool has the thread's context: in an analysis routine with
 * IARG_CONTEXT, or in a thread-start or system-call-entry callback.
 *
 * The child runs the program on by returning from there. The server never returns: it forks again,
 * and ends with PIN_ExitProcess. Its instrumentation callbacks run inside this call, for the code
 * that earlier children reached. A child ends with its fini callbacks, but like _exit runs no
 * destructor and flushes no stream. It is killed when its server ends. */
HATPIN_FUNCTION(INT, HATPIN_ForkChild, (const CONTEXT *context));

/* In a child: makes these bytes the program's standard input. False, with errno set, on failure. */
HATPIN_FUNCTION(BOOL, HATPIN_SetChildInput, (const VOID *bytes, size_t size));

/* In a child: overwrites the program's argv[index] in place, so start the program with an argument
 * that is long enough. False if there is no such argument, or if the text does not fit. */
HATPIN_FUNCTION(BOOL, HATPIN_SetChildArgument, (UINT32 index, const CHAR *text));

enum { HATPIN_ANY_CHILD = -1, HATPIN_NO_TIME_LIMIT = -1 };

/* Waits until this child, or any, has ended or stopped. Gives its process id and a status for the
 * macros of <sys/wait.h>, 0 once the time is up, or -1 if there is no such child. */
HATPIN_FUNCTION(INT, HATPIN_WaitForChild, (INT child, INT milliseconds, INT *status));

/* Kills a child, with no callback in it, and waits until it is gone. */
HATPIN_FUNCTION(VOID, HATPIN_EndChild, (INT child));

#endif
