/* Runs the program once for each word of $RUNS, and prints a line on each run: the word, how it
 * ended, the traces that the child translated, and the instructions that it ran.
 *
 * $AT is the fork point: "start", "read" or a routine. $AS is "argument" or else standard input.
 * With $TOGETHER all children start before the first wait. $FLUSH empties the server's cache. With
 * $NESTED the server is itself a child, and with $THREAD the tool has a thread that allocates.
 * With $HANDLER it handles SIGTERM. */
#include <errno.h>
#include <hatpin.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_RUNS = 64, HANG_MS = 50, EXIT_BY_HANDLER = 98, EXIT_NO_FIT = 99 };

typedef struct {
    const char *word;
    INT child;
    UINT64 traces, instructions;
} Run;

static Run *runs, *own_run;
static UINT64 instructions;
static const char *at;

static void report(const Run *run, int status) {
    const char *end = WIFEXITED(status) ? "exit" : WIFSTOPPED(status) ? "stop" : "signal";
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
    fprintf(stderr, "%s %s-%d %lu %lu\n", run->word, end, number, run->traces, run->instructions);
}

static void finish(Run *run) {
    INT status;
    BOOL hangs = strcmp(run->word, "hang") == 0;
    if (HATPIN_WaitForChild(run->child, hangs ? HANG_MS : HATPIN_NO_TIME_LIMIT, &status) == 0) {
        HATPIN_EndChild(run->child);
        fprintf(stderr, "hang timeout 0 0\n");
        return;
    }
    report(run, status);
    if (WIFSTOPPED(status))
        HATPIN_EndChild(run->child);
}

static void finish_all(void) {
    INT status;
    for (INT child; (child = HATPIN_WaitForChild(HATPIN_ANY_CHILD, 50000, &status)) > 0;)
        for (Run *run = runs; run->word; run++)
            if (run->child == child)
                report(run, status);
}

static void begin_run(Run *run) {
    own_run = run;
    instructions = 0;
    if (getenv("AS") ? !HATPIN_SetChildArgument(1, run->word)
                     : !HATPIN_SetChildInput(run->word, strlen(run->word)))
        PIN_ExitProcess(EXIT_NO_FIT);
}

static void serve(const CONTEXT *context) {
    if (own_run)
        return;
    INT server = getenv("NESTED") ? HATPIN_ForkChild(context) : 0, status;
    if (server)
        PIN_ExitProcess(HATPIN_WaitForChild(server, HATPIN_NO_TIME_LIMIT, &status) != server ||
                        status);
    Run *run = runs;
    for (char *word = strtok(getenv("RUNS"), " "); word; word = strtok(NULL, " "), run++) {
        run->word = word;
        if (getenv("FLUSH") && run == runs + 2)
            PIN_RemoveInstrumentation();
        INT child = HATPIN_ForkChild(context);
        if (child == 0)
            return begin_run(run);
        run->child = child;
        if (!getenv("TOGETHER"))
            finish(run);
    }
    finish_all();
    PIN_ExitProcess(errno == ECHILD ? 0 : 1);
}

static void count(UINT32 more) {
    instructions += more;
}

static void on_trace(TRACE trace, void *unused) {
    if (own_run)
        own_run->traces++;
    if (!strcmp(at, "instrumentation"))
        serve(&(CONTEXT){0});
    for (BBL bbl = TRACE_BblHead(trace); BBL_Valid(bbl); bbl = BBL_Next(bbl))
        BBL_InsertCall(bbl, IPOINT_BEFORE, (AFUNPTR)count, IARG_UINT32, BBL_NumIns(bbl), IARG_END);
}

static void on_image(IMG image, void *unused) {
    RTN routine = RTN_FindByName(image, at);
    if (!IMG_IsMainExecutable(image) || !RTN_Valid(routine))
        return;
    RTN_Open(routine);
    RTN_InsertCall(routine, IPOINT_BEFORE, (AFUNPTR)serve, IARG_CONST_CONTEXT, IARG_END);
    RTN_Close(routine);
}

static void on_thread_start(THREADID thread, CONTEXT *context, INT32 flags, void *unused) {
    serve(context);
}

static void on_syscall(THREADID thread, CONTEXT *context, SYSCALL_STANDARD standard, void *unused) {
    long read_number = standard == SYSCALL_STANDARD_IA32_LINUX ? 3 : SYS_read;
    if (PIN_GetSyscallNumber(context, standard) == (ADDRINT)read_number &&
        PIN_GetSyscallArgument(context, standard, 0) == 0)
        serve(context);
}

static void on_fini(INT32 status, void *unused) {
    own_run->instructions = instructions;
}

static void on_term(int number) {
    _exit(EXIT_BY_HANDLER);
}

static void churn(void *unused) {
    for (;; PIN_Yield()) {
        void *volatile block = malloc(1 << 12);
        free(block);
    }
}

int main(int argc, char **argv) {
    PIN_InitSymbols();
    HATPIN_ServeBothWordSizes();
    PIN_Init(argc, argv);
    runs = mmap(NULL, MAX_RUNS * sizeof *runs, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                -1, 0);
    at = getenv("AT");
    at = at ? at : "main";
    if (!strcmp(at, "start"))
        PIN_AddThreadStartFunction(on_thread_start, NULL);
    else if (!strcmp(at, "read"))
        PIN_AddSyscallEntryFunction(on_syscall, NULL);
    else if (!strcmp(at, "no-server"))
        HATPIN_WaitForChild(HATPIN_ANY_CHILD, 0, NULL);
    else if (!strcmp(at, "no-child"))
        HATPIN_SetChildInput("", 0);
    else
        IMG_AddInstrumentFunction(on_image, NULL);
    if (getenv("HANDLER"))
        signal(SIGTERM, on_term);
    if (getenv("THREAD"))
        PIN_SpawnInternalThread(churn, NULL, 0, NULL);
    TRACE_AddInstrumentFunction(on_trace, NULL);
    PIN_AddFiniFunction(on_fini, NULL);
    PIN_StartProgram();
}
