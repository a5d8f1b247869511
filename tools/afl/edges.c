/* Each way out of a conditional branch has a counter at a fixed place, so no state is carried from
 * block to block, and neither threads nor the shape of traces can change the map. A branch is at
 * least two bytes long, and its two counters are those of its first two bytes: no two edges of an
 * image collide while its code is no larger than the map. An indirect branch counts at a hash of
 * its own place and its target. Direct jumps, direct calls and returns follow from those edges. */
#include <string.h>
#include <sys/param.h>

#include "afl/afl.h"
#include "common/map.h"
#include "common/names.h"

enum {
    MAP_GRAIN = 64,
    /* AFL++ goes over the whole map for each run, so larger programs share counters. */
    USUAL_MAP_BYTES = 64 << 10,
    LARGEST_CHOSEN_MAP_BYTES = 1 << 20,
    CODE_BYTES_PER_COUNTER = 8,
    PAGE_OFFSET_MASK = 0xfff,
};
#define HASH_FACTOR 0x9e3779b1u

typedef struct {
    ADDRINT start;
    USIZE size;
    UINT32 salt; /* from its name, so that it does not matter where or when it is loaded */
} Code;

static Map code_by_image;
static USIZE code_bytes;

/* The map's first byte is the protocol's. */
static UINT8 *counters;
static UINT32 counter_count;

/* A counter goes from 255 to 1, since 0 would hide the edge. Looking that up changes no flag, and
 * next to a branch the flags would have to be saved. */
static UINT8 successor[256];

static void count(UINT8 *counter) {
    *counter = successor[*counter];
}

/* Of a target in another image, only the offset in its page is the same in each run. */
static void count_indirect(ADDRINT target, ADDRINT start, USIZE size, UINT32 salt) {
    ADDRINT offset = target - start < size ? target - start : target & PAGE_OFFSET_MASK;
    UINT32 hash = ((UINT32)offset ^ salt) * HASH_FACTOR;
    count(&counters[(UINT64)hash * counter_count >> 32]);
}

static UINT32 mix(UINT32 value) {
    value *= HASH_FACTOR;
    return (value ^ value >> 15) * HASH_FACTOR;
}

void edges_watch(IMG image) {
    ADDRINT start = IMG_HighAddress(image), end = 0;
    for (SEC section = IMG_SecHead(image); SEC_Valid(section); section = SEC_Next(section)) {
        if (SEC_Mapped(section) && SEC_IsExecutable(section)) {
            start = MIN(start, SEC_Address(section));
            end = MAX(end, SEC_Address(section) + SEC_Size(section));
        }
    }
    Code *code = NEW(Code);
    code->start = end ? start : IMG_LowAddress(image);
    code->size = (end ? end : IMG_HighAddress(image)) - code->start;
    if (!IMG_IsMainExecutable(image))
        for (const char *letter = file_name(IMG_Name(image)); *letter; letter++)
            code->salt = mix(code->salt + *letter);
    code_bytes += code->size;
    map_set(&code_by_image, IMG_Id(image), 0, code);
}

UINT32 edges_fitting_size(void) {
    USIZE size = MAX(MIN(code_bytes + 1, USUAL_MAP_BYTES), code_bytes / CODE_BYTES_PER_COUNTER);
    return roundup(MIN(size, LARGEST_CHOSEN_MAP_BYTES), MAP_GRAIN);
}

void edges_start(UINT8 *map, UINT32 size) {
    counters = map + 1;
    counter_count = size - 1;
    for (size_t i = 0; i < COUNT_OF(successor); i++)
        successor[i] = i == UINT8_MAX ? 1 : i + 1;
}

/* Each lap of the code around the map starts elsewhere. */
static UINT8 *counter_of(const Code *code, ADDRINT address) {
    ADDRINT offset = address - code->start;
    return &counters[(offset + mix(code->salt + offset / counter_count)) % counter_count];
}

static bool is_in_section(IMG image, ADDRINT address, const char *prefix) {
    for (SEC section = IMG_SecHead(image); SEC_Valid(section); section = SEC_Next(section))
        if (SEC_Mapped(section) && address - SEC_Address(section) < SEC_Size(section) &&
            strncmp(SEC_Name(section), prefix, strlen(prefix)) == 0)
            return true;
    return false;
}

/* The way to an imported function has one target, so it is as good as a direct call. */
static bool is_import(IMG image, INS branch) {
    return is_in_section(image, INS_Address(branch), ".plt") ||
           (INS_IsIpRelRead(branch) &&
            is_in_section(image, INS_NextAddress(branch) + INS_MemoryDisplacement(branch), ".got"));
}

void edges_instrument(INS instruction) {
    bool is_indirect = INS_IsIndirectControlFlow(instruction) &&
                       (INS_IsBranch(instruction) || INS_IsCall(instruction));
    if (!is_indirect && !(INS_IsBranch(instruction) && INS_HasFallThrough(instruction)))
        return;
    ADDRINT address = INS_Address(instruction);
    IMG image = IMG_FindByAddress(address);
    const Code *code = IMG_Valid(image) ? map_get(&code_by_image, IMG_Id(image), 0) : NULL;
    if (!code || (is_indirect && is_import(image, instruction)))
        return;
    if (is_indirect) {
        INS_InsertCall(instruction, IPOINT_BEFORE, (AFUNPTR)count_indirect, IARG_BRANCH_TARGET_ADDR,
                       IARG_ADDRINT, code->start, IARG_ADDRINT, code->size, IARG_UINT32,
                       mix(code->salt + (address - code->start)), IARG_END);
        return;
    }
    if (INS_IsValidForIpointTakenBranch(instruction))
        INS_InsertCall(instruction, IPOINT_TAKEN_BRANCH, (AFUNPTR)count, IARG_PTR,
                       counter_of(code, address), IARG_END);
    INS_InsertCall(instruction, IPOINT_AFTER, (AFUNPTR)count, IARG_PTR,
                   counter_of(code, address + 1), IARG_END);
}

UINT32 edges_count(void) {
    UINT32 taken = 0;
    for (UINT32 i = 0; i < counter_count; i++)
        taken += counters[i] != 0;
    return taken;
}

void edges_write(FILE *out) {
    for (UINT32 i = 0; i < counter_count; i++)
        if (counters[i])
            fprintf(out, "%06u:%u\n", i + 1, counters[i]);
}
