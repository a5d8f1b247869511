/* The *_Insert*Call functions for instructions, blocks and traces. */
#include "api/instrument/insert.h"

#include "api/instrument/buffers.h"
#include "api/instrument/lowering.h"
#include "api/instrument/trace.h"
#include "base/fail.h"

BOOL INS_IsValidForIpointAfter(INS ins) {
    return step_falls_through(ins_step(ins, __func__));
}

BOOL INS_IsValidForIpointTakenBranch(INS ins) {
    return step_branches(ins_step(ins, __func__));
}

bool site_move_to(Site *site, IPOINT where) {
    const Step *step = site->step;
    if (where == IPOINT_BEFORE || where == IPOINT_ANYWHERE)
        return true;
    if (where == IPOINT_AFTER) {
        site->point = POINT_AFTER;
        TOOL_CHECK(step_falls_through(step) || step->flow == FLOW_TRAP,
                   "%s: the instruction at %#lx does not fall through, so it has no IPOINT_AFTER; "
                   "check INS_IsValidForIpointAfter first",
                   site->call, step->address);
        return step_falls_through(step);
    }
    TOOL_CHECK(where == IPOINT_TAKEN_BRANCH,
               "%s: %d is no insertion point; pass IPOINT_BEFORE or another IPOINT", site->call,
               where);
    site->point = POINT_TAKEN;
    TOOL_CHECK(step_branches(step) || step_is_transactional(step),
               "%s: the instruction at %#lx is no branch, so it has no IPOINT_TAKEN_BRANCH; check "
               "INS_IsValidForIpointTakenBranch first",
               site->call, step->address);
    return step_branches(step);
}

/* The If half of a pair always runs, so its predicate passes to the Then half. */
static void pair_with_if(CallSpec *spec, const Site *site) {
    Request *partner = NULL;
    for (Request *request = site->step->requests[site->point]; request; request = request->next)
        if (request->guard != GUARD_NONE && request->order == spec->order)
            partner = request;
    TOOL_CHECK(partner && partner->guard == GUARD_IF,
               "%s: there is no If call to pair with at %#lx; insert one first, at the same IPOINT "
               "and with the same IARG_CALL_ORDER",
               spec->call, site->step->address);
    spec->predicated |= partner->predicated;
    partner->predicated = false;
}

static void insert_at_site(CallSpec *spec, Site *site, IPOINT where) {
    if (!site_move_to(site, where))
        return;
    if (spec->guard == GUARD_THEN)
        pair_with_if(spec, site);
    lower_into_site(spec, site);
}

void insert_at_instruction(CallSpec *spec, INS ins, IPOINT where) {
    Site site = site_before(ins, spec->call);
    insert_at_site(spec, &site, where);
}

static void insert_at_run(CallSpec *spec, INS head, INS tail, IPOINT where) {
    bool at_tail = where == IPOINT_AFTER || where == IPOINT_TAKEN_BRANCH;
    Site site = site_before(at_tail ? tail : head, spec->call);
    site.end = step_end(ins_step(tail, spec->call));
    insert_at_site(spec, &site, where);
}

static void insert_at_block(CallSpec *spec, BBL bbl, IPOINT where) {
    insert_at_run(spec, (INS){bbl.index}, block_tail(bbl, spec->call), where);
}

static void insert_at_trace(CallSpec *spec, TRACE trace, IPOINT where) {
    const Plan *plan = trace_plan(trace, spec->call);
    if (where != IPOINT_TAKEN_BRANCH) {
        insert_at_run(spec, ins_at(&trace_list, 0), ins_at(&trace_list, plan->step_count - 1),
                      where);
        return;
    }
    for (int i = 0; i < plan->step_count; i++)
        if (step_branches(&plan->steps[i]))
            insert_at_instruction(spec, ins_at(&trace_list, i), where);
}

#define DEFINE_CALL(name, Handle, handle, insert, its_guard, is_predicated)                        \
    VOID name(Handle handle, IPOINT where, AFUNPTR function, ...) {                                \
        CALL_SPEC_FROM_LIST(spec, function);                                                       \
        spec.guard = its_guard;                                                                    \
        spec.predicated = is_predicated;                                                           \
        insert(&spec, handle, where);                                                              \
    }

DEFINE_CALL(INS_InsertCall, INS, ins, insert_at_instruction, GUARD_NONE, false)
DEFINE_CALL(INS_InsertIfCall, INS, ins, insert_at_instruction, GUARD_IF, false)
DEFINE_CALL(INS_InsertThenCall, INS, ins, insert_at_instruction, GUARD_THEN, false)
DEFINE_CALL(INS_InsertPredicatedCall, INS, ins, insert_at_instruction, GUARD_NONE, true)
DEFINE_CALL(INS_InsertIfPredicatedCall, INS, ins, insert_at_instruction, GUARD_IF, true)
DEFINE_CALL(INS_InsertThenPredicatedCall, INS, ins, insert_at_instruction, GUARD_THEN, true)
DEFINE_CALL(BBL_InsertCall, BBL, bbl, insert_at_block, GUARD_NONE, false)
DEFINE_CALL(BBL_InsertIfCall, BBL, bbl, insert_at_block, GUARD_IF, false)
DEFINE_CALL(BBL_InsertThenCall, BBL, bbl, insert_at_block, GUARD_THEN, false)
DEFINE_CALL(TRACE_InsertCall, TRACE, trace, insert_at_trace, GUARD_NONE, false)
DEFINE_CALL(TRACE_InsertIfCall, TRACE, trace, insert_at_trace, GUARD_IF, false)
DEFINE_CALL(TRACE_InsertThenCall, TRACE, trace, insert_at_trace, GUARD_THEN, false)

#define DEFINE_FILL(name, its_guard, is_predicated)                                                \
    VOID name(INS ins, IPOINT where, BUFFER_ID id, ...) {                                          \
        buffer_check_id(id, __func__);                                                             \
        CallSpec spec;                                                                             \
        call_spec_start(&spec, __func__, NULL);                                                    \
        spec.buffer = id;                                                                          \
        spec.guard = its_guard;                                                                    \
        spec.predicated = is_predicated;                                                           \
        CALL_SPEC_READ(&spec, id);                                                                 \
        insert_at_instruction(&spec, ins, where);                                                  \
    }

DEFINE_FILL(INS_InsertFillBuffer, GUARD_NONE, false)
DEFINE_FILL(INS_InsertFillBufferPredicated, GUARD_NONE, true)
DEFINE_FILL(INS_InsertFillBufferThen, GUARD_THEN, false)

REG PIN_ClaimToolRegister(void) {
    static int claimed;
    int number = __atomic_fetch_add(&claimed, 1, __ATOMIC_RELAXED);
    if (number == TOOL_REGISTER_COUNT)
        warn_user("%s: all %d tool registers are claimed; let one point to a struct", __func__,
                  TOOL_REGISTER_COUNT);
    return number < TOOL_REGISTER_COUNT ? REG_INST_TOOL_FIRST + number : REG_INVALID_;
}
