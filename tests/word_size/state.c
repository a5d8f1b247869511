/* Compares what the API says with what marked.c says of itself, with no name of one word size. */
#include "tool.h"

#include <elf.h>

static ADDRINT facts, cells;
static int checks;

static ADDRINT pc_of(const CONTEXT *context) {
    return PIN_GetContextReg(context, REG_INST_PTR);
}

/* Registers. */

static void check_register(ADDRINT seen, UINT32 index, ADDRINT value, const CONTEXT *context) {
    REG reg = REG_GR_BASE + index;
    CHECK_EQ(value, word_at(seen, index));
    CHECK_EQ(PIN_GetContextReg(context, reg), value);
    CHECK_EQ(REG_Size(reg), HATPIN_PointerSize());
    CHECK_EQ(*REG_StringShort(reg), HATPIN_PointerSize() == 4 ? 'e' : 'r');
    CHECK(REG_is_gr(reg) && !REG_is_partialreg(reg) && REG_FullRegName(reg) == reg);
    CHECK(PIN_GetContextReg(context, REG_GFLAGS) & 1);
    checks++;
}

static ADDRINT change_registers(ADDRINT *reference, UINT8 *high_byte, CONTEXT *context) {
    *reference = -4;
    *high_byte = 0x77;
    PIN_SetContextReg(context, REG_GBP, -5);
    return -3;
}

static ADDRINT narrowed(UINT64 value) {
    return value;
}

static void instrument_registers(INS ins) {
    for (UINT32 i = 0; i < 8; i++)
        INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)check_register, IARG_REG_VALUE, REG_GDI,
                       IARG_UINT32, i, IARG_REG_VALUE, REG_GR_BASE + i, IARG_CONST_CONTEXT,
                       IARG_END);
    REGSET all = PIN_GetFullContextRegsSet();
    INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)change_registers, IARG_REG_REFERENCE, REG_GBX,
                   IARG_REG_REFERENCE, REG_DH, IARG_PARTIAL_CONTEXT, &all, &all, IARG_RETURN_REGS,
                   REG_GAX, IARG_END);
    INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)narrowed, IARG_UINT64, (UINT64)-6, IARG_RETURN_REGS,
                   REG_GSI, IARG_END);
    INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)narrowed, IARG_ADDRINT, (ADDRINT)0x80000011,
                   IARG_RETURN_REGS, REG_GCX, IARG_END);
}

static void check_whole_names(INS ins) {
    if (INS_IsRet(ins))
        CHECK(INS_RegWContain(ins, REG_STACK_PTR) && INS_RegWContain(ins, REG_INST_PTR) &&
              INS_MemoryBaseReg(ins) == REG_STACK_PTR &&
              INS_MemoryOperandSize(ins, 0) == HATPIN_PointerSize());
    if (INS_HasRealRep(ins))
        CHECK_EQ(INS_RepCountRegister(ins), REG_GCX);
}

/* Segments. */

static void check_segments(CONTEXT *context, THREADID thread, ADDRINT value) {
    REG base = HATPIN_PointerSize() == 4 ? REG_SEG_GS_BASE : REG_SEG_FS_BASE;
    CHECK_EQ(PIN_GetContextReg(context, base), word_at(value, 0));
    CHECK_EQ(PIN_GetContextReg(context, REG_SEG_CS), word_at(value, 2));
    CHECK_EQ(PIN_GetContextReg(context, REG_SEG_GS), word_at(value, 3));
    CHECK_EQ(PIN_GetContextReg(context, REG_SEG_DS), word_at(value, 4));
    facts = value;
}

static void note_segment_read(ADDRINT address) {
    checks += facts && address == word_at(facts, 1);
}

static void forget_facts(CONTEXT *context, THREADID thread, ADDRINT value) {
    facts = 0;
}

/* System calls. */

static ADDRINT marked_call, last_result;

static void keep_facts(CONTEXT *context, THREADID thread, ADDRINT value) {
    facts = value;
}

static void before_system_call(ADDRINT number, ADDRINT first, ADDRINT third, ADDRINT sixth) {
    if (first != as_word(-77))
        return;
    CHECK(number == SYS_close || sizeof(ADDRINT) != HATPIN_PointerSize());
    CHECK(number == word_at(facts, 0) && third == word_at(facts, 3) && sixth == word_at(facts, 6));
    checks++;
}

static void on_entry(THREADID thread, CONTEXT *context, SYSCALL_STANDARD standard, void *unused) {
    CHECK_EQ(standard, HATPIN_PointerSize() == 4 ? SYSCALL_STANDARD_IA32_LINUX
                                                 : SYSCALL_STANDARD_IA32E_LINUX);
    marked_call = PIN_GetSyscallArgument(context, standard, 0);
    if (marked_call == as_word(-78))
        PIN_SetSyscallNumber(context, standard, HATPIN_PointerSize() == 4 ? 20 : 39); /* getpid */
    if (marked_call != as_word(-77))
        return;
    CHECK_EQ(PIN_GetSyscallNumber(context, standard), word_at(facts, 0));
    for (UINT32 i = 0; i < 6; i++)
        CHECK_EQ(PIN_GetSyscallArgument(context, standard, i), word_at(facts, 1 + i));
}

static void on_return(THREADID thread, CONTEXT *context, SYSCALL_STANDARD standard, void *unused) {
    last_result = PIN_GetSyscallReturn(context, standard);
    if (marked_call != as_word(-77))
        return;
    CHECK_EQ(PIN_GetSyscallNumber(context, standard), word_at(facts, 0));
    CHECK(last_result == (ADDRINT)-1 && PIN_GetSyscallErrno(context, standard) == EBADF);
    PIN_SetSyscallErrno(context, standard, ENOSPC);
    CHECK_EQ(PIN_GetContextReg(context, REG_GAX), as_word(-ENOSPC));
}

static void check_result(CONTEXT *context, THREADID thread, ADDRINT value) {
    CHECK_EQ(last_result, value);
}

/* Signals. */

static ADDRINT interrupted_pc, interrupted_stack, handler;

static void on_change(THREADID thread, CONTEXT_CHANGE_REASON reason, const CONTEXT *from,
                      CONTEXT *to, INT32 number, void *unused) {
    if (reason == CONTEXT_CHANGE_REASON_SIGRETURN) {
        CHECK_EQ(pc_of(to), interrupted_pc);
        checks++;
        return;
    }
    interrupted_pc = pc_of(from);
    interrupted_stack = PIN_GetContextReg(from, REG_STACK_PTR);
    handler = pc_of(to);
}

static void check_handler(CONTEXT *context, THREADID thread, ADDRINT value) {
    CHECK_EQ(interrupted_pc, word_at(value, 0));
    CHECK_EQ(interrupted_stack, word_at(value, 1));
    CHECK_EQ(handler, word_at(value, 2));
}

static BOOL on_fault(THREADID thread, INT32 number, CONTEXT *context, BOOL has_handler,
                     const EXCEPTION_INFO *fault, void *unused) {
    ADDRINT address[2] = {0, 1};
    CHECK(PIN_GetFaultyAccessAddress(fault, address) && address[0] == facts && address[1] == 1);
    CHECK(fault->m_accessAddress == facts && fault->m_accessType == FAULTY_ACCESS_WRITE);
    CHECK_EQ(PIN_GetExceptionAddress(fault), pc_of(context));
    PIN_SetContextReg(context, REG_INST_PTR, pc_of(context) + 2);
    PIN_SetContextReg(context, REG_GAX, -9);
    return false;
}

/* Backtraces. */

static void check_callers(const CONTEXT *context, int skipped) {
    void *frames[32];
    int count = PIN_Backtrace(context, frames, COUNT(frames));
    CHECK(count >= skipped + 6);
    for (int i = skipped + 1; i <= count; i++)
        CHECK_EQ(i < count ? frames[i] : NULL, word_at(facts, i - skipped));
    checks++;
}

static void check_frames(CONTEXT *context, THREADID thread, ADDRINT value) {
    facts = value;
    check_callers(context, 0);
}

/* Below `syscall` lies the vDSO in an i386 program. */
static void check_from_system_call(THREADID thread, CONTEXT *context, SYSCALL_STANDARD standard,
                                   void *unused) {
    if (facts)
        check_callers(context, HATPIN_PointerSize() == 4 ? 2 : 1);
    facts = 0;
}

/* Jumps. */

enum { INCREMENT_BYTES = 3 };

static void skip_increment(CONTEXT *context, THREADID thread, ADDRINT value) {
    checks++;
    PIN_SetContextReg(context, REG_INST_PTR, pc_of(context) + INCREMENT_BYTES);
    PIN_ExecuteAt(past_mark(context));
}

static void jump_indirectly(INS ins) {
    REG target = PIN_ClaimToolRegister();
    INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)narrowed, IARG_ADDRINT,
                   INS_NextAddress(ins) + INCREMENT_BYTES, IARG_RETURN_REGS, target, IARG_END);
    INS_InsertIndirectJump(ins, IPOINT_AFTER, target);
}

/* Buffers. Each field is filled after the one above it, which one that is too wide would spoil. */

typedef struct {
    ADDRINT pc, address, constant;
    const char *text;
    UINT32 size;
} Record;

static const char record_text[] = "write";
static BUFFER_ID buffer;

static void *on_full(BUFFER_ID id, THREADID thread, const CONTEXT *context, void *start,
                     UINT64 count, void *unused) {
    for (const Record *record = start; record < (const Record *)start + count; record++) {
        CHECK(record->constant == (ADDRINT)-2 && record->text == record_text && record->pc);
        checks += cells && record->address == cells + 4 * checks && record->size == 4;
    }
    return start;
}

static void check_list(const PIN_MULTI_MEM_ACCESS_INFO *list, ADDRINT address, UINT32 size) {
    const PIN_MEM_ACCESS_INFO *last = &list->memop[list->numberOfMemops - 1];
    CHECK(last->memoryAddress == address && last->bytesAccessed == size && last->maskOn);
}

static void record_write(INS ins) {
    INS_InsertFillBuffer(ins, IPOINT_BEFORE, buffer, IARG_MEMORYWRITE_SIZE, offsetof(Record, size),
                         IARG_PTR, record_text, offsetof(Record, text), IARG_ADDRINT, (ADDRINT)-2,
                         offsetof(Record, constant), IARG_MEMORYWRITE_EA, offsetof(Record, address),
                         IARG_INST_PTR, offsetof(Record, pc), IARG_END);
    if (INS_IsMov(ins))
        INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)check_list, IARG_MULTI_MEMORYACCESS_EA,
                       IARG_MEMORYWRITE_EA, IARG_MEMORYWRITE_SIZE, IARG_END);
}

static void keep_cells(CONTEXT *context, THREADID thread, ADDRINT value) {
    cells = value;
}

/* Images. */

static void check_images(CONTEXT *context, THREADID thread, ADDRINT value) {
    INT32 line;
    const char *file;
    PIN_GetSourceLocation(word_at(value, 0), NULL, &line, &file);
    CHECK(strstr(file, "marked.c") && (ADDRINT)line + 1 == word_at(value, 1));
    CHECK(strcmp(RTN_FindNameByAddress(pc_of(context)), "images") == 0);
    ADDRINT range[3] = {0, 0, 1};
    CHECK(HATPIN_FindFunctionRange(pc_of(context), &range[0], &range[1]) && range[2] == 1);
    CHECK(range[0] == word_at(value, 0) && pc_of(context) - range[0] < range[1]);
    CHECK_EQ(IMG_EntryAddress(APP_ImgHead()), word_at(value, 2));
    CHECK_EQ(PIN_GetAuxVectorValue(AT_PHENT, NULL), word_at(value, 3));
    CHECK(memcmp(pointer(IMG_StartAddress(APP_ImgHead())), ELFMAG, SELFMAG) == 0);
    checks++;
}

static void instrument(INS ins, void *unused) {
    static MarkFunction *const marked[] = {
        [2] = check_segments, forget_facts, keep_facts,     check_result,      check_handler,
        keep_facts,           check_frames, skip_increment, [12] = keep_cells, check_images};
    int mark = mark_number(ins);
    if (mark == 1)
        instrument_registers(ins);
    else if (mark == 10)
        INS_InsertDirectJump(ins, IPOINT_BEFORE, INS_NextAddress(ins) + INCREMENT_BYTES);
    else if (mark == 11)
        jump_indirectly(ins);
    else if (mark)
        INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)marked[mark], IARG_CONTEXT, IARG_THREAD_ID,
                       IARG_REG_VALUE, REG_GDI, IARG_END);

    check_whole_names(ins);
    if (is_case("segments") && INS_SegmentPrefix(ins) && INS_IsMemoryRead(ins))
        INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)note_segment_read, IARG_MEMORYREAD_EA,
                       IARG_END);
    if (is_case("system_calls") && INS_IsSyscall(ins))
        INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)before_system_call, IARG_SYSCALL_NUMBER,
                       IARG_SYSARG_VALUE, 0, IARG_SYSARG_VALUE, 2, IARG_SYSARG_VALUE, 5, IARG_END);
    if (is_case("accesses") && INS_IsMemoryWrite(ins))
        record_write(ins);
}

static void report(INT32 status, void *unused) {
    fprintf(stderr, "%d checks\n", checks);
}

int main(int argc, char **argv) {
    start_tool(argc, argv);
    INS_AddInstrumentFunction(instrument, NULL);
    buffer = PIN_DefineTraceBuffer(sizeof(Record), 1, on_full, NULL);
    if (is_case("frames"))
        PIN_AddSyscallEntryFunction(check_from_system_call, NULL);
    if (is_case("system_calls")) {
        PIN_AddSyscallEntryFunction(on_entry, NULL);
        PIN_AddSyscallExitFunction(on_return, NULL);
    }
    PIN_AddContextChangeFunction(on_change, NULL);
    PIN_InterceptSignal(SIGSEGV, on_fault, NULL);
    PIN_AddFiniFunction(report, NULL);
    PIN_StartProgram();
}
