/* Prints to standard error what subjects.c prints to standard output. Most parts also add one to
 * the first argument of each call. */
#include "subjects.h"
#include "tool.h"

#define ARGUMENT(n) IARG_FUNCARG_ENTRYPOINT_VALUE, n
#define THREE_ARGUMENTS ARGUMENT(0), ARGUMENT(1), ARGUMENT(2)
#define CALLER IARG_CONST_CONTEXT, IARG_THREAD_ID, IARG_ORIG_FUNCPTR

/* Through an ADDRINT, which is wider than the guest's slot in one view. */
static void add_one(ADDRINT *argument) {
    *argument = (int)*argument + 1;
}

static void watch(RTN rtn, PROTO proto, AFUNPTR before, AFUNPTR after) {
    RTN_Open(rtn);
    if (is_case("refer"))
        RTN_InsertCall(rtn, IPOINT_BEFORE, (AFUNPTR)add_one, IARG_PROTOTYPE, proto,
                       IARG_FUNCARG_ENTRYPOINT_REFERENCE, 0, IARG_END);
    RTN_InsertCall(rtn, IPOINT_BEFORE, before, IARG_PROTOTYPE, proto, THREE_ARGUMENTS, IARG_END);
    RTN_InsertCall(rtn, IPOINT_AFTER, after, IARG_PROTOTYPE, proto, IARG_FUNCRET_EXITPOINT_VALUE,
                   IARG_END);
    RTN_Close(rtn);
}

typedef struct {
    AFUNPTR before, after, at_exit, wrap, probe;
} Functions;

static void instrument(RTN rtn, PROTO proto, Functions functions) {
    if (is_case("watch") || is_case("refer"))
        watch(rtn, proto, functions.before, functions.after);
    else if (is_case("exit"))
        HATPIN_RTN_InsertExitCall(rtn, functions.at_exit, IARG_PROTOTYPE, proto,
                                  IARG_FUNCRET_EXITPOINT_VALUE, THREE_ARGUMENTS, IARG_END);
    else if (is_case("wrap"))
        RTN_ReplaceSignature(rtn, functions.wrap, IARG_PROTOTYPE, proto, CALLER, THREE_ARGUMENTS,
                             IARG_END);
    else
        RTN_ReplaceSignatureProbed(rtn, functions.probe, IARG_PROTOTYPE, proto, IARG_ORIG_FUNCPTR,
                                   THREE_ARGUMENTS, IARG_END);
    PROTO_Free(proto);
}

#define DEFINE(name, standard, Result, result_format, A, B, C, formats)                            \
    static void before_##name(A a, B b, C c) {                                                     \
        fprintf(stderr, #name "(" formats ")\n", a, b, c);                                         \
    }                                                                                              \
    static Result after_##name(Result result) {                                                    \
        fprintf(stderr, #name " = " result_format "\n", result);                                   \
        return result;                                                                             \
    }                                                                                              \
    static void at_exit_##name(Result result, A a, B b, C c) {                                     \
        before_##name(a, b, c);                                                                    \
        after_##name(result);                                                                      \
    }                                                                                              \
    static Result wrap_##name(CONTEXT *context, THREADID thread, AFUNPTR original, A a, B b,       \
                              C c) {                                                               \
        Result result;                                                                             \
        before_##name(++a, b, c);                                                                  \
        PIN_CallApplicationFunction(context, thread, CALLINGSTD_##standard, original, NULL,        \
                                    PIN_PARG(Result), &result, PIN_PARG(A), a, PIN_PARG(B), b,     \
                                    PIN_PARG(C), c, PIN_PARG_END());                               \
        return after_##name(result);                                                               \
    }                                                                                              \
    static Result probe_##name(Result (*original)(A, B, C), A a, B b, C c) {                       \
        before_##name(++a, b, c);                                                                  \
        return after_##name(original(a, b, c));                                                    \
    }
SUBJECTS(DEFINE)

static void before_pair(int a, int b) {
    fprintf(stderr, "pair(%d %d)\n", a, b);
}

static Pair after_pair(Pair result) {
    fprintf(stderr, "pair = %d %d\n", result.first, result.second);
    return result;
}

static void at_exit_pair(Pair result, int a, int b) {
    before_pair(a, b);
    after_pair(result);
}

static Pair wrap_pair(CONTEXT *context, THREADID thread, AFUNPTR original, int a, int b) {
    Pair result;
    before_pair(++a, b);
    PIN_CallApplicationFunction(context, thread, CALLINGSTD_DEFAULT, original, NULL,
                                PIN_PARG_AGGREGATE(Pair), &result, PIN_PARG(int), a, PIN_PARG(int),
                                b, PIN_PARG_END());
    return after_pair(result);
}

static Pair probe_pair(Pair (*original)(int, int), int a, int b) {
    before_pair(++a, b);
    return after_pair(original(a, b));
}

/* This one has no prototype. */
static int (*original_eight)(int, int, int, int, int, int, int, int);

static void before_eight(int a, int b, int c, int d, int e, int f, int g, int h) {
    fprintf(stderr, "eight(%d %d %d %d %d %d %d %d)\n", a, b, c, d, e, f, g, h);
}

static int after_eight(int result) {
    fprintf(stderr, "eight = %d\n", result);
    return result;
}

static int probe_eight(int a, int b, int c, int d, int e, int f, int g, int h) {
    before_eight(++a, b, c, d, e, f, g, h);
    return after_eight(original_eight(a, b, c, d, e, f, g, h));
}

static void instrument_eight(RTN rtn) {
    if (is_case("wrap") || is_case("probe")) {
        original_eight = (__typeof__(original_eight))RTN_ReplaceProbed(rtn, (AFUNPTR)probe_eight);
        return;
    }
    RTN_Open(rtn);
    if (is_case("refer"))
        RTN_InsertCall(rtn, IPOINT_BEFORE, (AFUNPTR)add_one, IARG_FUNCARG_ENTRYPOINT_REFERENCE, 0,
                       IARG_END);
    RTN_InsertCall(rtn, IPOINT_BEFORE, (AFUNPTR)before_eight, THREE_ARGUMENTS, ARGUMENT(3),
                   ARGUMENT(4), ARGUMENT(5), ARGUMENT(6), ARGUMENT(7), IARG_END);
    RTN_InsertCall(rtn, IPOINT_AFTER, (AFUNPTR)after_eight, IARG_FUNCRET_EXITPOINT_VALUE, IARG_END);
    RTN_Close(rtn);
}

#define FUNCTIONS(name)                                                                            \
    (Functions) {                                                                                  \
        (AFUNPTR) before_##name, (AFUNPTR)after_##name, (AFUNPTR)at_exit_##name,                   \
            (AFUNPTR)wrap_##name, (AFUNPTR)probe_##name                                            \
    }

static void on_image(IMG image, void *unused) {
    if (!IMG_IsMainExecutable(image))
        return;
#define INSTRUMENT(name, standard, Result, result_format, A, B, C, formats)                        \
    instrument(RTN_FindByName(image, #name),                                                       \
               PROTO_Allocate(PIN_PARG(Result), CALLINGSTD_##standard, #name, PIN_PARG(A),         \
                              PIN_PARG(B), PIN_PARG(C), PIN_PARG_END()),                           \
               FUNCTIONS(name));
    SUBJECTS(INSTRUMENT)
    instrument(RTN_FindByName(image, "pair"),
               PROTO_Allocate(PIN_PARG_AGGREGATE(Pair), CALLINGSTD_DEFAULT, "pair", PIN_PARG(int),
                              PIN_PARG(int), PIN_PARG_END()),
               FUNCTIONS(pair));
    instrument_eight(RTN_FindByName(image, "eight"));
}

int main(int argc, char **argv) {
    start_tool(argc, argv);
    IMG_AddInstrumentFunction(on_image, NULL);
    PIN_StartProgram();
}
