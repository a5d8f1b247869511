/* Prints what a tool learns in a process that it has joined. -do picks something else to try. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "hatpin.h"

static HATPIN_KNOB *deed;
static UINT64 blocks, landmarks;

static BOOL does(const char *name) {
    return strcmp(deed->value.text, name) == 0;
}

static VOID count_block(void) {
    blocks++;
}

static VOID count_landmark(void) {
    if (++landmarks == 1 && does("detach"))
        PIN_Detach();
}

static VOID on_trace(TRACE trace, VOID *unused) {
    for (BBL block = TRACE_BblHead(trace); BBL_Valid(block); block = BBL_Next(block))
        BBL_InsertCall(block, IPOINT_BEFORE, (AFUNPTR)count_block, IARG_END);
}

static VOID on_image(IMG image, VOID *unused) {
    printf("image %08lx %d %s\n", (unsigned long)IMG_LowAddress(image), IMG_IsMainExecutable(image),
           IMG_Name(image));
    if (does("exit_at_image"))
        exit(3);
    RTN landmark = IMG_IsMainExecutable(image) ? RTN_FindByName(image, "landmark") : RTN_Invalid();
    if (RTN_Valid(landmark)) {
        RTN_Open(landmark);
        RTN_InsertCall(landmark, IPOINT_BEFORE, (AFUNPTR)count_landmark, IARG_END);
        RTN_Close(landmark);
    }
}

static VOID on_attach(THREADID thread, CONTEXT *context, VOID *unused) {
    printf("attach %u %u %u\n", thread, PIN_GetTid(), gettid());
}

static VOID on_attach_probed(VOID *mask, VOID *unused) {
    printf("mask %u %d\n", PIN_GetTid(), sigismember(mask, SIGUSR2));
}

static VOID on_start(THREADID thread, CONTEXT *context, INT32 flags, VOID *unused) {
    printf("start %u %u\n", thread, PIN_GetTid());
}

static VOID on_end(THREADID thread, const CONTEXT *context, INT32 status, VOID *unused) {
    printf("end %u\n", thread);
}

static VOID on_detach(VOID *unused) {
    puts("detach");
}

static VOID on_fini(INT32 status, VOID *unused) {
    printf("fini %lu %lu\n", blocks, landmarks);
    if (!does("files"))
        return;
    mkdir("folder", 0777);
    FILE *file = fopen("draft", "w");
    fprintf(file, "%s %s", getcwd(NULL, 0), getenv("WHO"));
    fclose(file);
    rename("draft", "folder/report");
    dprintf(STDERR_FILENO, "to descriptor 2\n");
}

static VOID work_in_background(VOID *unused) {
    for (time_t start = time(NULL); time(NULL) >= start; PIN_Sleep(5))
        free(malloc(1 << 20));
    abort();
}

static void misbehave(void) {
    if (does("crash"))
        *(volatile int *)(uintptr_t)blocks = 1; /* NOLINT: that is the point */
    if (does("sleep_and_exit"))
        exit(usleep(1000) ? 1 : 3);
    if (does("abort"))
        abort();
    if (does("hang") || does("signal")) {
        fputs("in main\n", stderr);
        if (does("signal"))
            kill(getpid(), SIGUSR1);
        else
            PIN_Sleep(60000);
    }
}

int main(int argc, char **argv) {
    deed = HATPIN_AddKnob(KNOB_MODE_WRITEONCE, HATPIN_KNOB_TEXT, "pintool", "do", "", "a deed");
    HATPIN_KNOB *has_thread =
        HATPIN_AddKnob(KNOB_MODE_WRITEONCE, HATPIN_KNOB_TEXT, "pintool", "thread", "", "start one");
    HATPIN_KNOB *log =
        HATPIN_AddKnob(KNOB_MODE_WRITEONCE, HATPIN_KNOB_TEXT, "pintool", "log", "", "for stdout");
    HATPIN_ServeBothWordSizes();
    PIN_InitSymbols();
    if (PIN_Init(argc, argv))
        return 1;
    if (*log->value.text && !freopen(log->value.text, "w", stdout))
        return 1;
    if (*has_thread->value.text)
        PIN_SpawnInternalThread(work_in_background, NULL, 0, NULL);
    misbehave();
    printf("attaching %d %u\n", PIN_IsAttaching(), PIN_GetInitialThreadCount());
    TRACE_AddInstrumentFunction(on_trace, NULL);
    IMG_AddInstrumentFunction(on_image, NULL);
    PIN_AddThreadAttachFunction(on_attach, NULL);
    PIN_AddThreadAttachProbedFunction(on_attach_probed, NULL);
    PIN_AddThreadStartFunction(on_start, NULL);
    PIN_AddThreadFiniFunction(on_end, NULL);
    PIN_AddDetachFunction(on_detach, NULL);
    PIN_AddFiniFunction(on_fini, NULL);
    PIN_StartProgram();
}
