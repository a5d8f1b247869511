/* Instructions that leave the cache, for the engine or the processor to run them. */
#include <string.h>

#include "x86/emit/emitter.h"
#include "x86/segments.h"

static bool accesses_memory(const Shape *shape) {
    return shape->effects.reads_memory || shape->effects.writes_memory;
}

/* Whether an access through FS or GS is sure to stay within the segment. */
static bool is_within_limit(const Shape *shape, const uint8_t *bytes) {
    enum { USUAL_LARGEST_ACCESS = 8 };
    uint64_t safe = segments_safe_bytes(shape->segment == SEGMENT_FS ? X86_FS : X86_GS);
    if (safe > UINT32_MAX)
        return true;
    Mem memory = explicit_operand_of(shape, bytes, 0);
    return memory.base == X86_NO_REGISTER && memory.index == X86_NO_REGISTER &&
           !shape->effects.uses_vector_state &&
           (uint64_t)(uint32_t)memory.displacement + USUAL_LARGEST_ACCESS <= safe;
}

bool needs_emulation(const Emitter *e, const Shape *shape, const uint8_t *bytes) {
    if (shape->rewrite == REWRITE_EMULATE || shape->rewrite == REWRITE_BY_PROCESSOR)
        return true;
    /* While the guest steps itself, its trap flag exists only in the Machine. */
    if (!e->is_narrow)
        return e->is_stepped && (shape->mnemonic == ZYDIS_MNEMONIC_PUSHFQ ||
                                 shape->mnemonic == ZYDIS_MNEMONIC_PUSHF);
    if (shape->flow == FLOW_SYSCALL || shape->flow == FLOW_TRAP)
        return false;
    if (e->plan->mode >= MODE_SEGMENTED && (accesses_memory(shape) || shape->flow > FLOW_CALL))
        return true;
    return shape->segment && !is_within_limit(shape, bytes);
}

void emit_emulation(Emitter *e, const uint8_t *bytes, int length, bool resumes) {
    Exit *exit = new_exit(e, EXIT_EMULATE, next_address(e->step) - length);
    exit->length = length;
    exit->bytes = memcpy(cache_take_data(e->draft->generation, length), bytes, length);
    tally_close(e);
    if (resumes)
        emit_resumed_exit(e, exit);
    else
        emit_exit(e, exit);
}

/* Through the dispatcher, since the mode may have changed. */
static void emit_emulated_taken_edge(Emitter *e) {
    emit_requests(e, POINT_TAKEN);
    emit_exit_to_saved_target(e);
}

static void emit_next_iteration(Emitter *e) {
    e->repeats_again = true;
    emit_requests(e, POINT_AFTER);
    e->repeats_again = false;
    emit_link(e, key_for(e, e->step->address, ENTRY_REPEAT));
}

void emit_emulated_control_flow(Emitter *e) {
    const Step *step = e->step;
    bool may_go_on = step->flow == FLOW_BRANCH || step->flow == FLOW_REPEAT;
    emit_emulation(e, step->bytes, step->length, may_go_on || step->requests[POINT_TAKEN]);
    if (may_go_on) {
        e->flags_matter = true;
        clobber_flags(e);
        emit_alu_constant(e->a, ALU_CMP, CPU_SLOT(branch_target), (int32_t)next_address(step), 4);
        Aside taken = aside_begin(e, IF_NOT_EQUAL);
        if (step->flow == FLOW_REPEAT)
            emit_next_iteration(e);
        else
            emit_emulated_taken_edge(e);
        aside_end(e, taken);
        restore_flags(e); /* without a tool, nothing knows which are live */
    } else if (step->requests[POINT_TAKEN]) {
        e->unused = 0; /* the target may be 64-bit code */
        emit_emulated_taken_edge(e);
    }
}
