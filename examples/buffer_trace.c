/* Lists memory accesses through a trace buffer: translated code stores each record by itself, and
 * the tool runs only when a thread's buffer is full. */
#include <hatpin.h>
#include <stdio.h>

#include "output.h"

typedef struct {
    ADDRINT instruction, address;
} Record;

enum { BUFFER_PAGES = 256 };

static FILE *out;
static BUFFER_ID accesses;

/* Threads may get here at the same time. */
static void *on_full(BUFFER_ID id, THREADID thread, const CONTEXT *context, void *buffer,
                     UINT64 count, void *unused) {
    const Record *records = buffer;
    flockfile(out);
    for (UINT64 i = 0; i < count; i++)
        fprintf(out, "%u %lx %lx\n", thread, (UINT64)records[i].instruction,
                (UINT64)records[i].address);
    funlockfile(out);
    return buffer;
}

static void on_instruction(INS ins, void *unused) {
    for (UINT32 operand = 0; operand < INS_MemoryOperandCount(ins); operand++)
        INS_InsertFillBufferPredicated(ins, IPOINT_BEFORE, accesses, IARG_INST_PTR,
                                       offsetof(Record, instruction), IARG_MEMORYOP_EA, operand,
                                       offsetof(Record, address), IARG_END);
}

int main(int argc, char **argv) {
    out = start_with_output(argc, argv, "buffer.out");
    accesses = PIN_DefineTraceBuffer(sizeof(Record), BUFFER_PAGES, on_full, NULL);
    INS_AddInstrumentFunction(on_instruction, NULL);
    PIN_StartProgram();
}
