/* The memory that an attach finds holds blocks that the tool never saw, so all of it counts as
 * roots. But once a new block has lain somewhere, no such block is there any more, and what is
 * left there must not keep other blocks alive. A bit for each grain remembers that. */
#include <string.h>
#include <sys/mman.h>

#include "leaks/leaks.h"

enum { GRAIN_BYTES = 8, BITS = 64 };

typedef struct {
    ADDRINT start, end;
    UINT64 *reused;
} Area;

static LIST_OF(Area) areas; /* by address; complete before any thread runs */

void earlier_memory_add(ADDRINT start, ADDRINT end) {
    void *bits = mmap(NULL, (end - start) / GRAIN_BYTES / 8, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    *LIST_ADD(&areas) = (Area){start, end, bits == MAP_FAILED ? NULL : bits};
}

static const Area *area_at(ADDRINT address) {
    if (!areas.count)
        return NULL;
    const Area *area = areas.items;
    for (size_t count = areas.count; count > 1; count -= count / 2)
        area += area[count / 2].start <= address ? count / 2 : 0;
    return address >= area->start && address < area->end ? area : NULL;
}

static bool is_reused(const Area *area, ADDRINT address) {
    size_t grain = (address - area->start) / GRAIN_BYTES;
    return area->reused && area->reused[grain / BITS] >> grain % BITS & 1;
}

void earlier_memory_reuse(ADDRINT start, ADDRINT size) {
    const Area *area = area_at(start);
    if (!area || !area->reused)
        return;
    ADDRINT last = size > area->end - start ? area->end - 1 : start + size - (size > 0);
    size_t first_grain = (start - area->start) / GRAIN_BYTES;
    size_t last_grain = (last - area->start) / GRAIN_BYTES;
    for (size_t word = first_grain / BITS; word <= last_grain / BITS; word++) {
        UINT64 bits = UINT64_MAX;
        if (word == first_grain / BITS)
            bits <<= first_grain % BITS;
        if (word == last_grain / BITS)
            bits &= UINT64_MAX >> (BITS - 1 - last_grain % BITS);
        if (~__atomic_load_n(&area->reused[word], __ATOMIC_RELAXED) & bits)
            __atomic_fetch_or(&area->reused[word], bits, __ATOMIC_RELAXED);
    }
}

bool may_be_earlier_block(ADDRINT address) {
    const Area *area = area_at(address);
    return area && !is_reused(area, address);
}

void earlier_memory_filter(void *copy, size_t size, ADDRINT origin) {
    const Area *area = area_at(origin);
    for (size_t offset = 0; area && offset + word_size <= size; offset += word_size)
        if (is_reused(area, origin + offset))
            memset((char *)copy + offset, 0, word_size);
}
