/* Guest instructions that are not control flow. Nearly all are copied as they are. */
#include <string.h>

#include "base/fail.h"
#include "x86/emit/emitter.h"
#include "x86/features.h"

/* System instructions count as touching all registers. Of r8 to r15, those with a memory operand
 * use only the ones that their bytes name. */
static GprSet named_by(const Shape *shape, const uint8_t *bytes) {
    GprSet named = touched_by(shape);
    if (named != ANY_GPR)
        return named;
    named = 0x00ff;
    if (has_memory_operand(shape, bytes)) {
        Mem memory = explicit_operand_of(shape, bytes, 0);
        named |= GPR_BIT(8 + (bytes[shape->modrm_offset] >> 3 & 7)) |
                 GPR_BIT(8 + (memory.base & 7)) | GPR_BIT(8 + (memory.index & 7));
    }
    return named;
}

/* A register that the instruction is about to overwrite never has to be restored. */
Gpr take_address_register(Emitter *e, const Shape *shape, const uint8_t *bytes) {
    GprSet usable = address_registers_for(shape, bytes) & ~e->busy & ~GPR_BIT(X86_RSP);
    GprSet overwritten = shape->effects.kills & ~shape->effects.reads & usable;
    Gpr gpr = take_scratch(e, overwritten ? overwritten : usable & ~named_by(shape, bytes));
    spoil(e, gpr);
    return gpr;
}

static void emit_with_operand(Emitter *e, const Shape *shape, const uint8_t *bytes, Mem memory) {
    mark(e, MARK_GUEST);
    reencode(e->a, shape, bytes, (Changes){.memory = &memory});
}

static uint8_t gs_prefix(const Shape *shape) {
    return shape->segment == SEGMENT_GS ? PREFIX_GS : 0;
}

/*  op [rip + d]  =>  op [rip + d'],  op [address],  or  mov t, address;  op [t]  */
static void emit_rip_operand(Emitter *e, const Shape *shape, const uint8_t *bytes) {
    int32_t displacement;
    memcpy(&displacement, bytes + shape->operands_end - sizeof displacement, sizeof displacement);
    uint64_t address = next_address(e->step) + displacement;
    if (shape->address_bytes == 4)
        address = (uint32_t)address;
    int64_t moved = (int64_t)(address - (uintptr_t)(e->a->next + shape->length));
    if (fits_int32(moved)) {
        mark_single_instruction(e);
        emit_bytes(e->a, bytes, shape->length);
        displacement = (int32_t)moved;
        memcpy(e->a->next - shape->length + shape->operands_end - sizeof displacement,
               &displacement, sizeof displacement);
        return;
    }
    Mem memory = mem_absolute(address);
    if (shape->mnemonic == ZYDIS_MNEMONIC_LEA && shape->operand_bytes == 8) {
        mark_single_instruction(e);
        emit_constant(e->a, __builtin_ctz(shape->effects.writes), address);
    } else if (fits_int32((int64_t)address)) {
        mark_single_instruction(e);
        memory.segment_prefix = gs_prefix(shape);
        reencode(e->a, shape, bytes, (Changes){.memory = &memory});
    } else {
        memory = mem_at(take_address_register(e, shape, bytes), 0);
        memory.segment_prefix = gs_prefix(shape);
        emit_constant(e->a, memory.base, address);
        emit_with_operand(e, shape, bytes, memory);
    }
}

Mem add_to_operand(Emitter *e, Mem memory, Gpr addend) {
    if (memory.base == X86_NO_REGISTER) {
        memory.base = addend;
    } else if (memory.index == X86_NO_REGISTER) {
        memory.index = addend;
    } else {
        emit_lea(e->a, addend, mem_indexed(memory.base, addend, 1));
        memory.base = addend;
    }
    return memory;
}

bool takes_rewritten_address(Emitter *e, const Shape *shape, const uint8_t *bytes, Mem *memory) {
    const Edit *edit = e->step->edit;
    if (!edit || edit->address_word == NO_REWRITE || !has_memory_operand(shape, bytes))
        return false;
    *memory = mem_at(take_address_register(e, shape, bytes), 0);
    emit_load(e->a, memory->base, WORD_SLOT(edit->address_word));
    return true;
}

static Mem fs_base_slot(void) {
    return WORD_SLOT(WORD_FS_BASE);
}

/*  op fs:[b + i * s + d]  =>  mov t, guest's FS base;  lea t, [t + b];  op [t + i * s + d]  */
static void emit_fs_operand(Emitter *e, const Shape *shape, const uint8_t *bytes) {
    Mem memory = explicit_operand_of(shape, bytes, next_address(e->step) - shape->length);
    Gpr base = take_address_register(e, shape, bytes);
    emit_load(e->a, base, fs_base_slot());
    if (!shape->vector_index && (memory.narrow || !fits_int32(memory.displacement))) {
        Gpr offset = take_address_register(e, shape, bytes);
        if (memory.narrow)
            emit_lea(e->a, offset, memory);
        else
            emit_constant(e->a, offset, memory.displacement);
        memory = mem_indexed(base, offset, 1);
    } else {
        memory = add_to_operand(e, memory, base);
    }
    memory.narrow = false;
    emit_with_operand(e, shape, bytes, memory);
}

static void emit_without_prefixes(Emitter *e, const Shape *shape, const uint8_t *bytes,
                                  bool drop_rep) {
    uint8_t kept[ZYDIS_MAX_INSTRUCTION_LENGTH];
    int length = 0;
    for (int i = 0; i < shape->length; i++) {
        bool dropped = ((bytes[i] & 0xfe) == PREFIX_FS && shape->segment == SEGMENT_FS) ||
                       (drop_rep && (bytes[i] & 0xfe) == 0xf2);
        /* A REX prefix counts only as the last one, which dropping others must not make it. */
        dropped |= is_rex(bytes[i]) && i + 1 < shape->prefix_bytes;
        if (i >= shape->prefix_bytes || !dropped)
            kept[length++] = bytes[i];
    }
    mark(e, MARK_GUEST);
    emit_bytes(e->a, kept, length);
}

/* The address is in a fixed register, so the FS base is added to that for a moment. */
static void emit_implicit_fs_operand(Emitter *e, const Shape *shape, const uint8_t *bytes) {
    Gpr pointer = shape->mnemonic == ZYDIS_MNEMONIC_XLAT    ? X86_RBX
                  : shape->effects.reads & GPR_BIT(X86_RSI) ? X86_RSI
                                                            : X86_RDI;
    Gpr base = take_scratch(e, ~named_by(shape, bytes));
    take(e, pointer);
    spoil(e, base);
    spoil(e, pointer);
    emit_load(e->a, base, fs_base_slot());
    emit_lea(e->a, pointer, mem_indexed(pointer, base, 1));
    emit_without_prefixes(e, shape, bytes, e->step->flow == FLOW_REPEAT);
    emit_not(e->a, base);
    emit_lea(e->a, pointer, (Mem){1, pointer, base, 1, 0, false});
    e->spills.displaced &= ~GPR_BIT(pointer);
}

/* Some processors read the two strings of cmps in another order without the prefix, which shows
 * when both fault. */
static void emit_one_comparison(Emitter *e) {
    take(e, X86_RCX);
    spoil(e, X86_RCX);
    emit_constant(e->a, X86_RCX, 1);
    mark(e, MARK_GUEST);
    emit_bytes(e->a, e->step->bytes, e->step->length);
}

/* One iteration of a rep instruction, which leaves rcx alone. */
void emit_string_operation(Emitter *e) {
    const Step *step = e->step;
    if (step->shape->rewrite == REWRITE_FS_OPERAND)
        emit_implicit_fs_operand(e, step->shape, step->bytes);
    else if (step->shape->effects.flags_written && step->shape->effects.reads & GPR_BIT(X86_RSI))
        emit_one_comparison(e);
    else
        emit_without_prefixes(e, step->shape, step->bytes, true);
    release(e, ANY_GPR);
}

static void emit_read_fs_base(Emitter *e, const Shape *shape, const uint8_t *bytes) {
    mark_single_instruction(e);
    if (features.has_base_instructions)
        emit_load_extended(e->a, register_operand_of(shape, bytes), fs_base_slot(),
                           shape->operand_bytes);
    else
        emit_bytes(e->a, bytes, shape->length); /* to fault as it would */
}

static void emit_rewritten(Emitter *e, const Shape *shape, const uint8_t *bytes) {
    Mem memory;
    if (e->is_narrow) {
        emit_widened(e, shape, bytes);
    } else if (takes_rewritten_address(e, shape, bytes, &memory)) {
        emit_with_operand(e, shape, bytes, memory);
    } else if (shape->rewrite == REWRITE_RIP_OPERAND) {
        emit_rip_operand(e, shape, bytes);
    } else if (shape->rewrite == REWRITE_READ_FS_BASE) {
        emit_read_fs_base(e, shape, bytes);
    } else if (shape->rewrite != REWRITE_FS_OPERAND) {
        mark_single_instruction(e);
        emit_bytes(e->a, bytes, shape->length);
    } else if (has_memory_operand(shape, bytes)) {
        emit_fs_operand(e, shape, bytes);
    } else {
        emit_implicit_fs_operand(e, shape, bytes);
    }
}

void emit_instruction(Emitter *e) {
    const Shape *shape = e->step->shape;
    const uint8_t *bytes = e->step->bytes;
    const Edit *edit = e->step->edit;
    bool cut_short;
    if (edit && edit->replacement) {
        bytes = edit->replacement;
        shape = shape_of(bytes, edit->replacement_length, e->plan->word_size, &cut_short);
        TOOL_CHECK(shape,
                   "INS_ChangeReg: the result at %#lx is no instruction; use a register "
                   "that this operand can have",
                   e->step->address);
    }
    if (needs_emulation(e, shape, bytes)) {
        emit_emulation(e, bytes, shape->length, true);
        return;
    }
    /* The word that holds a rewritten address may be a register of the guest's. */
    if (edit && edit->address_word < X86_GPR_COUNT)
        take(e, edit->address_word);
    bool accesses_memory = shape->effects.reads_memory || shape->effects.writes_memory;
    void *access =
        e->draft->restartable.end && accesses_memory ? restartable_access_begin(e) : NULL;
    prepare_for_guest(e, &shape->effects);
    emit_rewritten(e, shape, bytes);
    if (stores_x87_pointer(shape))
        emit_x87_pointer(e);
    if (access)
        restartable_access_end(e, access);
    account_for_guest(e, &shape->effects);
    release(e, ANY_GPR);
}
