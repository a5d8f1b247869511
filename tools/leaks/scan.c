/* Marks blocks as a conservative collector would: any aligned word may be a pointer. Then each
 * block that is left claims those that it leads to, so a lost tree is reported once, at its root.
 */
#include <stdlib.h>
#include <string.h>

#include "leaks/leaks.h"

static struct {
    const Block *blocks;
    size_t count;
    ADDRINT end; /* of the last block */
    Verdict *verdicts;
    LIST_OF(size_t) waiting;
    Fate source;   /* of the memory being read; FATE_LOST while a lost block claims others */
    size_t leader; /* that block */
} scan;

static ADDRINT end_of(const Block *block) {
    return block->start + (block->size ? block->size : 1) + block->slack;
}

static const Block *block_holding(ADDRINT address) {
    if (address < scan.blocks->start || address >= scan.end)
        return NULL;
    const Block *block = scan.blocks;
    for (size_t count = scan.count; count > 1; count -= count / 2)
        block += block[count / 2].start <= address ? count / 2 : 0;
    return address < end_of(block) ? block : NULL;
}

/* glibc aligns the heap of a thread's arena, and starts it with a pointer to the arena right
 * behind. Only an attach makes roots of those. */
static bool is_in_thread_arena(ADDRINT origin) {
    enum { HEAP_ALIGNMENT = 1 << 20, HEADER_BYTES = 64, ARENA_WORDS = 275 };
    ADDRINT heap = origin - origin % HEAP_ALIGNMENT, arena = 0;
    PIN_SafeCopy(&arena, (const void *)heap, word_size);
    return arena - heap < HEADER_BYTES && origin - arena < (ADDRINT)ARENA_WORDS * word_size;
}

/* glibc points at a free chunk's header, which overlaps the last word of the block before it. */
static bool is_bookkeeping(const Block *block, ADDRINT pointer, ADDRINT origin) {
    return pointer != block->start && pointer + word_size >= block->start + block->size &&
           (is_in_allocator_image(origin) || (PIN_IsAttaching() && is_in_thread_arena(origin)));
}

static void claim(size_t index) {
    Verdict *verdict = &scan.verdicts[index], *leader = &scan.verdicts[scan.leader];
    if (verdict->fate != FATE_LOST || index == scan.leader)
        return;
    leader->bytes_held += scan.blocks[index].size + verdict->bytes_held;
    leader->blocks_held += 1 + verdict->blocks_held;
    *verdict = (Verdict){.fate = FATE_INDIRECT};
    if (index > scan.leader) /* earlier ones have been leaders, and were read then */
        *LIST_ADD(&scan.waiting) = index;
}

static void follow(ADDRINT pointer, ADDRINT origin) {
    const Block *block = block_holding(pointer);
    if (!block)
        return;
    size_t index = block - scan.blocks;
    Fate fate = pointer == block->start ? scan.source : FATE_INTERIOR;
    if (scan.source == FATE_LOST) {
        claim(index);
    } else if (fate > scan.verdicts[index].fate && !is_bookkeeping(block, pointer, origin)) {
        scan.verdicts[index].fate = fate;
        *LIST_ADD(&scan.waiting) = index;
    }
}

static void read_words(const void *bytes, size_t size, ADDRINT origin) {
    for (size_t offset = 0; offset + word_size <= size; offset += word_size)
        follow(word_at((ADDRINT)bytes + offset), origin + offset);
}

static void read_waiting_blocks(void) {
    while (scan.waiting.count) {
        size_t index = scan.waiting.items[--scan.waiting.count];
        if (scan.source != FATE_LOST)
            scan.source = scan.verdicts[index].fate;
        const Block *block = &scan.blocks[index];
        pages_visit((Pages){.start = block->start, .end = end_of(block), .is_shared = true},
                    read_words);
    }
}

Verdict *judge_blocks(const Blocks *blocks) {
    scan.verdicts = allocate(blocks->count, sizeof(Verdict));
    if (!blocks->count)
        return scan.verdicts;
    scan.blocks = blocks->items;
    scan.count = blocks->count;
    scan.end = end_of(&scan.blocks[scan.count - 1]);
    scan.source = FATE_REACHABLE;
    roots_visit(read_words);
    read_waiting_blocks();
    scan.source = FATE_LOST;
    for (scan.leader = 0; scan.leader < scan.count; scan.leader++) {
        if (scan.verdicts[scan.leader].fate == FATE_LOST) {
            *LIST_ADD(&scan.waiting) = scan.leader;
            read_waiting_blocks();
        }
    }
    return scan.verdicts;
}
