/* Changes the instructions of edited.c. To move an area it rewrites every operand there is. */
#include "tool.h"

enum { AREA_BYTES = 512 };

static REG addresses[2];
static ADDRINT area, elsewhere;
static int last_mark;

static void choose_area(ADDRINT start) {
    static char shadow[AREA_BYTES];
    area = start;
    elsewhere = is_case("shadowed") ? VoidStar2Addrint(shadow) : start + AREA_BYTES;
}

static ADDRINT redirect(ADDRINT address) {
    return area && address - area < AREA_BYTES ? address - area + elsewhere : address;
}

static void move_elements(ISCATTERED_MEMORY_REWRITE *elements) {
    for (UINT32 i = 0; i < elements->count; i++)
        elements->element_address[i] += elements->element_size;
}

static void rewrite(INS ins) {
    if (INS_IsVgather(ins)) {
        INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)move_elements, IARG_REWRITE_SCATTERED_MEMOP, 0,
                       IARG_END);
        INS_RewriteScatteredMemoryOperand(ins, 0);
        return;
    }
    for (UINT32 i = 0; i < INS_MemoryOperandCount(ins); i++) {
        INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)redirect, IARG_MEMORYOP_EA, i, IARG_RETURN_REGS,
                       addresses[i], IARG_END);
        INS_RewriteMemoryOperand(ins, i, addresses[i]);
    }
}

static void edit(INS ins, void *unused) {
    if (last_mark == 2)
        INS_Delete(ins);
    if (last_mark == 3)
        CHECK(INS_ChangeReg(ins, REG_ECX, REG_EDX, true));
    last_mark = mark_number(ins);
    if (last_mark == 1)
        INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)choose_area, IARG_REG_VALUE, REG_GDI, IARG_END);
    rewrite(ins);
}

int main(int argc, char **argv) {
    start_tool(argc, argv);
    addresses[0] = PIN_ClaimToolRegister();
    addresses[1] = PIN_ClaimToolRegister();
    INS_AddInstrumentFunction(edit, NULL);
    PIN_StartProgram();
}
