/* Asks every question about each instruction of the random code, and inserts calls with every
 * argument that the answers allow. */
#include "../decode/description.h"
#include "random_code.h"

static ADDRINT sum, executed;

static void count(void) {
    executed++;
}

static void take(ADDRINT first, ADDRINT second) {
    sum += first ^ second;
}

static void take_context(const CONTEXT *context) {
    sum += PIN_GetContextReg(context, REG_INST_PTR);
}

#define TAKE(point, ...) INS_InsertCall(ins, point, (AFUNPTR)take, __VA_ARGS__, IARG_END)

static void take_memory(INS ins) {
    for (UINT32 n = 0; n < INS_MemoryOperandCount(ins); n++) {
        TAKE(IPOINT_BEFORE, IARG_MEMORYOP_MASKED_ON, n, IARG_MULTI_MEMORYACCESS_EA);
        if (INS_HasScatteredMemoryAccess(ins))
            continue;
        TAKE(IPOINT_BEFORE, IARG_MEMORYOP_EA, n, IARG_MEMORYOP_SIZE, n);
        if (INS_IsValidForIpointAfter(ins))
            TAKE(IPOINT_AFTER, IARG_MEMORYOP_EA, n, IARG_INST_PTR);
    }
    if (INS_HasScatteredMemoryAccess(ins))
        return;
    if (INS_IsMemoryRead(ins))
        INS_InsertPredicatedCall(ins, IPOINT_BEFORE, (AFUNPTR)take, IARG_MEMORYREAD_EA,
                                 IARG_MEMORYREAD_SIZE, IARG_END);
    if (INS_HasMemoryRead2(ins))
        TAKE(IPOINT_BEFORE, IARG_MEMORYREAD2_EA, IARG_EXECUTING);
    if (INS_IsMemoryWrite(ins))
        TAKE(IPOINT_BEFORE, IARG_MEMORYWRITE_EA, IARG_MEMORYWRITE_SIZE);
    if (INS_HasExplicitMemoryReference(ins))
        TAKE(IPOINT_BEFORE, IARG_EXPLICIT_MEMORY_EA, IARG_THREAD_ID);
}

static void take_flow(INS ins) {
    if (INS_IsControlFlow(ins))
        TAKE(IPOINT_BEFORE, IARG_BRANCH_TARGET_ADDR, IARG_BRANCH_TAKEN);
    if (INS_IsValidForIpointTakenBranch(ins))
        TAKE(IPOINT_TAKEN_BRANCH, IARG_BRANCH_TARGET_ADDR, IARG_REG_VALUE, REG_STACK_PTR);
    if (INS_IsValidForIpointAfter(ins))
        TAKE(IPOINT_AFTER, IARG_FALLTHROUGH_ADDR, IARG_REG_VALUE, REG_GAX);
    if (INS_HasRealRep(ins))
        TAKE(IPOINT_BEFORE, IARG_FIRST_REP_ITERATION, IARG_REG_VALUE, INS_RepCountRegister(ins));
}

static void on_instruction(INS ins, void *unused) {
    if (INS_Address(ins) - CODE_ADDRESS >= (ADDRINT)MOST_CASES * CASE_DISTANCE)
        return;
    INS_InsertCall(ins, IPOINT_BEFORE, count, IARG_END);
    if (*(const UINT8 *)INS_Address(ins) == 0xcc)
        return;
    describe(ins);
    take_memory(ins);
    take_flow(ins);
    if (INS_Address(ins) / CASE_DISTANCE % 4 == 0)
        INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)take_context, IARG_CONTEXT, IARG_END);
}

static void on_end(INT32 status, void *unused) {
    fprintf(stderr, "%lu instructions\n", executed);
}

int main(int argc, char **argv) {
    HATPIN_ServeBothWordSizes();
    if (PIN_Init(argc, argv) || !(stdout = fopen("/dev/null", "w")))
        return 1;
    INS_AddInstrumentFunction(on_instruction, NULL);
    PIN_AddFiniFunction(on_end, NULL);
    PIN_StartProgram();
}
