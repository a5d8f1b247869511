#include "core/activation.h"

#include <setjmp.h>

#include "base/fail.h"
#include "core/backend.h"
#include "core/system.h"

/* Guest code returns to this address, where nothing can be mapped. */
enum { RETURN_ADDRESS = 0xca1 };
/* A stack pointer further above the call's than this is on another stack. */
enum { SAME_STACK_BYTES = 1 << 20, STACK_GAP_BYTES = 1024 };

typedef struct Activation {
    Cpu caller;
    struct Activation *outer;
    GuestAddress guest_stack;
    uint16_t version; /* this and the next are the caller's */
    bool is_uninstrumented;
    jmp_buf returned;
} Activation;

static void hold_generation(Generation *generation, int change) {
    engine_lock();
    if (generation)
        generation->activations += change;
    engine_unlock();
}

static void forget_innermost(Thread *thread) {
    Activation *activation = thread->activation;
    thread->activation = activation->outer;
    thread->version = activation->version;
    thread->is_uninstrumented = activation->is_uninstrumented;
    thread->cpu.stack_top = activation->caller.stack_top;
    hold_generation(activation->caller.generation, -1);
    if (thread->detach_deferred && !thread->activation)
        thread_attend(thread, ATTEND_DETACH);
}

void activations_abandon(Thread *thread) {
    while (thread->activation)
        forget_innermost(thread);
}

static bool has_passed(const Activation *activation, GuestAddress stack) {
    return activation && stack - activation->guest_stack < SAME_STACK_BYTES;
}

/* Whether longjmp or an exception has taken the guest past the innermost call. A function may pop
 * its return address early, and may pop its arguments as it returns. */
static bool is_unwound(const Activation *innermost, GuestAddress stack, bool returned) {
    return returned ? has_passed(innermost->outer, stack - 1) : has_passed(innermost, stack - 16);
}

void activation_check(Thread *thread) {
    GuestAddress stack = backend_stack_pointer(&thread->cpu.machine);
    bool returned = thread->cpu.machine.pc == RETURN_ADDRESS;
    while (thread->activation && is_unwound(thread->activation, stack, returned))
        forget_innermost(thread);
    if (returned && thread->activation)
        _longjmp(thread->activation->returned, 1);
}

static Thread *guest_caller(const char *call) {
    TOOL_CHECK(engine_thread(),
               "%s: this is not a thread of the program; call it from an "
               "analysis or replacement routine",
               call);
    return current_thread();
}

static _Noreturn void run_from(Thread *thread, const Machine *state) {
    if (state != &thread->cpu.machine)
        thread->cpu.machine = *state;
    thread->version = 0;
    thread->repeats_at = 0;
    thread->due_syscall.pc = 0;
    engine_unlock_all();
    backend_enter_dispatcher();
}

static void restore_caller(Thread *thread, const Cpu *caller) {
    Cpu *cpu = &thread->cpu;
    cpu->machine = caller->machine;
    cpu->branch_target = caller->branch_target;
    cpu->if_result = caller->if_result;
    cpu->saved_flags = caller->saved_flags;
    cpu->interrupted_return = caller->interrupted_return;
    cpu->side = caller->side;
    __builtin_memcpy(cpu->saved_xmm, caller->saved_xmm, sizeof cpu->saved_xmm);
    __atomic_store_n(&cpu->generation, caller->generation, __ATOMIC_SEQ_CST);
    forget_innermost(thread);
    __atomic_store_n(&cpu->place, caller->place, __ATOMIC_SEQ_CST);
    /* A flush meanwhile must not leave the caller looping in old code. */
    if (cpu->generation && cpu->generation != cache_newest())
        thread_attend(thread, ATTEND_FLUSH);
    if (cpu->attention)
        thread_interrupt(thread, 0);
}

/* The compiler may put any of the caller's variables below its Activation. */
static __attribute__((noinline)) char *below_callers_frame(void) {
    return (char *)align_down((uintptr_t)__builtin_frame_address(0) - STACK_GAP_BYTES, 16);
}

void engine_call_guest(Machine *state, bool instrumented) {
    Thread *thread = guest_caller("PIN_CallApplicationFunction");
    TOOL_CHECK(backend_set_return_address(state, RETURN_ADDRESS),
               "PIN_CallApplicationFunction: the context's stack is not writable; pass the context "
               "that the routine received");
    Activation activation = {.outer = thread->activation,
                             .guest_stack = backend_stack_pointer(state),
                             .version = thread->version,
                             .is_uninstrumented = thread->is_uninstrumented,
                             .caller = thread->cpu};
    /* From here on a signal must not take the new stack for that of a light call. */
    __atomic_store_n(&thread->cpu.place, PLACE_ENGINE, __ATOMIC_SEQ_CST);
    activation.caller.interrupted_return = thread->cpu.interrupted_return;
    hold_generation(activation.caller.generation, 1);
    const int lock_depth = engine_unlock_all();
    if (!_setjmp(activation.returned)) {
        thread->activation = &activation;
        thread->is_uninstrumented = !instrumented;
        thread->cpu.stack_top = below_callers_frame();
        thread->passes_interception = hooks.intercepts != NULL;
        run_from(thread, state);
    }
    Machine result = thread->cpu.machine;
    restore_caller(thread, &activation.caller);
    *state = result;
    engine_relock(lock_depth);
}

void engine_execute_at(const Machine *state) {
    run_from(guest_caller("PIN_ExecuteAt"), state);
}

void engine_raise(const Machine *state, const SignalReport *report) {
    Thread *thread = guest_caller("PIN_RaiseException");
    system_raise(thread, report);
    run_from(thread, state);
}

void engine_pass_interception(Thread *thread) {
    thread->passes_interception = true;
}
