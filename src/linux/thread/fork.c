/* New processes: one with a copy of our memory, and one that borrows it while its parent waits. */
#include <errno.h>
#include <sys/syscall.h>

#include "base/options.h"
#include "core/backend.h"
#include "core/counters.h"
#include "core/process.h"
#include "linux/thread/thread.h"
#include "linux/wine/wine.h"

enum { STACK_GAP_BYTES = 1024 };

void thread_survive_fork(Thread *self) {
    SystemThread *system = self->system;
    FOR_EACH_THREAD(thread) {
        if (thread != self) {
            thread->system->in_use = 0;
            system_thread_retire(thread->system);
        }
    }
    threads_keep_only(self);
    threads_forget_stop();
    self->parent_system_id = self->system_id;
    self->is_own_process = self->is_lent = false;
    self->interrupt_in_flight = 0;
    system_thread_begin(self);
    process_note_system_id(self->process_id);
    system->signals.held = 0;
}

static void become_forked_child(const Clone *clone, Thread *self) {
    thread_survive_fork(self);
    if (clone->arguments.flags & CLONE_CLEAR_SIGHAND)
        signals_reset_handlers(self->system->signals.actions);
    clone_prepare_machine(clone, thread_machine(self));
    if (wine_is_guest())
        wine_hide_forked_child(self);
}

static bool needs_clone3(const struct clone_args *arguments) {
    return arguments->set_tid_size || arguments->flags & ~(UINT32_MAX | CLONE_CLEAR_SIGHAND) ||
           arguments->flags & CSIGNAL ||
           (arguments->flags & CLONE_PIDFD && arguments->flags & CLONE_PARENT_SETTID);
}

/* The child must inherit no lock that another thread holds. The engine's is taken, libc's are its
 * fork's business, and the tool's are free once the other threads stand outside its code. */
long clone_process(const Clone *clone) {
    const struct clone_args *arguments = &clone->arguments;
    Thread *self = clone->call->thread;
    if (clone->call->number == SYS_clone3 && needs_clone3(arguments))
        return -ENOSYS;
    bool stops_others = options.tool_file && !thread_borrows_memory(self);
    if (stops_others)
        threads_stop_patiently();
    engine_lock();
    bool is_shown = !wine_is_guest();
    if (hooks.fork && is_shown)
        hooks.fork(self, FORK_BEFORE);
    GuestAddress parent_word =
        arguments->flags & CLONE_PIDFD ? arguments->pidfd : arguments->parent_tid;
    long result = host_fork(((uint32_t)arguments->flags & ~CLONE_SETTLS) | arguments->exit_signal,
                            guest_pointer(parent_word), guest_pointer(arguments->child_tid));
    if (!result)
        become_forked_child(clone, self);
    thread_machine(self)->gpr[X86_RAX] = result;
    if (hooks.fork && is_shown)
        hooks.fork(self, result ? FORK_IN_PARENT : FORK_IN_CHILD);
    engine_unlock();
    if (stops_others && result)
        engine_resume_threads();
    return (long)thread_machine(self)->gpr[X86_RAX];
}

static void start_borrowing_child(void) {
    Thread *thread = current_thread();
    system_thread_begin(thread);
    if (thread->system->clone_flags & CLONE_CLEAR_SIGHAND)
        signals_reset_handlers(signal_state(thread)->actions);
    signals_unblock(thread);
    backend_enter_dispatcher();
}

/* The parent cannot run meanwhile, so the child takes over its Thread, and with it the tool's data
 * for that thread, further down the same stack. */
long clone_borrowing_thread(const Clone *clone) {
    Thread *thread = clone->call->thread;
    SystemThread *system = thread->system;
    Thread parent = *thread;
    SystemThread parent_system = *system;
    Actions child_actions;

    engine_lock();
    clone_take_actions(clone, system, &child_actions);
    thread->is_lent = true;
    engine_unlock();
    system->clone_flags = clone->arguments.flags;
    system->signals.held = 0;
    thread->activation = NULL;
    clone_prepare_machine(clone, thread_machine(thread));
    char *here;
    __asm__("mov %%rsp, %0" : "=r"(here));
    thread->cpu.stack_top = (char *)align_down((uintptr_t)here - STACK_GAP_BYTES, 16);

    long result = clone_onto(clone, thread->cpu.stack_top, NULL, start_borrowing_child);

    thread->cpu.place = PLACE_ENGINE;
    engine_unlock_all(); /* in case the child was killed */
    counters_fold(thread);
    engine_lock();
    *system = parent_system;
    thread->cpu.machine = parent.cpu.machine;
    thread->cpu.stack_top = parent.cpu.stack_top;
    thread->activation = parent.activation;
    thread->due_syscall = parent.due_syscall;
    thread->version = parent.version;
    thread->system_id = parent.system_id;
    thread->process_id = parent.process_id;
    thread->is_lent = parent.is_lent;
    thread->interrupt_in_flight = 0;
    thread_attend(thread, ATTEND_STOP | (thread->detach_deferred ? ATTEND_DETACH : 0));
    engine_unlock();
    return result;
}
