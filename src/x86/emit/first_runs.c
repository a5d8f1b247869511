/* Finds five bytes for the jump of each first-run call. They are the step's own where nothing else
 * patches or enters them, and otherwise those of a nop. */
#include <string.h>

#include "core/first_run.h"
#include "x86/emit/emitter.h"
#include "x86/patch.h"

_Static_assert((int)FIRST_RUN_BYTES == JUMP_BYTES, "a jump covers the code");

/* Translation never makes these instructions shorter. Linking leaves a branch's opcode alone. */
static bool has_bytes_to_cover(const Emitter *e) {
    enum { BRANCH_OPCODE_BYTES = 2 };
    int bytes = 0;
    for (int i = e->index; i < e->plan->step_count && bytes < JUMP_BYTES; i++) {
        const Step *step = &e->plan->steps[i];
        if (i > e->index && (step->first_run.function || e->is_target[i]))
            break;
        if (step->flow == FLOW_BRANCH)
            return bytes + BRANCH_OPCODE_BYTES >= JUMP_BYTES;
        if (step->flow != FLOW_NEXT || step->shape->rewrite > REWRITE_RIP_OPERAND)
            break;
        bytes += step->length;
    }
    return bytes >= JUMP_BYTES;
}

void first_run_make_room(Emitter *e) {
    mark(e, MARK_ENGINE);
    conform(e, resting_spills(e->draft->generation));
    e->step_code[e->index] = e->a->next;
    if (e->is_bare && can_patch_jump_at(e->a->next) && has_bytes_to_cover(e))
        return;
    CacheAddress end = emit_jump(e->a, NULL).end;
    if (!e->a->overflowed)
        patch_to_nop(end, false);
    e->step_code[e->index] = end - JUMP_BYTES;
}

void first_runs_cover(Emitter *e) {
    Generation *generation = e->draft->generation;
    for (int i = 0; i <= e->index && !e->a->overflowed; i++) {
        const Step *step = &e->plan->steps[i];
        if (!step->first_run.function)
            continue;
        FirstRun *first_run = cache_take_data(generation, sizeof *first_run);
        first_run->exit =
            (Exit){.kind = EXIT_FIRST_RUN,
                   .cursor = __builtin_ffs(resting_spills(generation).cursor),
                   .resume = cache_offset(generation, e->step_code[i]),
                   .key = key_of(step->address, key_version(e->draft->key), ENTRY_BODY)};
        first_run->call = step->first_run;
        memcpy(first_run->covered, e->step_code[i], JUMP_BYTES);
        patch_jump(e->step_code[i] + JUMP_BYTES,
                   emit_stub(generation, first_run, generation->resting_exit_gate));
    }
}

void backend_uncover(CacheAddress code, const uint8_t *covered) {
    uint64_t bytes = 0;
    memcpy(&bytes, covered, JUMP_BYTES);
    patch_five_bytes(code + JUMP_BYTES, bytes);
}
