/* The full decode, with the corrections that Zydis 4.0 needs before its operands can be trusted.
 *
 * They change actions, sizes and flags, and append hidden operands, so Zydis's encoder and
 * formatter still take the result. tests/unit/effects.c checks them against the processor. */
#include "x86/effects.h"

enum { CACHE_LINE_BITS = 512, XMM_BITS = 128 };

static ZydisDecodedOperand *append_hidden(Decoded *decoded, ZydisOperandType type, int bits) {
    ZydisDecodedOperand *operand = &decoded->operands[decoded->info.operand_count];
    *operand = (ZydisDecodedOperand){
        .id = decoded->info.operand_count++,
        .type = type,
        .visibility = ZYDIS_OPERAND_VISIBILITY_HIDDEN,
        .size = bits,
        .element_type = ZYDIS_ELEMENT_TYPE_INT,
        .element_size = bits,
        .element_count = 1,
    };
    return operand;
}

static ZydisDecodedOperand *find_register(Decoded *decoded, ZydisRegister reg) {
    for (int i = 0; i < decoded->info.operand_count; i++) {
        ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == reg)
            return operand;
    }
    return NULL;
}

static ZydisDecodedOperand *flags_operand(Decoded *decoded) {
    bool long_mode = decoded->info.machine_mode == ZYDIS_MACHINE_MODE_LONG_64;
    ZydisDecodedOperand *flags =
        find_register(decoded, long_mode ? ZYDIS_REGISTER_RFLAGS : ZYDIS_REGISTER_EFLAGS);
    return flags ? flags : find_register(decoded, ZYDIS_REGISTER_FLAGS);
}

static void make_write_conditional(ZydisDecodedOperand *operand) {
    operand->actions &= ~ZYDIS_OPERAND_ACTION_WRITE;
    operand->actions |= ZYDIS_OPERAND_ACTION_CONDWRITE;
}

/* cmps, scas, ins and outs omit the pointers that they advance. */
static void list_string_pointers(Decoded *decoded) {
    for (int i = 0; i < decoded->info.operand_count; i++) {
        const ZydisDecodedOperand *memory = &decoded->operands[i];
        if (memory->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        ZydisDecodedOperand *pointer = find_register(decoded, memory->mem.base);
        if (!pointer) {
            pointer =
                append_hidden(decoded, ZYDIS_OPERAND_TYPE_REGISTER, decoded->info.address_width);
            pointer->reg.value = memory->mem.base;
        }
        pointer->actions =
            repeats(decoded) ? ZYDIS_OPERAND_ACTION_READ_CONDWRITE : ZYDIS_OPERAND_ACTION_READWRITE;
    }
}

/* A nested enter pushes a pointer for each level, all but one copied from the outer frame. */
static void list_outer_frames(Decoded *decoded) {
    int level = (int)(decoded->operands[1].imm.value.u % 32), bits = decoded->info.operand_width;
    decoded->operands[decoded->info.operand_count - 1].size = (level + 1) * bits;
    if (level < 2)
        return;
    ZydisDecodedOperand *outer =
        append_hidden(decoded, ZYDIS_OPERAND_TYPE_MEMORY, (level - 1) * bits);
    outer->actions = ZYDIS_OPERAND_ACTION_READ;
    outer->mem = (ZydisDecodedOperandMem){
        .type = ZYDIS_MEMOP_TYPE_MEM,
        .segment = ZYDIS_REGISTER_SS,
        .base = decoded->info.stack_width == 64 ? ZYDIS_REGISTER_RBP : ZYDIS_REGISTER_EBP,
        .disp = {.has_displacement = true, .value = -outer->size / 8},
    };
}

static void spare_flags_if_count_is_zero(Decoded *decoded) {
    const ZydisDecodedOperand *count = &decoded->operands[decoded->info.operand_count_visible - 1];
    uint64_t mask = decoded->info.operand_width == 64 ? 63 : 31;
    if (count->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && (count->imm.value.u & mask) == 0)
        make_write_conditional(flags_operand(decoded));
}

/* sqrtsd, movlps and their kin keep the rest of their destination. */
static void read_partly_written_xmm(Decoded *decoded) {
    ZydisDecodedOperand *first = &decoded->operands[0];
    if (decoded->info.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
        first->type == ZYDIS_OPERAND_TYPE_REGISTER && first->size < XMM_BITS &&
        first->reg.value >= ZYDIS_REGISTER_XMM0 && first->reg.value <= ZYDIS_REGISTER_XMM31)
        first->actions |= ZYDIS_OPERAND_ACTION_READ;
}

/* With 32-bit addresses and REX.B, the SIB form that has no base is taken for r13d. */
static void drop_false_base(Decoded *decoded) {
    const ZydisDecodedInstructionRaw *raw = &decoded->info.raw;
    if (!(decoded->info.attributes & ZYDIS_ATTRIB_HAS_SIB) || raw->modrm.mod || raw->sib.base != 5)
        return;
    for (int i = 0; i < decoded->info.operand_count_visible; i++) {
        ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            operand->mem.base = ZYDIS_REGISTER_NONE;
            operand->mem.disp.has_displacement = true;
            operand->mem.disp.value = raw->disp.value;
        }
    }
}

static void correct_by_category(Decoded *decoded) {
    switch (decoded->info.meta.category) {
    case ZYDIS_CATEGORY_STRINGOP:
    case ZYDIS_CATEGORY_IOSTRINGOP:
        list_string_pointers(decoded);
        break;
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_ROTATE:
        spare_flags_if_count_is_zero(decoded);
        break;
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
        decoded->operands[0].size = decoded->operands[0].element_size = CACHE_LINE_BITS;
        break;
    default:
        read_partly_written_xmm(decoded);
    }
}

static void correct_by_mnemonic(Decoded *decoded) {
    static const ZydisAccessedFlags borrows = {.tested = FLAG_CF, .modified = ARITHMETIC_FLAGS};
    static const ZydisAccessedFlags sets_zero_and_carry = {
        .modified = FLAG_ZF | FLAG_CF, .set_0 = ARITHMETIC_FLAGS & ~(FLAG_ZF | FLAG_CF)};
    static const ZydisAccessedFlags sets_carry = {.modified = FLAG_CF,
                                                  .set_0 = ARITHMETIC_FLAGS & ~FLAG_CF};
    ZydisDecodedOperand *first = &decoded->operands[0];
    switch (decoded->info.mnemonic) {
    case ZYDIS_MNEMONIC_BSF:
    case ZYDIS_MNEMONIC_BSR:
    case ZYDIS_MNEMONIC_LSL:
    case ZYDIS_MNEMONIC_RDSSPD:
    case ZYDIS_MNEMONIC_RDSSPQ:
        make_write_conditional(first);
        break;
    case ZYDIS_MNEMONIC_CMC:
    case ZYDIS_MNEMONIC_ADCX:
    case ZYDIS_MNEMONIC_ADOX:
        flags_operand(decoded)->actions = ZYDIS_OPERAND_ACTION_READWRITE;
        break;
    case ZYDIS_MNEMONIC_SBB:
        decoded->info.cpu_flags = &borrows;
        break;
    case ZYDIS_MNEMONIC_VPTEST:
    case ZYDIS_MNEMONIC_VTESTPD:
    case ZYDIS_MNEMONIC_VTESTPS:
        decoded->info.cpu_flags = &sets_zero_and_carry;
        break;
    case ZYDIS_MNEMONIC_MCOMMIT:
    case ZYDIS_MNEMONIC_TESTUI:
        decoded->info.cpu_flags = &sets_carry;
        break;
    case ZYDIS_MNEMONIC_XLAT:
        first->mem.index = ZYDIS_REGISTER_AL;
        first->mem.scale = 1;
        break;
    case ZYDIS_MNEMONIC_ENTER:
        list_outer_frames(decoded);
        break;
    default:
        break;
    }
}

static bool is_for_xeon_phi(const Decoded *decoded) {
    ZydisISAExt extension = decoded->info.meta.isa_ext;
    return extension == ZYDIS_ISA_EXT_KNC || extension == ZYDIS_ISA_EXT_KNCE ||
           extension == ZYDIS_ISA_EXT_KNCV;
}

ZyanStatus decode_fully(const uint8_t *bytes, size_t available, int word_size, Decoded *decoded) {
    ZydisDecoder decoder;
    if (word_size == 8)
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    else if (word_size == 4)
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_COMPAT_32, ZYDIS_STACK_WIDTH_32);
    else
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_COMPAT_16, ZYDIS_STACK_WIDTH_16);
    /* Linux never turns MPX on, so its instructions are the nops that they were before. */
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);

    ZyanStatus status =
        ZydisDecoderDecodeFull(&decoder, bytes, available, &decoded->info, decoded->operands);
    if (!ZYAN_SUCCESS(status))
        return status;
    if (is_for_xeon_phi(decoded))
        return ZYDIS_STATUS_DECODING_ERROR;
    drop_false_base(decoded);
    correct_by_category(decoded);
    correct_by_mnemonic(decoded);
    return status;
}
