/* The guest's system calls. Most leave for the engine; see system_shortcuts for the others. */
#include "x86/emit/emitter.h"

static void emit_syscall_exit(Emitter *e, SyscallAbi abi) {
    Exit *exit = new_exit(e, EXIT_SYSCALL, e->step->address);
    exit->length = e->step->length;
    exit->abi = abi;
    emit_exit(e, exit);
}

static void emit_the_instruction(Emitter *e) {
    if (e->is_narrow)
        restore(e, GPR_BIT(X86_RCX));
    mark(e, MARK_SYSCALL);
    emit_bytes(e->a, e->step->bytes, e->step->length);
    if (e->is_narrow)
        emit_extend(e->a, X86_RAX, X86_RAX, 4);
    else
        emit_constant(e->a, X86_RCX, next_address(e->step));
}

/*  movzx ecx, ax;  movzx ecx, byte [shortcuts + rcx];  jrcxz engine;  syscall;  mov rcx, next  */
static void emit_shortcut(Emitter *e) {
    GuestAddress next = next_address(e->step);
    mark(e, MARK_ENGINE);
    tally_close(e);
    restore_flags(e);
    restore(e, ~(GPR_BIT(X86_RCX) | GPR_BIT(X86_R11)));
    take(e, X86_RAX); /* for a call that has to be made again */
    take(e, X86_RCX);
    take(e, X86_R11);
    release(e, ANY_GPR);
    spoil(e, X86_RCX);
    spoil(e, X86_R11);
    emit_extend(e->a, X86_RCX, X86_RAX, 2);
    emit_constant(e->a, X86_R11, (uintptr_t)system_shortcuts);
    emit_load_extended(e->a, X86_RCX, mem_indexed(X86_R11, X86_RCX, 1), 1);
    Label no_shortcut = emit_counted_jump(e->a, OPCODE_JRCXZ, false);
    Spills before = e->spills;

    emit_the_instruction(e);
    e->spills = (Spills){0};
    mark_boundary_at(e, next);
    emit_link(e, key_of(next, 0, ENTRY_BODY));

    bind_here(e->a, no_shortcut);
    e->spills = before;
}

void emit_syscall(Emitter *e) {
    bool is_interrupt = e->step->shape->mnemonic == ZYDIS_MNEMONIC_INT;
    if (is_interrupt == e->is_narrow && e->plan->mode == MODE_OWN &&
        e->step->length == SYSCALL_BYTES && !key_version(e->draft->key) && !hooks.syscall_entry &&
        !hooks.syscall_exit)
        emit_shortcut(e);
    emit_syscall_exit(e, is_interrupt ? SYSCALL_ABI_32 : SYSCALL_ABI_64);
}
