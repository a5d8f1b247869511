/* Computes lowered values into registers, from guest state that may be partly displaced. */
#include "base/fail.h"
#include "x86/emit/emitter.h"

/* A real register with the guest's value of `gpr`, which stays busy. `to` is about to be written.
 */
static Gpr source(Emitter *e, Gpr gpr, Gpr to) {
    if (gpr == X86_NO_REGISTER)
        return gpr;
    if (e->spills.displaced & e->busy & GPR_BIT(gpr) && gpr != to) {
        Gpr copy = take_scratch(e, ANY_GPR);
        emit_load(e->a, copy, WORD_SLOT(gpr));
        spoil(e, copy);
        return copy;
    }
    restore(e, GPR_BIT(gpr));
    e->busy |= GPR_BIT(gpr);
    return gpr;
}

void emit_segment_base(Emitter *e, Gpr to, Segment segment) {
    if (segment == SEGMENT_FS)
        emit_load(e->a, to, WORD_SLOT(WORD_FS_BASE));
    else if (e->is_narrow)
        emit_load_extended(e->a, to, CPU_SLOT(gs_base), 4);
    else
        emit_read_gs_base(e->a, to);
}

static void add_segment_base(Emitter *e, Gpr to, Segment segment) {
    Gpr base = take_scratch(e, ANY_GPR);
    spoil(e, base);
    emit_segment_base(e, base, segment);
    Mem sum = mem_indexed(to, base, 1);
    sum.narrow = e->is_narrow;
    emit_lea(e->a, to, sum);
}

/* An operand for the access. It may use `to`, and leaves its registers busy. */
static Mem operand_for(Emitter *e, Gpr to, const MemoryAccess *access) {
    Gpr index = access->form == ACCESS_VECTOR ? X86_NO_REGISTER : access->index;
    Mem memory = {.displacement = access->displacement,
                  .scale = index == X86_NO_REGISTER ? 1 : access->scale,
                  .narrow = access->address_bytes == 4};
    memory.base = source(e, access->base, to);
    memory.index = source(e, index, to);
    bool absolute = memory.base == X86_NO_REGISTER && memory.index == X86_NO_REGISTER;
    if (access->segment == SEGMENT_FLAT && (!absolute || can_address(e->a, memory.displacement)))
        return memory;
    if (absolute)
        emit_constant(e->a, to,
                      memory.narrow ? (uint32_t)memory.displacement : memory.displacement);
    else
        emit_lea(e->a, to, memory);
    spoil(e, to);
    if (access->segment != SEGMENT_FLAT)
        add_segment_base(e, to, access->segment);
    return mem_at(to, 0);
}

static bool is_just_a_register(const Mem *memory) {
    return memory->base != X86_NO_REGISTER && memory->index == X86_NO_REGISTER &&
           !memory->displacement && !memory->narrow;
}

static void emit_word(Emitter *e, Gpr to, const Value *value) {
    bool in_register =
        value->index < X86_GPR_COUNT && !(e->spills.displaced & GPR_BIT(value->index));
    if (in_register && !value->shift) {
        emit_extend(e->a, to, value->index, value->bytes);
        return;
    }
    if (value->index && value->index == e->draft->generation->cursor_word)
        evict_cursor(e);
    if (in_register)
        take(e, value->index);
    Mem slot = WORD_SLOT(value->index);
    slot.displacement += value->shift / 8;
    emit_load_extended(e->a, to, slot, value->bytes);
}

static void emit_condition(Emitter *e, Gpr to, const Value *condition) {
    if (condition->index < IF_COUNT_ZERO) {
        emit_constant(e->a, to, 0);
        emit_set_if(e->a, condition->index, to);
        return;
    }
    /* Only rcx can be tested without the flags, and it may hold an argument by now. */
    Value count = {.kind = VALUE_WORD, .index = X86_RCX, .bytes = condition->bytes};
    bool wants_zero = condition->index == IF_COUNT_ZERO;
    emit_word(e, to, &count);
    emit_exchange(e->a, to, X86_RCX);
    Label zero = emit_counted_jump(e->a, OPCODE_JRCXZ, false);
    emit_constant(e->a, X86_RCX, wants_zero ? UINT64_MAX : 1);
    bind_here(e->a, zero);
    if (wants_zero)
        emit_lea(e->a, X86_RCX, mem_at(X86_RCX, 1));
    emit_exchange(e->a, to, X86_RCX);
}

void emit_value(Emitter *e, Gpr to, const Value *value) {
    ENGINE_CHECK(to < X86_GPR_COUNT, "no register for a value at %#lx", e->step->address);
    GprSet busy = e->busy;
    Mem memory;
    switch (value->kind) {
    case VALUE_WORD:
        emit_word(e, to, value);
        break;
    case VALUE_ADDRESS:
        memory = operand_for(e, to, &value->access);
        if (is_just_a_register(&memory))
            emit_move(e->a, to, memory.base);
        else
            emit_lea(e->a, to, memory);
        break;
    case VALUE_LOAD:
        memory = operand_for(e, to, &value->access);
        mark(e, MARK_GUEST);
        emit_load_extended(e->a, to, memory, (int)value->access.size);
        break;
    case VALUE_CONDITION:
        emit_condition(e, to, value);
        break;
    case VALUE_SAVED_TARGET:
        emit_load(e->a, to, CPU_SLOT(branch_target));
        break;
    case VALUE_THREAD_ID:
        emit_load_extended(e->a, to, CPU_SLOT(id), 4);
        break;
    default:
        emit_constant(e->a, to, value->constant);
    }
    spoil(e, to);
    e->busy = busy;
}

static Gpr register_holding(const Emitter *e, const Value *value) {
    int whole = e->is_narrow ? 4 : 8;
    const MemoryAccess *access = &value->access;
    if (value->kind == VALUE_WORD && value->index < X86_GPR_COUNT && value->bytes >= whole)
        return value->index;
    bool is_base = value->kind == VALUE_ADDRESS && access->index == X86_NO_REGISTER &&
                   !access->displacement && access->address_bytes == whole &&
                   access->segment == SEGMENT_FLAT;
    return is_base ? access->base : X86_NO_REGISTER;
}

Gpr value_in_register(Emitter *e, const Value *value) {
    Gpr gpr = register_holding(e, value);
    if (gpr != X86_NO_REGISTER)
        return source(e, gpr, X86_NO_REGISTER);
    gpr = take_scratch(e, ANY_GPR);
    emit_value(e, gpr, value);
    return gpr;
}

Label emit_jump_unless(Emitter *e, const Value *condition) {
    if (condition->index < IF_COUNT_ZERO) {
        restore_flags(e);
        return emit_jump_if(e->a, condition->index ^ 1, NULL);
    }
    restore(e, GPR_BIT(X86_RCX));
    return emit_jump_if_rcx_is_zero(e->a, condition->bytes == 4);
}
