/* Each address where a block can start has a cell, in a shadow of the heap. Neighbours in the heap
 * are thus neighbours here, and no lock is needed, as the allocator gives an address to one thread
 * at a time.
 *
 * A sheet of cells covers a region, for the addresses with one remainder by the grain. Most
 * allocators use only the remainder 0. Sheets are added under the client lock, and never go. */
#include "leaks/blocks.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "common/map.h"

enum { GRAIN = 16, REGION_BYTES = 1 << 15, CELLS = REGION_BYTES / GRAIN, CHAINS = 1 << 16 };
enum { LARGE = (1 << SIZE_BITS) - 1, MOST_SLACK = (1 << STACK_ID_BITS) - 1 };

typedef struct Sheet {
    ADDRINT first; /* the address of the first cell's block */
    Cell *cells;
    struct Sheet *same_hash;
} Sheet;

static Sheet *chains[CHAINS];
static LIST_OF(Sheet *) sheets;
static Map large_sizes; /* by address; the client lock guards it */

static ADDRINT first_in_sheet(ADDRINT start) {
    return start & ~(ADDRINT)(REGION_BYTES - GRAIN);
}

/* Arenas lie at round addresses, so the high bits count too. */
static Sheet **chain_of(ADDRINT start) {
    return &chains[(start / REGION_BYTES + (start >> 26) * 1021) % CHAINS];
}

static Cell *cell_at(ADDRINT start) {
    const Sheet *sheet = __atomic_load_n(chain_of(start), __ATOMIC_ACQUIRE);
    while (sheet && sheet->first != first_in_sheet(start))
        sheet = sheet->same_hash;
    return sheet ? &sheet->cells[start % REGION_BYTES / GRAIN] : NULL;
}

/* From mmap, so that pages which no block starts in cost nothing. */
static Cell *new_cells(void) {
    enum { SHEETS_AT_ONCE = 64 };
    static Cell *next;
    if (sheets.count % SHEETS_AT_ONCE == 0)
        next = mmap(NULL, sizeof(Cell) * CELLS * SHEETS_AT_ONCE, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (next == MAP_FAILED)
        tool_fail("is out of memory; raise the limit, or run less");
    next += CELLS;
    return next - CELLS;
}

static RARE Cell *add_sheet(ADDRINT start) {
    PIN_LockClient();
    if (!cell_at(start)) {
        Sheet *sheet = NEW(Sheet);
        *sheet = (Sheet){first_in_sheet(start), new_cells(), *chain_of(start)};
        *LIST_ADD(&sheets) = sheet;
        __atomic_store_n(chain_of(start), sheet, __ATOMIC_RELEASE);
    }
    PIN_UnlockClient();
    return cell_at(start);
}

static RARE void note_large_size(ADDRINT start, ADDRINT size) {
    PIN_LockClient();
    map_set(&large_sizes, start, 0, (void *)size);
    PIN_UnlockClient();
}

static RARE ADDRINT large_size(ADDRINT start) {
    PIN_LockClient();
    ADDRINT size = (ADDRINT)map_get(&large_sizes, start, 0);
    PIN_UnlockClient();
    return size;
}

static ADDRINT size_of(ADDRINT start, Cell cell) {
    return cell.size == LARGE ? large_size(start) : cell.size;
}

static bool is_live(const Cell *cell) {
    return cell && cell->allocated && !cell->is_freed;
}

void block_add(ADDRINT start, ADDRINT size, StackId allocated) {
    Cell *cell = cell_at(start);
    if (!cell)
        cell = add_sheet(start);
    if (size >= LARGE)
        note_large_size(start, size);
    *cell = (Cell){.allocated = allocated, .size = size < LARGE ? size : LARGE};
}

Cell block_free(ADDRINT start, StackId freed) {
    Cell *cell = cell_at(start), before = cell ? *cell : (Cell){0};
    if (is_live(cell))
        *cell = (Cell){before.allocated, freed, true, before.size};
    return before;
}

void block_restore(ADDRINT start, Cell before) {
    Cell *cell = cell_at(start);
    if (cell && cell->is_freed)
        *cell = before;
}

void block_set_usable_size(ADDRINT start, ADDRINT usable_size) {
    Cell *cell = cell_at(start);
    if (!is_live(cell))
        return;
    ADDRINT size = size_of(start, *cell), slack = usable_size > size ? usable_size - size : 0;
    cell->freed_or_slack = slack < MOST_SLACK ? slack : MOST_SLACK;
}

static Block block_from(ADDRINT start, Cell cell) {
    return (Block){.start = start,
                   .size = size_of(start, cell),
                   .allocated = stack_by_id(cell.allocated),
                   .freed = cell.is_freed ? stack_by_id(cell.freed_or_slack) : NULL,
                   .slack = cell.is_freed ? 0 : cell.freed_or_slack};
}

Block block_at(ADDRINT start) {
    const Cell *cell = cell_at(start);
    return cell && cell->allocated ? block_from(start, *cell) : (Block){0};
}

static int compare_sheets(const void *first, const void *second) {
    return compare_numbers((*(Sheet *const *)first)->first, (*(Sheet *const *)second)->first);
}

static int compare_starts(const void *first, const void *second) {
    return compare_numbers(((const Block *)first)->start, ((const Block *)second)->start);
}

Blocks live_blocks(void) {
    Blocks found = {0};
    bool is_in_order = true;
    LIST_SORT(&sheets, compare_sheets);
    for (size_t s = 0; s < sheets.count; s++) {
        const Sheet *sheet = sheets.items[s];
        is_in_order &= sheet->first % GRAIN == 0;
        for (size_t i = 0; i < CELLS; i++) {
            Cell cell = sheet->cells[i];
            if (is_live(&cell) && cell.allocated != STACK_BEFORE_ATTACH)
                *LIST_ADD(&found) = block_from(sheet->first + i * GRAIN, cell);
        }
    }
    if (!is_in_order)
        LIST_SORT(&found, compare_starts);
    return found;
}

Block live_block_around(ADDRINT address) {
    Blocks all = live_blocks();
    Block found = {0};
    for (size_t i = 0; i < all.count; i++)
        if (address - all.items[i].start < all.items[i].size)
            found = all.items[i];
    free(all.items);
    return found;
}
