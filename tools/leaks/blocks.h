/* The program's heap blocks: the live ones, and the freed ones whose place nothing has taken. For
 * any thread. */
#pragma once

#include "leaks/stacks.h"

enum { SIZE_BITS = 63 - 2 * STACK_ID_BITS };

/* What is known of the block that starts at an address. All zeros if there is none. */
typedef struct {
    UINT64 allocated : STACK_ID_BITS;
    UINT64 freed_or_slack : STACK_ID_BITS;
    UINT64 is_freed : 1;
    UINT64 size : SIZE_BITS; /* all ones if it does not fit */
} Cell;

typedef struct {
    ADDRINT start, size;
    const Stack *allocated; /* null, and the size 0, for a block from before an attach */
    const Stack *freed;     /* null while the block lives */
    UINT32 slack;           /* bytes beyond `size` that the program was told it may use */
} Block;
typedef LIST_OF(Block) Blocks;

void block_add(ADDRINT start, ADDRINT size, StackId allocated);
/* Does nothing unless a live block starts there. Gives the cell as it was. */
Cell block_free(ADDRINT start, StackId freed);
/* Takes a free back. */
void block_restore(ADDRINT start, Cell before);
void block_set_usable_size(ADDRINT start, ADDRINT usable_size);

/* All zeros if none is known to start there. */
Block block_at(ADDRINT start);
/* These two are slow, and leave out blocks from before an attach. They need the client lock. The
 * list is sorted by address, and is to free. */
Block live_block_around(ADDRINT address);
Blocks live_blocks(void);
