#include "api/instrument/lowering.h"

#include "api/context.h"
#include "api/instrument/buffers.h"
#include "api/view.h"
#include "base/fail.h"
#include "x86/shape.h"

enum { MAX_CONVERSIONS = MAX_VALUES * ADDRESS_SLOTS };

Conversion *lowering_convert(Lowering *lowering, ConversionKind kind) {
    Detail *detail = lowering->detail;
    ENGINE_CHECK(detail->conversion_count < MAX_CONVERSIONS, "too many conversions");
    Conversion *conversion = &detail->conversions[detail->conversion_count++];
    *conversion = (Conversion){.kind = kind, .position = lowering->position};
    return conversion;
}

void lowering_require(const Lowering *lowering, bool condition, const char *problem) {
    TOOL_CHECK(condition, "%s: %s at %#lx %s", lowering->site->call,
               iarg_name(lowering->argument->type), lowering->site->step->address, problem);
}

static Value converted(Lowering *lowering, ConversionKind kind) {
    lowering_convert(lowering, kind);
    return value_constant(0);
}

static bool has_direct_target(const Step *step) {
    return step->flow == FLOW_BRANCH || step->flow == FLOW_JUMP || step->flow == FLOW_CALL;
}

static Value branch_target(const Lowering *lowering) {
    const Site *site = lowering->site;
    const Step *step = site->step;
    if (has_direct_target(step))
        return value_constant(step->target);
    if (step_branches(step))
        return (Value){.kind = VALUE_BRANCH_TARGET};
    lowering_require(lowering, step_is_transactional(step),
                     "needs a branch, call or return; check INS_IsControlFlow first");
    const ZydisDecodedInstruction *info = &ins_decoded(site->ins, site->call)->info;
    return value_constant(step_end(step) +
                          (info->raw.imm->is_relative ? info->raw.imm->value.s : 0));
}

static Value branch_taken(const Site *site) {
    if (site->step->flow != FLOW_BRANCH)
        return value_constant(step_branches(site->step));
    return site->point == POINT_BEFORE ? (Value){.kind = VALUE_BRANCH_TAKEN}
                                       : value_constant(site->point == POINT_TAKEN);
}

/* A rep instruction uses up its count, so later points need the answer from before. Both answers
 * share WORD_PREDICATE, a byte each. */
static uint64_t pack_predicates(uint64_t executing, uint64_t first_iteration) {
    return executing | first_iteration << 8;
}

static void carry_predicates(const Site *site) {
    Value first = site->step->flow == FLOW_REPEAT ? (Value){.kind = VALUE_FIRST_ITERATION}
                                                  : value_constant(0);
    site_add_helper(site, POINT_BEFORE, ORDER_CARRY, (AFUNPTR)pack_predicates, WORD_PREDICATE, 2,
                    (Value[]){{.kind = VALUE_EXECUTING}, first});
}

static Value predicate(const Site *site, ValueKind kind) {
    if (site->point == POINT_BEFORE)
        return (Value){.kind = kind};
    carry_predicates(site);
    return (Value){.kind = VALUE_WORD,
                   .index = WORD_PREDICATE,
                   .bytes = 1,
                   .shift = kind == VALUE_EXECUTING ? 0 : 8};
}

static Value lower_flow_argument(Lowering *lowering) {
    const Site *site = lowering->site;
    switch (lowering->argument->type) {
    case IARG_BRANCH_TAKEN:
        return branch_taken(site);
    case IARG_BRANCH_TARGET_ADDR:
        return branch_target(lowering);
    case IARG_FALLTHROUGH_ADDR:
        return value_constant(site->end);
    case IARG_EXECUTING:
        return step_has_predicate(site->step) ? predicate(site, VALUE_EXECUTING)
                                              : value_constant(true);
    default:
        return site->step->flow == FLOW_REPEAT ? predicate(site, VALUE_FIRST_ITERATION)
                                               : value_constant(false);
    }
}

static void require_register(const Lowering *lowering, REG reg) {
    lowering_require(lowering, context_holds(reg),
                     "names a register that has no value on this processor; check it with "
                     "REG_valid_for_iarg_reg_value");
}

static Value program_counter(const Lowering *lowering) {
    const Site *site = lowering->site;
    if (site->point == POINT_TAKEN)
        return branch_target(lowering);
    return value_constant(site->point == POINT_BEFORE ? site->step->address : step_end(site->step));
}

Value lower_register(Lowering *lowering, REG reg) {
    const Site *site = lowering->site;
    RegisterPlace place = register_place(reg);
    if (place.kind == PLACE_WORD && place.index != WORD_PC)
        return value_of_register(reg, site->call);
    if (place.kind == PLACE_ABSENT)
        return value_constant(0);
    require_register(lowering, reg);
    if (site->deferred)
        return (Value){.kind = VALUE_ANY_REGISTER, .constant = reg};
    if (place.kind == PLACE_WORD && place.bytes >= site->plan->word_size)
        return program_counter(lowering);
    lowering_convert(lowering, CONVERT_REGISTER_VALUE)->reg = reg;
    return value_constant(0);
}

Value lower_reference(Lowering *lowering, REG reg, ConversionKind kind) {
    require_register(lowering, reg);
    lowering_convert(lowering, kind)->reg = reg;
    return value_constant(0);
}

static Value lower_argument(Lowering *lowering) {
    const Site *site = lowering->site;
    IARG_TYPE type = lowering->argument->type;
    uint64_t operand = lowering->argument->operand;
    switch (type) {
    case IARG_ADDRINT:
    case IARG_PTR:
    case IARG_UINT32:
    case IARG_UINT64:
        return value_constant(operand);
    case IARG_BOOL:
        /* Tools pass small sets of flags this way, and expect to get them as they are. */
        return value_constant(operand <= UINT8_MAX ? operand : true);
    case IARG_INST_PTR:
        return value_constant(site->step->address);
    case IARG_THREAD_ID:
        return (Value){.kind = VALUE_THREAD_ID};
    case IARG_TSC:
        return converted(lowering, CONVERT_TIME_STAMP);
    case IARG_REG_VALUE:
        lowering_require(lowering, register_place(operand).bytes <= view_addrint_bytes(),
                         "cannot hold so wide a register; use IARG_REG_CONST_REFERENCE");
        return lower_register(lowering, operand);
    case IARG_REG_REFERENCE:
        return lower_reference(lowering, operand, CONVERT_REGISTER_REFERENCE);
    case IARG_REG_CONST_REFERENCE:
        return lower_reference(lowering, operand, CONVERT_REGISTER_COPY);
    case IARG_CONTEXT:
        return converted(lowering, CONVERT_CONTEXT_COPY);
    case IARG_CONST_CONTEXT:
    case IARG_PARTIAL_CONTEXT:
        return converted(lowering, CONVERT_CONTEXT_VIEW);
    case IARG_ORIG_FUNCPTR:
        lowering_require(lowering, site->original,
                         "is only for RTN_ReplaceSignature; leave it out");
        return value_constant((uintptr_t)site->original);
    case HATPIN_IARG_EXIT_REASON:
        lowering_require(lowering, site->at_exit,
                         "is only for HATPIN_RTN_InsertExitCall; leave it out");
        lowering->detail->exit_reasons |= (ValueSet)1 << lowering->position;
        return value_constant(0);
    default:
        break;
    }
    if (type >= IARG_SYSCALL_NUMBER)
        return lower_convention_argument(lowering);
    lowering_require(lowering, site->ins.index,
                     "describes an instruction, and this call has none; use INS_InsertCall");
    return type >= IARG_BRANCH_TAKEN ? lower_flow_argument(lowering)
                                     : lower_memory_argument(lowering);
}

static void lower_result(const CallSpec *spec, const Site *site, Request *request, Detail *detail) {
    RegisterPlace place = register_place(spec->result);
    bool is_word = place.kind == PLACE_WORD;
    TOOL_CHECK(context_holds(spec->result) && place.bytes <= sizeof(ADDRINT) &&
                   !(is_word && place.index == WORD_PC),
               "%s: IARG_RETURN_REGS cannot write register %d; name a general register or one "
               "from PIN_ClaimToolRegister",
               spec->call, spec->result);
    /* Only the low half of a 4-byte tool register is ever read; see also lower_into_site. */
    bool is_whole = is_word && !REG_is_partialreg(spec->result) &&
                    (place.bytes == 8 || place.index < X86_GPR_COUNT || place.index >= WORD_TOOL);
    if (is_whole && !site->deferred)
        request->result_word = place.index;
    else
        detail->result = spec->result;
}

static void lower_predicate(const Site *site, Request *request, Detail *detail) {
    if (request->guard == GUARD_IF || site->point == POINT_BEFORE) {
        request->predicated = true; /* an If call only keeps it for its Then call */
    } else {
        carry_predicates(site);
        detail->needs_predicate = true;
    }
}

static void attach_detail(Request *request, const Detail *detail) {
    request->invoke = request->kind == REQUEST_FILL ? invoke_fill : invoke_call;
    request->kind = REQUEST_CALL;
    request->detail = detail;
    request->detail_bytes = sizeof *detail + detail->conversion_count * sizeof(Conversion);
}

/* Room for the largest of each, of which only the used part is ever written. */
typedef union {
    Request request;
    char room[sizeof(Request) + MAX_VALUES * sizeof(Value)];
} RequestRoom;

typedef union {
    Detail detail;
    char room[sizeof(Detail) + MAX_CONVERSIONS * sizeof(Conversion)];
} DetailRoom;

static void lower(const CallSpec *spec, const Site *site, Request *request, Detail *detail) {
    TOOL_CHECK(spec->function || spec->buffer, "%s: the function is null; pass the one to call",
               spec->call);
    *detail = (Detail){.result = REG_INVALID_, .exposes_mxcsr = spec->exposes_mxcsr};
    *request = (Request){.guard = spec->guard,
                         .result_word = NO_RESULT,
                         .value_count = spec->count,
                         .order = spec->order,
                         .function = spec->function};

    Lowering lowering = {.spec = spec, .site = site, .detail = detail};
    for (; lowering.position < spec->count; lowering.position++) {
        lowering.argument = &spec->arguments[lowering.position];
        request->values[lowering.position] = lower_argument(&lowering);
    }
    if (spec->result != REG_INVALID_)
        lower_result(spec, site, request, detail);
    if (spec->predicated && step_has_predicate(site->step))
        lower_predicate(site, request, detail);
    if (spec->buffer)
        buffer_prepare_fill(spec, request);
    if (detail->conversion_count || detail->floats || detail->result != REG_INVALID_ ||
        detail->needs_predicate || detail->exposes_mxcsr || site->deferred)
        attach_detail(request, detail);
}

static uint64_t low_half(uint64_t value) {
    return (uint32_t)value;
}

void lower_into_site(const CallSpec *spec, const Site *site) {
    RequestRoom room;
    DetailRoom more;
    lower(spec, site, &room.request, &more.detail);
    plan_add(site->plan, site->step, site->point, &room.request);
    int word = room.request.result_word;
    if (word < X86_GPR_COUNT && site->plan->word_size < 8)
        site_add_helper(site, site->point, spec->order, (AFUNPTR)low_half, word, 1,
                        (Value[]){value_word(word)});
}

const Request *lower_for_later(const CallSpec *spec, const Site *site) {
    RequestRoom room;
    DetailRoom more;
    lower(spec, site, &room.request, &more.detail);
    Arena *arena = site->plan->arena;
    room.request.detail = arena_copy(arena, &more.detail, room.request.detail_bytes);
    return arena_copy(arena, &room.request, request_bytes(&room.request));
}

BOOL INS_IsValidForIarg(INS ins, IARG_TYPE type) {
    const Step *step = ins_step(ins, __func__);
    if (type >= IARG_MEMORYREAD_EA && type <= IARG_MEMORYOP_PTR)
        return has_memory_argument(ins, type);
    if (type == IARG_BRANCH_TARGET_ADDR)
        return step_branches(step) || step_is_transactional(step);
    if (type == IARG_ORIG_FUNCPTR || type == HATPIN_IARG_EXIT_REASON)
        return false;
    return type >= IARG_ADDRINT && type <= IARG_G_ARG5_CALLER;
}
