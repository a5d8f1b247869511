/* Changes to an instruction: deleting it, jumping away from it, and swapping its registers.
 * Also the first-run call, which likewise belongs to the step and is no request. */
#include "api/instrument/insert.h"
#include "base/fail.h"

VOID INS_Delete(INS ins) {
    Site site = site_before(ins, __func__);
    plan_edit(site.plan, site.step)->deleted = true;
}

VOID HATPIN_INS_InsertFirstRunCall(INS ins, VOID (*function)(VOID *data), VOID *data) {
    Step *step = ins_step(ins, __func__);
    TOOL_CHECK(ins_list_of(ins, __func__) == &trace_list,
               "%s: the instruction is of an open routine; use a trace or instruction callback",
               __func__);
    TOOL_CHECK(function, "%s: the function is null; pass one", __func__);
    TOOL_CHECK(!step->first_run.function,
               "%s: the instruction has such a call already; do both jobs in one", __func__);
    step->first_run = (FirstRunCall){function, data};
}

static void insert_jump(INS ins, IPOINT where, Value target, const char *call) {
    TOOL_CHECK(where == IPOINT_BEFORE || where == IPOINT_AFTER,
               "%s: a jump cannot go at that point; pass IPOINT_BEFORE or IPOINT_AFTER", call);
    Site site = site_before(ins, call);
    /* Tools emulate a branch by jumping after it and deleting it, so it need not fall through. */
    Point point = where == IPOINT_BEFORE ? POINT_BEFORE : POINT_AFTER;
    plan_edit(site.plan, site.step)->jump[point] =
        arena_copy(site.plan->arena, &target, sizeof target);
}

VOID INS_InsertDirectJump(INS ins, IPOINT where, ADDRINT target) {
    insert_jump(ins, where, value_constant(target), __func__);
}

VOID INS_InsertIndirectJump(INS ins, IPOINT where, REG target) {
    insert_jump(ins, where, value_of_register(target, __func__), __func__);
}

static bool swap(ZydisRegister *reg, ZydisRegister old_reg, ZydisRegister new_reg) {
    if (*reg != old_reg)
        return false;
    *reg = new_reg;
    return true;
}

static bool swap_in_operands(Decoded *decoded, ZydisRegister old_reg, ZydisRegister new_reg,
                             bool as_read) {
    ZydisOperandActions actions =
        as_read ? ZYDIS_OPERAND_ACTION_MASK_READ : ZYDIS_OPERAND_ACTION_MASK_WRITE;
    bool changed = false;
    for (int i = 0; i < decoded->info.operand_count_visible; i++) {
        ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->actions & actions)
            changed |= swap(&operand->reg.value, old_reg, new_reg);
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && as_read) {
            changed |= swap(&operand->mem.base, old_reg, new_reg);
            changed |= swap(&operand->mem.index, old_reg, new_reg);
        }
    }
    return changed;
}

static bool encode(const Decoded *decoded, uint8_t *bytes, size_t *length) {
    ZydisEncoderRequest request;
    return ZYAN_SUCCESS(ZydisEncoderDecodedInstructionToEncoderRequest(
               &decoded->info, decoded->operands, decoded->info.operand_count_visible, &request)) &&
           ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, bytes, length));
}

BOOL INS_ChangeReg(INS ins, REG old_reg, REG new_reg, BOOL as_read) {
    Site site = site_before(ins, __func__);
    const Step *step = site.step;
    Decoded decoded = *ins_decoded(ins, __func__);
    if (step->edit && step->edit->replacement)
        decode_fully(step->edit->replacement, step->edit->replacement_length, site.plan->word_size,
                     &decoded);

    ZydisRegister from = register_to_zydis(old_reg), to = register_to_zydis(new_reg);
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    size_t length = sizeof bytes;
    if (step->flow != FLOW_NEXT || from == ZYDIS_REGISTER_NONE || to == ZYDIS_REGISTER_NONE ||
        !swap_in_operands(&decoded, from, to, as_read) || !encode(&decoded, bytes, &length))
        return false;
    Edit *edit = plan_edit(site.plan, site.step);
    edit->replacement = arena_copy(site.plan->arena, bytes, length);
    edit->replacement_length = length;
    return true;
}
