/* 32-bit instructions that are not control flow, as 64-bit code. The registers stay where they are,
 * esp included, and are always zero-extended. */
#include <string.h>

#include "x86/emit/emitter.h"
#include "x86/state.h"

enum { WORD = 4, SAVED_BY_PUSHA = 8 };

/*  gs:[b + d]  =>  mov t, the segment's base;  [b + t + d], in 32-bit arithmetic  */
static Mem memory_operand(Emitter *e, const Shape *shape, const uint8_t *bytes, int esp_ahead) {
    Mem memory;
    if (takes_rewritten_address(e, shape, bytes, &memory))
        return memory;
    memory = explicit_operand_of(shape, bytes, 0);
    if (memory.base == X86_RSP)
        memory.displacement = (int32_t)(memory.displacement + esp_ahead);
    if (!shape->segment)
        return memory;
    Gpr base = take_address_register(e, shape, bytes);
    emit_segment_base(e, base, shape->segment);
    return add_to_operand(e, memory, base);
}

void emit_narrow_stack_move(Emitter *e, int bytes) {
    emit_lea_32(e->a, X86_RSP, mem_at(X86_RSP, bytes));
}

static Gpr take_temporary(Emitter *e) {
    Gpr gpr = take_scratch(e, e->unused);
    spoil(e, gpr);
    return gpr;
}

static Gpr named_register(const Shape *shape, const uint8_t *bytes) {
    return shape->modrm_offset ? register_operand_of(shape, bytes) : bytes[shape->prefix_bytes] & 7;
}

/*  push x  =>  mov [esp - 4], x;  lea esp, [esp - 4]  */
static void emit_push_32(Emitter *e, const Shape *shape, const uint8_t *bytes) {
    Gpr from = named_register(shape, bytes);
    if (has_memory_operand(shape, bytes)) {
        Mem memory = memory_operand(e, shape, bytes, 0);
        from = take_temporary(e);
        mark(e, MARK_GUEST);
        emit_load_extended(e->a, from, memory, WORD);
    } else {
        mark(e, MARK_GUEST);
    }
    if (shape->operands_end < shape->length)
        emit_store_constant(e->a, mem_at(X86_RSP, -WORD), (int32_t)shape_immediate(shape, bytes),
                            WORD);
    else
        emit_store_part(e->a, mem_at(X86_RSP, -WORD), from, WORD);
    emit_narrow_stack_move(e, -WORD);
}

static void emit_pop_32(Emitter *e, const Shape *shape, const uint8_t *bytes) {
    bool to_memory = has_memory_operand(shape, bytes);
    Mem memory = to_memory ? memory_operand(e, shape, bytes, WORD) : (Mem){0};
    Gpr to = to_memory ? take_temporary(e) : named_register(shape, bytes);
    mark(e, MARK_GUEST);
    emit_load_extended(e->a, to, mem_at(X86_RSP, 0), WORD);
    if (to_memory)
        emit_store_part(e->a, memory, to, WORD);
    if (to != X86_RSP)
        emit_narrow_stack_move(e, WORD);
}

static void emit_leave_32(Emitter *e) {
    Gpr outer = take_temporary(e);
    mark(e, MARK_GUEST);
    emit_load_extended(e->a, outer, mem_at(X86_RBP, 0), WORD);
    emit_lea_32(e->a, X86_RSP, mem_at(X86_RBP, WORD));
    emit_move(e->a, X86_RBP, outer);
}

static void emit_pusha(Emitter *e) {
    mark(e, MARK_GUEST);
    for (int gpr = 0; gpr < SAVED_BY_PUSHA; gpr++)
        emit_store_part(e->a, mem_at(X86_RSP, -WORD * (gpr + 1)), gpr, WORD);
    emit_narrow_stack_move(e, -WORD * SAVED_BY_PUSHA);
}

/* In the order of the processor, so that a fault has the same address and partial result. */
static void emit_popa(Emitter *e) {
    restore(e, GPR_BIT(SAVED_BY_PUSHA) - 1);
    Gpr skipped = take_temporary(e);
    mark(e, MARK_GUEST);
    for (int gpr = X86_RDI; gpr >= 0; gpr--)
        emit_load_extended(e->a, gpr == X86_RSP ? skipped : (Gpr)gpr,
                           mem_at(X86_RSP, WORD * (X86_RDI - gpr)), WORD);
    emit_narrow_stack_move(e, WORD * SAVED_BY_PUSHA);
}

static void emit_stack_operation(Emitter *e, const Shape *shape, const uint8_t *bytes) {
    switch (shape->mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
        emit_push_32(e, shape, bytes);
        break;
    case ZYDIS_MNEMONIC_POP:
        emit_pop_32(e, shape, bytes);
        break;
    case ZYDIS_MNEMONIC_PUSHAD:
        emit_pusha(e);
        break;
    case ZYDIS_MNEMONIC_POPAD:
        emit_popa(e);
        break;
    default:
        emit_leave_32(e);
    }
}

static void emit_selector_read(Emitter *e, const Shape *shape, const uint8_t *bytes) {
    SegmentRegister reg = bytes[shape->modrm_offset] >> 3 & 7;
    Gpr selector = take_temporary(e);
    if (reg == X86_FS)
        emit_load_extended(e->a, selector, CPU_SLOT(machine.segments.fs), 2);
    else if (e->plan->mode >= MODE_SEGMENTED)
        emit_load_extended(
            e->a, selector,
            reg == X86_CS ? CPU_SLOT(machine.segments.cs) : CPU_SLOT(machine.segments.ss), 2);
    else
        emit_constant(e->a, selector, reg == X86_CS ? SELECTOR_CODE_32 : SELECTOR_DATA);
    if (has_memory_operand(shape, bytes)) {
        Mem memory = memory_operand(e, shape, bytes, 0);
        mark(e, MARK_GUEST);
        emit_store_part(e->a, memory, selector, 2);
    } else if (shape->operand_bytes == 2) {
        emit_merge_16(e->a, register_operand_of(shape, bytes), selector);
    } else {
        emit_move(e->a, register_operand_of(shape, bytes), selector);
    }
}

/* The one-byte inc and dec have become REX prefixes. */
static void emit_short_step(Emitter *e, const Shape *shape, const uint8_t *bytes) {
    uint8_t modrm = 0xc0 | (bytes[shape->prefix_bytes] & 15);
    mark_single_instruction(e);
    if (shape->operand_bytes == 2)
        EMIT(e->a, 0x66, 0xff, modrm);
    else
        EMIT(e->a, 0xff, modrm);
}

static void emit_plain(Emitter *e, const Shape *shape, const uint8_t *bytes) {
    bool is_edited = e->step->edit && e->step->edit->address_word != NO_REWRITE;
    bool keeps_operand = shape->rewrite == REWRITE_NONE || shape->rewrite == REWRITE_ADDRESS_SIZE;
    if (!has_memory_operand(shape, bytes) || (keeps_operand && !is_edited)) {
        uint8_t widened[1 + ZYDIS_MAX_INSTRUCTION_LENGTH] = {PREFIX_ADDRESS_SIZE};
        bool has_prefix = shape->rewrite == REWRITE_ADDRESS_SIZE;
        memcpy(widened + 1, bytes, shape->length);
        mark_single_instruction(e);
        emit_bytes(e->a, widened + !has_prefix, shape->length + has_prefix);
        return;
    }
    Mem memory = memory_operand(e, shape, bytes, 0);
    if (is_edited || shape->segment)
        mark(e, MARK_GUEST);
    else
        mark_single_instruction(e);
    reencode(e->a, shape, bytes, (Changes){.memory = &memory});
}

void emit_widened(Emitter *e, const Shape *shape, const uint8_t *bytes) {
    enum { OPCODE_ALU_BYTE = 0x80 };
    uint8_t usual[ZYDIS_MAX_INSTRUCTION_LENGTH];
    if (shape->rewrite == REWRITE_STACK) {
        emit_stack_operation(e, shape, bytes);
    } else if (shape->rewrite == REWRITE_READ_SELECTOR) {
        emit_selector_read(e, shape, bytes);
    } else if (shape->rewrite != REWRITE_OPCODE) {
        emit_plain(e, shape, bytes);
    } else if (!shape->modrm_offset) {
        emit_short_step(e, shape, bytes);
    } else {
        memcpy(usual, bytes, shape->length);
        usual[shape->prefix_bytes] = OPCODE_ALU_BYTE;
        emit_plain(e, shape, usual);
    }
}
