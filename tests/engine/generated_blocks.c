/* Counts the blocks of generated code only, so that its first call goes into writable code. */
#include <stdio.h>

#include "hatpin.h"

static UINT64 blocks;

static VOID count(void) {
    blocks++;
}

static VOID on_trace(TRACE trace, VOID *unused) {
    if (IMG_Valid(IMG_FindByAddress(TRACE_Address(trace))))
        return;
    for (BBL block = TRACE_BblHead(trace); BBL_Valid(block); block = BBL_Next(block))
        BBL_InsertCall(block, IPOINT_BEFORE, (AFUNPTR)count, IARG_END);
}

static VOID report(INT32 status, VOID *unused) {
    fprintf(stderr, "%s\n", blocks ? "counted" : "nothing counted");
}

int main(int argc, char **argv) {
    if (PIN_Init(argc, argv))
        return 1;
    HATPIN_ServeBothWordSizes();
    TRACE_AddInstrumentFunction(on_trace, NULL);
    PIN_AddFiniFunction(report, NULL);
    PIN_StartProgram();
}
