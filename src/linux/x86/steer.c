/* Translated code never polls. A signal that lands at a guest instruction boundary leaves the cache
 * at once; anywhere else the thread is single-stepped to the next boundary. Tool code is not
 * stepped: its return address is replaced by a trap. */
#include "linux/x86/steer.h"

#include <errno.h>

#include "base/stats.h"
#include "core/counters.h"
#include "linux/signal/state.h"
#include "linux/x86/gate.h"
#include "x86/state.h"
#include "x86/switch.h"

static bool is_between(const KernelContext *context, const uint8_t *start, const uint8_t *end) {
    return context->machine.pc >= (uintptr_t)start && context->machine.pc < (uintptr_t)end;
}

static void settle_counters(Thread *thread, Origin origin, uint64_t count, bool has_started) {
    const Mark *mark = origin.mark;
    if (!mark->detail || mark->kind == MARK_FILL)
        return;
    const Tally *tally = cache_at(thread->cpu.generation, mark->detail);
    if (mark->kind == MARK_BULK)
        tally_take_back(tally, count - has_started);
    else
        tally_settle(tally, mark->tally_applied, origin.guest_offset + has_started);
}

/* Makes the context the guest's exact state, on its way into the engine. */
static void leave_cache(Thread *thread, KernelContext *context, Origin origin, bool has_started) {
    Cpu *cpu = &thread->cpu;
    if (origin.mark->cursor)
        cpu->machine.word[cpu->generation->cursor_word] =
            *context_gpr(context, origin.mark->cursor - 1);
    FOR_EACH_GPR(gpr, origin.mark->displaced) {
        *context_gpr(context, gpr) = cpu->machine.gpr[gpr];
    }
    if (origin.mark->flags_displaced)
        context->machine.flags = with_saved_flags(context->machine.flags, cpu->saved_flags);
    context->machine.flags &= ~(uint64_t)FLAG_TF;
    settle_counters(thread, origin, *context_gpr(context, X86_RCX), has_started);
    cpu->machine.pc = origin.pc;
    thread->version = origin.version == VERSION_STEPPED ? 0 : origin.version;
    thread->repeats_at = origin.repeating ? origin.pc : 0;
    if (origin.mark->kind == MARK_SYSCALL)
        thread->due_syscall = (DueSyscall){
            origin.pc, engine_word_size() == 8 ? SYSCALL_ABI_64 : SYSCALL_ABI_32, SYSCALL_BYTES};
    cpu->exit = origin.mark->kind == MARK_FILL ? origin.mark->detail : EXIT_TO_PC;
    context->machine.pc = (uintptr_t)cache_exit;
}

void steer_out_at_fault(Thread *thread, KernelContext *context, Origin origin) {
    leave_cache(thread, context, origin, origin.mark->kind != MARK_BOUNDARY);
}

static void trap_light_return(Cpu *cpu) {
    CacheAddress *return_address = (CacheAddress *)cpu->stack_top - 1;
    if (*return_address != return_trap) {
        cpu->interrupted_return = *return_address;
        *return_address = return_trap;
    }
}

static bool is_pushf(const uint8_t *code) {
    while (*code == 0x66 || (*code & 0xf0) == 0x40)
        code++;
    return *code == 0x9c;
}

/* As in syscall_pass: only a detach interrupts a call without a signal for the guest. */
static void undo_interrupted_shortcut(const Cpu *cpu, KernelContext *context) {
    uint64_t *result = context_gpr(context, X86_RAX);
    if ((cpu->attention & (ATTEND_DETACH | ATTEND_SIGNAL)) != ATTEND_DETACH ||
        *result != (uint64_t)-EINTR)
        return;
    CacheAddress call = (CacheAddress)context->machine.pc - SYSCALL_BYTES;
    const Mark *mark = recovery_find_boundary(cpu->generation, call).mark;
    if (mark && mark->kind == MARK_SYSCALL) {
        context->machine.pc = (uintptr_t)call;
        *result = cpu->machine.gpr[X86_RAX];
    }
}

static __thread GuestAddress watched_access;

void steer_note_watchpoint(GuestAddress access) {
    watched_access = access;
}

/* A watchpoint's trap cannot wait for the end of a block, so it leaves wherever a fault could. */
static Origin find_way_out(Thread *thread, CacheAddress pc) {
    const Generation *generation = thread->cpu.generation;
    const siginfo_t *waiting = &signal_state(thread)->sent.info;
    Origin origin = recovery_find_boundary(generation, pc);
    if (origin.mark || waiting->si_signo != SIGTRAP || waiting->si_code != TRAP_HWBKPT)
        return origin;
    origin = recovery_find_unstarted(generation, pc);
    return origin.pc == watched_access ? (Origin){0} : origin;
}

static void steer_in_cache(Thread *thread, KernelContext *context) {
    Cpu *cpu = &thread->cpu;
    undo_interrupted_shortcut(cpu, context);
    CacheAddress pc = (CacheAddress)context->machine.pc;
    const Unit *unit = cache_unit_of(cpu->generation, pc);
    if (unit && unit->kind == UNIT_TRACES) {
        Origin origin = find_way_out(thread, pc);
        if (origin.mark) {
            leave_cache(thread, context, origin, false);
            return;
        }
        cpu->stepped_pushf = is_pushf(pc);
    } else if (is_between(context, cache_exit, cache_exit_end) || pc == return_trap) {
        return;
    } else if (!is_between(context, cache_miss, cache_miss_end)) {
        trap_light_return(cpu);
        return;
    }
    context->machine.flags |= FLAG_TF;
}

void steer_to_dispatcher(Thread *thread, KernelContext *context) {
    Cpu *cpu = &thread->cpu;
    context->machine.flags &= ~(uint64_t)FLAG_TF;
    cpu->stepped_pushf = false;
    if (is_between(context, gate_syscall_test, gate_syscall_done) ||
        is_between(context, gate_int80_test, gate_int80_done)) {
        if (cpu->attention & (ATTEND_SIGNAL | ATTEND_DETACH))
            context->machine.pc = (uintptr_t)gate_back_out;
    } else if (is_between(context, cache_resume, cache_resume_end)) {
        context->machine.pc = (uintptr_t)cache_resume;
        *context_gpr(context, X86_RSP) = (uintptr_t)cpu->stack_top;
    } else if (cpu->place == PLACE_CACHE) {
        steer_in_cache(thread, context);
    }
}

void steer_after_write(Thread *thread, KernelContext *context) {
    Cpu *cpu = &thread->cpu;
    CacheAddress pc = (CacheAddress)context->machine.pc;
    if (!thread->is_guest)
        return;
    thread_attend(thread, ATTEND_FLUSH);
    const Unit *unit = cpu->place == PLACE_CACHE ? cache_unit_of(cpu->generation, pc) : NULL;
    if (unit && unit->kind == UNIT_TRACES) {
        cpu->stepped_pushf = is_pushf(pc);
        context->machine.flags |= FLAG_TF;
    } else {
        steer_to_dispatcher(thread, context);
    }
}

bool steer_on_trap(Thread *thread, const siginfo_t *info, KernelContext *context) {
    Cpu *cpu = &thread->cpu;
    if (context->machine.pc == (uintptr_t)return_trap_end)
        context->machine.pc = (uintptr_t)cpu->interrupted_return;
    else if (info->si_code != TRAP_TRACE)
        return false;
    else if (cpu->stepped_pushf) /* the guest must not find our flag on its stack */
        ((uint8_t *)*context_gpr(context, X86_RSP))[1] &= ~(FLAG_TF >> 8);
    stats.signal_steps++;
    if (!is_between(context, cache_resume, cache_resume_end))
        steer_to_dispatcher(thread, context);
    return true;
}
