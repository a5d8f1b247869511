/* What kind of instruction an INS is, its prefixes and its text. The shape's mnemonic answers where
 * it can, since that needs no decoding. */
#include "api/disassemble.h"
#include "api/ins_handle.h"
#include "api/operands.h"
#include "api/registers.h"
#include "api/text.h"
#include "api/xed/names.h"
#include "x86/shape.h"

#define MNEMONIC (ins_step(ins, __func__)->shape->mnemonic)
#define DECODED ins_decoded(ins, __func__)
#define IS(name) (MNEMONIC == ZYDIS_MNEMONIC_##name)
#define IN_CATEGORY(name) (DECODED->info.meta.category == ZYDIS_CATEGORY_##name)
#define HAS(name) ((DECODED->info.attributes & ZYDIS_ATTRIB_HAS_##name) != 0)

static bool moves_whole_register_to_itself(const Decoded *decoded) {
    const ZydisDecodedOperand *to = &decoded->operands[0], *from = &decoded->operands[1];
    return to->type == ZYDIS_OPERAND_TYPE_REGISTER && from->type == to->type &&
           from->reg.value == to->reg.value && to->size == decoded->info.stack_width;
}

static bool prefixed_operand_has(const Decoded *decoded, ZydisOperandActions actions) {
    ZydisRegister segment = segment_prefix(decoded);
    for (int i = 0; segment && i < decoded->info.operand_count; i++)
        if (is_memory_access(decoded, i) && decoded->operands[i].mem.segment == segment &&
            decoded->operands[i].actions & actions)
            return true;
    return false;
}

static REG counter_of(const Step *step) {
    if (step->flow != FLOW_REPEAT)
        return REG_INVALID_;
    if (step->shape->address_bytes == 8)
        return REG_RCX;
    return step->shape->address_bytes == 4 ? register_usual_name(REG_ECX) : REG_CX;
}

static PREDICATE predicate_of(const Step *step) {
#define WHEN(predicate, suffix)                                                                    \
    case ZYDIS_MNEMONIC_CMOV##suffix:                                                              \
        return PREDICATE_##predicate;
#define WHEN_ALSO_X87(predicate, suffix, x87_suffix)                                               \
    case ZYDIS_MNEMONIC_FCMOV##x87_suffix:                                                         \
        WHEN(predicate, suffix)
    /* clang-format off */
    switch (step->shape->mnemonic) {
    WHEN_ALSO_X87(BELOW, B, B)            WHEN_ALSO_X87(NOT_BELOW, NB, NB)
    WHEN_ALSO_X87(BELOW_OR_EQUAL, BE, BE) WHEN_ALSO_X87(NOT_BELOW_OR_EQUAL, NBE, NBE)
    WHEN_ALSO_X87(PARITY, P, U)           WHEN_ALSO_X87(NOT_PARITY, NP, NU)
    WHEN_ALSO_X87(ZERO, Z, E)             WHEN_ALSO_X87(NOT_ZERO, NZ, NE)
    WHEN(LESS, L)                         WHEN(NOT_LESS, NL)
    WHEN(LESS_OR_EQUAL, LE)               WHEN(NOT_LESS_OR_EQUAL, NLE)
    WHEN(OVERFLOW, O)                     WHEN(NOT_OVERFLOW, NO)
    WHEN(SIGN, S)                         WHEN(NOT_SIGN, NS)
    default:
        break;
    }
    /* clang-format on */
    switch (step->flow == FLOW_REPEAT ? step->shape->address_bytes : 0) {
    case 8:
        return PREDICATE_RCX_NON_ZERO;
    case 4:
        return PREDICATE_ECX_NON_ZERO;
    case 2:
        return PREDICATE_CX_NON_ZERO;
    default:
        return PREDICATE_ALWAYS_TRUE;
    }
}

#define QUERY(type, name, answer)                                                                  \
    type name(INS ins) {                                                                           \
        return answer;                                                                             \
    }

/* clang-format off */
QUERY(OPCODE, INS_Opcode, iclass_of(DECODED))
QUERY(INT32, INS_Category, category_of(DECODED))
QUERY(INT32, INS_Extension, extension_of(DECODED))
QUERY(const char *, INS_Mnemonic, xed_iclass_enum_t2str(iclass_of(DECODED)))

QUERY(BOOL, INS_IsSysenter, IS(SYSENTER))
QUERY(BOOL, INS_IsSysret, IS(SYSRET) || IS(SYSEXIT))
QUERY(BOOL, INS_IsInterrupt, IS(INT) || IS(INT1) || IS(INT3) || IS(INTO) || IS(BOUND))
QUERY(BOOL, INS_IsHalt, IS(HLT) || IS(UD2))
QUERY(BOOL, INS_IsLea, IS(LEA))
QUERY(BOOL, INS_IsMov, IS(MOV))
QUERY(BOOL, INS_IsMovdir64b, IS(MOVDIR64B))
QUERY(BOOL, INS_IsNop, IS(NOP))
QUERY(BOOL, INS_IsRDTSC, IS(RDTSC) || IS(RDTSCP))
QUERY(BOOL, INS_IsSub, IS(SUB))
QUERY(BOOL, INS_IsXbegin, IS(XBEGIN))
QUERY(BOOL, INS_IsXchg, IS(XCHG))
QUERY(BOOL, INS_IsXend, IS(XEND))
QUERY(BOOL, INS_IsMovFullRegRegSame, IS(MOV) && moves_whole_register_to_itself(DECODED))
QUERY(BOOL, INS_IsPrefetch, is_prefetch(DECODED))
QUERY(BOOL, INS_IsCacheLineFlush, flushes_cache_line(MNEMONIC))
QUERY(BOOL, INS_IsMaskMov, IS(MASKMOVQ) || IS(MASKMOVDQU) || IS(VMASKMOVDQU))
QUERY(BOOL, INS_IsAmx, IN_CATEGORY(AMX_TILE))
QUERY(BOOL, INS_IsAtomicUpdate,
      ins_step(ins, __func__)->shape->effects.writes_memory && is_atomic(DECODED))

QUERY(BOOL, INS_IsStringop, is_string_instruction(DECODED))
QUERY(REG, INS_RepCountRegister, counter_of(ins_step(ins, __func__)))
QUERY(PREDICATE, INS_GetPredicate, predicate_of(ins_step(ins, __func__)))
QUERY(BOOL, INS_IsPredicated, predicate_of(ins_step(ins, __func__)) != PREDICATE_ALWAYS_TRUE)

QUERY(BOOL, INS_LockPrefix, HAS(LOCK))
QUERY(BOOL, INS_RepPrefix, has_prefix(DECODED, 0xf3))
QUERY(BOOL, INS_RepnePrefix, has_prefix(DECODED, 0xf2))
QUERY(BOOL, INS_OperandSizePrefix, has_prefix(DECODED, 0x66))
QUERY(BOOL, INS_AddressSizePrefix, has_prefix(DECODED, 0x67))
QUERY(BOOL, INS_BranchTakenPrefix, HAS(BRANCH_TAKEN))
QUERY(BOOL, INS_BranchNotTakenPrefix, HAS(BRANCH_NOT_TAKEN))
QUERY(BOOL, INS_SegmentPrefix, segment_prefix(DECODED) != ZYDIS_REGISTER_NONE)
QUERY(REG, INS_SegmentRegPrefix, register_from_zydis(segment_prefix(DECODED)))
QUERY(BOOL, INS_SegPrefixIsMemoryRead, prefixed_operand_has(DECODED, ZYDIS_OPERAND_ACTION_MASK_READ))
QUERY(BOOL, INS_SegPrefixIsMemoryWrite,
      prefixed_operand_has(DECODED, ZYDIS_OPERAND_ACTION_MASK_WRITE))
/* clang-format on */

const char *OPCODE_StringShort(UINT32 opcode) {
    return xed_iclass_enum_t2str(opcode);
}

const char *CATEGORY_StringShort(UINT32 category) {
    return xed_category_enum_t2str(category);
}

const char *EXTENSION_StringShort(UINT32 extension) {
    return xed_extension_enum_t2str(extension);
}

static xed_syntax_enum_t syntax = XED_SYNTAX_INTEL;

VOID PIN_SetSyntaxIntel(void) {
    syntax = XED_SYNTAX_INTEL;
}

VOID PIN_SetSyntaxATT(void) {
    syntax = XED_SYNTAX_ATT;
}

VOID PIN_SetSyntaxXED(void) {
    syntax = XED_SYNTAX_XED;
}

const char *INS_Disassemble(INS ins) {
    char text[DISASSEMBLY_BYTES];
    Disassembly how = {.syntax = syntax, .address = ins_step(ins, __func__)->address};
    disassemble(DECODED, &how, text, sizeof text);
    return text_format("%s", text);
}
