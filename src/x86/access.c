/* Where an instruction's memory operands really point, given the registers before it runs. */
#include "x86/effects.h"

/* What push, call, leave and their kin imply. */
static bool is_stack_slot(const Decoded *decoded, const ZydisDecodedOperand *operand) {
    Gpr base = gpr_of(operand->mem.base);
    return operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
           (base == X86_RSP || base == X86_RBP) &&
           decoded->info.mnemonic != ZYDIS_MNEMONIC_MOVDIR64B;
}

static Segment segment_of(ZydisRegister segment) {
    if (segment == ZYDIS_REGISTER_FS)
        return SEGMENT_FS;
    return segment == ZYDIS_REGISTER_GS ? SEGMENT_GS : SEGMENT_FLAT;
}

static bool tests_bit_in_string(const Decoded *decoded) {
    ZydisMnemonic mnemonic = decoded->info.mnemonic;
    return (mnemonic == ZYDIS_MNEMONIC_BT || mnemonic == ZYDIS_MNEMONIC_BTC ||
            mnemonic == ZYDIS_MNEMONIC_BTR || mnemonic == ZYDIS_MNEMONIC_BTS) &&
           decoded->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
}

MemoryAccess memory_operand_of(const Decoded *decoded, int index, GuestAddress address) {
    const ZydisDecodedInstruction *info = &decoded->info;
    const ZydisDecodedOperand *operand = &decoded->operands[index];
    bool on_stack = is_stack_slot(decoded, operand);
    MemoryAccess access = {
        .displacement = operand->mem.disp.value,
        .size = operand->size / 8,
        .base = gpr_of(operand->mem.base),
        .index = gpr_of(operand->mem.index),
        .scale = operand->mem.scale ? operand->mem.scale : 1,
        .address_bytes = (on_stack ? info->stack_width : info->address_width) / 8,
        .segment = segment_of(operand->mem.segment),
        .extra = X86_NO_REGISTER,
        .operand = index,
        .flat_register = operand->mem.segment - ZYDIS_REGISTER_ES,
        .wraps = info->machine_mode != ZYDIS_MACHINE_MODE_LONG_64,
        .read = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
        .written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
    };
    /* Outside 64-bit code, iret at one privilege level pops no stack pointer and segment. */
    if (access.wraps &&
        (info->mnemonic == ZYDIS_MNEMONIC_IRET || info->mnemonic == ZYDIS_MNEMONIC_IRETD))
        access.size = 3 * info->operand_width / 8;
    if (operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_EIP) {
        access.displacement += (int64_t)(address + info->length);
    } else if (on_stack) {
        access.displacement -= access.written ? access.size : 0;
    } else if (info->mnemonic == ZYDIS_MNEMONIC_POP && access.base == X86_RSP) {
        access.displacement += access.size;
    }
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
        access.form = ACCESS_VECTOR;
    } else if (tests_bit_in_string(decoded)) {
        access.form = ACCESS_BIT_STRING;
        access.extra = gpr_of(decoded->operands[1].reg.value);
    } else if (info->mnemonic == ZYDIS_MNEMONIC_XLAT) {
        access.form = ACCESS_TABLE;
        access.index = X86_NO_REGISTER;
    } else if (info->meta.category == ZYDIS_CATEGORY_AMX_TILE) {
        access.index = X86_NO_REGISTER; /* it is the distance between rows */
    }
    return access;
}

bool is_memory_access(const Decoded *decoded, int index) {
    const ZydisDecodedOperand *operand = &decoded->operands[index];
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->actions &&
           decoded->info.mnemonic != ZYDIS_MNEMONIC_NOP;
}

int memory_accesses_of(const Decoded *decoded, GuestAddress address,
                       MemoryAccess accesses[MAX_MEMORY_ACCESSES]) {
    int count = 0;
    for (int i = 0; i < decoded->info.operand_count && count < MAX_MEMORY_ACCESSES; i++)
        if (is_memory_access(decoded, i))
            accesses[count++] = memory_operand_of(decoded, i, address);
    return count;
}

static int64_t bit_string_offset(const MemoryAccess *access, const Machine *machine) {
    int unused_bits = 64 - 8 * (int)access->size;
    int64_t bit = (int64_t)(machine->gpr[access->extra] << unused_bits) >> unused_bits;
    return (bit >> 3) & -(int64_t)access->size;
}

GuestAddress memory_access_address(const MemoryAccess *access, const Machine *machine) {
    uint64_t sum = access->displacement;
    if (access->base != X86_NO_REGISTER)
        sum += machine->gpr[access->base];
    if (access->index != X86_NO_REGISTER)
        sum += machine->gpr[access->index] * access->scale;
    if (access->form == ACCESS_BIT_STRING)
        sum += bit_string_offset(access, machine);
    else if (access->form == ACCESS_TABLE)
        sum += (uint8_t)machine->gpr[X86_RAX];
    sum &= UINT64_MAX >> (64 - 8 * access->address_bytes);
    if (access->segment == SEGMENT_FS)
        sum += machine->fs_base;
    else if (access->segment == SEGMENT_GS)
        sum += machine_gs_base();
    else if (access->flat_register < X86_FS)
        sum += machine->segments.base[access->flat_register];
    return access->wraps ? (uint32_t)sum : sum;
}

bool memory_access_breaks_stack(const MemoryAccess *access, const Machine *machine) {
    return access->segment == SEGMENT_FLAT &&
           (access->base == X86_RSP || access->base == X86_RBP) &&
           !is_canonical(memory_access_address(access, machine));
}
