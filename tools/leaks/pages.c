/* Reads the program's memory for the scan. Most of what is mapped was never written to, and the
 * kernel's page map says which pages. */
#include <fcntl.h>
#include <unistd.h>

#include "leaks/leaks.h"

enum { PAGES_AT_ONCE = 512, FEWEST_BYTES_TO_ASK = 8 * PAGE_BYTES };

static bool read_states(ADDRINT start, UINT64 *states, size_t count) {
    static int page_map = -1; /* the scan comes once, and the descriptor goes with the tool */
    if (page_map < 0)
        page_map = open("/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
    ssize_t size = (ssize_t)(count * sizeof *states);
    return pread(page_map, states, size, (off_t)(start / PAGE_BYTES * sizeof *states)) == size;
}

static bool was_written(UINT64 state, bool is_shared) {
    const UINT64 present = 1ULL << 63, swapped = 1ULL << 62, from_file = 1ULL << 61;
    return state & (present | swapped) && (is_shared || !(state & from_file));
}

void pages_visit(Pages pages, RootVisitor visit) {
    UINT64 copy[PAGE_BYTES / sizeof(UINT64)], states[PAGES_AT_ONCE];
    ADDRINT start = pages.start + -pages.start % word_size;
    bool is_known = false;
    for (size_t i = 0; start < pages.end; i = (i + 1) % PAGES_AT_ONCE) {
        if (i == 0) {
            size_t left = (pages.end - 1) / PAGE_BYTES - start / PAGE_BYTES + 1;
            is_known = (!pages.is_shared || pages.end - start >= FEWEST_BYTES_TO_ASK) &&
                       read_states(start, states, left < PAGES_AT_ONCE ? left : PAGES_AT_ONCE);
        }
        ADDRINT stop = page_end(start + 1) < pages.end ? page_end(start + 1) : pages.end;
        if (!is_known || was_written(states[i], pages.is_shared)) {
            size_t size = PIN_SafeCopy(copy, (const void *)start, stop - start);
            if (pages.is_earlier)
                earlier_memory_filter(copy, size, start);
            visit(copy, size, start);
        }
        start = stop;
    }
}
