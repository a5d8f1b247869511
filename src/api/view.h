/* How the tool sees the guest.
 *
 * A tool is x86-64 code either way. In the usual view ADDRINT has 64 bits, and an i386 guest's
 * values are zero-extended. */
#pragma once

#include "core/engine.h"

/* What is left of the value in one of the guest's registers or pointers. */
static inline uint64_t guest_word(uint64_t value) {
    return engine_word_size() == 4 ? (uint32_t)value : value;
}

/* Just before the program starts: warns if the tool may take the guest's words for its own. */
void view_warn_of_mismatch(void);
