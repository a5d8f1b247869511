/* Writes down one view of a run, as events of six words, for comparison with ptrace.
 *
 * Views are apart because each leaves the engine different registers and flags to borrow. */
#include "pin.H"

#include <array>

static KNOB<std::string> view(KNOB_MODE_WRITEONCE, "pintool", "view", "", "what to record");
static KNOB<std::string> output(KNOB_MODE_WRITEONCE, "pintool", "o", "events", "where to write");

/* test_single_step.py has the same names in the same order. */
enum Kind { TOTAL, PC, REGISTERS, ACCESS, REPEAT, BRANCH, AFTER, TAKEN, SYSCALL };

struct Event {
    UINT64 kind, values[5];
};

static Event events[1 << 18];
static Event *next_event = events;
static UINT64 total;

using Row = std::array<REG, 5>;
static std::vector<Row> registers = {
    {REG_GAX, REG_GCX, REG_GDX, REG_GBX, REG_STACK_PTR},
    {REG_GBP, REG_GSI, REG_GDI, REG_GFLAGS, REG_INST_PTR},
};

static void choose_more_registers() {
    if (HATPIN_PointerSize() == 4)
        registers.push_back({REG_SEG_CS, REG_SEG_DS, REG_SEG_GS, REG_SEG_FS_BASE, REG_SEG_GS_BASE});
#ifndef TARGET_IA32
    if (HATPIN_PointerSize() == 8) {
        registers.push_back({REG_R8, REG_R9, REG_R10, REG_R11, REG_R12});
        registers.push_back({REG_R13, REG_R14, REG_R15, REG_SEG_FS_BASE, REG_SEG_GS_BASE});
    }
#endif
}

static void record(UINT32 kind, ADDRINT a, ADDRINT b, ADDRINT c, ADDRINT d, ADDRINT e) {
    *next_event++ = {kind, {a, b, c, d, e}};
}

static void record_pc(ADDRINT pc) {
    record(PC, pc, 0, 0, 0, 0);
}

static void record_access(ADDRINT pc, ADDRINT address, UINT32 size, BOOL written) {
    record(ACCESS, pc, address, size, written, 0);
}

static void record_repeat(ADDRINT pc, BOOL executing, BOOL first_iteration) {
    record(REPEAT, pc, executing, first_iteration, 0, 0);
}

static void record_branch(ADDRINT pc, BOOL taken, ADDRINT target) {
    record(BRANCH, pc, taken, target, 0, 0);
}

static void record_context(const CONTEXT *context) {
    for (const Row &row : registers) {
        next_event->kind = REGISTERS;
        for (int i = 0; i < 5; i++)
            next_event->values[i] = PIN_GetContextReg(context, row[i]);
        next_event++;
    }
}

static void count_one() {
    total++;
}

static void count_many(UINT32 count) {
    total += count;
}

static void insert_registers(INS ins) {
    for (const Row &row : registers)
        INS_InsertCall(ins, IPOINT_BEFORE, AFUNPTR(record), IARG_UINT32, REGISTERS, IARG_REG_VALUE,
                       row[0], IARG_REG_VALUE, row[1], IARG_REG_VALUE, row[2], IARG_REG_VALUE,
                       row[3], IARG_REG_VALUE, row[4], IARG_END);
}

static void insert_accesses(INS ins) {
    for (UINT32 i = 0; i < INS_MemoryOperandCount(ins); i++)
        INS_InsertCall(ins, IPOINT_BEFORE, AFUNPTR(record_access), IARG_INST_PTR, IARG_MEMORYOP_EA,
                       i, IARG_MEMORYOP_SIZE, i, IARG_BOOL, INS_MemoryOperandIsWritten(ins, i),
                       IARG_END);
}

static void insert_edges(INS ins) {
    if (INS_HasRealRep(ins))
        INS_InsertCall(ins, IPOINT_BEFORE, AFUNPTR(record_repeat), IARG_INST_PTR, IARG_EXECUTING,
                       IARG_FIRST_REP_ITERATION, IARG_END);
    else if (INS_IsPredicated(ins))
        INS_InsertPredicatedCall(ins, IPOINT_BEFORE, AFUNPTR(record_pc), IARG_INST_PTR, IARG_END);
    if (INS_IsControlFlow(ins))
        INS_InsertCall(ins, IPOINT_BEFORE, AFUNPTR(record_branch), IARG_INST_PTR, IARG_BRANCH_TAKEN,
                       IARG_BRANCH_TARGET_ADDR, IARG_END);
    if (INS_IsSyscall(ins))
        INS_InsertCall(ins, IPOINT_BEFORE, AFUNPTR(record), IARG_UINT32, SYSCALL, IARG_INST_PTR,
                       IARG_SYSCALL_NUMBER, IARG_SYSARG_VALUE, 0, IARG_SYSARG_VALUE, 3,
                       IARG_SYSARG_VALUE, 5, IARG_END);
    if (INS_IsValidForIpointAfter(ins))
        INS_InsertCall(ins, IPOINT_AFTER, AFUNPTR(record), IARG_UINT32, AFTER, IARG_INST_PTR,
                       IARG_REG_VALUE, REG_GAX, IARG_REG_VALUE, REG_GCX, IARG_REG_VALUE,
                       REG_STACK_PTR, IARG_REG_VALUE, REG_GFLAGS, IARG_END);
    if (INS_IsValidForIpointTakenBranch(ins))
        INS_InsertCall(ins, IPOINT_TAKEN_BRANCH, AFUNPTR(record), IARG_UINT32, TAKEN, IARG_INST_PTR,
                       IARG_BRANCH_TARGET_ADDR, IARG_REG_VALUE, REG_GCX, IARG_REG_VALUE,
                       REG_STACK_PTR, IARG_REG_VALUE, REG_GFLAGS, IARG_END);
}

static void insert_contexts_after(INS ins) {
    if (INS_IsValidForIpointAfter(ins))
        INS_InsertCall(ins, IPOINT_AFTER, AFUNPTR(record_context), IARG_CONTEXT, IARG_END);
    if (INS_IsValidForIpointTakenBranch(ins))
        INS_InsertCall(ins, IPOINT_TAKEN_BRANCH, AFUNPTR(record_context), IARG_CONTEXT, IARG_END);
}

static void on_instruction(INS ins, void *) {
    const std::string &name = view.Value();
    if (name == "count")
        INS_InsertCall(ins, IPOINT_BEFORE, AFUNPTR(count_one), IARG_END);
    else if (name == "pcs")
        INS_InsertCall(ins, IPOINT_BEFORE, AFUNPTR(record_pc), IARG_INST_PTR, IARG_END);
    else if (name == "registers")
        insert_registers(ins);
    else if (name == "contexts")
        INS_InsertCall(ins, IPOINT_BEFORE, AFUNPTR(record_context), IARG_CONST_CONTEXT, IARG_END);
    else if (name == "contexts_after")
        insert_contexts_after(ins);
    else if (name == "accesses")
        insert_accesses(ins);
    else if (name == "edges")
        insert_edges(ins);
}

static void on_trace(TRACE trace, void *) {
    for (BBL block = TRACE_BblHead(trace); BBL_Valid(block); block = BBL_Next(block))
        BBL_InsertCall(block, IPOINT_ANYWHERE, AFUNPTR(count_many), IARG_UINT32, BBL_NumIns(block),
                       IARG_END);
}

/* The first event says where the program was loaded. */
static void on_thread_start(THREADID, CONTEXT *context, INT32, void *) {
    record_pc(PIN_GetContextReg(context, REG_INST_PTR));
}

static void on_fini(INT32, void *) {
    if (total)
        record(TOTAL, total, 0, 0, 0, 0);
    FILE *file = fopen(output.Value().c_str(), "w");
    fwrite(events, sizeof *events, next_event - events, file);
    fclose(file);
}

int main(int argc, char **argv) {
    if (PIN_Init(argc, argv))
        return 1;
    HATPIN_ServeBothWordSizes();
    choose_more_registers();
    if (view.Value() == "blocks")
        TRACE_AddInstrumentFunction(on_trace, nullptr);
    else
        INS_AddInstrumentFunction(on_instruction, nullptr);
    PIN_AddThreadStartFunction(on_thread_start, nullptr);
    PIN_AddFiniFunction(on_fini, nullptr);
    PIN_StartProgram();
}
