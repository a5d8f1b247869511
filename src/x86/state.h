/* Selectors and flags as user code may hold and change them. */
#pragma once

#include "x86/machine.h"

enum { SELECTOR_CODE_64 = 0x33, SELECTOR_CODE_32 = 0x23, SELECTOR_DATA = 0x2b };

enum {
    FLAG_NT = 1 << 14,
    FLAG_ID = 1 << 21,
    FLAGS_ALWAYS_SET = 0x202,
    USER_FLAGS = ARITHMETIC_FLAGS | FLAG_TF | FLAG_DF | FLAG_NT | FLAG_AC | FLAG_ID,
};

/* Of the code that the thread is running. */
int machine_word_size(const Machine *machine);

/* To and from the form of Cpu.saved_flags, which has only the arithmetic ones. */
uint16_t flags_as_saved(uint64_t flags);
uint64_t with_saved_flags(uint64_t flags, uint16_t saved);
