/* Runs one instruction on the real processor from a chosen state, and reports the state after it.
 *
 * A signal's return loads every register and the trap flag; the next signal hands them back. */
#pragma once

#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

#include "x86/machine.h"
#include "x86/state.h"

typedef struct {
    uint64_t gpr[X86_GPR_COUNT];
    uint64_t flags, pc;
    bool is_narrow; /* whether the code is 32-bit */
    struct _libc_fpstate fp;
} Registers;

typedef enum { STEP_COMPLETED, STEP_PAGE_FAULT, STEP_OTHER_FAULT } StepOutcome;

static struct {
    Registers *registers;
    bool launched;
    StepOutcome outcome;
    sigjmp_buf back;
} stepper;

static const int context_index[X86_GPR_COUNT] = {
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
    REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
};

enum { LEGACY_FP_BYTES = 416, X87_AND_SSE = 3, PAGE_FAULT_TRAP = 14 };

static void load_context(mcontext_t *context, const Registers *registers) {
    for (int gpr = 0; gpr < X86_GPR_COUNT; gpr++)
        context->gregs[context_index[gpr]] = (greg_t)registers->gpr[gpr];
    context->gregs[REG_EFL] = (greg_t)(registers->flags | FLAG_TF);
    context->gregs[REG_RIP] = (greg_t)registers->pc;
    if (registers->is_narrow)
        memcpy(&context->gregs[REG_CSGSFS], &(uint16_t){SELECTOR_CODE_32}, sizeof(uint16_t));
    memcpy(context->fpregs, &registers->fp, LEGACY_FP_BYTES);
    ((struct _xstate *)context->fpregs)->xstate_hdr.xstate_bv |= X87_AND_SSE;
}

static void store_context(const mcontext_t *context, Registers *registers) {
    for (int gpr = 0; gpr < X86_GPR_COUNT; gpr++)
        registers->gpr[gpr] = context->gregs[context_index[gpr]];
    registers->flags = context->gregs[REG_EFL];
    registers->pc = context->gregs[REG_RIP];
    memcpy(&registers->fp, context->fpregs, LEGACY_FP_BYTES);
}

static void on_step_signal(int signal, siginfo_t *info, void *user_context) {
    (void)info;
    __builtin_ia32_writeeflags_u64(0); /* popf may have turned alignment checks on */
    mcontext_t *context = &((ucontext_t *)user_context)->uc_mcontext;
    if (!stepper.launched) {
        stepper.launched = true;
        load_context(context, stepper.registers);
        return;
    }
    store_context(context, stepper.registers);
    if (signal == SIGTRAP)
        stepper.outcome = STEP_COMPLETED;
    else if (context->gregs[REG_TRAPNO] == PAGE_FAULT_TRAP)
        stepper.outcome = STEP_PAGE_FAULT;
    else
        stepper.outcome = STEP_OTHER_FAULT;
    siglongjmp(stepper.back, 1);
}

static void single_step_prepare(void) {
    static char stack[1 << 16];
    __asm__ volatile("mov %0, %%ds; mov %0, %%es" : : "r"(SELECTOR_DATA)); /* for 32-bit code */
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    static const int signals[] = {SIGTRAP, SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    struct sigaction action = {.sa_sigaction = on_step_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &action, NULL);
}

static StepOutcome single_step(Registers *registers) {
    stepper.registers = registers;
    stepper.launched = false;
    if (!sigsetjmp(stepper.back, 0))
        __asm__ volatile("int3" ::: "memory");
    return stepper.outcome;
}
