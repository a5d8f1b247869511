/* Takes -count of what -part names, and prints how much it got. */
#include <hatpin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static HATPIN_KNOB *part, *count;
static UINT64 got;

static bool part_is(const char *name) {
    return !strcmp(part->value.text, name);
}

#define REPEAT(i) for (INT64 i = 0; i < count->value.integer; i++)

static void tick(void) {
    got++;
}

static void tick_if(ADDRINT address) {
    if (address)
        got++;
}

static void add_arguments(ADDRINT first, ...) {
    va_list rest;
    va_start(rest, first);
    got = first;
    for (INT64 i = 1; i < count->value.integer; i++)
        got += va_arg(rest, ADDRINT);
    va_end(rest);
}

static void *keep_buffer(BUFFER_ID id, THREADID thread, const CONTEXT *context, void *records,
                         UINT64 record_count, void *unused) {
    return records;
}

static IARGLIST many(INT64 length, IARG_TYPE type) {
    IARGLIST list = IARGLIST_Alloc();
    for (INT64 i = 0; i < length; i++)
        IARGLIST_AddArguments(list, type, (ADDRINT)1, IARG_END);
    return list;
}

static void on_image(IMG image, void *unused) {
    if (!part_is("entry") || !IMG_IsMainExecutable(image))
        return;
    RTN routine = RTN_FindByAddress(IMG_EntryAddress(image));
    RTN_Open(routine);
    HATPIN_RTN_InsertExitCall(routine, tick, IARG_IARGLIST,
                              many(count->value.integer, IARG_FUNCARG_ENTRYPOINT_VALUE), IARG_END);
    RTN_Close(routine);
}

#define FOUR(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#define SIXTY_FOUR(text) FOUR(FOUR(FOUR(text)))

static void insert_calls(INS ins) {
    REPEAT(i) {
        if (part_is("counters"))
            INS_InsertCall(ins, IPOINT_BEFORE, tick, IARG_END);
        if (part_is("trace"))
            INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)tick_if, SIXTY_FOUR(IARG_INST_PTR),
                           IARG_END);
        if (part_is("used_registers"))
            INS_InsertCall(ins, IPOINT_BEFORE, tick, IARG_REG_VALUE, PIN_ClaimToolRegister(),
                           IARG_END);
        if (part_is("calls"))
            INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)tick_if, IARG_INST_PTR, IARG_END);
        if (part_is("contexts"))
            INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)tick_if, IARG_CONTEXT, IARG_END);
        if (part_is("versions") && ++got > 1)
            INS_InsertVersionCase(ins, REG_INST_G0, (INT32)i, i, IARG_END);
    }
}

static void on_trace(TRACE trace, void *unused) {
    static bool is_done;
    if (is_done)
        return;
    is_done = true;
    INS head = BBL_InsHead(TRACE_BblHead(trace));
    if (part_is("arguments"))
        INS_InsertCall(head, IPOINT_BEFORE, (AFUNPTR)add_arguments, IARG_IARGLIST,
                       many(count->value.integer, IARG_ADDRINT), IARG_END);
    for (INS ins = head; INS_Valid(ins); ins = part_is("trace") ? INS_Next(ins) : INS_Invalid())
        insert_calls(ins);
}

static void on_end(INT32 status, void *unused) {
    fprintf(stderr, "%lu\n", got);
}

int main(int argc, char **argv) {
    part = HATPIN_AddKnob(KNOB_MODE_WRITEONCE, HATPIN_KNOB_TEXT, "pintool", "part", "", "");
    count = HATPIN_AddKnob(KNOB_MODE_WRITEONCE, HATPIN_KNOB_INT64, "pintool", "count", "0", "");
    if (PIN_Init(argc, argv))
        return 1;
    REPEAT(i) {
        got += part_is("registers") && REG_valid(PIN_ClaimToolRegister());
        got += part_is("keys") && PIN_CreateThreadDataKey(NULL) != INVALID_TLS_KEY;
        got += part_is("buffers") &&
               PIN_DefineTraceBuffer(8, 1, keep_buffer, NULL) != BUFFER_ID_INVALID;
    }
    if (part_is("record"))
        got = PIN_DefineTraceBuffer(count->value.integer, 1, keep_buffer, NULL);
    if (part_is("cache"))
        got = CODECACHE_CacheSizeLimit();
    if (part_is("parameters"))
        PROTO_Allocate(PIN_PARG(void), CALLINGSTD_DEFAULT, "", SIXTY_FOUR(PIN_PARG(int)),
                       PIN_PARG(int), PIN_PARG_END());
    IMG_AddInstrumentFunction(on_image, NULL);
    TRACE_AddInstrumentFunction(on_trace, NULL);
    PIN_AddFiniFunction(on_end, NULL);
    PIN_StartProgram();
}
