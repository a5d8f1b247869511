/* Trace versions. The tool's are any words; the engine's are small numbers. */
#include "api/instrument/call_spec.h"
#include "api/instrument/site.h"
#include "api/instrument/trace.h"
#include "api/view.h"
#include "base/fail.h"

/* The tool's version for each of the engine's. The first stays 0. */
static ADDRINT tool_versions[MAX_VERSION + 1];
static int version_count = 1;

static int engine_version(ADDRINT version, const char *call) {
    for (int i = 0; i < version_count; i++)
        if (tool_versions[i] == version)
            return i;
    TOOL_CHECK(version_count <= MAX_VERSION,
               "%s: there are over %d versions; keep the rest of that state in a tool register",
               call, MAX_VERSION + 1);
    tool_versions[version_count] = version;
    return version_count++;
}

static Step *step_in_trace(INS ins, const char *call) {
    TOOL_CHECK(ins_list_of(ins, call) == &trace_list,
               "%s: a routine has no version; call this from a TRACE or INS callback", call);
    return ins_step(ins, call);
}

ADDRINT TRACE_Version(TRACE trace) {
    return tool_versions[trace_plan(trace, __func__)->version];
}

VOID BBL_SetTargetVersion(BBL bbl, ADDRINT version) {
    /* A version holds up to the next block that has its own. Handles tell one trace from another.
     */
    static int32_t block_with_own[MAX_STEPS];
    step_in_trace((INS){bbl.index}, __func__);
    const Plan *plan = &trace_list.plan;
    int first = bbl.index - trace_list.first_index, target = engine_version(version, __func__);
    block_with_own[first] = bbl.index;
    for (int i = first; i < plan->step_count; i++) {
        if (i > first && block_with_own[i] == trace_list.first_index + i)
            break;
        plan->steps[i].target_version = target;
    }
}

VOID INS_InsertVersionCase(INS ins, REG reg, INT32 value, ADDRINT version, ...) {
    CallSpec spec;
    call_spec_start(&spec, __func__, NULL);
    CALL_SPEC_READ(&spec, version);
    TOOL_CHECK(!spec.count, "%s: no function gets these arguments; pass only IARG_CALL_ORDER",
               __func__);
    Step *step = step_in_trace(ins, __func__);
    Value selector = value_of_register(view_register(reg), __func__);
    int target = engine_version(view_addrint(version), __func__);
    if (target == trace_list.plan.version) /* which would loop for ever */
        return;
    Request *request = plan_new_request(&trace_list.plan, 3);
    request->kind = REQUEST_VERSION_CASE;
    request->order = spec.order;
    request->values[0] = selector;
    request->values[1] = value_constant((uint32_t)value);
    request->values[2] = value_constant(target);
    plan_add(&trace_list.plan, step, POINT_BEFORE, request);
}
