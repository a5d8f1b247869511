/* What a thread needs of the engine, from its start to its end. */
#include <stdlib.h>
#include <sys/syscall.h>

#include "base/fail.h"
#include "core/process.h"
#include "core/system.h"
#include "linux/signal/catch.h"
#include "linux/thread/thread.h"
#include "linux/x86/gate.h"

enum { THREAD_STACK_BYTES = 2 << 20 };

static SystemThread *spares;

SignalState *signal_state(Thread *thread) {
    return &thread->system->signals;
}

ThreadIdentity *thread_identity(Thread *thread) {
    return &thread->system->identity;
}

/* The record lies above the signal stack, in one mapping. */
static SystemThread *allocate(void) {
    char *memory = system_map_data(SIGNAL_STACK_BYTES + sizeof(SystemThread));
    if (!memory)
        return NULL;
    SystemThread *system = (SystemThread *)(memory + SIGNAL_STACK_BYTES);
    system->signal_stack = memory;
    return system;
}

SystemThread *system_thread_take(void) {
    for (SystemThread **place = &spares; *place; place = &(*place)->next_spare) {
        SystemThread *spare = *place;
        if (!__atomic_load_n(&spare->in_use, __ATOMIC_ACQUIRE)) {
            *place = spare->next_spare;
            return spare;
        }
    }
    SystemThread *system = allocate();
    if (system && !host_thread_block_create(&system->block, THREAD_STACK_BYTES)) {
        system_unmap(system->signal_stack, SIGNAL_STACK_BYTES + sizeof *system);
        return NULL;
    }
    return system;
}

void system_thread_retire(SystemThread *system) {
    if (!system->block.thread_pointer)
        return;
    system->next_spare = spares;
    spares = system;
}

void system_thread_begin(Thread *thread) {
    thread->system_id = (int)RAW_SYSCALL(SYS_gettid);
    thread->process_id = (int)RAW_SYSCALL(SYS_getpid);
    stack_t stack = {.ss_sp = thread->system->signal_stack, .ss_size = SIGNAL_STACK_BYTES};
    RAW_SYSCALL(SYS_sigaltstack, &stack, NULL);
}

void system_first_thread_begin(void) {
    Thread *thread = current_thread();
    thread->system = must_have(allocate());
    system_thread_begin(thread);
    SignalState *state = signal_state(thread);
    SignalSet faults = FAULT_SIGNALS;
    state->alternate.ss_flags = SS_DISABLE;
    signals_catch_faults();
    RAW_SYSCALL(SYS_rt_sigprocmask, SIG_UNBLOCK, &faults, &state->mask, sizeof faults);
}

void thread_exit(Thread *thread, int status) {
    SystemThread *system = thread->system;
    if (thread->is_lent)
        system_exit(status);
    signals_set_real_mask(~FAULT_SIGNALS);
    if (!process_end_thread(thread, status))
        engine_exit(status);
    host_thread_end();
    engine_lock();
    system_thread_retire(system);
    engine_unlock();
    signals_block_all_now();
    gate_exit_thread(&system->in_use, status);
}

long handle_exit(Syscall *call) {
    /* A signal for the whole process must not end with the thread that happened to catch it. */
    if (signals_block_all())
        return SYSCALL_NOT_STARTED;
    thread_exit(call->thread, (int)call->arguments[0]);
}

long handle_exit_group(Syscall *call) {
    if (thread_borrows_memory(call->thread))
        return handle_exit(call);
    if (signals_block_all())
        return SYSCALL_NOT_STARTED;
    engine_exit((int)call->arguments[0]);
}
