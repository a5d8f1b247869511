#include "x86/values.h"

#include <string.h>

#include "x86/features.h"
#include "x86/reencode.h"

static Value condition_value(const Step *step, int condition) {
    return (Value){
        .kind = VALUE_CONDITION, .index = condition, .bytes = step->shape->address_bytes};
}

static Value branch_condition(const Step *step) {
    const uint8_t *opcode = step->bytes + step->shape->prefix_bytes;
    switch (*opcode) {
    case 0xe0:
        return condition_value(step, IF_LOOP_NOT_EQUAL);
    case 0xe1:
        return condition_value(step, IF_LOOP_EQUAL);
    case 0xe2:
        return condition_value(step, IF_LOOP);
    case 0xe3:
        return condition_value(step, IF_COUNT_ZERO);
    case 0xc7:
        return constant_value(0); /* xbegin: only an abort takes it */
    default:
        return condition_value(step, condition_of_branch(step->shape, step->bytes));
    }
}

Value predicate_of(const Plan *plan, const Step *step) {
    const uint8_t *opcode = step->bytes + step->shape->prefix_bytes;
    if (step->flow == FLOW_REPEAT && !plan->repeating)
        return condition_value(step, IF_COUNT_NOT_ZERO);
    if (opcode[0] == 0x0f && (opcode[1] & 0xf0) == 0x40)
        return condition_value(step, opcode[1] & 15);
    if ((opcode[0] & 0xfe) == 0xda && (opcode[1] & 0xe0) == 0xc0) {
        static const uint8_t of_fcmov[] = {2, 4, 6, 10}; /* below, equal, not above, parity */
        return condition_value(step, of_fcmov[opcode[1] >> 3 & 3] | (opcode[0] & 1));
    }
    return constant_value(1);
}

static Value stack_word(const Plan *plan, int64_t offset) {
    MemoryAccess access = {.displacement = offset,
                           .size = plan->word_size,
                           .base = X86_RSP,
                           .index = X86_NO_REGISTER,
                           .scale = 1,
                           .address_bytes = plan->word_size,
                           .flat_register = X86_SS,
                           .wraps = plan->word_size < 8};
    return (Value){.kind = VALUE_LOAD, .access = access};
}

/* The full decode, since the address may have 16 bits, and any segment a base. */
static Value narrow_target_in_memory(const Step *step) {
    Decoded decoded;
    decode_fully(step->bytes, step->length, step->shape->word_size, &decoded);
    MemoryAccess access = memory_operand_of(&decoded, 0, step->address);
    access.size = step->shape->operand_bytes;
    return (Value){.kind = VALUE_LOAD, .access = access};
}

/* Far branches with an immediate pointer, and the two fast system calls. */
static bool names_far_target(const Step *step) {
    ZydisMnemonic mnemonic = step->shape->mnemonic;
    return step->flow == FLOW_FAR && mnemonic != ZYDIS_MNEMONIC_RET &&
           mnemonic != ZYDIS_MNEMONIC_IRET && mnemonic != ZYDIS_MNEMONIC_IRETD &&
           mnemonic != ZYDIS_MNEMONIC_IRETQ;
}

static Value far_target(const Step *step) {
    uint64_t offset = 0;
    if (step->shape->operands_end < step->length)
        memcpy(&offset, step->bytes + step->shape->operands_end, step->shape->operand_bytes);
    return constant_value(offset);
}

static Value value_of_operand(const Plan *plan, const Step *step) {
    const Shape *shape = step->shape;
    if (!has_memory_operand(shape, step->bytes))
        return (Value){.kind = VALUE_WORD,
                       .index = register_operand_of(shape, step->bytes),
                       .bytes = plan->word_size};
    if (shape->word_size < 8)
        return narrow_target_in_memory(step);
    Mem memory = explicit_operand_of(shape, step->bytes, step->address);
    MemoryAccess access = {.displacement = memory.displacement,
                           .size = step->flow == FLOW_FAR ? shape->operand_bytes : plan->word_size,
                           .base = memory.base,
                           .index = memory.index,
                           .scale = memory.scale,
                           .address_bytes = shape->address_bytes,
                           .segment = shape->segment};
    return (Value){.kind = VALUE_LOAD, .access = access};
}

static Value original_target(const Plan *plan, const Step *step) {
    if (step->shape->modrm_offset)
        return value_of_operand(plan, step);
    if (names_far_target(step))
        return far_target(step);
    Value top = stack_word(plan, 0);
    if (step->flow == FLOW_FAR)
        top.access.size = step->shape->operand_bytes;
    return top;
}

Value target_of(const Plan *plan, const Step *step) {
    if (step->edit && step->edit->address_word != NO_REWRITE)
        return (Value){
            .kind = VALUE_WORD, .index = step->edit->address_word, .bytes = plan->word_size};
    return original_target(plan, step);
}

static Value branch_target(const Plan *plan, const Step *step, Point point) {
    switch (step->flow) {
    case FLOW_INDIRECT_JUMP:
    case FLOW_INDIRECT_CALL:
    case FLOW_RETURN:
    case FLOW_FAR:
        return point == POINT_BEFORE ? original_target(plan, step)
                                     : (Value){.kind = VALUE_SAVED_TARGET};
    default:
        return constant_value(step->target);
    }
}

static Value branch_taken(const Step *step, Point point) {
    if (point != POINT_BEFORE)
        return constant_value(point == POINT_TAKEN);
    if (step->flow == FLOW_BRANCH)
        return branch_condition(step);
    return constant_value((step->flow > FLOW_BRANCH && step->flow <= FLOW_RETURN) ||
                          step->flow == FLOW_FAR);
}

static Value lowered(const Plan *plan, const Step *step, Point point, Value value) {
    switch (value.kind) {
    case VALUE_STACK_WORD:
        return stack_word(plan, (int64_t)value.constant);
    case VALUE_BRANCH_TAKEN:
        return branch_taken(step, point);
    case VALUE_BRANCH_TARGET:
        return branch_target(plan, step, point);
    case VALUE_EXECUTING:
        return predicate_of(plan, step);
    case VALUE_FIRST_ITERATION:
        return step->flow == FLOW_REPEAT && !plan->repeating ? predicate_of(plan, step)
                                                             : constant_value(0);
    default:
        return value;
    }
}

Value lower_value(const Plan *plan, const Step *step, Point point, Value value) {
    Value result = lowered(plan, step, point, value);
    result.field_bytes = value.field_bytes;
    result.field_offset = value.field_offset;
    return result;
}

bool value_is_simple(const Plan *plan, const Value *value) {
    switch (value->kind) {
    case VALUE_WORD:
        return value->index != WORD_FLAGS;
    case VALUE_CONDITION:
        return value->index < IF_COUNT_ZERO || (value->index < IF_LOOP && value->bytes > 2);
    case VALUE_ADDRESS:
    case VALUE_LOAD:
        return value->access.form != ACCESS_BIT_STRING && value->access.form != ACCESS_TABLE &&
               value->access.address_bytes > 2 && plan->mode < MODE_SEGMENTED &&
               (value->access.segment != SEGMENT_GS || features.has_base_instructions ||
                plan->word_size < 8);
    default:
        return true;
    }
}

bool value_reads_flags(const Value *value) {
    return value->kind == VALUE_CONDITION ||
           (value->kind == VALUE_WORD && value->index == WORD_FLAGS);
}
