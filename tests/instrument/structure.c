/* Traces, blocks, routines, call order, buffers, versions and the code cache, on loop.S. */
#include "notes.h"

static UINT64 counts[6];

static void add(UINT64 *counter, UINT32 amount) {
    *counter += amount;
}

#define ADDING(counter, amount)                                                                    \
    (AFUNPTR) add, IARG_PTR, &counts[counter], IARG_UINT32, amount, IARG_END

static ADDRINT same(ADDRINT value) {
    return value;
}

static bool is_same(INS a, INS b) {
    return a.index == b.index;
}

/* Returns how many instructions it has. */
static UINT32 check_block(BBL bbl) {
    UINT32 count = 0;
    ADDRINT address = BBL_Address(bbl);
    INS previous = INS_Invalid();
    for (INS ins = BBL_InsHead(bbl); INS_Valid(ins); previous = ins, ins = INS_Next(ins), count++) {
        EXPECT(INS_Address(ins) == address && is_same(INS_Prev(ins), previous));
        EXPECT(INS_IsOriginal(ins) && !INS_IsAddedForFunctionReplacement(ins));
        EXPECT(INS_IsValidForIpointAfter(ins) == INS_HasFallThrough(ins));
        EXPECT(!INS_Valid(INS_Next(ins)) || !INS_IsControlFlow(ins));
        address += INS_Size(ins);
    }
    EXPECT(is_same(previous, BBL_InsTail(bbl)) && count == BBL_NumIns(bbl) && BBL_Original(bbl));
    EXPECT(BBL_Size(bbl) == address - BBL_Address(bbl));
    EXPECT(BBL_HasFallThrough(bbl) == INS_HasFallThrough(previous));
    return count;
}

static void check_trace(TRACE trace, void *unused) {
    UINT32 blocks = 0, instructions = 0;
    ADDRINT address = TRACE_Address(trace);
    BBL previous = BBL_Invalid();
    for (BBL bbl = TRACE_BblHead(trace); BBL_Valid(bbl); previous = bbl, bbl = BBL_Next(bbl)) {
        EXPECT(BBL_Address(bbl) == address && BBL_Prev(bbl).index == previous.index);
        address += BBL_Size(bbl);
        instructions += check_block(bbl);
        blocks++;
    }
    EXPECT(previous.index == TRACE_BblTail(trace).index);
    EXPECT(blocks == TRACE_NumBbl(trace) && instructions == TRACE_NumIns(trace));
    EXPECT(TRACE_Size(trace) == address - TRACE_Address(trace));
    EXPECT(TRACE_HasFallThrough(trace) == BBL_HasFallThrough(previous));
    EXPECT(TRACE_Rtn(trace).index == RTN_FindByAddress(TRACE_Address(trace)).index);
}

static void count_trace(TRACE trace, void *unused) {
    for (BBL bbl = TRACE_BblHead(trace); BBL_Valid(bbl); bbl = BBL_Next(bbl)) {
        BBL_InsertCall(bbl, IPOINT_ANYWHERE, ADDING(1, BBL_NumIns(bbl)));
        if (!BBL_HasFallThrough(bbl) || !INS_IsBranch(BBL_InsTail(bbl)))
            continue;
        BBL_InsertCall(bbl, IPOINT_AFTER,
                       NOTING("@%lx falls to @%lx", IARG_INST_PTR, IARG_FALLTHROUGH_ADDR));
        BBL_InsertIfCall(bbl, IPOINT_TAKEN_BRANCH, (AFUNPTR)same, IARG_REG_VALUE, REG_BH, IARG_END);
        BBL_InsertThenCall(bbl, IPOINT_TAKEN_BRANCH, ADDING(2, 1));
    }
    TRACE_InsertCall(trace, IPOINT_TAKEN_BRANCH, ADDING(3, 1));
    TRACE_InsertIfCall(trace, IPOINT_BEFORE, (AFUNPTR)same, IARG_REG_VALUE, REG_RCX, IARG_END);
    TRACE_InsertThenCall(trace, IPOINT_BEFORE,
                         NOTING("trace @%lx with rcx %lu", IARG_INST_PTR, IARG_REG_VALUE, REG_RCX));
}

static void count_instruction(INS ins, void *unused) {
    INS_InsertCall(ins, IPOINT_BEFORE, ADDING(0, 1));
}

static void note_counts(void *format) {
    NOTE(format, counts[0], counts[1], counts[2], counts[3]);
}

static void order_calls(INS ins, void *unused) {
    if (!is_first_in(ins, "clear"))
        return;
    INS_InsertCall(ins, IPOINT_AFTER, NOTING("after", IARG_CALL_ORDER, CALL_ORDER_FIRST));
    INS_InsertCall(ins, IPOINT_BEFORE, NOTING("last", IARG_CALL_ORDER, CALL_ORDER_LAST));
    INS_InsertIfCall(ins, IPOINT_BEFORE, (AFUNPTR)same, IARG_BOOL, true, IARG_END);
    INS_InsertIfCall(ins, IPOINT_BEFORE, (AFUNPTR)same, IARG_BOOL, false, IARG_CALL_ORDER, -5,
                     IARG_END);
    INS_InsertThenCall(ins, IPOINT_BEFORE, NOTING("then"));
    INS_InsertThenCall(ins, IPOINT_BEFORE, NOTING("never", IARG_CALL_ORDER, -5));
    INS_InsertCall(ins, IPOINT_ANYWHERE, NOTING("default"));
    INS_InsertCall(ins, IPOINT_BEFORE, NOTING("first", IARG_CALL_ORDER, CALL_ORDER_FIRST));
}

static void order_routine(void *unused) {
    RTN rtn = routine_named("clear");
    RTN_Open(rtn);
    RTN_InsertCall(rtn, IPOINT_AFTER, NOTING("routine ends at @%lx", IARG_INST_PTR));
    RTN_InsertCall(rtn, IPOINT_BEFORE, NOTING("routine starts"));
    RTN_Close(rtn);
}

/* Ahead of time, and kept when the translations go. */
static void instrument_routines(void *unused) {
    RTN rtn = routine_named("_start");
    NOTE("%lu instructions", RTN_NumIns(rtn));
    RTN_Open(rtn);
    INS head = RTN_InsHeadOnly(rtn);
    EXPECT(INS_Address(head) == RTN_Address(rtn) && !INS_Valid(INS_Next(head)));
    EXPECT(is_same(head, RTN_InsHead(rtn)) && INS_Rtn(head).index == rtn.index);
    EXPECT(INS_IsSyscall(RTN_InsTail(rtn)) && BBL_NumIns(RTN_BblHead(rtn)) == RTN_NumIns(rtn));
    for (INS ins = head; INS_Valid(ins); ins = INS_Next(ins)) {
        INS_InsertCall(ins, IPOINT_BEFORE, ADDING(0, 1));
        if (INS_IsCall(ins))
            INS_InsertCall(ins, IPOINT_BEFORE, PIN_RemoveInstrumentation, IARG_END);
    }
    RTN_Close(rtn);
}

static void call_transaction(const CONTEXT *context) {
    PIN_CallApplicationFunction(context, 0, CALLINGSTD_DEFAULT,
                                RTN_Funptr(routine_named("transaction")), NULL, PIN_PARG(void),
                                PIN_PARG_END());
}

static void watch_transaction(INS ins, void *unused) {
    if (is_first_in(ins, "clear"))
        INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)call_transaction, IARG_CONTEXT, IARG_END);
    if (!is_in(ins, "transaction") || INS_IsRet(ins))
        return;
    EXPECT(INS_IsValidForIarg(ins, IARG_BRANCH_TARGET_ADDR));
    INS_InsertCall(ins, IPOINT_BEFORE,
                   NOTING("taken %lu to @%lx", IARG_BRANCH_TAKEN, IARG_BRANCH_TARGET_ADDR));
    INS_InsertCall(ins, IPOINT_TAKEN_BRANCH, NOTING("aborted"));
    INS_Delete(ins);
}

/* Into code that is translated already. */
static void instrument_late(ADDRINT turn) {
    if (turn != 500)
        return;
    PIN_LockClient();
    RTN rtn = routine_named("_start");
    RTN_Open(rtn);
    INS_InsertCall(INS_Next(RTN_InsHead(rtn)), IPOINT_BEFORE, ADDING(1, 1));
    RTN_Close(rtn);
    PIN_UnlockClient();
}

static void at_each_turn(INS ins, void *function) {
    if (INS_IsValidForIpointTakenBranch(ins) && INS_HasFallThrough(ins))
        INS_InsertCall(ins, IPOINT_TAKEN_BRANCH, (AFUNPTR)function, IARG_REG_VALUE, REG_RBX,
                       IARG_INST_PTR, IARG_END);
}

static void remove_now_and_then(ADDRINT turn, ADDRINT pc) {
    if (turn == 900)
        PIN_RemoveInstrumentation();
    if (turn == 800)
        PIN_RemoveInstrumentationInRange(pc, pc);
    if (turn == 700)
        EXPECT(CODECACHE_FlushCache());
    if (turn == 600)
        CODECACHE_InvalidateRange(pc - 1, pc);
    if (turn == 500)
        CODECACHE_InvalidateTraceAtProgramAddress(pc);
    if (turn == 400)
        PIN_RemoveInstrumentationInRange(pc + 4096, pc + 8192);
    if (turn == 300)
        EXPECT(CODECACHE_CodeMemUsed() > 0 && CODECACHE_CodeMemUsed() < CODECACHE_CacheSizeLimit());
}

static void count_translations(TRACE trace, void *unused) {
    counts[0] += INS_IsMemoryWrite(BBL_InsHead(TRACE_BblHead(trace))) &&
                 is_in(BBL_InsHead(TRACE_BblHead(trace)), "_start");
}

/* Buffers. 170 records fill a page, with some bytes over. */

typedef struct {
    ADDRINT address, turn;
    UINT32 size;
    BOOL flag, untouched;
} Record;

static BUFFER_ID stores, turns, clocks;
static void *spare;

static void *take_stores(BUFFER_ID id, THREADID thread, const CONTEXT *context, void *buffer,
                         UINT64 count, void *data) {
    Record *records = buffer;
    EXPECT(id == stores && thread == 0 && data == counts);
    EXPECT(PIN_GetBufferPointer(context, id) == records + count);
    for (UINT64 i = 1; i < count; i++) {
        bool in_loop = records[i].size == 8;
        EXPECT(records[i].flag && !records[i].untouched);
        EXPECT(!in_loop || records[i].address == records[i - 1].address - 8);
    }
    NOTE("%lu stores from @%lx, turn %lu", count, records->address, records->turn);
    void *next = spare;
    spare = buffer;
    return next;
}

static void *take_words(BUFFER_ID id, THREADID thread, const CONTEXT *context, void *buffer,
                        UINT64 count, void *data) {
    const UINT64 *words = buffer;
    for (UINT64 i = 1; i < count; i++)
        EXPECT(id == clocks ? words[i] >= words[i - 1] && words[i] : words[i] == words[i - 1] - 1);
    counts[id == clocks] += count;
    return buffer;
}

static void fill_buffers(INS ins, void *unused) {
    if (!INS_IsMemoryWrite(ins) || INS_IsCall(ins))
        return;
    INS_InsertFillBufferPredicated(
        ins, IPOINT_BEFORE, stores, IARG_MEMORYWRITE_EA, offsetof(Record, address), IARG_REG_VALUE,
        REG_RBX, offsetof(Record, turn), IARG_MEMORYWRITE_SIZE, offsetof(Record, size),
        IARG_EXECUTING, offsetof(Record, flag), IARG_END);
    INS_InsertIfCall(ins, IPOINT_AFTER, (AFUNPTR)same, IARG_REG_VALUE, REG_BH, IARG_END);
    INS_InsertFillBufferThen(ins, IPOINT_AFTER, turns, IARG_REG_VALUE, REG_RBX, 0, IARG_END);
    INS_InsertFillBuffer(ins, IPOINT_BEFORE, clocks, IARG_TSC, 0, IARG_END);
}

static void note_buffer_counts(THREADID thread, const CONTEXT *context, INT32 status, void *data) {
    NOTE("%lu turns and %lu clocks", counts[0], counts[1]);
    PIN_DeallocateBuffer(stores, spare);
}

static void define_buffers(void) {
    stores = PIN_DefineTraceBuffer(sizeof(Record), 1, take_stores, counts);
    turns = PIN_DefineTraceBuffer(sizeof(UINT64), 1, take_words, NULL);
    clocks = PIN_DefineTraceBuffer(sizeof(UINT64), 1, take_words, NULL);
    spare = PIN_AllocateBuffer(stores);
    PIN_DeallocateBuffer(turns, PIN_AllocateBuffer(turns));
    INS_AddInstrumentFunction(fill_buffers, NULL);
    PIN_AddThreadFiniFunction(note_buffer_counts, NULL);
}

/* Versions: the loop's turns 700 to 101 are in one, and what follows the loop is in another. */

static const ADDRINT middle = 0x123456789, ending = 7;

static void switch_versions(TRACE trace, void *unused) {
    ADDRINT version = TRACE_Version(trace);
    for (BBL bbl = TRACE_BblHead(trace); BBL_Valid(bbl); bbl = BBL_Next(bbl)) {
        INS head = BBL_InsHead(bbl);
        if (is_first_in(head, "clear"))
            INS_InsertCall(head, IPOINT_BEFORE, NOTING("clear is in %lu", IARG_ADDRINT, version));
        if (!is_in(head, "_start"))
            continue;
        if (BBL_NumIns(bbl) == 1)
            BBL_SetTargetVersion(bbl, ending);
        if (!INS_IsMemoryWrite(head))
            continue;
        INS_InsertCall(head, IPOINT_BEFORE, ADDING(version == middle, 1));
        INS_InsertVersionCase(head, REG_RBX, 700, middle, IARG_CALL_ORDER, CALL_ORDER_FIRST,
                              IARG_END);
        INS_InsertVersionCase(head, REG_EBX, 100, 0, IARG_CALL_ORDER, CALL_ORDER_FIRST, IARG_END);
    }
}

/* The loop's count becomes 999. */
static size_t fetch_patched(void *buffer, ADDRINT address, size_t size, EXCEPTION_INFO *fault,
                            void *patch) {
    size_t fetched = PIN_FetchCode(buffer, (void *)address, size, fault);
    ADDRINT offset = IMG_EntryAddress(APP_ImgHead()) + 1 - address;
    if (offset < fetched)
        ((UINT8 *)buffer)[offset] = (ADDRINT)patch;
    return fetched;
}

static void note_fetched(void *unused) {
    UINT32 count = 0;
    EXPECT(PIN_FetchCode(&count, (char *)IMG_EntryAddress(APP_ImgHead()) + 1, 4, NULL) == 4);
    EXPECT(PIN_FetchCode(&count, NULL, 4, NULL) == 0);
    NOTE("fetched %lu", count);
}

static void claim_all_registers(void) {
    for (REG reg = REG_INST_G0; reg <= REG_INST_G29; reg++)
        EXPECT(PIN_ClaimToolRegister() == reg);
}

int main(int argc, char **argv) {
    start_tool(argc, argv);
    TRACE_AddInstrumentFunction(check_trace, NULL);
    if (part_is("counts")) {
        INS_AddInstrumentFunction(count_instruction, NULL);
        TRACE_AddInstrumentFunction(count_trace, NULL);
        PIN_AddPrepareForFiniFunction(note_counts, "%lu %lu instructions, %lu then, %lu taken");
    } else if (part_is("order")) {
        claim_all_registers();
        INS_AddInstrumentFunction(order_calls, NULL);
        PIN_AddApplicationStartFunction(order_routine, NULL);
    } else if (part_is("routines")) {
        PIN_AddApplicationStartFunction(instrument_routines, NULL);
        INS_AddInstrumentFunction(at_each_turn, instrument_late);
        PIN_AddPrepareForFiniFunction(note_counts, "%lu from the start, %lu late");
    } else if (part_is("transaction")) {
        INS_AddInstrumentFunction(watch_transaction, NULL);
    } else if (part_is("removal")) {
        EXPECT(CODECACHE_ChangeCacheLimit(1 << 20) && !CODECACHE_ChangeCacheLimit(1));
        EXPECT(CODECACHE_CacheSizeLimit() == 1 << 20);
        INS_AddInstrumentFunction(at_each_turn, remove_now_and_then);
        TRACE_AddInstrumentFunction(count_translations, NULL);
        PIN_AddPrepareForFiniFunction(note_counts, "%lu translations");
    } else if (part_is("buffers")) {
        define_buffers();
    } else if (part_is("versions")) {
        TRACE_AddInstrumentFunction(switch_versions, NULL);
        PIN_AddPrepareForFiniFunction(note_counts, "%lu turns outside, %lu in the middle");
    } else if (part_is("fetch")) {
        PIN_AddFetchFunction(fetch_patched, (void *)0xe7);
        PIN_AddApplicationStartFunction(note_fetched, NULL);
        INS_AddInstrumentFunction(count_instruction, NULL);
        PIN_AddPrepareForFiniFunction(note_counts, "%lu instructions");
    }
    PIN_StartProgram();
}
