/* When the function returns, the child waits for the next input and enters it again with the
 * registers of the first time. Memory stays as the last round left it. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "afl/afl.h"

enum {
    /* The return address, and the arguments that a 32-bit function is free to overwrite. */
    FRAME_BYTES_64 = 8,
    FRAME_BYTES_32 = 5 * 4,
    LARGEST_INPUT_BYTES = 1 << 20, /* AFL++'s own limit */
    INPUT_ALIGNMENT = 16,
    GUARD_BYTES = 4096,
};

static CONTEXT first_entry;
static ADDRINT stack_pointer, return_address;
static UINT8 frame[FRAME_BYTES_32];
static size_t frame_bytes;
static UINT64 rounds_left;
static bool has_server;
static INT looping_pid;
static UINT8 *input_area; /* for -in_memory; a guard page follows it */

static void *pointer_to(ADDRINT address) {
    return (void *)(uintptr_t)address;
}

static void map_input_area(void) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (HATPIN_PointerSize() == 4 ? MAP_32BIT : 0);
    input_area = mmap(NULL, LARGEST_INPUT_BYTES + GUARD_BYTES, PROT_NONE, flags, -1, 0);
    if (input_area == MAP_FAILED ||
        mprotect(input_area, LARGEST_INPUT_BYTES, PROT_READ | PROT_WRITE))
        tool_fail("has no room for the input: %s; raise the limit on memory", strerror(errno));
}

void persistent_prepare(const CONTEXT *context, UINT64 rounds, bool in_memory) {
    rounds_left = rounds;
    PIN_SaveContext(context, &first_entry);
    stack_pointer = PIN_GetContextReg(context, REG_STACK_PTR);
    frame_bytes = HATPIN_PointerSize() == 4 ? FRAME_BYTES_32 : FRAME_BYTES_64;
    frame_bytes = PIN_SafeCopy(frame, pointer_to(stack_pointer), frame_bytes);
    memcpy(&return_address, frame, HATPIN_PointerSize());
    if (in_memory)
        map_input_area();
}

static void set_argument(CONTEXT *context, int index, ADDRINT value) {
    if (HATPIN_PointerSize() == 4)
        PIN_SafeCopy(pointer_to(stack_pointer + (ADDRINT)4 * (index + 1)), &value, 4);
    else
        PIN_SetContextReg(context, index ? REG_GSI : REG_GDI, value);
}

/* The input is aligned as from malloc, and ends as close to the guard page as that allows. */
static void pass_input(CONTEXT *context) {
    size_t size = 0;
    for (ssize_t more;
         (more = read(STDIN_FILENO, input_area + size, LARGEST_INPUT_BYTES - size)) > 0;)
        size += more;
    size_t padding = -size % INPUT_ALIGNMENT;
    UINT8 *input = input_area + LARGEST_INPUT_BYTES - padding - size;
    memmove(input, input_area, size);
    memset(input + size, 0, padding);
    set_argument(context, 0, (uintptr_t)input);
    set_argument(context, 1, size);
}

void persistent_begin(CONTEXT *context, bool is_served) {
    has_server = is_served;
    looping_pid = PIN_GetPid();
    if (input_area)
        pass_input(context);
}

/* The function may call itself, or be called from here again. */
static ADDRINT is_outermost(ADDRINT now) {
    return now - stack_pointer - 1 < FRAME_BYTES_32;
}

/* What follows the function is not run, or the last round would have edges that others lack. */
static void on_return(void) {
    if (PIN_GetPid() != looping_pid)
        return; /* the function has forked */
    if (!has_server || --rounds_left == 0)
        PIN_ExitApplication(0);
    protocol_await_input();
    PIN_SafeCopy(pointer_to(stack_pointer), frame, frame_bytes);
    if (input_area)
        pass_input(&first_entry);
    PIN_ExecuteAt(&first_entry);
}

void persistent_instrument(INS instruction) {
    if (!stack_pointer || INS_Address(instruction) != return_address)
        return;
    INS_InsertIfCall(instruction, IPOINT_BEFORE, (AFUNPTR)is_outermost, IARG_REG_VALUE,
                     REG_STACK_PTR, IARG_END);
    INS_InsertThenCall(instruction, IPOINT_BEFORE, (AFUNPTR)on_return, IARG_END);
}
