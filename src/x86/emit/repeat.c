/* String instructions with a rep prefix.
 *
 * To a tool each iteration is an instruction, and each after the first is a trace of its own. If
 * that trace holds only counters, the instruction runs natively and they advance by the count. */
#include "x86/emit/emitter.h"

static bool compares(const Step *step) {
    return step->shape->effects.flags_written;
}

/* The last rep prefix decides. */
static bool repeats_while_equal(const Step *step) {
    int at = step->shape->prefix_bytes - 1;
    while ((step->bytes[at] & 0xfe) != 0xf2)
        at--;
    return step->bytes[at] == 0xf3;
}

static bool must_iterate(const Emitter *e) {
    const Step *step = e->step;
    if (e->is_stepped || step->shape->rewrite != REWRITE_NONE || step->requests[POINT_AFTER])
        return true;
    if (e->plan->repeating)
        return e->tool_ran ||
               (e->stretch.tally && step->shape->address_bytes != e->plan->word_size);
    return step->requests[POINT_BEFORE] || hooks.sees_blocks;
}

static void emit_natively(Emitter *e) {
    const Step *step = e->step;
    bool counted = e->plan->repeating && e->stretch.tally;
    if (counted)
        emit_updates_by_count(e, 1, 1);
    restore_all(e);
    if (counted)
        mark(e, MARK_BULK);
    else
        mark_single_instruction(e);
    emit_bytes(e->a, step->bytes, step->length);
    account_for_guest(e, &step->shape->effects);
    mark(e, MARK_ENGINE);
    if (counted && compares(step))
        emit_updates_by_count(e, -1, 0);
    tally_close(e);
}

static void emit_one_iteration(Emitter *e) {
    const Step *step = e->step;
    Value more = {
        .kind = VALUE_CONDITION, .index = IF_COUNT_NOT_ZERO, .bytes = step->shape->address_bytes};
    Label done[3];
    int count = 0;
    restore_all(e);
    done[count++] = emit_jump_unless(e, &more);
    emit_string_operation(e);
    restore_all(e);
    tally_close(e);
    e->spills = (Spills){0};

    Mem one_less = mem_at(X86_RCX, -1);
    one_less.narrow = step->shape->address_bytes == 4;
    emit_lea(e->a, X86_RCX, one_less);
    if (compares(step))
        done[count++] =
            emit_jump_if(e->a, repeats_while_equal(step) ? IF_NOT_EQUAL : IF_EQUAL, NULL);
    done[count++] = emit_jump_unless(e, &more);
    e->repeats_again = true;
    emit_requests(e, POINT_AFTER);
    e->repeats_again = false;
    emit_link(e, key_for(e, step->address, ENTRY_REPEAT));

    e->spills = (Spills){0};
    while (count)
        bind_here(e->a, done[--count]);
}

void emit_repeat(Emitter *e) {
    if (must_iterate(e))
        emit_one_iteration(e);
    else
        emit_natively(e);
}
