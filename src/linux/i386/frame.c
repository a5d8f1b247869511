/* The two signal frames of 32-bit programs, byte for byte as the kernel builds them. */
#include <errno.h>
#include <string.h>

#include "core/thread.h"
#include "linux/i386/float_state.h"
#include "linux/i386/i386.h"
#include "linux/x86/frame.h"
#include "linux/x86/gate.h"
#include "x86/segments.h"
#include "x86/state.h"

enum { NARROW_GPRS = 8, HAS_XSAVE_STATE = 1 };

typedef struct {
    uint32_t gs, fs, es, ds;
    uint32_t registers[NARROW_GPRS]; /* as pusha leaves them */
    uint32_t trap, error, offset, cs, flags, stack_pointer, ss;
    uint32_t float_state, old_mask, fault_address;
} Registers;

typedef struct {
    uint32_t return_address, number;
    Registers registers;
    uint8_t unused_float_state[624];
    uint32_t upper_mask;
    uint8_t code[8];
} PlainFrame;

typedef struct __attribute__((packed, aligned(4))) {
    uint32_t flags, link, stack, stack_flags, stack_bytes;
    Registers registers;
    SignalSet mask;
} Context;

typedef struct {
    uint32_t return_address, number, info_address, context_address;
    uint32_t info[32];
    Context context;
    uint8_t code[8];
} InfoFrame;

_Static_assert(sizeof(PlainFrame) == 732 && sizeof(InfoFrame) == 268, "the kernel's layout");

/* Which fields mean anything depends on the signal and on who raised it. */
void i386_describe_signal(const siginfo_t *info, void *narrow) {
    int number = info->si_signo;
    bool by_kernel = info->si_code > 0 && info->si_code < SI_KERNEL;
    uint32_t wide[32], words[32] = {0}, *fields = words + 3;
    memcpy(wide, info, sizeof wide);
    memcpy(words, wide, 3 * sizeof *wide);
    if (by_kernel && SIGNAL_BIT(number) & FAULT_SIGNALS) {
        fields[0] = (uintptr_t)info->si_addr;
        fields[1] = number == SIGBUS ? info->si_addr_lsb : 0;
        fields[2] = number == SIGSEGV && info->si_code == SEGV_PKUERR ? info->si_pkey : 0;
    } else if (by_kernel && number == SIGCHLD) {
        memcpy(fields, &wide[4], 3 * sizeof *wide);
        fields[3] = info->si_utime;
        fields[4] = info->si_stime;
    } else if (by_kernel || info->si_code == SI_SIGIO) { /* a long, and one or two ints */
        fields[0] = wide[4];
        memcpy(fields + 1, &wide[6], 2 * sizeof *wide);
    } else {
        memcpy(fields, &wide[4], 3 * sizeof *wide);
    }
    memcpy(narrow, words, sizeof words);
}

static Registers describe(Thread *thread, GuestAddress float_state, SignalSet mask) {
    const SignalState *state = signal_state(thread);
    const Machine *machine = thread_machine(thread);
    Registers registers = {.gs = segments_selector(machine, X86_GS),
                           .fs = machine->segments.fs,
                           .es = segments_selector(machine, X86_ES),
                           .ds = segments_selector(machine, X86_DS),
                           .trap = state->trap,
                           .error = state->error,
                           .offset = segments_code_offset(machine),
                           .cs = segments_selector(machine, X86_CS),
                           .flags = machine->flags,
                           .stack_pointer = machine->gpr[X86_RSP],
                           .ss = segments_selector(machine, X86_SS),
                           .float_state = float_state,
                           .old_mask = mask,
                           .fault_address = state->fault_address};
    for (int gpr = 0; gpr < NARROW_GPRS; gpr++)
        registers.registers[X86_RDI - gpr] = machine->gpr[gpr];
    return registers;
}

static Context context_of(Thread *thread, Registers registers, SignalSet mask) {
    const stack_t *stack = &signal_state(thread)->alternate;
    return (Context){HAS_XSAVE_STATE, 0,   (uintptr_t)stack->ss_sp, stack->ss_flags, stack->ss_size,
                     registers,       mask};
}

/* Without a vDSO the handler returns through the copy of that code in the frame. */
static uint32_t return_address(const Action *action, GuestAddress in_vdso, GuestAddress in_frame) {
    return action->flags & ACTION_RESTORER ? action->restorer : in_vdso ? in_vdso : in_frame;
}

static bool write_plain_frame(Thread *thread, GuestAddress start, const Caught *caught,
                              const Action *action, Registers registers) {
    PlainFrame frame = {
        return_address(action, i386_vdso.signal_return, start + offsetof(PlainFrame, code)),
        caught->info.si_signo,
        registers,
        {0},
        signal_state(thread)->mask >> 32,
        {0x58, 0xb8, I386_SIGRETURN, 0, 0, 0, 0xcd, 0x80}};
    const size_t gap = offsetof(PlainFrame, unused_float_state);
    const size_t rest = offsetof(PlainFrame, upper_mask);
    return guest_write(start, &frame, gap) &&
           guest_write(start + rest, (char *)&frame + rest, sizeof frame - rest);
}

static bool write_info_frame(Thread *thread, GuestAddress start, const Caught *caught,
                             const Action *action, Registers registers) {
    InfoFrame frame = {
        return_address(action, i386_vdso.rt_signal_return, start + offsetof(InfoFrame, code)),
        caught->info.si_signo,
        start + offsetof(InfoFrame, info),
        start + offsetof(InfoFrame, context),
        {0},
        context_of(thread, registers, signal_state(thread)->mask),
        {0xb8, I386_RT_SIGRETURN, 0, 0, 0, 0xcd, 0x80}};
    i386_describe_signal(&caught->info, frame.info);
    return guest_write(start, &frame, sizeof frame);
}

static void enter_handler(Machine *machine, GuestAddress start, int number, const Action *action) {
    bool has_info = action->flags & SA_SIGINFO;
    segments_load(machine, X86_DS, SELECTOR_DATA);
    segments_load(machine, X86_ES, SELECTOR_DATA);
    segments_enter(machine, SELECTOR_CODE_32, SELECTOR_DATA, action->handler);
    machine->gpr[X86_RAX] = number;
    machine->gpr[X86_RDX] = has_info ? start + offsetof(InfoFrame, info) : 0;
    machine->gpr[X86_RCX] = has_info ? start + offsetof(InfoFrame, context) : 0;
    machine->gpr[X86_RSP] = start;
}

bool i386_frame_push(Thread *thread, const Caught *caught, const Action *action) {
    Machine *machine = thread_machine(thread);
    FramePlace place = frame_place(thread, action, 0);
    /* Before sigaltstack, a restorer without its flag named a stack for programs that change SS. */
    if (!(action->flags & (SA_ONSTACK | ACTION_RESTORER)) && action->restorer &&
        segments_selector(machine, X86_SS) != SELECTOR_DATA)
        place.top = action->restorer;
    FloatState floats;
    size_t image_bytes = float_state_describe(thread, &floats);
    GuestAddress float_state = align_down(place.top - image_bytes, 64) - sizeof floats.legacy;
    bool has_info = action->flags & SA_SIGINFO;
    GuestAddress start = float_state - (has_info ? sizeof(InfoFrame) : sizeof(PlainFrame));
    start = align_down(start + 4, 16) - 4;

    Registers registers = describe(thread, float_state, signal_state(thread)->mask);
    registers.flags |= caught->restarts ? FLAG_RF : 0;
    if (!frame_fits(thread, place, start) ||
        !guest_write(float_state, &floats.legacy, sizeof floats.legacy + image_bytes) ||
        !(has_info ? write_info_frame : write_plain_frame)(thread, start, caught, action,
                                                           registers))
        return false;
    enter_handler(machine, start, caught->info.si_signo, action);
    return true;
}

static bool read_frame(GuestAddress stack_pointer, bool has_info, Context *context) {
    if (has_info)
        return guest_read(context, stack_pointer - 4 + offsetof(InfoFrame, context),
                          sizeof *context);
    PlainFrame frame;
    if (!guest_read(&frame, stack_pointer - 8, sizeof frame))
        return false;
    *context = (Context){.registers = frame.registers,
                         .mask = (SignalSet)frame.upper_mask << 32 | frame.registers.old_mask};
    return true;
}

static void reload(Machine *machine, SegmentRegister reg, uint16_t selector) {
    if (selector > 3)
        selector |= 3;
    if (selector != segments_selector(machine, reg))
        segments_load(machine, reg, selector);
}

static void restore(Machine *machine, const Registers *registers) {
    reload(machine, X86_GS, registers->gs);
    reload(machine, X86_FS, registers->fs);
    reload(machine, X86_ES, registers->es);
    reload(machine, X86_DS, registers->ds);
    segments_enter(machine, registers->cs | 3, registers->ss | 3, registers->offset);
    for (int gpr = 0; gpr < NARROW_GPRS; gpr++)
        machine->gpr[gpr] = registers->registers[X86_RDI - gpr];
    frame_restore_flags(machine, registers->flags);
}

long i386_frame_pop(Thread *thread, bool has_info) {
    Machine *machine = thread_machine(thread);
    Context context;
    FloatState floats;
    if (!read_frame((uint32_t)machine->gpr[X86_RSP], has_info, &context))
        return -EFAULT;
    Registers registers = context.registers;
    if ((registers.float_state && !float_state_read(registers.float_state, &floats)) ||
        !segments_accept(X86_CS, registers.cs | 3) || !segments_accept(X86_SS, registers.ss | 3))
        return -EFAULT;
    if (signals_set_mask(thread, context.mask))
        return SYSCALL_NOT_STARTED;
    restore(machine, &registers);
    stack_t stack = {guest_pointer(context.stack), (int)context.stack_flags, context.stack_bytes};
    if (has_info)
        signal_set_alternate_stack(signal_state(thread), stack, machine->gpr[X86_RSP]);
    if (registers.float_state)
        frame_image_load(thread, &floats.image);
    else
        machine_reset_vectors(machine);
    return 0;
}

void i386_frame_go_native(Thread *thread, SignalSet mask) {
    struct {
        InfoFrame frame;
        FloatState floats;
    } *low = low_buffer();
    float_state_describe(thread, &low->floats);
    low->frame.context =
        context_of(thread, describe(thread, (uintptr_t)&low->floats.legacy, mask), mask);
    gate_go_native_32(&low->frame.number, I386_RT_SIGRETURN);
}
