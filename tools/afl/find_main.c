/* Finds main without symbols. A C program's first instructions hand it to the C library, in a call
 * that goes on with argc and argv. */
#include "afl/afl.h"

enum { LONGEST_START_CODE = 100 };

static MainFound report; /* null once it has run */
static IMG program;
static ADDRINT first_stack, argument_count;
static int instructions_run;

void find_main(IMG image, MainFound found) {
    program = image;
    report = found;
}

static void look(const CONTEXT *context, BOOL is_syscall, ADDRINT first, ADDRINT second,
                 ADDRINT third) {
    MainFound found = report;
    if (!found)
        return;
    if (!first_stack) {
        first_stack = PIN_GetContextReg(context, REG_STACK_PTR);
        PIN_SafeCopy(&argument_count, (void *)(uintptr_t)first_stack, HATPIN_PointerSize());
    }
    bool is_main = first >= IMG_LowAddress(program) && first <= IMG_HighAddress(program) &&
                   second == argument_count && third == first_stack + HATPIN_PointerSize();
    if (!is_main && !is_syscall && ++instructions_run < LONGEST_START_CODE)
        return;
    report = NULL;
    found(context, is_main ? first : 0);
}

void find_main_instrument(INS instruction) {
    static bool has_started; /* the loader's code is left alone */
    has_started |= report && INS_Address(instruction) == IMG_EntryAddress(program);
    if (report && has_started)
        INS_InsertCall(instruction, IPOINT_BEFORE, (AFUNPTR)look, IARG_CONST_CONTEXT, IARG_BOOL,
                       INS_IsSyscall(instruction), IARG_FUNCARG_ENTRYPOINT_VALUE, 0,
                       IARG_FUNCARG_ENTRYPOINT_VALUE, 1, IARG_FUNCARG_ENTRYPOINT_VALUE, 2,
                       IARG_END);
}
