/* strcmp, memcmp and what compilers make of them compare many bytes in one instruction, so a right
 * character costs nothing more. These counts stand in for the turns of the loop that was saved.
 * They go by instructions and need no symbols. A comparison of single bytes never counts. */
#include <string.h>

#include "solve/counter.h"

/* A full match counts nothing: it may be of bytes that were widened, and else shows as a branch. */
static void count_equal_low_bytes(UINT32 *slot, UINT64 left, UINT64 right, UINT64 mask) {
    UINT64 difference = (left ^ right) & mask;
    *slot += difference ? __builtin_ctzll(difference) / 8 : 0;
}

#define COUNT_AGAINST_MEMORY(name, Word)                                                           \
    static void name(UINT32 *slot, const void *memory, UINT64 value) {                             \
        Word word;                                                                                 \
        memcpy(&word, memory, sizeof word);                                                        \
        count_equal_low_bytes(slot, word, value, (Word)-1);                                        \
    }
COUNT_AGAINST_MEMORY(count_against_16_bits, UINT16)
COUNT_AGAINST_MEMORY(count_against_32_bits, UINT32)
COUNT_AGAINST_MEMORY(count_against_64_bits, UINT64)

static void count_index(UINT32 *slot, UINT32 index) {
    *slot += index & 0xff;
}

static void count_low_ones(UINT32 *slot, UINT32 mask) {
    *slot += __builtin_ctzll(~(UINT64)mask);
}

static void count_low_bytes(UINT32 *slot, const UINT8 *vector, UINT32 size, UINT32 wanted) {
    for (UINT32 i = 0; i < size && vector[i] == wanted; i++)
        ++*slot;
}

static UINT32 *slot_of(INS ins) {
    return slot_for(SCOPE_COMPARISONS, INS_Address(ins));
}

static UINT64 mask_of(INS ins) {
    return UINT64_MAX >> (64 - INS_OperandWidth(ins, 0));
}

static bool is_wide(INS ins) {
    return INS_OperandWidth(ins, 0) > 8 && !INS_SegmentPrefix(ins);
}

/* After the instruction, since only then is its memory known to be readable. */
static void instrument_compare(INS ins) {
    UINT32 other = INS_OperandIsMemory(ins, 1) ? 0 : 1;
    bool is_constant = INS_OperandIsImmediate(ins, other);
    UINT64 value = is_constant ? INS_OperandImmediate(ins, other) : INS_OperandReg(ins, other);
    if (is_constant && ((value + 0x80) & mask_of(ins)) < 0x180)
        return;
    IARG_TYPE kind = is_constant ? IARG_UINT64 : IARG_REG_VALUE;
    if (INS_IsMemoryRead(ins)) {
        UINT32 width = INS_OperandWidth(ins, 0);
        AFUNPTR count = width == 16   ? (AFUNPTR)count_against_16_bits
                        : width == 32 ? (AFUNPTR)count_against_32_bits
                                      : (AFUNPTR)count_against_64_bits;
        INS_InsertCall(ins, IPOINT_AFTER, count, IARG_PTR, slot_of(ins), IARG_MEMORYOP_EA, 0, kind,
                       value, IARG_END);
    } else {
        INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)count_equal_low_bytes, IARG_PTR, slot_of(ins),
                       IARG_REG_VALUE, INS_OperandReg(ins, 0), kind, value, IARG_UINT64,
                       mask_of(ins), IARG_END);
    }
}

static bool tests_flags(INS ins) {
    while (INS_Valid(ins) && (INS_IsMov(ins) || INS_IsLea(ins)))
        ins = INS_Next(ins);
    INT32 category = INS_Valid(ins) ? INS_Category(ins) : XED_CATEGORY_INVALID;
    return category == XED_CATEGORY_COND_BR || category == XED_CATEGORY_SETCC ||
           category == XED_CATEGORY_CMOV;
}

/* memcmp of a known size becomes: xor, xor, or, jne. */
static void instrument_differences_before(INS ins) {
    for (int left = 6; left && INS_Valid(ins = INS_Prev(ins)); left--)
        if (INS_Opcode(ins) == XED_ICLASS_XOR && is_wide(ins) && INS_OperandIsReg(ins, 0))
            INS_InsertCall(ins, IPOINT_AFTER, (AFUNPTR)count_equal_low_bytes, IARG_PTR,
                           slot_of(ins), IARG_REG_VALUE, INS_OperandReg(ins, 0), IARG_UINT64,
                           (UINT64)0, IARG_UINT64, mask_of(ins), IARG_END);
}

static void instrument_result(INS ins, void (*count)(UINT32 *, UINT32), REG result) {
    INS_InsertCall(ins, IPOINT_AFTER, (AFUNPTR)count, IARG_PTR, slot_of(ins), IARG_REG_VALUE,
                   result, IARG_END);
}

/* clang compares up to four vectors, joins the results, and tests only that. */
static void instrument_vectors_before(INS ins) {
    for (int left = 16; left && INS_Valid(ins = INS_Prev(ins)); left--) {
        OPCODE opcode = INS_Opcode(ins);
        bool gives_ones = opcode == XED_ICLASS_PCMPEQB || opcode == XED_ICLASS_VPCMPEQB;
        bool gives_zeros = opcode == XED_ICLASS_PXOR || opcode == XED_ICLASS_VPXOR;
        REG result = gives_ones || gives_zeros ? INS_OperandReg(ins, 0) : REG_INVALID();
        if (REG_is_xmm(result) || REG_is_ymm(result))
            INS_InsertCall(ins, IPOINT_AFTER, (AFUNPTR)count_low_bytes, IARG_PTR, slot_of(ins),
                           IARG_REG_CONST_REFERENCE, result, IARG_UINT32, REG_Size(result),
                           IARG_UINT32, gives_ones ? 0xff : 0, IARG_END);
    }
}

void count_comparisons(BBL bbl, Scope scope) {
    for (INS ins = BBL_InsHead(bbl); INS_Valid(ins); ins = INS_Next(ins)) {
        switch (INS_Opcode(ins)) {
        case XED_ICLASS_CMP:
            if (is_wide(ins))
                instrument_compare(ins);
            break;
        case XED_ICLASS_OR:
            if (tests_flags(INS_Next(ins)))
                instrument_differences_before(ins);
            break;
        case XED_ICLASS_BSF: /* how vector code finds the first byte that differs */
        case XED_ICLASS_TZCNT:
            instrument_result(ins, count_index, INS_OperandReg(ins, 0));
            break;
        case XED_ICLASS_PCMPISTRI:
        case XED_ICLASS_VPCMPISTRI:
            instrument_result(ins, count_index, REG_ECX);
            break;
        case XED_ICLASS_PMOVMSKB:
        case XED_ICLASS_VPMOVMSKB:
            instrument_result(ins, count_low_ones, INS_OperandReg(ins, 0));
            __attribute__((fallthrough));
        case XED_ICLASS_PTEST:
        case XED_ICLASS_VPTEST:
            if (scope == SCOPE_PROGRAM) /* such calls are slow, and libc has no need of them */
                instrument_vectors_before(ins);
            break;
        default:
            break;
        }
    }
}
