/* Counts instructions for each block rather than in total, so that the search can tell the blocks
 * of the check from those that only add noise. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/tool.h"
#include "solve/counter.h"

Exchange *exchange;
static UINT32 counts[SLOT_COUNT];

UINT32 *slot_for(Scope scope, ADDRINT address) {
    /* Only what stays the same wherever the code is mapped may go into the hash. */
    IMG image = IMG_FindByAddress(address);
    UINT64 place = address & 0xfff;
    if (IMG_Valid(image)) {
        UINT64 size = IMG_HighAddress(image) - IMG_LowAddress(image);
        place = address - IMG_LowAddress(image) + (size << 20);
    }
    UINT64 hash = place * 0x9e3779b97f4a7c15 >> 32;
    return &counts[scope * SLOTS_PER_SCOPE + 1 + hash % (SLOTS_PER_SCOPE - 1)];
}

void clear_counts(void) {
    memset(counts, 0, sizeof counts);
}

static void count(UINT32 *slot, UINT32 instructions) {
    *slot += instructions;
}

static ADDRINT own_code_start, own_code_end = (ADDRINT)-1;

static SEC section_named(IMG image, const char *name) {
    SEC section = IMG_SecHead(image);
    while (SEC_Valid(section) && strcmp(SEC_Name(section), name) != 0)
        section = SEC_Next(section);
    return section;
}

/* Linkers put a program's own code around its entry, and the libc of a static one behind that. Go's
 * puts it last, behind a runtime that never runs the same way twice. */
static void find_own_code(IMG image, void *unused) {
    enum { OWN_CODE_BYTES = 32 << 10, OWN_GO_CODE_BYTES = 8 << 10 };
    if (!IMG_IsMainExecutable(image))
        return;
    SEC text = section_named(image, ".text");
    if (SEC_Valid(text) && SEC_Valid(section_named(image, ".go.buildinfo")))
        own_code_start = SEC_Address(text) + SEC_Size(text) - OWN_GO_CODE_BYTES;
    else if (IMG_IsStaticExecutable(image))
        own_code_end = IMG_EntryAddress(image) + OWN_CODE_BYTES;
}

static Scope scope_of(IMG image, ADDRINT address) {
    bool is_own = !IMG_Valid(image) || (IMG_IsMainExecutable(image) && address >= own_code_start &&
                                        address <= own_code_end);
    return is_own ? SCOPE_PROGRAM : SCOPE_LIBRARIES;
}

static void on_trace(TRACE trace, void *unused) {
    IMG image = IMG_FindByAddress(TRACE_Address(trace));
    if (IMG_Valid(image) && (IMG_IsInterpreter(image) || IMG_IsVDSO(image)))
        return;
    Scope scope = scope_of(image, TRACE_Address(trace));
    for (BBL bbl = TRACE_BblHead(trace); BBL_Valid(bbl); bbl = BBL_Next(bbl)) {
        UINT32 *slot = slot_for(scope, BBL_Address(bbl));
        BBL_InsertCall(bbl, IPOINT_BEFORE, (AFUNPTR)count, IARG_PTR, slot, IARG_UINT32,
                       BBL_NumIns(bbl), IARG_END);
        count_comparisons(bbl, scope);
    }
}

static void hand_over_counts(void) {
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        if (counts[slot])
            __atomic_fetch_add(&exchange->counts[slot], counts[slot], __ATOMIC_RELAXED);
}

static void at_exit(INT32 status, void *unused) {
    hand_over_counts();
}

static void before_exec(BOOL followed, void *unused) {
    hand_over_counts();
    clear_counts();
}

/* What system() runs is for show, as in system("clear"), and would be most of each run. */
static BOOL is_worth_following(CHILD_PROCESS child, void *unused) {
    INT count;
    const CHAR *const *words;
    CHILD_PROCESS_GetCommandLine(child, &count, &words);
    bool is_shell = count > 2 && !strcmp(words[0], "sh") && !strcmp(words[1], "-c");
    return !is_shell || (pid_t)CHILD_PROCESS_GetId(child) == getpgrp();
}

static void in_forked_child(THREADID thread, const CONTEXT *context, void *unused) {
    clear_counts();
}

static Exchange *map_exchange(const char *path) {
    int file = open(path, O_RDWR | O_CLOEXEC);
    void *memory = mmap(NULL, sizeof(Exchange), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED)
        tool_fail("cannot map the counts in '%s'; run this tool through hatpin solve", path);
    close(file);
    return memory;
}

int main(int argc, char **argv) {
    const HATPIN_KNOB *path = option_text("exchange", "", "the memory shared with hatpin solve");
    tool_start_as("solve", "Counts for hatpin solve", argc, argv);
    exchange = map_exchange(path->value.text);
    IMG_AddInstrumentFunction(find_own_code, NULL);
    TRACE_AddInstrumentFunction(on_trace, NULL);
    PIN_AddFiniFunction(at_exit, NULL);
    HATPIN_AddExecFunction(before_exec, NULL);
    PIN_AddFollowChildProcessFunction(is_worth_following, NULL);
    PIN_AddForkFunction(FPOINT_AFTER_IN_CHILD, in_forked_child, NULL);
    disarm_defences();
    end_endless_prompts();
    if (exchange->wants_server)
        serve_runs();
    PIN_StartProgram();
}
