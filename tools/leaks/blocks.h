/* The program's heap blocks: all live ones, and those that were freed lately. For any thread. */
#pragma once

#include "leaks/stacks.h"

typedef struct {
    ADDRINT start, size;
    const Stack *allocated; /* null, and the size 0, for a block from before an attach */
    const Stack *freed;     /* null while the block lives */
    UINT32 slack;           /* bytes beyond `size` that the program was told it may use */
    UINT32 free_number;
} Block;
typedef LIST_OF(Block) Blocks;

void blocks_start(void);

void block_add(Block block);
/* Gives the block as it was before, or all zeros if none is known to start there. */
Block block_free(ADDRINT start, const Stack *freed);
void block_set_usable_size(ADDRINT start, ADDRINT usable_size);

/* These two are slow, and leave out blocks from before an attach.
 * The list is sorted by address, and is to free. */
Block live_block_around(ADDRINT address);
Blocks live_blocks(void);
