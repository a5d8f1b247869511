/* Sums up a decoded instruction for liveness: the registers, flags and memory that it uses. */
#include "x86/effects.h"

Gpr gpr_of(ZydisRegister reg) {
    if (reg >= ZYDIS_REGISTER_AX && reg <= ZYDIS_REGISTER_R15)
        return (reg - ZYDIS_REGISTER_AX) % X86_GPR_COUNT;
    if (reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_R15B)
        return reg - ZYDIS_REGISTER_AH;
    if (reg >= ZYDIS_REGISTER_AL && reg <= ZYDIS_REGISTER_BL)
        return reg - ZYDIS_REGISTER_AL;
    return X86_NO_REGISTER;
}

bool writes_register(const Decoded *decoded, ZydisRegister reg) {
    for (int i = 0; i < decoded->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == reg &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            return true;
    }
    return false;
}

static GprSet set_of(ZydisRegister reg) {
    Gpr gpr = gpr_of(reg);
    return gpr == X86_NO_REGISTER ? 0 : GPR_BIT(gpr);
}

/* Hands the whole state to a kernel, a hypervisor, an enclave or a signal handler, or is too rare
 * to have been checked. */
static bool may_do_anything(const ZydisDecodedInstruction *info) {
    switch (info->meta.category) {
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_SYSRET:
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_IO:
    case ZYDIS_CATEGORY_IOSTRINGOP:
    case ZYDIS_CATEGORY_VTX:
    case ZYDIS_CATEGORY_SGX:
    case ZYDIS_CATEGORY_UINTR:
    case ZYDIS_CATEGORY_PADLOCK:
        return true;
    default:
        return (info->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) ||
               info->meta.isa_ext == ZYDIS_ISA_EXT_SVM || info->meta.isa_ext == ZYDIS_ISA_EXT_SMX ||
               info->mnemonic == ZYDIS_MNEMONIC_UD0 || info->mnemonic == ZYDIS_MNEMONIC_UD1 ||
               info->mnemonic == ZYDIS_MNEMONIC_UD2;
    }
}

static bool is_vector_state(ZydisRegister reg) {
    return (reg >= ZYDIS_REGISTER_ST0 && reg <= ZYDIS_REGISTER_TMM7) ||
           (reg >= ZYDIS_REGISTER_K0 && reg <= ZYDIS_REGISTER_K7) || reg == ZYDIS_REGISTER_MXCSR;
}

/* vzeroupper, emms, fxrstor and the xsave family name no register, and a conversion from memory
 * to an integer does not name MXCSR. */
static bool uses_unlisted_vector_state(const ZydisDecodedInstruction *info) {
    return (info->attributes & (ZYDIS_ATTRIB_FPU_STATE_CR | ZYDIS_ATTRIB_FPU_STATE_CW |
                                ZYDIS_ATTRIB_XMM_STATE_CR | ZYDIS_ATTRIB_XMM_STATE_CW)) ||
           info->meta.isa_ext == ZYDIS_ISA_EXT_X87 || info->meta.isa_ext == ZYDIS_ISA_EXT_AVX ||
           info->meta.category == ZYDIS_CATEGORY_MMX ||
           (info->meta.category == ZYDIS_CATEGORY_CONVERT && info->operand_count_visible);
}

static void add_register(Effects *effects, const ZydisDecodedOperand *operand) {
    ZydisRegister reg = operand->reg.value;
    GprSet set = set_of(reg);
    if (operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE))
        effects->reads |= set;
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        effects->writes |= set;
    if ((operand->actions & ZYDIS_OPERAND_ACTION_WRITE) && reg >= ZYDIS_REGISTER_EAX)
        effects->kills |= set;
    effects->uses_vector_state |= is_vector_state(reg);
}

static void add_memory(Effects *effects, const ZydisDecodedOperand *operand) {
    effects->reads |= set_of(operand->mem.base) | set_of(operand->mem.index);
    effects->reads_memory |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
    effects->writes_memory |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
}

/* A count of zero leaves the flags alone, and only the form that shifts by one rules that out. */
static bool may_keep_flags(const Decoded *decoded) {
    const ZydisDecodedInstruction *info = &decoded->info;
    if (info->meta.category == ZYDIS_CATEGORY_SHIFT || info->meta.category == ZYDIS_CATEGORY_ROTATE)
        return info->opcode != 0xd0 && info->opcode != 0xd1;
    return repeats(decoded);
}

static void add_flags(Effects *effects, const Decoded *decoded) {
    const ZydisAccessedFlags *flags = decoded->info.cpu_flags;
    if (!flags)
        return;
    ZydisAccessedFlagsMask defined = flags->modified | flags->set_0 | flags->set_1;
    effects->flags_read = flags->tested & ARITHMETIC_FLAGS;
    effects->flags_written = (defined | flags->undefined) & ARITHMETIC_FLAGS;
    if (!may_keep_flags(decoded))
        effects->flags_killed = defined & ARITHMETIC_FLAGS;
}

static bool names_one_register_twice(const Decoded *decoded) {
    const ZydisDecodedOperand *first = &decoded->operands[0], *second = &decoded->operands[1];
    return first->type == ZYDIS_OPERAND_TYPE_REGISTER && second->type == first->type &&
           second->reg.value == first->reg.value;
}

static void keep_destination(Effects *effects) {
    effects->reads |= effects->kills;
    effects->kills = 0;
}

/* What the operands cannot say, or say only for this processor or this immediate. */
static void adjust(Effects *effects, const Decoded *decoded) {
    switch (decoded->info.mnemonic) {
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_SUB:
        if (names_one_register_twice(decoded))
            effects->reads = 0;
        __attribute__((fallthrough));
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_TEST:
        effects->flags_killed = ARITHMETIC_FLAGS; /* AF is undefined, but never kept */
        break;
    case ZYDIS_MNEMONIC_TZCNT: /* older processors run these as bsf and bsr */
    case ZYDIS_MNEMONIC_LZCNT:
        effects->flags_killed = FLAG_ZF;
        keep_destination(effects);
        break;
    case ZYDIS_MNEMONIC_SLDT: /* Linux emulates these, and keeps the upper half */
    case ZYDIS_MNEMONIC_SMSW:
    case ZYDIS_MNEMONIC_STR:
        keep_destination(effects);
        break;
    case ZYDIS_MNEMONIC_PAUSE: /* AMD runs it as xchg if REX names r8 */
        if (decoded->info.raw.rex.B)
            effects->reads = effects->writes = GPR_BIT(X86_RAX) | GPR_BIT(X86_R8);
        break;
    case ZYDIS_MNEMONIC_ENTER:
        effects->reads_memory = true;
        break;
    case ZYDIS_MNEMONIC_CLZERO:
        effects->writes_memory = true;
        break;
    default:
        break;
    }
}

Effects effects_of(const Decoded *decoded) {
    const ZydisDecodedInstruction *info = &decoded->info;
    if (info->mnemonic == ZYDIS_MNEMONIC_NOP)
        return (Effects){0};
    Effects effects = {.uses_vector_state = uses_unlisted_vector_state(info)};
    for (int i = 0; i < info->operand_count; i++) {
        if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
            add_register(&effects, &decoded->operands[i]);
        else if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            add_memory(&effects, &decoded->operands[i]);
    }
    add_flags(&effects, decoded);
    adjust(&effects, decoded);
    if (may_do_anything(info)) {
        effects.reads = effects.writes = ANY_GPR;
        effects.flags_read = effects.flags_written = ARITHMETIC_FLAGS;
        effects.kills = effects.flags_killed = 0;
    }
    return effects;
}
