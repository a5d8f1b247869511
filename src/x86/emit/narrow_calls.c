/* The real calls and returns of 32-bit code, which keep the processor's prediction of returns.
 *
 * They would move 8 bytes of the guest's stack, so rsp points elsewhere for that one instruction,
 * while r8 holds the guest's. What a real call pushes is never read. */
#include "core/directory.h"
#include "core/engine.h"
#include "x86/emit/emitter.h"

enum { WORD = 4 };
static const Gpr NEW_STACK = X86_R8;

static void store_return_address(Emitter *e) {
    restore(e, GPR_BIT(X86_RSP));
    mark(e, MARK_GUEST);
    emit_store_constant(e->a, mem_at(X86_RSP, -WORD), (int32_t)next_address(e->step), WORD);
}

void emit_narrow_return_address_push(Emitter *e) {
    store_return_address(e);
    emit_narrow_stack_move(e, -WORD);
}

/*  mov [esp - 4], return address;  lea r8d, [esp - 4];  mov rsp, the engine's;  call  */
Label emit_narrow_call(Emitter *e, CacheAddress target) {
    store_return_address(e);
    emit_lea_32(e->a, NEW_STACK, mem_at(X86_RSP, -WORD));
    emit_load(e->a, X86_RSP, CPU_SLOT(stack_top));
    return emit_call(e->a, target);
}

void emit_narrow_stack_back(Assembler *a) {
    emit_move(a, X86_RSP, NEW_STACK);
}

static void load_return_address(Emitter *e) {
    restore(e, GPR_BIT(X86_RSP));
    take(e, X86_R11);
    spoil(e, X86_R11);
    mark(e, MARK_GUEST);
    emit_load_extended(e->a, X86_R11, mem_at(X86_RSP, 0), WORD);
}

void emit_narrow_return_address_pop(Emitter *e, int argument_bytes) {
    load_return_address(e);
    emit_narrow_stack_move(e, WORD + argument_bytes);
}

/*  mov r11d, [esp];  lea r8d, [esp + 4];  movzx r9d, r11w;  lea rsp, [table + 8 * r9];  ret  */
void emit_narrow_return(Emitter *e, int argument_bytes) {
    load_return_address(e);
    emit_lea_32(e->a, NEW_STACK, mem_at(X86_RSP, WORD + argument_bytes));
    emit_extend(e->a, X86_R9, X86_R11, 2);
    emit_constant(e->a, X86_RSP, (uintptr_t)cache_at(e->draft->generation, RETURN_TABLE_OFFSET));
    emit_lea(e->a, X86_RSP, mem_indexed(X86_RSP, X86_R9, 8));
    emit_return(e->a);
}

/* Position-independent code learns its address by calling `mov r, [esp]; ret`. Gives r. */
static Gpr register_of_pc_thunk(const uint8_t *code) {
    bool matches =
        code[0] == 0x8b && (code[1] & 0xc7) == 4 && code[2] == 0x24 && code[3] == OPCODE_RET;
    return matches && code[1] >> 3 != X86_RSP ? code[1] >> 3 : X86_NO_REGISTER;
}

void note_if_pc_thunk(Emitter *e) {
    const Step *steps = e->plan->steps;
    if (e->plan->step_count == 2 && register_of_pc_thunk(steps->bytes) != X86_NO_REGISTER &&
        !steps[0].first_run.function && !steps[1].first_run.function &&
        key_kind(e->draft->key) <= ENTRY_CHECKED)
        add_entry(e, key_as(e->draft->key, ENTRY_LEAF));
}

/*  call thunk  =>  mov [esp - 4], return address;  mov r, return address  */
bool emit_pc_thunk_in_place(Emitter *e) {
    Generation *generation = e->draft->generation;
    GuestAddress thunk = e->step->target;
    uint8_t code[4];
    if (!directory_find(generation, key_of(thunk, 0, ENTRY_LEAF)) || hooks.fetch ||
        !guest_read(code, thunk, sizeof code) || register_of_pc_thunk(code) == X86_NO_REGISTER)
        return false;
    translation_depends_on(generation, e->draft->translation, thunk, thunk + sizeof code);
    come_to_rest(e, 0);
    store_return_address(e);
    emit_constant(e->a, register_of_pc_thunk(code), next_address(e->step));
    e->spills = resting_spills(generation);
    emit_fall_through(e);
    return true;
}
