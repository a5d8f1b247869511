/* No code stays behind to measure. A trace is translated when a thread is about to run it, which
 * tells of its first block, and the others get first-run calls.
 *
 * A block may hold several lines, and a fault may cut it short. So where lines are wanted, a block
 * is open from its start until its last instruction is reached. */
#include <signal.h>
#include <string.h>

#include "coverage/coverage.h"

static Map modules_by_image;

void probes_watch(IMG image, Module *module) {
    map_set(&modules_by_image, IMG_Id(image), 0, module);
}

static void on_start(void *data) {
    Block *block = data;
    block->has_run = true;
}

static void on_last_instruction(void *data) {
    Block *block = data;
    block->is_whole = true;
}

static Block *block_at(Module *module, ADDRINT offset, USIZE size) {
    enum { BLOCKS_AT_ONCE = 1024 };
    static Block *next, *end;
    Block *block = map_get(&module->blocks, offset, size);
    if (block)
        return block;
    if (next == end) {
        next = allocate(BLOCKS_AT_ONCE, sizeof *next);
        end = next + BLOCKS_AT_ONCE;
    }
    *next = (Block){.offset = offset, .size = size};
    map_set(&module->blocks, offset, size, next);
    return next++;
}

static Module *module_at(ADDRINT address, ADDRINT *start) {
    IMG image = IMG_FindByAddress(address);
    if (!IMG_Valid(image))
        return NULL;
    *start = IMG_LowAddress(image);
    return map_get(&modules_by_image, IMG_Id(image), 0);
}

static void watch_end(Module *module, Block *block, BBL bbl) {
    HATPIN_INS_InsertFirstRunCall(BBL_InsTail(bbl), on_last_instruction, block);
    if (!block->is_listed)
        *LIST_ADD(&module->unfinished) = block;
    block->is_listed = true;
}

static void on_trace(TRACE trace, void *unused) {
    ADDRINT start;
    Module *module = module_at(TRACE_Address(trace), &start);
    bool is_first = true;
    for (BBL bbl = TRACE_BblHead(trace); module && BBL_Valid(bbl); bbl = BBL_Next(bbl)) {
        Block *block = block_at(module, BBL_Address(bbl) - start, BBL_Size(bbl));
        block->has_run |= is_first;
        is_first = false;
        if (!block->has_run)
            HATPIN_INS_InsertFirstRunCall(BBL_InsHead(bbl), on_start, block);
        if (module->source.count && !block->is_whole && BBL_NumIns(bbl) > 1)
            watch_end(module, block, bbl);
    }
}

/* If the handler returns, the rest of the block becomes a block of its own. */
static void on_context_change(THREADID thread, CONTEXT_CHANGE_REASON reason, const CONTEXT *from,
                              CONTEXT *to, INT32 signal, void *unused) {
    bool is_fault = signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL;
    if (reason == CONTEXT_CHANGE_REASON_SIGRETURN || !is_fault)
        return;
    ADDRINT pc = PIN_GetContextReg(from, REG_INST_PTR), start;
    Module *module = module_at(pc, &start);
    if (!module)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < module->unfinished.count; i++) {
        Block *block = module->unfinished.items[i];
        ADDRINT place = pc - start - block->offset;
        if (block->has_run && place < block->size && place >= block->cut_size)
            block->cut_size = place + 1;
        if (!block->is_whole)
            module->unfinished.items[kept++] = block;
    }
    module->unfinished.count = kept;
}

UINT16 size_that_ran(const Block *block) {
    return !block->has_run                       ? 0
           : block->cut_size && !block->is_whole ? block->cut_size
                                                 : block->size;
}

UINT8 *bytes_that_ran(const Module *module) {
    UINT8 *ran = allocate(module->size + UINT16_MAX, 1); /* a block may run past the image's end */
    FOR_EACH_CELL (cell, &module->blocks) {
        const Block *block = cell->value;
        memset(ran + block->offset, 1, size_that_ran(block));
    }
    return ran;
}

void probes_start(void) {
    TRACE_AddInstrumentFunction(on_trace, NULL);
    PIN_AddContextChangeFunction(on_context_change, NULL);
}
