/* New threads. The kernel gets the guest's own flags and id addresses, and only the stack and the
 * thread pointer are the engine's. */
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/fail.h"
#include "core/process.h"
#include "linux/thread/thread.h"
#include "linux/x86/gate.h"

static long read_clone3(Clone *clone) {
    struct clone_args *arguments = &clone->arguments;
    GuestAddress address = clone->call->arguments[0];
    uint64_t size = clone->call->arguments[1];
    uint8_t bytes[PAGE_BYTES] = {0};
    if (size > sizeof bytes)
        return -E2BIG;
    if (size < CLONE_ARGS_SIZE_VER0)
        return -EINVAL;
    if (!guest_read(bytes, address, size))
        return -EFAULT;
    for (size_t i = sizeof *arguments; i < size; i++)
        if (bytes[i])
            return -E2BIG;
    memcpy(arguments, bytes, sizeof *arguments);
    if (!arguments->stack != !arguments->stack_size || arguments->exit_signal > LAST_SIGNAL ||
        arguments->flags & CSIGNAL & ~CLONE_NEWTIME)
        return -EINVAL;
    arguments->stack += arguments->stack_size;
    return 0;
}

static long read_clone(Clone *clone) {
    const uint64_t *given = clone->call->arguments;
    switch (clone->call->number) {
    case SYS_clone3:
        return read_clone3(clone);
    case SYS_clone:
        clone->arguments = (struct clone_args){.flags = (uint32_t)given[0] & ~CSIGNAL,
                                               .exit_signal = given[0] & CSIGNAL,
                                               .stack = given[1],
                                               .parent_tid = given[2],
                                               .pidfd = given[2],
                                               .child_tid = given[3],
                                               .tls = given[4]};
        return 0;
    default:
        clone->arguments = (struct clone_args){
            .flags = clone->call->number == SYS_vfork ? CLONE_VM | CLONE_VFORK : 0,
            .exit_signal = SIGCHLD};
        return 0;
    }
}

void clone_prepare_machine(const Clone *clone, Machine *machine) {
    machine->gpr[X86_RAX] = 0;
    if (clone->arguments.stack)
        machine->gpr[X86_RSP] = clone->arguments.stack;
    if (clone->arguments.flags & CLONE_SETTLS && clone->call->abi == SYSCALL_ABI_64)
        machine->fs_base = clone->arguments.tls;
}

long clone_onto(const Clone *clone, char *stack_top, void *thread_pointer, void (*start)(void)) {
    struct clone_args real = clone->arguments;
    real.flags &= ~(CLONE_SETTLS | CLONE_CLEAR_SIGHAND);
    real.flags |= thread_pointer ? CLONE_SETTLS : 0;
    real.tls = (uintptr_t)thread_pointer;
    real.stack_size = PAGE_BYTES; /* only their sum matters */
    real.stack = align_down((uintptr_t)stack_top, 16) - real.stack_size;
    if (clone->call && clone->call->number == SYS_clone3)
        return gate_start_child(SYS_clone3, (uint64_t[6]){(uintptr_t)&real, sizeof real}, start);
    return gate_start_child(SYS_clone,
                            (uint64_t[6]){real.flags | real.exit_signal,
                                          real.stack + real.stack_size, real.parent_tid,
                                          real.child_tid, real.tls},
                            start);
}

void clone_take_actions(const Clone *clone, SystemThread *child, Actions *own) {
    if (clone->arguments.flags & CLONE_SIGHAND)
        return;
    *own = *child->signals.actions;
    child->signals.actions = own;
}

static void start_thread(void) {
    Thread *thread = current_thread();
    SystemThread *system = thread->system;
    system_thread_begin(thread);
    host_thread_begin(&system->block);
    if (system->clone_flags & CLONE_CLEAR_SIGHAND)
        signals_reset_handlers(system->signals.actions);
    signals_unblock(thread);
    thread_run(thread, system->clone_flags, system->block.stack_top);
}

static Thread *prepare_thread(const Clone *clone, Thread *parent, SystemThread *system) {
    uint64_t flags = clone->arguments.flags;
    Thread *thread = (Thread *)cpu_at(system->block.thread_pointer);
    memset(thread, 0, sizeof *thread);
    thread->system = system;
    thread->is_own_process = !(flags & CLONE_THREAD) || thread_borrows_memory(parent);
    thread->parent_system_id = parent->system_id;
    thread->process_id = flags & CLONE_THREAD ? parent->process_id : 0;
    system->clone_flags = flags | clone->arguments.exit_signal;
    system->identity = parent->system->identity;
    memset(&system->signals, 0, offsetof(SignalState, held_info));
    system->signals.actions = parent->system->signals.actions;
    system->signals.mask = parent->system->signals.mask;
    system->signals.alternate.ss_flags = SS_DISABLE;
    clone_take_actions(clone, system, &system->own_actions);
    return thread;
}

/* The program gets EAGAIN, which by itself would point at the system's limits. */
static void warn_of_refused_thread(bool has_memory) {
    static bool has_warned;
    if (__atomic_exchange_n(&has_warned, true, __ATOMIC_RELAXED))
        return;
    if (has_memory)
        warn_user("the program cannot start more than %d threads at a time; have it use fewer",
                  MAX_THREADS);
    else
        warn_user("out of memory for another thread; raise ulimit -v, or have the program use "
                  "fewer threads");
}

/* The child takes its creator's real mask, so all signals are blocked until it can catch them. */
static long clone_thread(const Clone *clone, Thread *parent, const Machine *state) {
    engine_lock();
    SystemThread *system = system_thread_take();
    Thread *thread = system ? prepare_thread(clone, parent, system) : NULL;
    bool registered = thread && thread_register(thread);
    engine_unlock();
    long result = -EAGAIN;
    if (!registered)
        warn_of_refused_thread(system);
    if (registered) {
        thread->cpu.machine = *state;
        if (clone->call)
            clone_prepare_machine(clone, &thread->cpu.machine);
        system->in_use = 1;
        SignalSet mask = signals_block_all_now();
        result =
            clone_onto(clone, system->block.stack_top, system->block.thread_pointer, start_thread);
        signals_set_real_mask(mask);
    }
    if (system && syscall_failed(result)) {
        engine_lock();
        if (registered)
            thread_unregister(thread);
        system->in_use = 0;
        system_thread_retire(system);
        engine_unlock();
    }
    return result;
}

long handle_clone(Syscall *call) {
    Clone clone = {.call = call};
    long result = read_clone(&clone);
    uint64_t flags = clone.arguments.flags;
    if (result)
        return result;
    if (flags & CLONE_VM && (flags & CLONE_THREAD || !(flags & CLONE_VFORK)))
        return clone_thread(&clone, call->thread, thread_machine(call->thread));
    /* A signal that is already caught belongs to the parent alone. */
    if (signals_block_all())
        return SYSCALL_NOT_STARTED;
    result = flags & CLONE_VM ? clone_borrowing_thread(&clone) : clone_process(&clone);
    signals_unblock(call->thread);
    return result;
}

bool engine_spawn_guest_thread(const Machine *start) {
    Clone clone = {.arguments.flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND |
                                      CLONE_THREAD | CLONE_SYSVSEM};
    Thread *parent = engine_thread() ? engine_thread() : first_thread;
    return parent && !syscall_failed(clone_thread(&clone, parent, start));
}
