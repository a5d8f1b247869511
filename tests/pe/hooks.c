/* Watches or replaces the functions of library.c, and tells when PE images come and go. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "hatpin.h"

#define ARGUMENT(number) IARG_FUNCARG_ENTRYPOINT_VALUE, number
#define SIX_ARGUMENTS ARGUMENT(0), ARGUMENT(1), ARGUMENT(2), ARGUMENT(3), ARGUMENT(4), ARGUMENT(5)
#define INT PIN_PARG(int)

static const char *mode;
static UINT64 calls;
static PROTO spread_type, weigh_type, blend_type;

static const char *file_of(IMG image) {
    return strrchr(IMG_Name(image), '/') + 1;
}

static void count(void) {
    __atomic_fetch_add(&calls, 1, __ATOMIC_RELAXED);
}

static void see_weigh(int a, int b, int c, int d, int e, int f) {
    fprintf(stderr, "weigh(%d, %d, %d, %d, %d, %d)\n", a, b, c, d, e, f);
}

static void see_spread(int a, int b, int c, int result) {
    fprintf(stderr, "spread(%d, %d, %d) = %d\n", a, b, c, result);
}

static void see_blend(int a, double b, int c, float d, double e, int f, double result) {
    fprintf(stderr, "blend(%d, %g, %d, %g, %g, %d) = %g\n", a, b, c, d, e, f, result);
}

static void watch(RTN spread, RTN weigh, RTN blend) {
    RTN_Open(weigh);
    RTN_InsertCall(weigh, IPOINT_BEFORE, (AFUNPTR)see_weigh, SIX_ARGUMENTS, IARG_END);
    RTN_Close(weigh);
    HATPIN_RTN_InsertExitCall(blend, (AFUNPTR)see_blend, IARG_PROTOTYPE, blend_type, SIX_ARGUMENTS,
                              IARG_FUNCRET_EXITPOINT_VALUE, IARG_END);
    HATPIN_RTN_InsertExitCall(spread, (AFUNPTR)see_spread, IARG_PROTOTYPE, spread_type, ARGUMENT(0),
                              ARGUMENT(1), ARGUMENT(2), IARG_FUNCRET_EXITPOINT_VALUE, IARG_END);
}

/* Each replacement passes its arguments on in another order. */

static int call_spread(const CONTEXT *context, AFUNPTR original, int a, int b, int c) {
    int result = 0;
    PIN_CallApplicationFunction(context, PIN_ThreadId(), CALLINGSTD_REGPARMS, original, NULL, INT,
                                &result, INT, c, INT, b, INT, a, PIN_PARG_END());
    return result;
}

static int call_weigh(const CONTEXT *context, AFUNPTR original, int a, int b, int c, int d, int e,
                      int f) {
    int result = 0;
    PIN_CallApplicationFunction(context, PIN_ThreadId(), CALLINGSTD_STDCALL, original, NULL, INT,
                                &result, INT, f, INT, e, INT, d, INT, c, INT, b, INT, a,
                                PIN_PARG_END());
    return result;
}

static double call_blend(const CONTEXT *context, AFUNPTR original, int a, double b, int c, float d,
                         double e, int f) {
    double result = 0;
    PIN_CallApplicationFunction(context, PIN_ThreadId(), CALLINGSTD_DEFAULT, original, NULL,
                                PIN_PARG(double), &result, INT, f, PIN_PARG(double), e, INT, a,
                                PIN_PARG(float), (float)b, PIN_PARG(double), (double)d, INT, c,
                                PIN_PARG_END());
    return result;
}

static void replace(RTN spread, RTN weigh, RTN blend) {
    RTN_ReplaceSignature(spread, (AFUNPTR)call_spread, IARG_PROTOTYPE, spread_type,
                         IARG_CONST_CONTEXT, IARG_ORIG_FUNCPTR, ARGUMENT(0), ARGUMENT(1),
                         ARGUMENT(2), IARG_END);
    RTN_ReplaceSignature(weigh, (AFUNPTR)call_weigh, IARG_PROTOTYPE, weigh_type, IARG_CONST_CONTEXT,
                         IARG_ORIG_FUNCPTR, SIX_ARGUMENTS, IARG_END);
    RTN_ReplaceSignature(blend, (AFUNPTR)call_blend, IARG_PROTOTYPE, blend_type, IARG_CONST_CONTEXT,
                         IARG_ORIG_FUNCPTR, SIX_ARGUMENTS, IARG_END);
}

static int (*original_weigh)(int, int, int, int, int, int);
typedef double Blend(int, double, int, float, double, int);

static int probed_weigh(int a, int b, int c, int d, int e, int f) {
    return original_weigh(f, e, d, c, b, a);
}

static double probed_blend(Blend *original, int a, double b, int c, float d, double e, int f) {
    return original(f, e, a, (float)b, d, c);
}

/* Nothing but its code says that weigh pops its arguments. */
static void probe(RTN weigh, RTN blend) {
    original_weigh = (__typeof__(original_weigh))RTN_ReplaceProbed(weigh, (AFUNPTR)probed_weigh);
    RTN_ReplaceSignatureProbed(blend, (AFUNPTR)probed_blend, IARG_PROTOTYPE, blend_type,
                               IARG_ORIG_FUNCPTR, SIX_ARGUMENTS, IARG_END);
}

static int add_up(int a, int b, int c) {
    return a + b + c;
}

/* Its first instruction loads its own address. */
static void check_relocation(RTN own_address) {
    RTN_Open(own_address);
    ADDRINT mask = HATPIN_PointerSize() == 8 ? ~(ADDRINT)0 : UINT32_MAX;
    ADDRINT operand = INS_OperandImmediate(RTN_InsHeadOnly(own_address), 1) & mask;
    fprintf(stderr, "own_address is off by %" PRIu64 "\n", operand - RTN_Address(own_address));
    RTN_Close(own_address);
}

static void on_load(IMG image, void *unused) {
    if (!HATPIN_IMG_IsPE(image) && !IMG_IsMainExecutable(image))
        return;
    fprintf(stderr, "load %s%s%s%s\n", file_of(image), IMG_IsMainExecutable(image) ? " main" : "",
            APP_ImgHead().index == image.index ? " first" : "",
            HATPIN_IMG_IsPE(image) && IMG_LoadOffset(image) ? " moved" : "");
    if (RTN_Valid(RTN_FindByName(image, "pass_on")))
        RTN_Replace(RTN_FindByName(image, "pass_on"), (AFUNPTR)add_up);
    RTN counted = RTN_FindByName(image, "twice_next"), spread = RTN_FindByName(image, "spread");
    RTN weigh = RTN_FindByName(image, "weigh"), blend = RTN_FindByName(image, "blend");
    if (!RTN_Valid(counted))
        return;
    if (SEC_Img(RTN_Sec(counted)).index != image.index) {
        fprintf(stderr, "forwarded to %s\n", file_of(SEC_Img(RTN_Sec(counted))));
        return;
    }
    RTN_Open(counted);
    RTN_InsertCall(counted, IPOINT_BEFORE, (AFUNPTR)count, IARG_END);
    RTN_Close(counted);
    if (!strcmp(mode, "watch"))
        watch(spread, weigh, blend);
    else if (!strcmp(mode, "replace"))
        replace(spread, weigh, blend);
    else if (!strcmp(mode, "probe"))
        probe(weigh, blend);
    else if (!strcmp(mode, "relocation"))
        check_relocation(RTN_FindByName(image, "own_address"));
}

static void on_unload(IMG image, void *unused) {
    if (HATPIN_IMG_IsPE(image))
        fprintf(stderr, "unload %s\n", file_of(image));
}

static void on_fini(INT32 status, void *unused) {
    fprintf(stderr, "calls %" PRIu64 "\n", calls);
}

int main(int argc, char **argv) {
    const HATPIN_KNOB *knob = HATPIN_AddKnob(KNOB_MODE_WRITEONCE, HATPIN_KNOB_TEXT, "pintool",
                                             "mode", "", "watch, replace, probe or relocation");
    if (PIN_Init(argc, argv))
        return 1;
    HATPIN_ServeBothWordSizes();
    mode = knob->value.text;
    spread_type = PROTO_Allocate(INT, CALLINGSTD_REGPARMS, "spread", INT, INT, INT, PIN_PARG_END());
    weigh_type = PROTO_Allocate(INT, CALLINGSTD_STDCALL, "weigh", INT, INT, INT, INT, INT, INT,
                                PIN_PARG_END());
    blend_type = PROTO_Allocate(PIN_PARG(double), CALLINGSTD_CDECL, "blend", INT, PIN_PARG(double),
                                INT, PIN_PARG(float), PIN_PARG(double), INT, PIN_PARG_END());
    PIN_InitSymbols();
    IMG_AddInstrumentFunction(on_load, NULL);
    IMG_AddUnloadFunction(on_unload, NULL);
    PIN_AddFiniFunction(on_fini, NULL);
    PIN_StartProgram();
}
