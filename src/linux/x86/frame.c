/* Builds and reads the guest's signal frames, byte for byte as the kernel does. */
#include "linux/x86/frame.h"

#include <errno.h>

#include "core/thread.h"
#include "linux/i386/i386.h"
#include "linux/x86/context.h"
#include "linux/x86/frame_image.h"
#include "linux/x86/gate.h"
#include "x86/segments.h"
#include "x86/state.h"

enum {
    RED_ZONE_BYTES = 128,
    CONTEXT_FLAGS = 7, /* has XSAVE state, has ss, restores ss */
    RESTORED_FLAGS = ARITHMETIC_FLAGS | FLAG_TF | FLAG_DF | FLAG_AC,
};

FramePlace frame_place(Thread *thread, const Action *action, size_t red_zone_bytes) {
    const SignalState *state = signal_state(thread);
    GuestAddress stack_pointer = thread_machine(thread)->gpr[X86_RSP];
    GuestAddress top = stack_pointer - red_zone_bytes;
    if (action->flags & SA_ONSTACK && state->alternate.ss_size &&
        !is_on_alternate_stack(state, top))
        return (FramePlace){(uintptr_t)state->alternate.ss_sp + state->alternate.ss_size, true};
    return (FramePlace){top, is_on_alternate_stack(state, stack_pointer)};
}

bool frame_fits(Thread *thread, FramePlace place, GuestAddress start) {
    const stack_t *alternate = &signal_state(thread)->alternate;
    return !place.on_alternate || start - (uintptr_t)alternate->ss_sp - 1 < alternate->ss_size;
}

void frame_restore_flags(Machine *machine, uint64_t flags) {
    machine->flags = (machine->flags & ~(uint64_t)RESTORED_FLAGS) | (flags & RESTORED_FLAGS);
}

static void describe(Thread *thread, KernelContext *context, GuestAddress vectors, SignalSet mask) {
    const SignalState *state = signal_state(thread);
    const Machine *machine = thread_machine(thread);
    *context = (KernelContext){.flags = CONTEXT_FLAGS,
                               .stack = state->alternate,
                               .machine = {.pc = segments_code_offset(machine),
                                           .flags = machine->flags,
                                           .cs = segments_selector(machine, X86_CS),
                                           .ss = segments_selector(machine, X86_SS),
                                           .error = state->error,
                                           .trap = state->trap,
                                           .old_mask = mask,
                                           .fault_address = state->fault_address,
                                           .vectors = vectors},
                               .mask = mask};
    bool is_wide = machine_word_size(machine) == 8;
    for (int gpr = 0; gpr < X86_GPR_COUNT; gpr++)
        *context_gpr(context, gpr) =
            is_wide || gpr < X86_R8 ? machine->gpr[gpr] : machine->segments.parked[gpr - X86_R8];
}

static bool push_wide_frame(Thread *thread, const Caught *caught, const Action *action) {
    Machine *machine = thread_machine(thread);
    FramePlace place = frame_place(thread, action, RED_ZONE_BYTES);
    FrameImage image;
    size_t image_bytes = frame_image_describe(thread, &image, 0);
    GuestAddress vectors = align_down(place.top - image_bytes, 64);
    GuestAddress start = align_down(vectors - sizeof(KernelFrame), 16) - 8;

    KernelFrame frame = {.return_address = action->restorer, .info = caught->info};
    describe(thread, &frame.context, vectors, signal_state(thread)->mask);
    if (caught->restarts)
        frame.context.machine.flags |= FLAG_RF;
    size_t frame_bytes = action->flags & SA_SIGINFO ? sizeof frame : offsetof(KernelFrame, info);
    if (!(action->flags & ACTION_RESTORER) || !frame_fits(thread, place, start) ||
        !guest_write(vectors, &image, image_bytes) || !guest_write(start, &frame, frame_bytes))
        return false;

    segments_enter(machine, SELECTOR_CODE_64, SELECTOR_DATA, action->handler);
    machine->gpr[X86_RDI] = caught->info.si_signo;
    machine->gpr[X86_RSI] = start + offsetof(KernelFrame, info);
    machine->gpr[X86_RDX] = start + offsetof(KernelFrame, context);
    machine->gpr[X86_RAX] = 0;
    machine->gpr[X86_RSP] = start;
    return true;
}

bool frame_push(Thread *thread, const Caught *caught, const Action *action) {
    SignalState *state = signal_state(thread);
    Machine *machine = thread_machine(thread);
    if (!(action->flags & ACTION_I386 ? i386_frame_push : push_wide_frame)(thread, caught, action))
        return false;
    if (state->alternate.ss_flags & STACK_AUTODISARM)
        state->alternate = (stack_t){.ss_flags = SS_DISABLE};
    machine->flags &= ~(uint64_t)(FLAG_DF | FLAG_TF);
    frame_image_reset(machine);
    return true;
}

static long pop_wide_frame(Thread *thread) {
    Machine *machine = thread_machine(thread);
    KernelContext context;
    FrameImage image;
    if (!guest_read(&context, machine->gpr[X86_RSP], sizeof context) ||
        (context.machine.vectors && !frame_image_read(context.machine.vectors, &image)))
        return -EFAULT;
    uint16_t cs = context.machine.cs | 3, ss = context.machine.ss | 3;
    if (cs != SELECTOR_CODE_64 && !(segments_accept(X86_CS, cs) && segments_accept(X86_SS, ss)))
        return -EFAULT;
    if (signals_set_mask(thread, context.mask))
        return SYSCALL_NOT_STARTED;
    for (int gpr = 0; gpr < X86_GPR_COUNT; gpr++)
        machine->gpr[gpr] = *context_gpr(&context, gpr);
    signal_set_alternate_stack(signal_state(thread), context.stack, machine->gpr[X86_RSP]);
    segments_enter(machine, cs, ss, context.machine.pc);
    frame_restore_flags(machine, context.machine.flags);
    if (context.machine.vectors)
        frame_image_load(thread, &image);
    else
        machine_reset_vectors(machine);
    return 0;
}

long frame_pop(const Syscall *call) {
    if (call->abi == SYSCALL_ABI_32)
        return i386_frame_pop(call->thread, call->i386_number == I386_RT_SIGRETURN);
    return pop_wide_frame(call->thread);
}

void frame_go_native(Thread *thread, SignalSet mask) {
    if (machine_word_size(thread_machine(thread)) < 8)
        i386_frame_go_native(thread, mask);
    FrameImage image;
    KernelFrame frame;
    frame_image_describe(thread, &image, 0);
    describe(thread, &frame.context, (uintptr_t)&image, mask);
    gate_go_native(&frame.context, thread_machine(thread)->fs_base);
}
