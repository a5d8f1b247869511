/* The engine's start in a process that is already running. The hatpin command holds every thread
 * still, and lends the first one to the engine and the tool's main. Nothing of the guest's but its
 * fault handlers and that thread's signal stack is touched before the engine reports ready. */
#include <linux/rseq.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/fail.h"
#include "core/system.h"
#include "linux/identity/identity.h"
#include "linux/thread/thread.h"
#include "x86/segments.h"
#include "x86/state.h"

Attachment *attachment;

Control hatpin_control = {.magic = CONTROL_MAGIC,
                          .self = (GuestAddress)&hatpin_control,
                          .guest_flag = (int64_t)offsetof(Thread, is_guest) - THREAD_STORAGE_BYTES};

/* A new thread's storage starts with this value, so the tool's own threads have it too. */
static __thread uint64_t thread_mark = CONTROL_MAGIC;

int engine_found_threads(void) {
    return attachment ? (int)attachment->thread_count : 0;
}

void engine_set_detach_status(int status) {
    hatpin_control.detach_status = status;
}

static void report(Stage stage) {
    RAW_SYSCALL(SYS_getpid, CONTROL_MAGIC, stage, &hatpin_control);
}

static void receive_descriptors(int sent[SENT_COUNT]) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(SENT_COUNT * sizeof(int))];
    char byte;
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    long size = RAW_SYSCALL(SYS_recvmsg, attachment->socket, &message, MSG_CMSG_CLOEXEC);
    if (size != 1 || message.msg_flags & MSG_CTRUNC)
        fail(EXIT_HATPIN_FAILED, "no descriptors are left for the tool's streams");
    memcpy(sent, CMSG_DATA(CMSG_FIRSTHDR(&message)), SENT_COUNT * sizeof(int));
    RAW_SYSCALL(SYS_close, attachment->socket);
}

void attach_begin(void) {
    hatpin_control.thread_mark = (char *)&thread_mark - (char *)__builtin_thread_pointer();
    attachment = guest_pointer(getauxval(AUXV_ATTACHMENT));
    if (!attachment)
        return;
    hatpin_control.attachment = (GuestAddress)attachment;
    attachment->private_descriptors = (GuestAddress)host_descriptor_bits();
    if (attachment->word_size == 4)
        host_confine_memory();
    int sent[SENT_COUNT];
    receive_descriptors(sent);
    host_adopt_streams(sent[SENT_OUTPUT], sent[SENT_ERRORS]);
    host_begin_visit(host_descriptor_hide(sent[SENT_DIRECTORY]), &attachment->memory);
    for (int number = 1; number <= LAST_SIGNAL; number++)
        if (FAULT_SIGNALS & SIGNAL_BIT(number))
            RAW_SYSCALL(SYS_rt_sigaction, number, NULL, &attachment->fault_actions[number],
                        sizeof(SignalSet));
    RAW_SYSCALL(SYS_sigaltstack, NULL, &attachment->alternate_stack);
    report(STAGE_BEGUN);
}

static void take_state(Thread *thread, const FoundThread *found) {
    Machine *machine = thread_machine(thread);
    *machine = found->machine;
    machine_expand_vectors(machine);
    machine_vectors_changed(machine);
    thread->was_found = true;
    thread->system->signals.mask = found->mask;
    if (found->rseq_area)
        thread->cpu.restart_word = guest_pointer(found->rseq_area + offsetof(struct rseq, rseq_cs));
}

/* On the thread itself, since each has descriptors of its own. */
static void take_segments(Machine *machine, const FoundThread *found) {
    if (found->cs == SELECTOR_CODE_64 && engine_word_size() == 8)
        return;
    memcpy(machine->segments.parked, &machine->gpr[X86_R8], sizeof machine->segments.parked);
    segments_enter(machine, found->cs, found->ss, machine->pc);
    if (found->cs == SELECTOR_CODE_64)
        return;
    for (int gpr = 0; gpr < X86_R8; gpr++)
        machine->gpr[gpr] = (uint32_t)machine->gpr[gpr];
    machine->segments.fs = found->fs;
    segments_review(machine);
}

static void greet(Thread *thread, const FoundThread *found) {
    take_segments(thread_machine(thread), found);
    if (found->restart)
        found_call_begin(thread, found->restart);
    CALL_HOOK(thread_attach, thread, &signal_state(thread)->mask);
    signals_unblock(thread);
}

/* Tools count on thread 0 being the first that they hear of. The others wait for that, and so for
 * the engine's signal handlers too. */
static void enter_thread(const FoundThread *found) {
    Thread *thread = current_thread();
    SystemThread *system = thread->system;
    RAW_SYSCALL(SYS_sigaltstack, NULL, &system->signals.alternate);
    system_thread_begin(thread);
    while (!__atomic_load_n(&hatpin_control.threads_announced, __ATOMIC_SEQ_CST))
        system_wait(&hatpin_control.threads_announced, 0, -1);
    system->signals.actions = signals_process_actions();
    signals_set_real_mask(~FAULT_SIGNALS);
    host_thread_begin(&system->block);
    greet(thread, found);
    thread_run(thread, 0, system->block.stack_top);
}

void system_found_thread_announced(void) {
    if (!__atomic_fetch_add(&hatpin_control.threads_announced, 1, __ATOMIC_SEQ_CST))
        system_wake(&hatpin_control.threads_announced);
}

/* Each stop for the command costs as much as a whole block, so it does not watch these calls. */
static void make_thread_blocks(SystemThread **systems) {
    report(STAGE_UNWATCHED);
    for (size_t i = 1; i < attachment->thread_count && (systems[i] = system_thread_take()); i++)
        continue;
    __asm__ volatile("int3" : : : "memory");
}

static void prepare_thread(FoundThread *found, SystemThread *system, const Thread *first) {
    Thread *thread = (Thread *)cpu_at(system->block.thread_pointer);
    thread->system = system;
    thread->process_id = first->process_id;
    system->in_use = 1;
    if (!thread_register(thread))
        fail(EXIT_HATPIN_FAILED, "the process has more than %d threads; attach when it has fewer",
             MAX_THREADS);
    take_state(thread, found);
    found->thread_pointer = (GuestAddress)system->block.thread_pointer;
    found->stack_top = (GuestAddress)system->block.stack_top;
}

void attach_take_threads(Thread *first) {
    take_state(first, &attachment->threads[0]);
    signal_state(first)->alternate = attachment->alternate_stack;
    SystemThread **systems = must_have(calloc(attachment->thread_count, sizeof(SystemThread *)));
    make_thread_blocks(systems);
    for (size_t i = 1; i < attachment->thread_count; i++)
        prepare_thread(&attachment->threads[i], must_have(systems[i]), first);
    free(systems);
    attachment->thread_entry = (GuestAddress)enter_thread;
    report(STAGE_READY);
    limits_start();
    signals_start(signal_state(first));
    greet(first, &attachment->threads[0]);
}
