/* Whatever is rare, or would not mean just the same in 64-bit code, is left to the processor. */
#include "x86/narrow.h"

#include <string.h>

#include "x86/assembler.h"

/* A rewritten operand may add two prefixes, a SIB byte and a wider displacement. */
enum { LONGEST_REWRITTEN = ZYDIS_MAX_INSTRUCTION_LENGTH - 3 };

static bool loads_segment(const Decoded *decoded) {
    for (ZydisRegister reg = ZYDIS_REGISTER_ES; reg <= ZYDIS_REGISTER_GS; reg++)
        if (writes_register(decoded, reg))
            return true;
    return false;
}

/* With most of these a single step would show in the flags, or would run on into the next
 * instruction. Every program loads GS, and a debugger would stop at the step's trap. */
bool narrow_is_emulated(const Decoded *decoded) {
    switch (decoded->info.mnemonic) {
    case ZYDIS_MNEMONIC_CPUID:
    case ZYDIS_MNEMONIC_PUSHF:
    case ZYDIS_MNEMONIC_PUSHFD:
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFD:
    case ZYDIS_MNEMONIC_SGDT:
    case ZYDIS_MNEMONIC_SIDT:
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_SYSENTER:
        return true;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_POP:
        return loads_segment(decoded);
    default:
        return false;
    }
}

static bool moves_stack(const Shape *shape) {
    switch (shape->mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_PUSHAD:
    case ZYDIS_MNEMONIC_POPAD:
    case ZYDIS_MNEMONIC_LEAVE:
        return true;
    default:
        return false;
    }
}

static bool names_segment(const ZydisDecodedOperand *operand) {
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           operand->reg.value >= ZYDIS_REGISTER_ES && operand->reg.value <= ZYDIS_REGISTER_GS;
}

static bool reads_virtual_selector(const Decoded *decoded) {
    ZydisRegister reg = decoded->operands[1].reg.value;
    return decoded->info.mnemonic == ZYDIS_MNEMONIC_MOV && names_segment(&decoded->operands[1]) &&
           (reg == ZYDIS_REGISTER_CS || reg == ZYDIS_REGISTER_SS || reg == ZYDIS_REGISTER_FS);
}

/* In 32-bit code the last segment prefix wins, but 64-bit code ignores all other than these two. */
static bool has_overruled_prefix(const Decoded *decoded) {
    const ZydisDecodedInstruction *info = &decoded->info;
    for (int i = 0; i < info->raw.prefix_count; i++)
        if ((info->raw.prefixes[i].value & 0xfe) == PREFIX_FS &&
            info->raw.prefixes[i].type == ZYDIS_PREFIX_TYPE_IGNORED)
            return true;
    return false;
}

static bool has_unusual_memory(const Decoded *decoded) {
    for (int i = 0; i < decoded->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        bool through_base =
            operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS;
        bool is_plain = operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT &&
                        operand->mem.type != ZYDIS_MEMOP_TYPE_VSIB;
        if (decoded->info.address_width == 16 || (through_base && !is_plain) ||
            has_overruled_prefix(decoded) ||
            (operand->mem.segment == ZYDIS_REGISTER_CS &&
             operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            return true;
    }
    return false;
}

static bool has_other_opcode(const Shape *shape, const uint8_t *bytes) {
    uint8_t opcode = bytes[shape->prefix_bytes];
    return (opcode & 0xf0) == 0x40 || opcode == 0x82;
}

static bool same_operand(const ZydisDecodedOperand *narrow, const ZydisDecodedOperand *wide) {
    if (narrow->type != wide->type || narrow->size != wide->size)
        return false;
    if (narrow->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return narrow->reg.value == wide->reg.value;
    return narrow->type != ZYDIS_OPERAND_TYPE_MEMORY || wide->mem.base == ZYDIS_REGISTER_EIP ||
           (narrow->mem.base == wide->mem.base && narrow->mem.index == wide->mem.index);
}

/* This finds what 64-bit code has dropped or put to other use, and VEX bits that only it heeds. */
static bool means_the_same_widened(const Decoded *narrow, const uint8_t *bytes) {
    uint8_t widened[1 + ZYDIS_MAX_INSTRUCTION_LENGTH] = {PREFIX_ADDRESS_SIZE};
    memcpy(widened + 1, bytes, narrow->info.length);
    Decoded wide;
    if (!ZYAN_SUCCESS(decode_fully(widened, narrow->info.length + 1, 8, &wide)) ||
        wide.info.mnemonic != narrow->info.mnemonic || wide.info.length != narrow->info.length + 1)
        return false;
    for (int i = 0; i < narrow->info.operand_count_visible; i++)
        if (!same_operand(&narrow->operands[i], &wide.operands[i]))
            return false;
    return true;
}

static bool is_absolute(const Shape *shape, const uint8_t *bytes) {
    return shape->modrm_offset && (bytes[shape->modrm_offset] & 0xc7) == 5;
}

/* Such an address could wrap only into the first or the last page, where it faults either way. */
static bool stays_near_base(const Decoded *decoded) {
    for (int i = 0; i < decoded->info.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            return operand->mem.base && !operand->mem.index && decoded->info.raw.disp.size <= 8 &&
                   decoded->info.meta.category != ZYDIS_CATEGORY_BITBYTE &&
                   decoded->info.encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX;
    }
    return false;
}

static Rewrite rewrite_of_plain(const Shape *shape, const Decoded *decoded, const uint8_t *bytes) {
    if (moves_stack(shape))
        return shape->operand_bytes == 4 && !names_segment(&decoded->operands[0])
                   ? REWRITE_STACK
                   : REWRITE_BY_PROCESSOR;
    if (reads_virtual_selector(decoded))
        return REWRITE_READ_SELECTOR;
    if (has_other_opcode(shape, bytes))
        return REWRITE_OPCODE;
    if (shape->mnemonic == ZYDIS_MNEMONIC_ENTER || !means_the_same_widened(decoded, bytes))
        return REWRITE_BY_PROCESSOR;
    if (shape->segment)
        return REWRITE_SEGMENT_OPERAND;
    /* A string instruction faults before its pointers could wrap. */
    if (decoded->info.meta.category == ZYDIS_CATEGORY_STRINGOP)
        return REWRITE_NONE;
    if (is_absolute(shape, bytes))
        return REWRITE_ABSOLUTE;
    bool accesses_memory = shape->effects.reads_memory || shape->effects.writes_memory;
    return accesses_memory && !stays_near_base(decoded) ? REWRITE_ADDRESS_SIZE : REWRITE_NONE;
}

static bool is_usual_branch(const Shape *shape, const uint8_t *bytes) {
    bool counts = shape->flow == FLOW_BRANCH && !tests_flags(shape, bytes);
    return shape->flow != FLOW_FAR && shape->operand_bytes == 4 &&
           (!counts || shape->address_bytes == 4);
}

static Rewrite narrow_rewrite(const Shape *shape, const Decoded *decoded, const uint8_t *bytes) {
    if (narrow_is_emulated(decoded))
        return REWRITE_EMULATE;
    if (shape->flow == FLOW_SYSCALL || shape->flow == FLOW_TRAP)
        return REWRITE_NONE;
    if (shape->word_size == 2 || shape->flow == FLOW_SERIAL || shape->length > LONGEST_REWRITTEN ||
        has_unusual_memory(decoded))
        return REWRITE_BY_PROCESSOR;
    if (shape->flow == FLOW_NEXT || shape->flow == FLOW_REPEAT)
        return rewrite_of_plain(shape, decoded, bytes);
    return is_usual_branch(shape, bytes) ? REWRITE_NONE : REWRITE_BY_PROCESSOR;
}

void narrow_adjust(Shape *shape, const Decoded *decoded, const uint8_t *bytes) {
    /* The kernel takes both for a jump to the int 0x80 in its vDSO. */
    if (shape->mnemonic == ZYDIS_MNEMONIC_SYSCALL || shape->mnemonic == ZYDIS_MNEMONIC_SYSENTER)
        shape->flow = FLOW_FAR;
    else if (shape->flow == FLOW_NEXT && loads_segment(decoded))
        shape->flow = FLOW_SERIAL;
    shape->rewrite = narrow_rewrite(shape, decoded, bytes);
}
