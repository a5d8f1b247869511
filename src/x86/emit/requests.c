/* Chooses the form of each request, and emits its guards and its result. */

#include <string.h>

#include "base/options.h"
#include "base/stats.h"
#include "core/system.h"
#include "x86/emit/emitter.h"

static const Result STORED_RESULT = {X86_NO_REGISTER, ALWAYS};

static bool has_simple_values(const Plan *plan, const Request *request) {
    for (int i = 0; i < request->value_count; i++)
        if (!value_is_simple(plan, &request->values[i]))
            return false;
    return true;
}

static bool needs_engine(const Plan *plan, const Request *request) {
    return !options.inline_calls || request->invoke || request->result_word == WORD_FLAGS ||
           !has_simple_values(plan, request);
}

static bool values_read_flags(const Request *request) {
    for (int i = 0; i < request->value_count; i++)
        if (value_reads_flags(&request->values[i]))
            return true;
    return false;
}

bool request_reads_flags(const Request *request) {
    return !request->counting &&
           (request->invoke || request->predicated || request->kind == REQUEST_VERSION_CASE ||
            values_read_flags(request));
}

static void prepare_request(Plan *plan, const Step *step, Point point, Request *request) {
    for (int i = 0; i < request->value_count; i++)
        request->values[i] = lower_value(plan, step, point, request->values[i]);
    if (request->predicated)
        request->predicated =
            point == POINT_BEFORE && predicate_of(plan, step).kind != VALUE_CONSTANT;
    if (request->kind == REQUEST_FILL && options.inline_calls)
        cache_favour_cursor(request->cursor_word);
    bool is_plain_call = request->kind == REQUEST_CALL && request->guard == GUARD_NONE &&
                         !request->predicated && request->result_word == NO_RESULT;
    if (is_plain_call && options.merge_counters && !needs_engine(plan, request))
        request->counting = routine_counting(routine_for(request->function), request, plan->arena);
}

bool backend_prepare_plan(Plan *plan) {
    bool only_counters = true;
    for (Step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        for (Point point = 0; point < POINT_COUNT; point++) {
            for (Request *request = step->requests[point]; request; request = request->next) {
                prepare_request(plan, step, point, request);
                only_counters &= request->counting != NULL;
            }
        }
    }
    return only_counters;
}

static void log_form(Routine *routine, const char *form, const char *why, const char *obstacle) {
    if (!LOGGING(INLINE) || routine->logged_form == form)
        return;
    routine->logged_form = form;
    char name[256];
    system_name_code(routine->entry, name, sizeof name);
    LOG_TO(INLINE, "%s: %s%s%s", name, form, obstacle ? why : "", obstacle ? obstacle : "");
}

static GuestAddress next_to_run(const Emitter *e) {
    if (e->point == POINT_TAKEN)
        return e->step->target;
    return e->point == POINT_AFTER && !e->repeats_again ? next_address(e->step) : e->step->address;
}

Exit *new_request_exit(Emitter *e, ExitKind kind, const Request *request) {
    Generation *generation = e->draft->generation;
    size_t size = kind == EXIT_ROOM ? sizeof *request : request_bytes(request);
    Request *kept = memcpy(cache_take_data(generation, size), request, size);
    if (request->detail_bytes)
        kept->detail = memcpy(cache_take_data(generation, request->detail_bytes), request->detail,
                              request->detail_bytes);
    Exit *exit = new_exit(e, kind, next_to_run(e));
    exit->pc_is_target = e->point == POINT_TAKEN && e->step->flow > FLOW_CALL;
    exit->request = kept;
    return exit;
}

static void emit_full_call(Emitter *e, const Request *request) {
    stats.full_calls++;
    if (LOGGING(INLINE) && request->function)
        log_form(routine_for(request->function), "full call", ", because ",
                 options.inline_calls ? "its arguments need the whole guest state"
                                      : "of -inline 0");
    emit_resumed_exit(e, new_request_exit(e, EXIT_REQUEST, request));
}

static void store_result(Emitter *e, const Request *request, Gpr result) {
    if (request->result_word == NO_RESULT)
        return;
    evict_cursor(e);
    bool is_narrow = e->is_narrow && request->result_word < X86_GPR_COUNT;
    emit_store_part(e->a, WORD_SLOT(request->result_word), result, is_narrow ? 4 : 8);
    if (request->result_word < X86_GPR_COUNT) {
        e->spills.saved |= GPR_BIT(request->result_word);
        spoil(e, request->result_word);
    }
}

static Result emit_call_request(Emitter *e, const Request *request) {
    if (needs_engine(e->plan, request) || !can_call_lightly(request)) {
        emit_full_call(e, request);
        return STORED_RESULT;
    }
    Routine *routine = routine_for(request->function);
    const Graph *graph = &routine->inlined;
    Result result;
    if (can_inline(e, routine, request)) {
        stats.inlined_calls++;
        log_form(routine, "inlined", ", except for a path that ", graph->obstacle);
        result = emit_inlined_call(e, routine, request);
    } else {
        stats.light_calls++;
        log_form(routine, "light call", ", not inlined because it ",
                 graph->obstacle ? graph->obstacle : "needs too many registers");
        result = emit_light_call(e, routine, request);
    }
    store_result(e, request, result.gpr);
    return result;
}

static void emit_version_case(Emitter *e, const Request *request) {
    clobber_flags(e);
    Gpr value = value_in_register(e, &request->values[0]);
    emit_compare_constant_32(e->a, value, (int32_t)request->values[1].constant);
    release(e, ANY_GPR);
    Aside aside = aside_begin(e, IF_EQUAL);
    e->draft->generation->has_versions = true;
    emit_link(e, key_in_version(e, e->step->address, request->values[2].constant,
                                e->plan->repeating ? ENTRY_REPEAT : ENTRY_BODY));
    aside_end(e, aside);
}

bool is_followed_by_then(const Request *request) {
    return request->next && request->next->guard == GUARD_THEN && !request->predicated;
}

/* An If's result is stored unless the very next request takes it. */
static Result emit_unguarded(Emitter *e, const Request *request) {
    Result result = STORED_RESULT;
    if (values_read_flags(request))
        restore_flags(e);
    if (request->kind == REQUEST_VERSION_CASE)
        emit_version_case(e, request);
    else if (request->kind == REQUEST_CALL)
        result = emit_call_request(e, request);
    else if (needs_engine(e->plan, request))
        emit_full_call(e, request);
    else
        emit_inlined_fill(e, request);
    release(e, ANY_GPR);
    if (request->guard != GUARD_IF || result.gpr == X86_NO_REGISTER)
        return STORED_RESULT;
    if (is_followed_by_then(request))
        return result;
    emit_store(e->a, CPU_SLOT(if_result), result.gpr);
    return STORED_RESULT;
}

static Result emit_predicated(Emitter *e, const Request *request) {
    if (!request->predicated)
        return emit_unguarded(e, request);
    if (request->guard == GUARD_IF)
        emit_store_constant(e->a, CPU_SLOT(if_result), 0, 8);
    Value predicate = predicate_of(e->plan, e->step);
    Label skip = emit_jump_unless(e, &predicate);
    Spills spills = e->spills;
    emit_unguarded(e, request);
    conform(e, spills);
    bind_here(e->a, skip);
    return STORED_RESULT;
}

/* An If routine has had its flags saved already, so `result` survives. */
static void emit_then(Emitter *e, const Request *request, Result result) {
    clobber_flags(e);
    if (result.gpr == X86_NO_REGISTER)
        emit_alu_constant(e->a, ALU_CMP, CPU_SLOT(if_result), 0, 8);
    else if (result.condition == ALWAYS)
        emit_test(e->a, result.gpr);
    Aside aside = aside_begin(e, result.condition == ALWAYS ? IF_NOT_EQUAL : result.condition);
    emit_predicated(e, request);
    aside_return(e, aside);
}

static void emit_counter(Emitter *e, const Request *request) {
    stats.merged_calls++;
    if (LOGGING(INLINE))
        log_form(routine_for(request->function), "merged into a counter", "", NULL);
    if (e->point == POINT_BEFORE)
        tally_counter(e, request);
    else
        for (int i = 0; i < request->counting->count; i++)
            emit_update(e, &request->counting->updates[i]);
}

static bool flags_matter_at(const Emitter *e, Point point) {
    if (point == POINT_BEFORE)
        return e->live_flags[e->index];
    return point == POINT_TAKEN || e->repeats_again || flags_live_after(e, e->index);
}

void emit_requests(Emitter *e, Point point) {
    const Request *request = e->step->requests[point];
    if (!request)
        return;
    e->point = point;
    e->flags_matter = flags_matter_at(e, point);
    if (point != POINT_BEFORE)
        mark(e, MARK_ENGINE);
    for (Result result = STORED_RESULT; request; request = request->next) {
        if (request->counting) {
            emit_counter(e, request);
            continue;
        }
        tally_close(e);
        e->tool_ran = true;
        if (request->guard == GUARD_THEN) {
            emit_then(e, request, result);
            result = STORED_RESULT;
        } else {
            result = emit_predicated(e, request);
        }
    }
}
