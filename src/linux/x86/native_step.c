/* Runs one instruction of 16-bit or 32-bit code where it lies, with the guest's real segments, by
 * single-stepping it. That costs a signal, and in return limits, bases, rights and undefined flags
 * are all the processor's own. */
#include "linux/x86/native_step.h"

#include <asm/prctl.h>
#include <sys/syscall.h>

#include "base/stats.h"
#include "linux/memory/watched_pages.h"
#include "linux/signal/state.h"
#include "x86/segments.h"
#include "x86/state.h"
#include "x86/switch.h"

enum { NARROW_GPRS = 8 };

typedef struct {
    siginfo_t info;
    KernelContext context;
    uint16_t fs;
} Outcome;

/* Behind a pointer, since the engine's thread-local storage is scarce. */
static __thread Outcome *outcome;

static bool is_exception(const siginfo_t *info) {
    return SIGNAL_BIT(info->si_signo) & FAULT_SIGNALS && info->si_code > 0;
}

/* Not inlined, so that no use of FS moves ahead of its restoration. */
static __attribute__((noinline)) void keep(const siginfo_t *info, const KernelContext *context,
                                           uint16_t fs) {
    *outcome = (Outcome){*info, *context, fs};
}

bool native_step_catch(const siginfo_t *info, KernelContext *context) {
    if (*context_gpr(context, X86_R14) != NATIVE_STEP_MARK)
        return false;
    uint16_t fs;
    __asm__ volatile("mov %%fs, %0" : "=r"(fs));
    RAW_SYSCALL(SYS_arch_prctl, ARCH_SET_FS, *context_gpr(context, X86_R15));
    keep(info, context, fs);
    *context_gpr(context, X86_R14) = 0;
    context->machine.pc = (uintptr_t)native_step_done;
    context->machine.flags = FLAGS_ALWAYS_SET;
    context->machine.cs = SELECTOR_CODE_64;
    context->machine.ss = SELECTOR_DATA;
    return is_exception(info);
}

/* Any other signal has come before the instruction, and waits like one that lands in the engine. */
static bool has_to_be_repeated(const Outcome *result) {
    return !is_exception(&result->info) ||
           watched_pages_explain(&result->info, result->context.machine.error);
}

static bool loads_flags(const Decoded *decoded) {
    return decoded->info.mnemonic == ZYDIS_MNEMONIC_IRET ||
           decoded->info.mnemonic == ZYDIS_MNEMONIC_IRETD;
}

static void take_state(Machine *machine, const Decoded *decoded, Outcome *result, bool completed) {
    const KernelRegisters *found = &result->context.machine;
    uint64_t changed = completed && loads_flags(decoded) ? USER_FLAGS : USER_FLAGS & ~FLAG_TF;
    machine->flags = (machine->flags & ~changed) | (found->flags & changed);
    for (int gpr = 0; gpr < NARROW_GPRS; gpr++)
        machine->gpr[gpr] = (uint32_t)*context_gpr(&result->context, gpr);
    if (completed && writes_register(decoded, ZYDIS_REGISTER_FS))
        segments_load(machine, X86_FS, result->fs);
    if (completed && writes_register(decoded, ZYDIS_REGISTER_GS))
        segments_load(machine, X86_GS, segments_selector(machine, X86_GS));
    bool keeps_segments = found->cs == segments_selector(machine, X86_CS) &&
                          found->ss == segments_selector(machine, X86_SS) &&
                          !writes_register(decoded, ZYDIS_REGISTER_DS) &&
                          !writes_register(decoded, ZYDIS_REGISTER_ES);
    if (keeps_segments)
        machine->pc = (uint32_t)(machine->segments.base[X86_CS] + found->pc);
    else
        segments_enter(machine, found->cs, found->ss, found->pc);
}

bool segments_run_natively(Machine *machine, const Decoded *decoded, SignalReport *fault) {
    InterruptFrame frame = {segments_code_offset(machine), segments_selector(machine, X86_CS),
                            machine->flags | FLAG_TF, machine->gpr[X86_RSP],
                            segments_selector(machine, X86_SS)};
    uint16_t fs = segments_accept(X86_FS, machine->segments.fs) ? machine->segments.fs : 0;
    Outcome result = {0};
    outcome = &result;
    stats.native_steps++;
    do
        native_step(&frame, fs);
    while (has_to_be_repeated(&result));
    outcome = NULL;

    const KernelRegisters *found = &result.context.machine;
    bool completed = result.info.si_signo == SIGTRAP && result.info.si_code == TRAP_TRACE;
    /* iretq itself faults if CS or SS has become invalid. */
    if (found->pc < (uintptr_t)native_step || found->pc >= (uintptr_t)native_step_done)
        take_state(machine, decoded, &result, completed);
    *fault = signal_report_of(&result.info, true, found->trap, found->error);
    return completed;
}
