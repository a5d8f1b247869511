/* Lists the calls to malloc and free, and what malloc returns. */
#include <hatpin.h>
#include <stdio.h>

#include "output.h"

static FILE *out;

static void print_call(const char *name, ADDRINT argument) {
    fprintf(out, "%s(%#lx)\n", name, (UINT64)argument);
}

static void print_result(ADDRINT result) {
    fprintf(out, "  returns %#lx\n", (UINT64)result);
}

static void watch(IMG img, const char *name, bool has_result) {
    RTN rtn = RTN_FindByName(img, name);
    if (!RTN_Valid(rtn))
        return;
    RTN_Open(rtn);
    RTN_InsertCall(rtn, IPOINT_BEFORE, (AFUNPTR)print_call, IARG_PTR, name,
                   IARG_FUNCARG_ENTRYPOINT_VALUE, 0, IARG_END);
    RTN_Close(rtn);
    /* Unlike IPOINT_AFTER, this also sees a routine that ends by jumping to another. */
    if (has_result)
        HATPIN_RTN_InsertExitCall(rtn, (AFUNPTR)print_result, IARG_FUNCRET_EXITPOINT_VALUE,
                                  IARG_END);
}

static void on_load(IMG img, void *unused) {
    watch(img, "malloc", true);
    watch(img, "free", false);
}

int main(int argc, char **argv) {
    out = start_with_output(argc, argv, "malloctrace.out");
    PIN_InitSymbols();
    IMG_AddInstrumentFunction(on_load, NULL);
    PIN_StartProgram();
}
