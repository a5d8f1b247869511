/* The guest's branches, calls, returns and traps. */
#include "base/options.h"
#include "core/directory.h"
#include "x86/emit/emitter.h"

void emit_fall_through(Emitter *e) {
    mark(e, MARK_ENGINE);
    emit_link(e, key_for(e, next_address(e->step), ENTRY_BODY));
    e->draft->continues = true;
}

/* r11 is taken and holds the target. */
static void emit_lookup(Emitter *e) {
    Key version = key_for(e, 0, ENTRY_BODY);
    if (e->plan->mode != MODE_OWN) {
        emit_store(e->a, CPU_SLOT(branch_target), X86_R11);
        release(e, ANY_GPR);
        emit_exit_to_saved_target(e);
        return;
    }
    Gpr scratch = prepare_table_jump(e);
    if (version) {
        emit_constant(e->a, scratch, version);
        emit_lea(e->a, X86_R11, mem_indexed(X86_R11, scratch, 1));
    }
    emit_table_jump(e);
    release(e, ANY_GPR);
}

static void load_target(Emitter *e, const Value *target) {
    take(e, X86_R11);
    emit_value(e, X86_R11, target);
}

void emit_jump_to_value(Emitter *e, const Value *target) {
    if (target->kind == VALUE_CONSTANT && target->constant == key_address(target->constant)) {
        emit_link(e, key_for(e, target->constant, ENTRY_BODY));
    } else {
        load_target(e, target);
        emit_lookup(e);
    }
}

/* The branch has had its effect on the registers and the stack. If it is indirect, r11 is taken
 * and holds the target. */
static void emit_taken_edge(Emitter *e, bool is_direct) {
    mark(e, MARK_ENGINE);
    tally_close(e);
    if (e->step->requests[POINT_TAKEN]) {
        if (!is_direct)
            emit_store(e->a, CPU_SLOT(branch_target), X86_R11);
        release(e, ANY_GPR);
        emit_requests(e, POINT_TAKEN);
        if (!is_direct)
            load_target(e, &(Value){.kind = VALUE_SAVED_TARGET});
    }
    if (is_direct)
        emit_link(e, key_for(e, e->step->target, ENTRY_BODY));
    else
        emit_lookup(e);
}

static void emit_branch(Emitter *e) {
    const Step *step = e->step;
    bool is_jcc = tests_flags(step->shape, step->bytes);
    Condition condition = condition_of_branch(step->shape, step->bytes);
    come_to_rest(e, 0);
    if (is_jcc && !step->requests[POINT_TAKEN]) {
        mark_single_instruction(e);
        add_link(e, emit_jump_if(e->a, condition, NULL), LINK_OTHER,
                 key_for(e, step->target, ENTRY_BODY));
        return;
    }
    mark(e, MARK_GUEST);
    Label not_taken;
    if (is_jcc) {
        not_taken = emit_jump_if(e->a, condition ^ 1, NULL);
    } else {
        Label taken = step->shape->mnemonic == ZYDIS_MNEMONIC_XBEGIN
                          ? emit_xbegin(e->a)
                          : emit_counted_jump(e->a, step->bytes[step->shape->prefix_bytes],
                                              step->shape->address_bytes == 4);
        not_taken = emit_jump(e->a, NULL);
        bind_here(e->a, taken);
    }
    account_for_guest(e, &step->shape->effects);
    Spills spills = e->spills;
    emit_taken_edge(e, true);
    e->spills = spills;
    bind_here(e->a, not_taken);
}

static void note_stack_moved(Emitter *e) {
    e->spills.saved &= ~GPR_BIT(X86_RSP);
}

static void push_return_address(Emitter *e) {
    GuestAddress address = next_address(e->step);
    restore(e, GPR_BIT(X86_RSP));
    if (e->is_narrow) {
        emit_narrow_return_address_push(e);
    } else if (fits_int32((int64_t)address)) {
        mark(e, MARK_GUEST);
        emit_push_constant(e->a, (int32_t)address);
    } else {
        Gpr scratch = value_in_register(e, &(Value){.constant = address});
        mark(e, MARK_GUEST);
        emit_push(e->a, scratch);
        release(e, GPR_BIT(scratch));
    }
    note_stack_moved(e);
}

/* Versions, other modes and calls on the taken edge need the plain forms, which cost only
 * prediction. */
static bool uses_real_instruction(const Emitter *e) {
    return options.pair_returns && !e->step->requests[POINT_TAKEN] && !key_for(e, 0, ENTRY_BODY);
}

/* A return is predicted to the pad behind the call that ran, and the table can name only one pad
 * for an address. So all traces that hold one guest call share one real call. True if that is
 * elsewhere. */
static bool share_call_site(Emitter *e) {
    Key key = key_of(e->step->address, 0, ENTRY_CALL_SITE);
    conform(e, resting_spills(e->draft->generation));
    if (e->draft->checks_bytes)
        return false;
    if (!directory_find(e->draft->generation, key)) {
        add_entry(e, key);
        return false;
    }
    emit_link(e, key);
    return true;
}

static Label emit_the_call(Emitter *e, CacheAddress target) {
    if (e->is_narrow)
        return emit_narrow_call(e, target);
    mark(e, MARK_GUEST);
    return emit_call(e->a, target);
}

/*  call f  =>  mov r11, return address;  call f's ENTRY_CALLED  */
static void emit_direct_call(Emitter *e) {
    if (!e->is_narrow)
        emit_constant(e->a, X86_R11, next_address(e->step));
    add_link(e, emit_the_call(e, NULL), LINK_OTHER, key_for(e, e->step->target, ENTRY_CALLED));
}

/*  call [x]  =>  mov r11, [x];  call 1f  ...  1: mov [rsp], return address;  look up  */
static void emit_indirect_call(Emitter *e) {
    Value target = target_of(e->plan, e->step);
    load_target(e, &target);
    prepare_table_jump(e);

    Aside aside;
    CacheAddress thunk = aside_begin_detached(e, &aside);
    if (e->is_narrow) {
        emit_narrow_stack_back(e->a);
    } else {
        emit_constant(e->a, X86_RCX, next_address(e->step));
        emit_store(e->a, mem_at(X86_RSP, 0), X86_RCX);
    }
    emit_table_jump(e);
    aside_end(e, aside);
    emit_the_call(e, thunk);
}

static void emit_real_call(Emitter *e) {
    if (share_call_site(e))
        return;
    if (e->step->flow == FLOW_CALL)
        emit_direct_call(e);
    else
        emit_indirect_call(e);
    emit_return_entry(e, next_address(e->step));
    e->draft->continues = true;
}

static void emit_call_instruction(Emitter *e) {
    const Step *step = e->step;
    bool is_direct = step->flow == FLOW_CALL;
    if (is_direct && e->is_narrow && uses_real_instruction(e) && emit_pc_thunk_in_place(e))
        return;
    /* A call to the next instruction only fetches its address, and never returns. */
    if (uses_real_instruction(e) && !(is_direct && step->target == next_address(step))) {
        emit_real_call(e);
        return;
    }
    if (!is_direct) {
        Value target = target_of(e->plan, step);
        load_target(e, &target);
    }
    push_return_address(e);
    emit_taken_edge(e, is_direct);
}

/* hlt raises the same fault as a return to an address whose top bits are neither all 0 nor all 1.
 */
static void emit_return_address_check(Emitter *e) {
    take(e, X86_RCX);
    spoil(e, X86_RCX);
    mark(e, MARK_RETURN);
    emit_load_extended(e->a, X86_RCX, mem_at(X86_RSP, 6), 2);
    Label all_clear = emit_counted_jump(e->a, OPCODE_JRCXZ, false);
    emit_lea(e->a, X86_RCX, mem_at(X86_RCX, -UINT16_MAX));
    Label all_set = emit_counted_jump(e->a, OPCODE_JRCXZ, false);
    emit_halt(e->a);
    bind_here(e->a, all_clear);
    bind_here(e->a, all_set);
    release(e, GPR_BIT(X86_RCX));
}

static void pop_return_address(Emitter *e, int argument_bytes) {
    restore(e, GPR_BIT(X86_RSP));
    emit_return_address_check(e);
    take(e, X86_R11);
    mark(e, MARK_GUEST);
    emit_pop(e->a, X86_R11);
    spoil(e, X86_R11);
    if (argument_bytes)
        emit_lea(e->a, X86_RSP, mem_at(X86_RSP, argument_bytes));
}

static void emit_return_instruction(Emitter *e) {
    const Step *step = e->step;
    int argument_bytes = (uint16_t)shape_immediate(step->shape, step->bytes);
    if (uses_real_instruction(e) && (e->is_narrow || !argument_bytes)) {
        come_to_rest(e, 0);
        if (e->is_narrow)
            emit_narrow_return(e, argument_bytes);
        else
            emit_table_return(e);
        return;
    }
    (e->is_narrow ? emit_narrow_return_address_pop : pop_return_address)(e, argument_bytes);
    note_stack_moved(e);
    emit_taken_edge(e, false);
}

/* The processor reports a fault at the instruction, and a trap behind it. */
static void emit_trap(Emitter *e) {
    restore_all(e);
    mark(e, MARK_GUEST);
    emit_bytes(e->a, e->step->bytes, e->step->length);
    mark_boundary_at(e, next_address(e->step));
    emit_link(e, key_for(e, next_address(e->step), ENTRY_BODY));
}

void emit_control_flow(Emitter *e) {
    if (needs_emulation(e, e->step->shape, e->step->bytes)) {
        emit_emulated_control_flow(e);
        return;
    }
    Value target;
    switch ((Flow)e->step->flow) {
    case FLOW_BRANCH:
        emit_branch(e);
        break;
    case FLOW_JUMP:
        emit_taken_edge(e, true);
        e->draft->continues = true;
        break;
    case FLOW_INDIRECT_JUMP:
        target = target_of(e->plan, e->step);
        load_target(e, &target);
        emit_taken_edge(e, false);
        break;
    case FLOW_CALL:
    case FLOW_INDIRECT_CALL:
        emit_call_instruction(e);
        break;
    case FLOW_RETURN:
        emit_return_instruction(e);
        break;
    case FLOW_SYSCALL:
        emit_syscall(e);
        break;
    case FLOW_TRAP:
        emit_trap(e);
        break;
    case FLOW_REPEAT:
        emit_repeat(e);
        break;
    case FLOW_FAR:
    case FLOW_NEXT:
    case FLOW_SERIAL:
        break;
    }
}
