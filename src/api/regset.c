/* Sets of registers, a bit for each REG. */
#include "api/registers.h"
#include "api/text.h"
#include "base/fail.h"

static UINT64 bit_of(REG reg, const char *call) {
    TOOL_CHECK((unsigned)reg < REG_LAST, "%s: %d is not a register; pass a REG_ value", call, reg);
    return 1ull << reg % 64;
}

VOID REGSET_Insert(REGSET *set, REG reg) {
    reg = register_usual_name(reg);
    UINT64 bit = bit_of(reg, __func__);
    if (reg >= REG_RBASE)
        set->bits[reg / 64] |= bit;
}

VOID REGSET_Remove(REGSET *set, REG reg) {
    reg = register_usual_name(reg);
    UINT64 bit = bit_of(reg, __func__);
    set->bits[reg / 64] &= ~bit;
}

BOOL REGSET_Contains(const REGSET *set, REG reg) {
    reg = register_usual_name(reg);
    UINT64 bit = bit_of(reg, __func__);
    return set->bits[reg / 64] & bit;
}

VOID REGSET_AddAll(REGSET *set) {
    for (REG reg = REG_RBASE; reg < REG_PIN_BASE; reg++)
        if (register_is_in_guest(reg))
            REGSET_Insert(set, reg);
}

VOID REGSET_Clear(REGSET *set) {
    *set = (REGSET){0};
}

REG REGSET_PopNext(REGSET *set) {
    for (size_t word = 0; word < COUNT_OF(set->bits); word++) {
        if (set->bits[word]) {
            REG reg = word * 64 + __builtin_ctzll(set->bits[word]);
            REGSET_Remove(set, reg);
            return reg;
        }
    }
    return REG_INVALID_;
}

UINT32 REGSET_PopCount(const REGSET *set) {
    UINT32 count = 0;
    for (size_t word = 0; word < COUNT_OF(set->bits); word++)
        count += __builtin_popcountll(set->bits[word]);
    return count;
}

BOOL REGSET_PopCountIsZero(const REGSET *set) {
    return REGSET_PopCount(set) == 0;
}

const char *REGSET_StringShort(const REGSET *set) {
    TextBuilder text;
    FILE *stream = text_begin(&text);
    REGSET rest = *set;
    fputc('{', stream);
    for (const char *comma = ""; !REGSET_PopCountIsZero(&rest); comma = ",")
        fprintf(stream, "%s%s", comma, REG_StringShort(REGSET_PopNext(&rest)));
    fputc('}', stream);
    return text_end(&text);
}
