/* The lists of registers that an INS reads and writes.
 *
 * Simulators classify branches by them, so they hold rip, rsp and the flags wherever the operands
 * do, and a segment only if a prefix names it. */
#include "api/ins_handle.h"
#include "api/operands.h"
#include "api/registers.h"

typedef enum { READ, WRITTEN } Use;

enum { SAVED_VECTORS = 16, MOST_REGISTERS = 3 * ZYDIS_MAX_OPERAND_COUNT + SAVED_VECTORS + 2 };

typedef struct {
    UINT32 count;
    uint16_t regs[MOST_REGISTERS];
} RegisterList;

static bool contains(const RegisterList *list, REG reg) {
    for (UINT32 i = 0; i < list->count; i++)
        if (list->regs[i] == reg)
            return true;
    return false;
}

static void add(RegisterList *list, REG reg) {
    if (reg != REG_INVALID_)
        list->regs[list->count++] = reg;
}

static void add_once(RegisterList *list, REG reg) {
    if (!contains(list, reg))
        add(list, reg);
}

/* What a conditional write leaves in a register is its old value, so that counts as a read. */
static bool has_use(const ZydisDecodedOperand *operand, Use use) {
    if (use == WRITTEN)
        return operand_is_written(operand);
    return operand_is_read(operand) || operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE;
}

static void add_address(RegisterList *list, const Decoded *decoded,
                        const ZydisDecodedOperand *operand) {
    ZydisDecodedOperandMem address = operand_address(decoded, operand);
    add_once(list, register_from_zydis(address.base));
    add_once(list, register_from_zydis(address.index));
    if (address.segment == segment_prefix(decoded))
        add_once(list, register_from_zydis(address.segment));
}

/* vzeroupper, emms and the instructions that save or restore state have no such operands. */
static void add_whole_units(RegisterList *list, const ZydisDecodedInstruction *info, Use use) {
    if (info->attributes & (use == READ ? ZYDIS_ATTRIB_FPU_STATE_CR : ZYDIS_ATTRIB_FPU_STATE_CW))
        add(list, REG_X87);
    if (!(info->attributes & (use == READ ? ZYDIS_ATTRIB_XMM_STATE_CR : ZYDIS_ATTRIB_XMM_STATE_CW)))
        return;
    REG first = info->meta.category == ZYDIS_CATEGORY_SSE ? REG_XMM0 : REG_YMM0;
    for (int i = 0; i < (info->stack_width == 64 ? SAVED_VECTORS : SAVED_VECTORS / 2); i++)
        add(list, first + i);
    if (info->operand_count)
        add(list, REG_MXCSR);
}

/* A register that the text names twice is listed twice, as tools look for `xor eax, eax` so. */
static RegisterList registers_of(INS ins, Use use, const char *call) {
    const Decoded *decoded = ins_decoded(ins, call);
    RegisterList list = {0};
    for (int i = 0; i < decoded->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && use == READ)
            add_address(&list, decoded, operand);
        else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && has_use(operand, use))
            (operand_is_hidden(operand) ? add_once : add)(&list,
                                                          register_from_zydis(operand->reg.value));
    }
    add_whole_units(&list, &decoded->info, use);
    return list;
}

static REG register_at(RegisterList list, UINT32 index) {
    return index < list.count ? list.regs[index] : REG_INVALID_;
}

static bool contains_part_of(RegisterList list, REG reg) {
    for (UINT32 i = 0; i < list.count; i++)
        list.regs[i] = REG_FullRegName(list.regs[i]);
    return contains(&list, REG_FullRegName(reg));
}

#define LIST_QUERIES(letter, use)                                                                  \
    UINT32 INS_MaxNum##letter##Regs(INS ins) {                                                     \
        return registers_of(ins, use, __func__).count;                                             \
    }                                                                                              \
    REG INS_Reg##letter(INS ins, UINT32 index) {                                                   \
        return register_at(registers_of(ins, use, __func__), index);                               \
    }                                                                                              \
    BOOL INS_Reg##letter##Contain(INS ins, REG reg) {                                              \
        RegisterList list = registers_of(ins, use, __func__);                                      \
        return contains(&list, register_usual_name(reg));                                          \
    }                                                                                              \
    BOOL INS_FullReg##letter##Contain(INS ins, REG reg) {                                          \
        return contains_part_of(registers_of(ins, use, __func__), reg);                            \
    }

LIST_QUERIES(R, READ)
LIST_QUERIES(W, WRITTEN)

BOOL INS_RegIsImplicit(INS ins, REG reg) {
    const Decoded *decoded = ins_decoded(ins, __func__);
    RegisterList implied = {0};
    for (int i = 0; i < decoded->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT)
            continue;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            add_address(&implied, decoded, operand);
        else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            add(&implied, register_from_zydis(operand->reg.value));
    }
    return contains(&implied, register_usual_name(reg));
}

static ZydisRegister mask_of(const Decoded *decoded) {
    if (decoded->info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
        return decoded->info.avx.mask.reg > ZYDIS_REGISTER_K0 ? decoded->info.avx.mask.reg
                                                              : ZYDIS_REGISTER_NONE;
    switch (decoded->info.mnemonic) {
    case ZYDIS_MNEMONIC_MASKMOVQ:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VPMASKMOVD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ:
        return decoded->operands[1].reg.value;
    default:
        return gathers(decoded) ? decoded->operands[2].reg.value : ZYDIS_REGISTER_NONE;
    }
}

REG INS_MaskRegister(INS ins) {
    return register_from_zydis(mask_of(ins_decoded(ins, __func__)));
}
