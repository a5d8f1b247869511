/* Prints what the INS queries say about instructions that never run.
 *
 *   -routine NAME   every answer for each instruction of that routine of the program, as JSON
 *   -library NAME   address, size, access sizes and text for all code in that library
 *   -misuse N       a wrong question about the routine's first instruction */
#include <hatpin.h>
#include <stdio.h>
#include <string.h>

#include "description.h"

static HATPIN_KNOB *routine_name, *library_name, *misuse;

static void ask_wrongly(INS ins) {
    UINT16 selector;
    UINT32 offset;
    switch (misuse->value.integer) {
    case 1:
        INS_DirectControlFlowTargetAddress(ins);
        break;
    case 2:
        INS_MemoryOperandSize(ins, 0);
        break;
    case 3:
        INS_OperandWidth(ins, 9);
        break;
    case 4:
        INS_OperandImmediate(ins, 0);
        break;
    case 5:
        INS_GetFarPointer(ins, &selector, &offset);
        break;
    default:
        INS_Opcode(INS_Invalid());
    }
}

static ADDRINT load_offset;

static void summarize(INS ins) {
    printf("%lx\t%lu\t%lu\t%s\n", INS_Address(ins) - load_offset, INS_Size(ins),
           INS_MemoryOperandCount(ins) ? INS_MemoryOperandSize(ins, 0) : 0, INS_Disassemble(ins));
}

static void for_each_instruction(RTN routine, void (*visit)(INS)) {
    RTN_Open(routine);
    for (INS ins = RTN_InsHead(routine); INS_Valid(ins); ins = INS_Next(ins))
        visit(ins);
    RTN_Close(routine);
}

static void on_image(IMG image, void *unused) {
    if (IMG_IsMainExecutable(image) && *routine_name->value.text)
        for_each_instruction(RTN_FindByName(image, routine_name->value.text),
                             misuse->value.integer ? ask_wrongly : describe);
    if (!*library_name->value.text || !strstr(IMG_Name(image), library_name->value.text))
        return;
    load_offset = IMG_LoadOffset(image);
    printf("%lx\t%s\n", load_offset, IMG_Name(image));
    for (SEC section = IMG_SecHead(image); SEC_Valid(section); section = SEC_Next(section))
        for (RTN routine = SEC_RtnHead(section); RTN_Valid(routine); routine = RTN_Next(routine))
            for_each_instruction(routine, summarize);
}

int main(int argc, char **argv) {
    routine_name =
        HATPIN_AddKnob(KNOB_MODE_WRITEONCE, HATPIN_KNOB_TEXT, "pintool", "routine", "", "");
    library_name =
        HATPIN_AddKnob(KNOB_MODE_WRITEONCE, HATPIN_KNOB_TEXT, "pintool", "library", "", "");
    misuse = HATPIN_AddKnob(KNOB_MODE_WRITEONCE, HATPIN_KNOB_INT32, "pintool", "misuse", "0", "");
    PIN_InitSymbols();
    if (PIN_Init(argc, argv))
        return 1;
    IMG_AddInstrumentFunction(on_image, NULL);
    PIN_StartProgram();
    return 0;
}
