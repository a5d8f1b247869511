/* What the tools in this folder share. Include it after the mode's file from analysis/. */
#pragma once

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "hatpin.h"

static VOID report(INT32 status, VOID *unused) {
    fprintf(stderr, "%" PRIu64 " " TOTAL_OF "\n", total);
}

static inline void begin_tool(int argc, char **argv) {
    if (PIN_Init(argc, argv))
        exit(1);
    HATPIN_ServeBothWordSizes();
    PIN_AddFiniFunction(report, NULL);
}

/* The memory operands that have a single address. */
static inline UINT32 plain_memory_operands(INS ins) {
    return INS_HasScatteredMemoryAccess(ins) ? 0 : INS_MemoryOperandCount(ins);
}

/* An instrumentation callback whose data is the routine to call with each address. */
static inline VOID call_for_each_access(INS ins, VOID *routine) {
    for (UINT32 operand = 0; operand < plain_memory_operands(ins); operand++)
        INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)routine, IARG_MEMORYOP_EA, operand, IARG_END);
}
