// Descriptors and caught faults, for the guests that use segments.
#pragma once

#include "check.h"
#include <asm/ldt.h>

enum { DATA = 0, GROWS_DOWN = 1, CODE = 2, FLAT_DATA = 0x2b, FLAT_CODE_32 = 0x23 };

// Gives the entry's selector. A limit beyond 20 bits counts in pages.
static inline int define_segment(int entry, const void *base, size_t limit, struct user_desc kind) {
    kind.entry_number = entry;
    kind.base_addr = (uintptr_t)base;
    kind.limit_in_pages = limit > 0xfffff;
    kind.limit = kind.limit_in_pages ? limit / PAGE : limit;
    CHECK_EQ(syscall(SYS_modify_ldt, 0x11, &kind, sizeof kind), 0);
    return entry * 8 + 7;
}

static inline int data_segment(int entry, const void *base, size_t limit) {
    return define_segment(entry, base, limit, (struct user_desc){.seg_32bit = 1});
}

static inline int code_segment(int entry, const void *base, int bits) {
    return define_segment(entry, base, 0xffff,
                          (struct user_desc){.seg_32bit = bits == 32, .contents = CODE});
}
