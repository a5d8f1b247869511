#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/tool.h"
#include "solve/counter.h"

static int open_pipe(const char *path, int mode) {
    int pipe = open(path, mode | O_CLOEXEC);
    if (pipe < 0)
        tool_fail("cannot open %s: %m; run this tool through hatpin solve", path);
    return pipe;
}

static void begin_run(void) {
    setpgid(0, 0);
    for (int i = 0; i < exchange->argument_count; i++)
        if (!HATPIN_SetChildArgument(exchange->arguments[i].index, exchange->arguments[i].text))
            tool_fail("cannot put the guess in an argument; use hatpin solve --fresh");
}

static int wait_for_run(int child) {
    int status = 0;
    __atomic_store_n(&exchange->child, child, __ATOMIC_RELAXED);
    HATPIN_WaitForChild(child, HATPIN_NO_TIME_LIMIT, &status);
    if (!WIFSTOPPED(status))
        return status;
    HATPIN_EndChild(child);
    return W_EXITCODE(0, SIGKILL);
}

/* Returns only in a child. */
static void serve(const CONTEXT *context) {
    static bool is_child;
    if (is_child)
        return;
    int requests = open_pipe(exchange->request_pipe, O_RDONLY);
    int replies = open_pipe(exchange->reply_pipe, O_WRONLY);
    clear_counts();
    for (char request; read(requests, &request, 1) == 1;) {
        int child = HATPIN_ForkChild(context);
        if (child < 0)
            tool_fail("cannot fork: %m; lower --jobs, or raise the limit on processes");
        if (!child) {
            is_child = true;
            begin_run();
            return;
        }
        int status = wait_for_run(child);
        if (write(replies, &status, sizeof status) != sizeof status)
            break;
    }
    PIN_ExitProcess(0);
}

static ADDRINT entry;

static void on_image(IMG image, void *unused) {
    if (IMG_IsMainExecutable(image))
        entry = IMG_EntryAddress(image);
}

static void on_trace(TRACE trace, void *unused) {
    if (TRACE_Address(trace) == entry)
        TRACE_InsertCall(trace, IPOINT_BEFORE, (AFUNPTR)serve, IARG_CONTEXT, IARG_END);
}

void serve_runs(void) {
    exchange->wants_server = false; /* a program that a run execs gets this tool too */
    IMG_AddInstrumentFunction(on_image, NULL);
    TRACE_AddInstrumentFunction(on_trace, NULL);
}
