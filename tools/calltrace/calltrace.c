/* The engine tells of each entry to a chosen function and of how it ends, so all that is kept here
 * is how deep each open call is indented. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/functions.h"
#include "common/json.h"
#include "common/names.h"
#include "common/output.h"
#include "common/text.h"
#include "common/tool.h"

enum { MAX_ARGUMENTS = 6, DEEPEST_INDENT = 50 };

typedef struct {
    const Function *function;
    unsigned depth;
    ADDRINT stack_pointer;
    bool leads_to_api, is_hidden;
} OpenCall;

typedef struct {
    LIST_OF(OpenCall) calls;
    unsigned depth;
    OS_THREAD_ID tid;
} Caller;

static Caller callers[PIN_MAX_THREADS];
static const HATPIN_KNOB *as_json, *argument_count;
static FILE *out;
static ADDRINT program_low, program_high;

/* A Windows program calls most of the API through pointers, with no stub to show. So the exports of
 * DLLs are traced too, where the program is the caller. */
typedef enum { ROLE_CHOSEN, ROLE_STUB, ROLE_API } Role;

static bool is_ignored(Role role, ADDRINT return_address) {
    return role == ROLE_API && (return_address < program_low || return_address > program_high);
}

/* Whether a stub or another export, which is shown already, has only jumped here. */
static bool continues_call(const Caller *caller, ADDRINT stack_pointer) {
    const OpenCall *last =
        caller->calls.count ? &caller->calls.items[caller->calls.count - 1] : NULL;
    return last && last->leads_to_api && last->stack_pointer == stack_pointer;
}

static void begin_json(Json *json, const Caller *caller, const char *event,
                       const Function *function) {
    json_begin_object(json, NULL);
    json_number(json, "thread", caller->tid);
    json_number(json, "depth", caller->depth);
    json_text(json, "event", event);
    json_text(json, "function", function->name);
    json_text(json, "image", function->image_path);
}

static void begin_line(const Caller *caller, const char *arrow, const Function *function) {
    int indent = caller->depth < DEEPEST_INDENT ? (int)caller->depth : DEEPEST_INDENT;
    fprintf(out, "%u %*s%s %s", caller->tid, 2 * indent, "", arrow, style(out, STYLE_CYAN));
    write_text(out, function->name);
    fputs(style(out, STYLE_PLAIN), out);
}

static void write_call(const Caller *caller, const Function *function, const ADDRINT *arguments) {
    INT64 count = argument_count->value.integer;
    if (as_json->value.integer) {
        Json json = {.out = out};
        begin_json(&json, caller, "call", function);
        json_begin_array(&json, "arguments");
        for (INT64 i = 0; i < count; i++)
            json_address(&json, NULL, arguments[i]);
        json_end(&json);
        json_end(&json);
        return;
    }
    begin_line(caller, "->", function);
    for (INT64 i = 0; i < count; i++)
        fprintf(out, "%s0x%" PRIx64, i ? ", " : " (", arguments[i]);
    fputs(count ? ")\n" : "\n", out);
}

static void write_exit(const Caller *caller, const Function *function, bool returned,
                       ADDRINT result) {
    if (as_json->value.integer) {
        Json json = {.out = out};
        begin_json(&json, caller, returned ? "return" : "unwound", function);
        if (returned)
            json_address(&json, "result", result);
        json_end(&json);
        return;
    }
    begin_line(caller, "<-", function);
    if (returned)
        fprintf(out, " = 0x%" PRIx64 "\n", result);
    else
        fputs(" unwound\n", out);
}

static void on_entry(THREADID thread, const Function *function, Role role, ADDRINT return_address,
                     ADDRINT stack_pointer, ADDRINT first, ADDRINT second, ADDRINT third,
                     ADDRINT fourth, ADDRINT fifth, ADDRINT sixth) {
    if (is_ignored(role, return_address))
        return;
    Caller *caller = &callers[thread];
    bool is_hidden = role == ROLE_API && continues_call(caller, stack_pointer);
    *LIST_ADD(&caller->calls) =
        (OpenCall){function, caller->depth, stack_pointer, role != ROLE_CHOSEN, is_hidden};
    if (is_hidden)
        return;
    flockfile(out);
    write_call(caller, function, (ADDRINT[]){first, second, third, fourth, fifth, sixth});
    funlockfile(out);
    caller->depth++;
}

/* Coroutines end their calls in any order. */
static void on_exit_of(THREADID thread, const Function *function, Role role, ADDRINT return_address,
                       HATPIN_EXIT_REASON reason, ADDRINT result) {
    if (is_ignored(role, return_address))
        return;
    Caller *caller = &callers[thread];
    size_t after = caller->calls.count;
    while (after && caller->calls.items[after - 1].function != function)
        after--;
    if (!after)
        return;
    OpenCall *call = &caller->calls.items[after - 1];
    bool is_hidden = call->is_hidden;
    if (call->depth < caller->depth || reason == HATPIN_EXIT_RETURN)
        caller->depth = call->depth;
    memmove(call, call + 1, (caller->calls.count-- - after) * sizeof *call);
    if (is_hidden || (reason != HATPIN_EXIT_RETURN && reason != HATPIN_EXIT_UNWOUND))
        return;
    flockfile(out);
    write_exit(caller, function, reason == HATPIN_EXIT_RETURN, result);
    funlockfile(out);
}

static void instrument(RTN routine, const Function *function, Role role) {
    IARGLIST arguments = IARGLIST_Alloc();
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        IARGLIST_AddArguments(arguments, IARG_FUNCARG_ENTRYPOINT_VALUE, i, IARG_END);
    RTN_Open(routine);
    RTN_InsertCall(routine, IPOINT_BEFORE, (AFUNPTR)on_entry, IARG_THREAD_ID, IARG_PTR, function,
                   IARG_UINT32, role, IARG_RETURN_IP, IARG_REG_VALUE, REG_STACK_PTR, IARG_IARGLIST,
                   arguments, IARG_END);
    RTN_Close(routine);
    IARGLIST_Free(arguments);
    HATPIN_RTN_InsertExitCall(routine, (AFUNPTR)on_exit_of, IARG_THREAD_ID, IARG_PTR, function,
                              IARG_UINT32, role, IARG_RETURN_IP, HATPIN_IARG_EXIT_REASON,
                              IARG_FUNCRET_EXITPOINT_VALUE, IARG_END);
}

/* Position-independent i386 code learns its address from these: mov REG, [esp]; ret. */
static bool only_fetches_address(const Function *function) {
    UINT32 code = 0;
    PIN_SafeCopy(&code, (const void *)function_start(function), sizeof code);
    return HATPIN_PointerSize() == 4 && (code & 0xffffc7ff) == 0xc324048b;
}

/* The cold part of a function and the linker's glue are entered by jumps, and are no calls. */
static bool is_callable(RTN routine, const Function *function) {
    if (only_fetches_address(function))
        return false;
    if (RTN_IsArtificial(routine))
        return !is_import_stub(routine);
    return !strstr(function->name, ".cold");
}

/* Functions without symbols become routines only after the walk, as a new routine would take in
 * all the unnamed code behind it. */
static void instrument_section(SEC section) {
    LIST_OF(const Function *) chosen = {0};
    ADDRINT address = SEC_Address(section), end = address + SEC_Size(section);
    for (USIZE size; address < end && HATPIN_FindFunctionRange(address, &address, &size);
         address += size) {
        const Function *function = function_at(address);
        if (is_callable(RTN_FindByAddress(address), function) && function_filter_accepts(function))
            *LIST_ADD(&chosen) = function;
    }
    for (size_t i = 0; i < chosen.count; i++) {
        const Function *function = chosen.items[i];
        RTN routine = RTN_FindByAddress(function_start(function));
        if (RTN_Address(routine) != function_start(function))
            routine = RTN_CreateAt(function_start(function), function->name);
        instrument(routine, function, is_import_stub(routine) ? ROLE_STUB : ROLE_CHOSEN);
    }
    free(chosen.items);
}

static void instrument_exports(SEC section) {
    for (RTN routine = SEC_RtnHead(section); RTN_Valid(routine); routine = RTN_Next(routine))
        if (SYM_Dynamic(RTN_Sym(routine)))
            instrument(routine, function_at(RTN_Address(routine)), ROLE_API);
}

static void on_image(IMG image, void *unused) {
    bool is_chosen = function_filter_is_given() ? function_filter_accepts_image(image)
                                                : IMG_IsMainExecutable(image);
    bool has_api = !function_filter_is_given() && HATPIN_IMG_IsPE(image);
    if (IMG_IsMainExecutable(image)) {
        program_low = IMG_LowAddress(image);
        program_high = IMG_HighAddress(image);
    }
    if (!is_chosen && !has_api)
        return;
    for (SEC section = IMG_SecHead(image); SEC_Valid(section); section = SEC_Next(section))
        if (SEC_IsExecutable(section))
            (is_chosen ? instrument_section : instrument_exports)(section);
}

static void on_thread_start(THREADID thread, CONTEXT *context, INT32 flags, void *unused) {
    callers[thread].calls.count = callers[thread].depth = 0;
    callers[thread].tid = PIN_GetTid();
}

static void in_forked_child(THREADID thread, const CONTEXT *context, void *unused) {
    callers[thread].tid = PIN_GetTid();
}

int main(int argc, char **argv) {
    const HATPIN_KNOB *file = option_text("o", "", FILE_HELP("write the trace"));
    as_json = option_flag("json", "write a JSON object for each event");
    argument_count = option_number("args", "3", "how many arguments to show, up to 6");
    function_filter_add_options();
    tool_start(argc, argv);
    if ((UINT64)argument_count->value.integer > MAX_ARGUMENTS)
        tool_fail("-args is %s; give 0 to %d", argument_count->value.text, MAX_ARGUMENTS);
    out = output_open(file->value.text);
    PIN_InitSymbols();
    IMG_AddInstrumentFunction(on_image, NULL);
    PIN_AddThreadStartFunction(on_thread_start, NULL);
    PIN_AddForkFunction(FPOINT_AFTER_IN_CHILD, in_forked_child, NULL);
    tool_on_end(function_filter_check_use);
    PIN_StartProgram();
}
