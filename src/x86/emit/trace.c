/* The pass over a plan's steps. */
#include "base/options.h"
#include "core/translate.h"
#include "x86/emit/emitter.h"

/* True if the tool has sent control elsewhere. */
static bool emit_inserted_jump(Emitter *e, Point point) {
    const Edit *edit = e->step->edit;
    if (!edit || !edit->jump[point])
        return false;
    Value target = lower_value(e->plan, e->step, point, *edit->jump[point]);
    mark(e, MARK_ENGINE);
    emit_jump_to_value(e, &target);
    return true;
}

static bool goes_on(Flow flow) {
    return flow == FLOW_NEXT || flow == FLOW_BRANCH || flow == FLOW_REPEAT || flow == FLOW_SERIAL;
}

/* False if control never reaches the next step. */
static bool emit_step(Emitter *e) {
    const Step *step = e->step;
    e->tool_ran = false;
    mark_step_start(e);
    if (e->draft->checks_bytes && e->index == e->checked_until)
        emit_byte_check(e);
    tally_before_step(e);
    emit_requests(e, POINT_BEFORE);
    if (emit_inserted_jump(e, POINT_BEFORE))
        return false;

    if (step->edit && step->edit->deleted) {
        mark(e, MARK_ENGINE);
    } else if (step->flow == FLOW_NEXT || step->flow == FLOW_SERIAL) {
        emit_instruction(e);
    } else {
        emit_control_flow(e);
        if (!goes_on(step->flow))
            return false;
    }
    if (e->index == e->stretch.last)
        tally_close(e);
    emit_requests(e, POINT_AFTER);
    return !emit_inserted_jump(e, POINT_AFTER);
}

static bool is_only_copied(const Emitter *e, const Step *step) {
    return step->flow == FLOW_NEXT && step->shape->rewrite == REWRITE_NONE && !e->is_stepped &&
           e->plan->mode < MODE_SEGMENTED && !stores_x87_pointer(step->shape) &&
           !(touched_by(step->shape) & (e->spills.saved | e->spills.displaced));
}

/* With nothing inserted, a branch may go straight to a step of the same trace. */
static void find_inner_targets(Emitter *e) {
    const Step *steps = e->plan->steps, *end = steps + e->plan->step_count;
    if (!options.link_traces || hooks.sees_blocks || e->is_stepped ||
        key_kind(e->draft->key) >= ENTRY_CALL_SITE)
        return;
    for (const Step *branch = steps; branch < end; branch++) {
        if ((branch->flow != FLOW_BRANCH && branch->flow != FLOW_JUMP) ||
            branch->target < steps->address || branch->target > end[-1].address)
            continue;
        for (const Step *step = steps; step < end; step++)
            e->is_target[step - steps] |= step->address == branch->target;
    }
}

/* Most instructions of a bare trace need nothing but to be copied, behind one shared mark. */
static void copy_plain_steps(Emitter *e) {
    const Step *steps = e->plan->steps;
    mark_step_start(e);
    mark_single_instruction(e);
    int first = e->index, last = first;
    while (last + 1 < e->plan->step_count && is_only_copied(e, &steps[last + 1]) &&
           !e->is_target[last + 1] && !steps[last + 1].first_run.function)
        last++;
    size_t size = next_address(&steps[last]) - steps[first].address;
    emit_block(e->a, steps[first].bytes, size);
    e->index = last;
    e->step = &steps[last];
}

static void link_within_trace(Emitter *e) {
    const Plan *plan = e->plan;
    for (DraftLink *link = e->draft->links; link < e->draft->links + e->draft->link_count; link++) {
        if (link->target - key_as(e->draft->key, ENTRY_BODY) >= MAX_TRACE_BYTES)
            continue;
        for (int i = 0; i < plan->step_count; i++)
            if (e->is_target[i] && plan->steps[i].address == key_address(link->target))
                link->inside = e->step_code[i];
    }
}

static void emit_steps(Emitter *e) {
    const Plan *plan = e->plan;
    e->is_bare =
        !e->draft->checks_bytes && !e->draft->restartable.end && !plan_has_insertions(plan);
    if (e->is_bare)
        find_inner_targets(e);
    else
        find_live_flags(e);
    if (e->is_bare && e->is_narrow)
        note_if_pc_thunk(e);
    bool reachable = true;
    for (e->index = 0; e->index < plan->step_count && reachable; e->index++) {
        e->step = &plan->steps[e->index];
        if (e->is_target[e->index]) {
            mark(e, MARK_ENGINE);
            conform(e, resting_spills(e->draft->generation));
        }
        e->step_code[e->index] = e->a->next;
        if (e->step->first_run.function)
            first_run_make_room(e);
        if (e->is_bare && is_only_copied(e, e->step) && key_kind(e->draft->key) != ENTRY_ORIGINAL)
            copy_plain_steps(e);
        else
            reachable = emit_step(e);
    }
    e->index--;
    /* popf may have set the trap flag, which only the dispatcher notices. */
    if (reachable && e->step->flow == FLOW_SERIAL)
        emit_exit(e, new_exit(e, EXIT_LEAVE, next_address(e->step)));
    else if (reachable)
        emit_fall_through(e);
    if (e->is_bare)
        link_within_trace(e);
    if (hooks.instrument)
        first_runs_cover(e);
}

void backend_translate(Draft *draft) {
    Emitter emitter, *e = &emitter;
    __builtin_memset(e, 0, offsetof(Emitter, live_flags));
    e->draft = draft;
    e->plan = draft->plan;
    e->is_stepped = key_version(draft->key) == VERSION_STEPPED;
    e->is_narrow = backend_word_size(key_mode(draft->key)) < 8;
    e->unused = e->is_narrow ? (GprSet)-GPR_BIT(X86_R8) : 0;
    e->spills = resting_spills(draft->generation);
    draft->link_count = draft->entry_count = 0;
    draft->continues = false;
    sections_begin(e);

    Key body = key_to_resume(draft->key);
    emit_entry(e, draft->key);
    if (draft->is_adapter) {
        if (key_kind(draft->key) != ENTRY_RETURN)
            emit_link(e, body);
    } else {
        add_entry(e, body);
        if (draft->plan)
            emit_steps(e);
        else
            emit_exit(e, new_exit(e, EXIT_INTERCEPT, key_address(body)));
    }
    sections_end(e);
}
