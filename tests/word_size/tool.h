/* What the tools here share. They are built in both views, and the variable CASE picks a part. */
#pragma once

#include "../runtime/tool.h"

static inline void start_tool(int argc, char **argv) {
    PIN_InitSymbols();
    CHECK(!PIN_Init(argc, argv));
    HATPIN_ServeBothWordSizes();
}

static inline void *pointer(ADDRINT address) {
    return Addrint2VoidStar(address);
}

/* One of an array of the guest's words. */
static inline ADDRINT word_at(ADDRINT array, size_t index) {
    ADDRINT word = 0;
    size_t size = HATPIN_PointerSize();
    CHECK_EQ(PIN_SafeCopy(&word, pointer(array + index * size), size), size);
    return word;
}

/* As the guest would hold it. */
static inline ADDRINT as_word(int64_t value) {
    return HATPIN_PointerSize() == 4 ? (uint32_t)value : (ADDRINT)value;
}
