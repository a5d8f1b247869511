#include "plan/plan.h"

#include <string.h>

#include "base/fail.h"

/* More must come from a loop that has run away, and adding each takes longer than the last. */
enum { MAX_REQUESTS = 4096 };

size_t request_bytes(const Request *request) {
    return sizeof *request + request->value_count * sizeof(Value);
}

Request *plan_new_request(Plan *plan, int value_count) {
    Request *request = arena_take(plan->arena, sizeof *request + value_count * sizeof(Value));
    request->value_count = value_count;
    request->result_word = NO_RESULT;
    return request;
}

void plan_add(Plan *plan, Step *step, Point point, const Request *request) {
    Request *copy = arena_copy(plan->arena, request, request_bytes(request));
    if (request->detail_bytes)
        copy->detail = arena_copy(plan->arena, request->detail, request->detail_bytes);
    Request **place = &step->requests[point];
    int count = 0;
    for (Request *each = *place; each; each = each->next, count++)
        if (each->order <= request->order)
            place = &each->next;
    TOOL_CHECK(
        count < MAX_REQUESTS,
        "there are over %d calls at the instruction at %#lx; insert one that does their work",
        MAX_REQUESTS, step->address);
    copy->next = *place;
    *place = copy;
}

Edit *plan_edit(Plan *plan, Step *step) {
    if (!step->edit) {
        step->edit = ARENA_NEW(plan->arena, Edit, 1);
        step->edit->address_word = NO_REWRITE;
    }
    return step->edit;
}

bool plan_has_insertions(const Plan *plan) {
    for (const Step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (step->requests[POINT_BEFORE] || step->requests[POINT_AFTER] ||
            step->requests[POINT_TAKEN] || step->edit || step->target_version != plan->version)
            return true;
    return false;
}
