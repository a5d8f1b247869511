/* The server's living children. They are waited for by name, since the process may have others: the
 * guest's from before it became a server, and the tool's own. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/fail.h"
#include "base/stats.h"
#include "linux/fork_server/fork_server.h"
#include "linux/signal/state.h"

enum { NS_PER_MS = 1000000, NS_PER_SECOND = 1000000000, THREADED_NAP_MS = 2 };

static int *children;
static size_t count, capacity;

void served_children_add(int child) {
    if (count == capacity) {
        capacity = 2 * capacity + 8;
        children = must_have(reallocarray(children, capacity, sizeof *children));
    }
    children[count++] = child;
}

void served_children_forget(void) {
    count = 0;
}

static int *find(int child) {
    for (int *each = children; each < children + count; each++)
        if (*each == child)
            return each;
    return NULL;
}

/* A program that looks for a debugger with PTRACE_TRACEME has made the server its tracer, and stops
 * at its next signal. It is let go with that signal. */
static long collect(int *place, int flags, int *status) {
    for (;;) {
        long result = RAW_SYSCALL(SYS_wait4, *place, status, flags | WUNTRACED);
        bool is_stopped = result > 0 && WIFSTOPPED(*status);
        if (result == -EINTR ||
            (is_stopped && !RAW_SYSCALL(SYS_ptrace, PTRACE_DETACH, result, 0, WSTOPSIG(*status))))
            continue;
        if (result && !is_stopped)
            *place = children[--count];
        return result;
    }
}

/* Another thread of the process may take the signal, so then it is not relied on. */
static void await_sigchld(uint64_t nanoseconds) {
    if (threads_alive() > 1)
        nanoseconds = MIN(nanoseconds, (uint64_t)THREADED_NAP_MS * NS_PER_MS);
    SignalSet wanted = SIGNAL_BIT(SIGCHLD);
    struct timespec limit = {(time_t)(nanoseconds / NS_PER_SECOND),
                             (long)(nanoseconds % NS_PER_SECOND)};
    RAW_SYSCALL(SYS_rt_sigtimedwait, &wanted, NULL, &limit, sizeof wanted);
}

long served_children_wait(int child, int milliseconds, int *status) {
    int *first = child == ANY_SERVED_CHILD ? children : find(child);
    if (!first || !count)
        return -ECHILD;
    int *end = child == ANY_SERVED_CHILD ? children + count : first + 1;
    if (milliseconds < 0 && end == first + 1)
        return collect(first, 0, status);
    uint64_t deadline =
        milliseconds < 0 ? INT64_MAX : stats_clock_ns() + (uint64_t)milliseconds * NS_PER_MS;
    for (;;) {
        for (int *each = first; each < end; each++) {
            long result = collect(each, WNOHANG, status);
            if (result)
                return result;
        }
        uint64_t now = stats_clock_ns();
        if (now >= deadline)
            return 0;
        await_sigchld(deadline - now);
    }
}

bool served_children_end(int child) {
    int *place = find(child), status = 0;
    if (!place)
        return false;
    RAW_SYSCALL(SYS_kill, child, SIGKILL);
    while (collect(place, 0, &status) > 0 && WIFSTOPPED(status))
        continue;
    return true;
}
