/* With -open, prints the frame rule for each byte of a file's code. Otherwise checks the rule of
 * each instruction that runs in the main executable against the calls that were really made. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "hatpin.h"

enum { DEEPEST = 1024 };

typedef struct {
    ADDRINT top, frame_pointer;
} Call;

static __thread Call calls[DEEPEST];
static __thread int depth;
static UINT64 checked;

static ADDRINT word_at(ADDRINT address) {
    ADDRINT word = 0;
    PIN_SafeCopy(&word, (const void *)address, HATPIN_PointerSize());
    return word;
}

/* Wine's own side runs on another stack, so only calls in PE images come here. */
static void on_call(ADDRINT stack_pointer, ADDRINT frame_pointer) {
    while (depth && calls[depth - 1].top <= stack_pointer)
        depth--;
    if (depth < DEEPEST)
        calls[depth++] = (Call){stack_pointer, frame_pointer};
}

static void check(ADDRINT pc, const HATPIN_FRAME_RULE *rule, ADDRINT stack_pointer,
                  ADDRINT frame_pointer) {
    while (depth && calls[depth - 1].top <= stack_pointer)
        depth--;
    ADDRINT top = (rule->from_frame_pointer ? frame_pointer : stack_pointer) + rule->offset;
    if (rule->is_indirect)
        top = word_at(top);
    if (rule->saves_frame_pointer)
        frame_pointer =
            word_at((rule->saved_by_frame_pointer ? frame_pointer : top) + rule->saved_offset);
    __atomic_fetch_add(&checked, 1, __ATOMIC_RELAXED);
    if (!depth || top != calls[depth - 1].top || frame_pointer != calls[depth - 1].frame_pointer)
        fprintf(stderr, "wrong in %s at %#" PRIx64 "\n", RTN_FindNameByAddress(pc), pc);
}

static void on_instruction(INS ins, void *unused) {
    IMG image = IMG_FindByAddress(INS_Address(ins));
    HATPIN_FRAME_RULE *rule = malloc(sizeof *rule);
    if (IMG_IsMainExecutable(image) && HATPIN_GetFrameRule(INS_Address(ins), rule))
        INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)check, IARG_INST_PTR, IARG_PTR, rule,
                       IARG_REG_VALUE, REG_STACK_PTR, IARG_REG_VALUE, REG_GBP, IARG_END);
    else
        free(rule);
    if (HATPIN_IMG_IsPE(image) && INS_IsCall(ins))
        INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)on_call, IARG_REG_VALUE, REG_STACK_PTR,
                       IARG_REG_VALUE, REG_GBP, IARG_END);
}

static void on_fini(INT32 status, void *unused) {
    fprintf(stderr, "checked %" PRIu64 "\n", checked);
}

static void print_rules(SEC code) {
    for (ADDRINT offset = 0; offset < SEC_Size(code); offset++) {
        HATPIN_FRAME_RULE rule;
        if (!HATPIN_GetFrameRule(SEC_Address(code) + offset, &rule))
            puts("none");
        else if (rule.saves_frame_pointer)
            printf("%s%+d saved%+d\n", rule.from_frame_pointer ? "rbp" : "rsp", rule.offset,
                   rule.saved_offset);
        else
            printf("%s%+d\n", rule.from_frame_pointer ? "rbp" : "rsp", rule.offset);
    }
}

int main(int argc, char **argv) {
    const HATPIN_KNOB *file =
        HATPIN_AddKnob(KNOB_MODE_WRITEONCE, HATPIN_KNOB_TEXT, "pintool", "open", "", "a PE file");
    if (PIN_Init(argc, argv))
        return 1;
    HATPIN_ServeBothWordSizes();
    PIN_InitSymbols();
    if (file->count) {
        print_rules(IMG_SecHead(IMG_Open(file->value.text)));
        return 0;
    }
    INS_AddInstrumentFunction(on_instruction, NULL);
    PIN_AddFiniFunction(on_fini, NULL);
    PIN_StartProgram();
}
