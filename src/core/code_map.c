#include "core/code_map.h"

#include "base/options.h"
#include "core/code_watch.h"
#include "core/system.h"
#include "core/translation.h"

/* Private memory that is not executable is left out, so most mappings cost one search. */
static RangeMap map;
/* Around all private writable code that there has ever been. Read without the lock. */
static GuestAddress writable_start = UINT64_MAX, writable_end;

enum { WATCHABLE = CODE_EXECUTABLE | CODE_WRITABLE };

void code_map_changed(GuestAddress start, GuestAddress end) {
    FOR_EACH_RANGE(part, &map, start, end) {
        if (part.value & CODE_EXECUTABLE)
            translations_invalidate(part.start, part.end);
    }
}

static unsigned worth_keeping(unsigned traits) {
    return traits & CODE_EXECUTABLE ? traits : traits & CODE_SHARED;
}

void code_map_set(GuestAddress start, GuestAddress end, unsigned traits) {
    code_map_changed(start, end);
    code_watch_forget(start, end);
    ranges_set(&map, start, end, worth_keeping(traits));
    if (traits == WATCHABLE && start < writable_start)
        __atomic_store_n(&writable_start, start, __ATOMIC_RELAXED);
    if (traits == WATCHABLE && end > writable_end)
        __atomic_store_n(&writable_end, end, __ATOMIC_RELAXED);
}

bool code_map_may_be_writable(GuestAddress start, GuestAddress end) {
    return end > __atomic_load_n(&writable_start, __ATOMIC_RELAXED) &&
           start < __atomic_load_n(&writable_end, __ATOMIC_RELAXED);
}

void code_map_stop_watching(GuestAddress start, GuestAddress end) {
    FOR_EACH_RANGE(part, &map, start, end) {
        if (part.value == WATCHABLE)
            code_watch_stop(part.start, part.end, true);
    }
}

void code_map_protect(GuestAddress start, GuestAddress end, unsigned traits) {
    while (start < end) {
        Range part = ranges_first_in(&map, start, end);
        if (part.start != start || !part.value)
            part = (Range){start, part.value ? part.start : end, 0};
        unsigned wanted = worth_keeping(traits | (part.value & CODE_SHARED));
        if (wanted != part.value)
            code_map_set(part.start, part.end, wanted);
        start = part.end;
    }
}

unsigned code_map_traits(GuestAddress address) {
    return ranges_get(&map, address);
}

static Range range_from(GuestAddress address, size_t most) {
    Range range = ranges_first_in(&map, address, address + most);
    return range.start == address ? range : (Range){0};
}

static bool is_watching_over;

bool code_map_end_watching(void) {
    bool was_watching = !is_watching_over;
    is_watching_over = true;
    return was_watching;
}

CodeSpan code_map_span(GuestAddress address, size_t most) {
    Range range = range_from(address, most);
    if (!(range.value & CODE_EXECUTABLE)) {
        system_discover_code(address);
        range = range_from(address, most);
    }
    if (!(range.value & CODE_EXECUTABLE))
        return (CodeSpan){0};
    /* A write does not say which code has changed. */
    size_t size = range.end - address, watched = 0;
    if (range.value == WATCHABLE && options.protect_code && !is_watching_over &&
        !hooks.code_changed)
        watched = code_watch_start(address, size);
    return watched ? (CodeSpan){watched, false} : (CodeSpan){size, range.value != CODE_EXECUTABLE};
}

bool code_map_is_fixed(GuestAddress start, size_t size) {
    Range range = range_from(start, size);
    return range.value == CODE_EXECUTABLE && range.end == start + size;
}
