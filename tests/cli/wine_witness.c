// A tool that tells where it first saw code and how many forks and system calls came before, and
// that takes its time over the report.
#include <hatpin.h>
#include <stdio.h>
#include <unistd.h>

static ADDRINT first, start;
static int early_calls, forks;
static const HATPIN_KNOB *delay;

static void on_trace(TRACE trace, void *unused) {
    if (!first)
        first = TRACE_Address(trace);
}

static void on_thread(THREADID thread, CONTEXT *context, INT32 flags, void *unused) {
    if (thread == 0)
        start = PIN_GetContextReg(context, REG_INST_PTR);
}

static void on_syscall(THREADID thread, CONTEXT *context, SYSCALL_STANDARD standard, void *unused) {
    early_calls += !first;
}

static void on_fork(THREADID thread, const CONTEXT *context, void *unused) {
    forks++;
}

static BOOL on_child(CHILD_PROCESS child, void *unused) {
    const CHAR *const *words;
    CHILD_PROCESS_GetCommandLine(child, NULL, &words);
    fprintf(stderr, "child: %s\n", words[0]);
    return TRUE;
}

static void report(INT32 status, void *unused) {
    usleep(1000 * delay->value.integer);
    fprintf(stderr, "witness: first %#lx, %d early calls, %d forks, status %d\n",
            (unsigned long)first, early_calls, forks, status);
    if (start != first)
        fprintf(stderr, "the first thread started at %#lx\n", (unsigned long)start);
    if (access("goodbye", F_OK) == 0)
        fprintf(stderr, "the stand-in for wineserver has seen the process go\n");
}

int main(int argc, char **argv) {
    delay = HATPIN_AddKnob(KNOB_MODE_WRITEONCE, HATPIN_KNOB_INT64, "pintool", "delay", "0", "ms");
    HATPIN_ServeBothWordSizes();
    if (PIN_Init(argc, argv))
        return 1;
    TRACE_AddInstrumentFunction(on_trace, NULL);
    PIN_AddSyscallEntryFunction(on_syscall, NULL);
    PIN_AddThreadStartFunction(on_thread, NULL);
    PIN_AddForkFunction(FPOINT_BEFORE, on_fork, NULL);
    PIN_AddFollowChildProcessFunction(on_child, NULL);
    PIN_AddFiniFunction(report, NULL);
    PIN_StartProgram();
}
