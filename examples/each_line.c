/* A fork server: runs the program once for each line of standard input, with that line as its
 * input, and says how each run ended. */
#include <hatpin.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

static ADDRINT entry;
static BOOL is_child;

static void report(const char *line, INT child) {
    INT status;
    printf("%.*s: ", (int)strcspn(line, "\n"), line);
    if (HATPIN_WaitForChild(child, 10000, &status) == 0 || WIFSTOPPED(status)) {
        HATPIN_EndChild(child);
        puts("hangs");
    } else if (WIFSIGNALED(status)) {
        printf("signal %d\n", WTERMSIG(status));
    } else {
        printf("exit status %d\n", WEXITSTATUS(status));
    }
    fflush(stdout);
}

static void serve(const CONTEXT *context) {
    char line[4096];
    if (is_child)
        return;
    while (fgets(line, sizeof line, stdin)) {
        INT child = HATPIN_ForkChild(context);
        is_child = child == 0;
        if (is_child && HATPIN_SetChildInput(line, strlen(line)))
            return;
        if (child <= 0) {
            perror("cannot start a run");
            PIN_ExitProcess(1);
        }
        report(line, child);
    }
    PIN_ExitProcess(0);
}

static void on_image(IMG image, void *data) {
    if (IMG_IsMainExecutable(image))
        entry = IMG_EntryAddress(image);
}

static void on_instruction(INS ins, void *data) {
    if (INS_Address(ins) == entry)
        INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)serve, IARG_CONTEXT, IARG_END);
}

int main(int argc, char **argv) {
    if (PIN_Init(argc, argv))
        return 1;
    HATPIN_ServeBothWordSizes();
    IMG_AddInstrumentFunction(on_image, NULL);
    INS_AddInstrumentFunction(on_instruction, NULL);
    PIN_StartProgram();
}
