/* Prints the address of each instruction of the main program, the first time that it runs.
 * With -once N, first-run calls do that for addresses that N divides, and ordinary calls with
 * -mixed for the others. */
#include <hatpin.h>
#include <stdio.h>
#include <stdlib.h>

static ADDRINT start, size;
static bool *has_run;
static const HATPIN_KNOB *once, *mixed;

static void note(ADDRINT address) {
    if (!has_run[address - start])
        fprintf(stderr, "%lx\n", (unsigned long)address);
    has_run[address - start] = true;
}

static void note_once(void *address) {
    note((ADDRINT)address);
}

static void on_image(IMG image, void *unused) {
    if (!IMG_IsMainExecutable(image))
        return;
    start = IMG_LowAddress(image);
    size = IMG_HighAddress(image) + 1 - start;
    has_run = calloc(size, sizeof *has_run);
}

static void on_instruction(INS ins, void *unused) {
    ADDRINT address = INS_Address(ins);
    if (address - start >= size)
        return;
    if (once->count && address % once->value.integer == 0)
        HATPIN_INS_InsertFirstRunCall(ins, note_once, (void *)address);
    else if (!once->count || mixed->count)
        INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)note, IARG_INST_PTR, IARG_END);
}

int main(int argc, char **argv) {
    once = HATPIN_AddKnob(KNOB_MODE_WRITEONCE, HATPIN_KNOB_INT64, "pintool", "once", "0", "");
    mixed = HATPIN_AddKnob(KNOB_MODE_WRITEONCE, HATPIN_KNOB_FLAG, "pintool", "mixed", "", "");
    HATPIN_ServeBothWordSizes();
    if (PIN_Init(argc, argv))
        return 1;
    IMG_AddInstrumentFunction(on_image, NULL);
    INS_AddInstrumentFunction(on_instruction, NULL);
    PIN_StartProgram();
}
