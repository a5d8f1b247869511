/* Sorts what arrives: the engine's own traps, faults of the guest, of the tool or of the engine,
 * and signals that were sent. Runs on a stack of its own with all signals blocked, takes no lock,
 * and leaves the real work to the dispatcher. */
#include "linux/signal/catch.h"

#include <string.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

#include "core/system.h"
#include "linux/attach/attach.h"
#include "linux/fork_server/fork_server.h"
#include "linux/memory/watched_pages.h"
#include "linux/process.h"
#include "linux/signal/state.h"
#include "linux/x86/gate.h"
#include "linux/x86/native_step.h"
#include "linux/x86/steer.h"
#include "x86/routine/routine.h"
#include "x86/segments.h"
#include "x86/state.h"
#include "x86/switch.h"
#include "x86/xsave.h"

/* No signal number is reserved: an interrupt is a fault signal that carries this value. */
static const char interrupt_cookie;

void system_interrupt(Thread *thread) {
    siginfo_t info = {.si_signo = INTERRUPT_SIGNAL, .si_code = SI_QUEUE};
    info.si_ptr = (void *)&interrupt_cookie;
    if (signal_state(thread)->is_in_exec)
        return;
    if (RAW_SYSCALL(SYS_rt_tgsigqueueinfo, thread->process_id, thread->system_id, INTERRUPT_SIGNAL,
                    &info))
        __atomic_store_n(&thread->interrupt_in_flight, 0, __ATOMIC_SEQ_CST);
}

/* Past the limit on queued signals, the kernel drops the value and names no sender. */
static bool is_interrupt(const siginfo_t *info) {
    return info->si_signo == INTERRUPT_SIGNAL &&
           ((info->si_code == SI_QUEUE && info->si_ptr == &interrupt_cookie) ||
            (info->si_code == SI_USER && !info->si_pid && current_thread()->interrupt_in_flight));
}

bool interrupt_was_read(const Syscall *call, long result) {
    struct signalfd_siginfo info;
    return call->number == SYS_read && result == sizeof info &&
           guest_read(&info, call->arguments[1], sizeof info) &&
           info.ssi_signo == INTERRUPT_SIGNAL && info.ssi_ptr == (uintptr_t)&interrupt_cookie;
}

static bool detach_requested;

bool system_detach_is_requested(void) {
    return __atomic_load_n(&detach_requested, __ATOMIC_SEQ_CST);
}

static bool take_detach_request(Thread *thread, const siginfo_t *info) {
    if (info->si_signo != INTERRUPT_SIGNAL || info->si_code != SI_QUEUE ||
        info->si_ptr != &hatpin_control)
        return false;
    __atomic_store_n(&detach_requested, true, __ATOMIC_SEQ_CST);
    thread_attend(thread, ATTEND_DETACH);
    return true;
}

static SignalReport report_of(const siginfo_t *info, const KernelContext *context) {
    return signal_report_of(info, true, context->machine.trap, context->machine.error);
}

static void keep_for_delivery(Thread *thread, siginfo_t *info, KernelContext *context) {
    SignalState *state = signal_state(thread);
    SignalSet bit = SIGNAL_BIT(info->si_signo);
    /* A filter that the process inherited has trapped the guest's call. Its address is the
     * pc at delivery. */
    if (info->si_signo == SIGSYS && (uintptr_t)info->si_call_addr == context->machine.pc)
        info->si_call_addr = NULL;
    if (!state->sent.info.si_signo) {
        state->sent = (Caught){.info = *info};
    } else if (!(bit & FAULT_SIGNALS)) {
        signal_requeue(info);
    } else if (!(state->held & bit)) {
        state->held_info[info->si_signo] = *info;
        state->held |= bit;
    }
    context->mask = ~FAULT_SIGNALS;
    thread_attend(thread, ATTEND_SIGNAL);
}

static _Noreturn void die_at_once(const siginfo_t *info) {
    RAW_SYSCALL(SYS_rt_sigaction, info->si_signo, &(Action){0}, NULL, sizeof(SignalSet));
    signal_requeue(info);
    signals_set_real_mask(~SIGNAL_BIT(info->si_signo));
    system_exit(128 + info->si_signo);
}

static void read_physical(KernelContext *context, Machine *physical) {
    *physical = (Machine){.pc = context->machine.pc, .flags = context->machine.flags};
    physical->fs_base = (uintptr_t)__builtin_thread_pointer();
    for (int gpr = 0; gpr < X86_GPR_COUNT; gpr++)
        physical->gpr[gpr] = *context_gpr(context, gpr);
    memcpy(physical->vectors, guest_pointer(context->machine.vectors),
           offsetof(XsaveImage, unused));
    xsave_image(physical)->in_use = XSAVE_X87 | XSAVE_SSE;
}

static void write_physical(KernelContext *context, Machine *physical) {
    context->machine.pc = physical->pc;
    context->machine.flags = physical->flags;
    for (int gpr = 0; gpr < X86_GPR_COUNT; gpr++)
        *context_gpr(context, gpr) = physical->gpr[gpr];
    machine_expand_vectors(physical);
    memcpy(guest_pointer(context->machine.vectors), physical->vectors,
           offsetof(XsaveImage, unused));
}

static GuestAddress guest_pc_of(const Thread *thread, Origin origin) {
    const Cpu *cpu = &thread->cpu;
    if (cpu->place == PLACE_CACHE && (!origin.mark || !origin.pc)) {
        CacheAddress site = ((CacheAddress *)cpu->stack_top)[-1];
        origin = recovery_find(cpu->generation, site - 1);
    }
    return origin.mark ? origin.pc : cpu->machine.pc;
}

static void on_host_fault(Thread *thread, const siginfo_t *info, KernelContext *context,
                          Origin origin) {
    static __thread bool reporting;
    SignalReport report = report_of(info, context);
    Machine physical;
    read_physical(context, &physical);
    /* The hook may fault itself, or never return. */
    signals_set_real_mask(hooks.tool_fault ? context->mask : ~FAULT_SIGNALS);
    if (hooks.tool_fault && !reporting && hooks.tool_fault(&report, &physical)) {
        signals_block_all_now();
        write_physical(context, &physical);
        if (thread->cpu.attention) {
            context->mask = ~FAULT_SIGNALS;
            thread_attend(thread, ATTEND_SIGNAL);
            steer_to_dispatcher(thread, context);
        }
        return;
    }
    if (!reporting) {
        reporting = true;
        bool in_routine = origin.mark && origin.mark->kind == MARK_TOOL;
        crash_report(&report, &physical, thread->is_guest ? guest_pc_of(thread, origin) : 0,
                     in_routine ? (void (*)(void))routine_entry_by_number(origin.mark->detail)
                                : NULL);
    }
    die_at_once(info);
}

/* 32-bit code leaves out the address-size prefix where a wrapped address faults anyway. */
static void wrap_fault_address(siginfo_t *info, KernelContext *context) {
    enum { TRAP_PAGE = 14, PAGE_PRESENT = 1 };
    if (context->machine.trap != TRAP_PAGE || context->machine.fault_address <= UINT32_MAX)
        return;
    context->machine.fault_address = (uint32_t)context->machine.fault_address;
    context->machine.error &= ~PAGE_PRESENT;
    info->si_addr = guest_pointer(context->machine.fault_address);
}

static void on_guest_fault(Thread *thread, siginfo_t *info, KernelContext *context, Origin origin) {
    SignalState *state = signal_state(thread);
    if ((uintptr_t)info->si_addr == context->machine.pc)
        info->si_addr = guest_pointer(segments_offset_of(thread_machine(thread), origin.pc));
    if (machine_word_size(thread_machine(thread)) < 8)
        wrap_fault_address(info, context);
    state->trap = context->machine.trap;
    state->error = context->machine.error;
    state->fault_address = context->machine.fault_address;
    signal_raise_exception(thread, info);
    steer_out_at_fault(thread, context, origin);
}

static bool is_at_ret(const KernelContext *context) {
    return *(CacheAddress)context->machine.pc == OPCODE_RET;
}

/* A misaligned or non-canonical stack pointer faults alike for any part of the slot. */
static bool concerns_return_slot(KernelContext *context) {
    enum { TRAP_ALIGNMENT = 17 };
    return is_at_ret(context) || (context->machine.trap != TRAP_ALIGNMENT &&
                                  is_canonical(*context_gpr(context, X86_RSP)) &&
                                  is_canonical(*context_gpr(context, X86_RSP) + 7));
}

/* A return reads the top of its slot first, where the processor starts at the bottom. So the slot
 * is read again, to learn which fault the guest would have had. See emit_table_return. */
static void on_return_fault(Thread *thread, KernelContext *context, Origin origin) {
    bool at_ret = is_at_ret(context);
    if (at_ret)
        *context_gpr(context, X86_RSP) = *context_gpr(context, X86_R11);
    GuestAddress target;
    signals_set_real_mask(~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS)));
    bool readable = guest_read(&target, *context_gpr(context, X86_RSP), sizeof target);
    if (readable && is_canonical(target)) {
        if (at_ret) /* a kernel address, which faults at the target instead */
            context->machine.pc = (uintptr_t)return_table_miss;
        return;
    }
    SignalReport report =
        readable ? system_describe_fault(FAULT_PROTECTION, origin.pc) : guest_copy_fault();
    system_raise(thread, &report);
    steer_out_at_fault(thread, context, origin);
}

/* The write is simply made again. It may change the running trace, so the thread is stepped out. */
static bool on_write_to_code(Thread *thread, const siginfo_t *info, KernelContext *context) {
    if (!watched_pages_explain(info, context->machine.error))
        return false;
    steer_after_write(thread, context);
    return true;
}

static void on_fault(Thread *thread, siginfo_t *info, KernelContext *context) {
    if (info->si_signo == SIGTRAP && steer_on_trap(thread, info, context))
        return;
    if (on_write_to_code(thread, info, context))
        return;
    if (context->machine.pc == (uintptr_t)copy_access) {
        last_copy_fault = report_of(info, context);
        context->machine.pc = (uintptr_t)copy_done;
        return;
    }
    Origin origin = {0};
    if (thread->cpu.place == PLACE_CACHE)
        origin = recovery_find(thread->cpu.generation, (CacheAddress)context->machine.pc);
    if (!origin.mark || origin.mark->kind == MARK_TOOL || origin.mark->kind == MARK_ENGINE)
        on_host_fault(thread, info, context, origin);
    else if (origin.mark->kind == MARK_FILL)
        steer_out_at_fault(thread, context, origin);
    else if (origin.mark->kind == MARK_RETURN && concerns_return_slot(context))
        on_return_fault(thread, context, origin);
    else
        on_guest_fault(thread, info, context, origin);
}

/* A watchpoint, set by a debugger or as a perf event, traps behind the access, where a rewritten
 * instruction may be half done. So it waits for the next one, as a sent signal does. */
static bool is_late_trap(const siginfo_t *info) {
    enum { TRAP_PERF_EVENT = 6 };
    return info->si_signo == SIGTRAP &&
           (info->si_code == TRAP_HWBKPT || info->si_code == TRAP_PERF_EVENT);
}

/* False if it was the tool or the engine that touched the watched memory. */
static bool adopt_watchpoint(Thread *thread, siginfo_t *info, const KernelContext *context) {
    if (!thread->is_guest || thread->cpu.place != PLACE_CACHE)
        return false;
    CacheAddress access = (CacheAddress)context->machine.pc - 1;
    Origin origin = recovery_find(thread->cpu.generation, access);
    if (!origin.mark || origin.mark->kind == MARK_TOOL)
        return false;
    steer_note_watchpoint(origin.mark->kind == MARK_QUIET_RUN ? 0 : origin.pc);
    signal_state(thread)->trap = context->machine.trap;
    signal_state(thread)->error = context->machine.error;
    info->si_addr = NULL; /* the pc at delivery */
    return true;
}

void catch_signal(int number, siginfo_t *info, void *argument) {
    KernelContext *context = argument;
    /* FS is not ours there, so nothing else may be touched. */
    if (context->machine.pc == (uintptr_t)fs_load) {
        context->machine.pc = (uintptr_t)fs_load_failed;
        return;
    }
    /* The guest's alignment checking stays on in a handler. */
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~(uint64_t)FLAG_AC);
    if (native_step_catch(info, context))
        return;
    Thread *thread = current_thread();
    /* A program may send itself a signal that claims to be a fault. */
    bool is_fault = SIGNAL_BIT(number) & FAULT_SIGNALS && info->si_code > 0 &&
                    context->machine.pc != (uintptr_t)gate_syscall_done &&
                    context->machine.pc != (uintptr_t)gate_int80_done;
    if (is_fault && !is_late_trap(info)) {
        on_fault(thread, info, context);
        return;
    }
    if (is_fault && info->si_code == TRAP_HWBKPT && !adopt_watchpoint(thread, info, context))
        return;
    if (!thread->is_guest)
        die_at_once(info);
    /* The guest's own signal of that number stands in for an interrupt that merged with it. */
    bool ours = is_interrupt(info) || take_detach_request(thread, info);
    if (number == INTERRUPT_SIGNAL)
        __atomic_store_n(&thread->interrupt_in_flight, 0, __ATOMIC_SEQ_CST);
    if (!ours && fork_server_is_serving()) {
        if (!fork_server_survives(info, context))
            die_at_once(info);
        return;
    }
    if (!ours)
        keep_for_delivery(thread, info, context);
    if (thread->cpu.attention)
        steer_to_dispatcher(thread, context);
}
