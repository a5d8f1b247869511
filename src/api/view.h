/* How the tool sees the guest.
 *
 * A tool is x86-64 code either way. In the usual view ADDRINT has 64 bits, and an i386 guest's
 * values are zero-extended. In the i386 view, which TARGET_IA32 selects, it has 32 and registers
 * have other numbers. The API is written for the usual view, and api/i386 adapts its calls. */
#pragma once

#include "core/engine.h"
#include "hatpin.h"

/* Learns the view from the tool's file. Comes before any malloc, and makes none. */
void view_choose(const char *tool_file);
bool view_is_i386(void);
/* Just before the program starts: warns if the tool may take the guest's words for its own. */
void view_warn_of_mismatch(void);

/* What is left of the value in one of the guest's registers or pointers. */
static inline uint64_t guest_word(uint64_t value) {
    return engine_word_size() == 4 ? (uint32_t)value : value;
}

static inline size_t view_addrint_bytes(void) {
    return view_is_i386() ? sizeof(uint32_t) : sizeof(uint64_t);
}

/* For what no adapter sees: lists of arguments, and the results of the tool's functions. A 32-bit
 * value may come with anything in the upper half of its register. */
static inline uint64_t view_addrint(uint64_t value) {
    return view_is_i386() ? (uint32_t)value : value;
}

REG view_register(REG from_tool);
