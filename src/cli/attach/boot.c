/* Starts the engine and the tool on one borrowed thread while the others stand still. Each system
 * call of that thread is watched, so an exit or a crash can be caught and all of it undone. Only
 * when the engine reports ready do the other threads get new registers. */
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/fail.h"
#include "cli/attach/attach.h"
#include "cli/attach/restarted.h"
#include "linux/i386/i386.h"

typedef struct {
    Halt halt;
    size_t guest_threads;
    Maps maps_before;
    Numbers descriptors_before;
    Room room;
    bool has_suggested_place; /* for the mmap that is under way */
    bool has_waited; /* in a call that replaces the kernel's record of an interrupted one */
    LoadedEngine loaded;
    GuestAddress control; /* 0 until the engine has begun */
    char complaint[512];  /* from the dynamic loader */
} Boot;

static _Noreturn void refuse(Halt *halt, const char *message) {
    halt_release(halt);
    fail(EXIT_HATPIN_FAILED, "%s", message);
}

static void check_engine(Target *target) {
    Engine engine = engine_find(target);
    if (engine.control && engine_state(target, &engine) != ENGINE_DETACHED)
        fail(EXIT_HATPIN_FAILED, "process %d is already under hatpin; run hatpin detach %d first",
             target->id, target->id);
    if (engine.control)
        detach(target, &engine);
}

static void check_seccomp(Halt *halt, int thread, bool despite_seccomp) {
    int id = halt->target->id;
    uint64_t mode = status_number(thread, "Seccomp", 10);
    if (mode == SECCOMP_MODE_STRICT)
        refuse(halt, text_format("process %d is in strict seccomp mode, which allows hatpin "
                                 "nothing; launch it under hatpin instead",
                                 id));
    if (mode && !despite_seccomp)
        refuse(halt, text_format("process %d has a seccomp filter, which may kill it for the "
                                 "engine's system calls; add --force to take that risk",
                                 id));
}

/* Before the pause, since /proc is slow. */
static void check_running_threads(Halt *halt, bool despite_seccomp) {
    Numbers ids = target_threads(halt->target);
    for (size_t i = 0; i < ids.count; i++)
        check_seccomp(halt, ids.items[i], despite_seccomp);
    free(ids.items);
}

static void check_stopped_threads(Halt *halt, bool despite_seccomp) {
    int id = halt->target->id;
    if (!halt->count || target_has_changed(halt->target))
        refuse(halt, target_change_message(halt->target));
    if (halt->job_is_stopped)
        refuse(halt, text_format("process %d is stopped; let it go on with kill -CONT first", id));
    check_seccomp(halt, halt->threads[0].id, despite_seccomp);
}

/* While the guest stands still, all that is new is the engine's. */
static Ledger *new_memory(const Boot *boot) {
    Ledger *ledger = must_have(calloc(1, sizeof *ledger));
    Maps now = target_maps(boot->halt.target);
    const Mapping *old = boot->maps_before.items, *last = old + boot->maps_before.count;
    FOR_EACH_MAPPING(mapping, &now) {
        for (GuestAddress at = mapping->start; at < mapping->end;) {
            while (old < last && old->end <= at)
                old++;
            bool overlaps = old < last && old->start < mapping->end;
            if (!overlaps || old->start > at)
                ledger_add(ledger, at, overlaps ? old->start : mapping->end);
            at = overlaps ? old->end : mapping->end;
        }
    }
    maps_free(&now);
    return ledger;
}

static void hand_over_ledger(const Boot *boot) {
    Ledger *ledger = new_memory(boot);
    target_write(boot->halt.target, boot->loaded.attachment + offsetof(Attachment, memory), ledger,
                 offsetof(Ledger, entries[ledger->count]));
    free(ledger);
}

/* In place. Only a 32-bit call gives a handler its 32-bit frame back. */
static void narrow_signal_state(const Target *target, GuestAddress saved) {
    for (int number = 1; number <= LAST_SIGNAL; number++) {
        Action wide;
        GuestAddress place = saved + offsetof(Attachment, fault_actions[number]);
        target_read(target, &wide, place, sizeof wide);
        target_write(target, place,
                     &(NarrowAction){wide.handler, wide.flags, wide.restorer, wide.mask},
                     sizeof(NarrowAction));
    }
    stack_t stack;
    READ_FIELD(target, &stack, saved, Attachment, alternate_stack);
    uint32_t narrow[] = {(uintptr_t)stack.ss_sp, stack.ss_flags, stack.ss_size};
    target_write(target, saved + offsetof(Attachment, alternate_stack), narrow, sizeof narrow);
}

static void restore_signal_state(Boot *boot) {
    GuestAddress saved = boot->loaded.attachment;
    if (boot->halt.target->word_size == 4)
        narrow_signal_state(boot->halt.target, saved);
    for (int number = 1; number <= LAST_SIGNAL; number++)
        if (FAULT_SIGNALS & SIGNAL_BIT(number))
            HALT_CALL(&boot->halt, SYS_rt_sigaction, number,
                      saved + offsetof(Attachment, fault_actions[number]), 0, sizeof(SignalSet));
    HALT_CALL(&boot->halt, SYS_sigaltstack, saved + offsetof(Attachment, alternate_stack));
}

/* Both lists are in ascending order. */
static void close_new_descriptors(Boot *boot) {
    Numbers before = boot->descriptors_before, now = target_descriptors(boot->halt.target);
    for (size_t i = 0, old = 0; i < now.count; i++) {
        while (old < before.count && before.items[old] < now.items[i])
            old++;
        if (old == before.count || before.items[old] != now.items[i])
            HALT_CALL(&boot->halt, SYS_close, now.items[i]);
    }
    free(now.items);
}

/* A null message means that the engine has printed one. */
static _Noreturn void give_up(Boot *boot, const char *message) {
    halt_all(&boot->halt);
    while (boot->halt.count > boot->guest_threads)
        halt_end_thread(&boot->halt, boot->halt.count - 1);
    if (boot->control)
        restore_signal_state(boot);
    if (boot->has_waited)
        restart_without_record(boot->halt.target, &boot->halt.threads[0].registers);
    close_new_descriptors(boot);
    unmap_all(&boot->halt, new_memory(boot));
    if (message)
        refuse(&boot->halt, message);
    halt_release(&boot->halt);
    exit(EXIT_HATPIN_FAILED);
}

static _Noreturn void give_up_at_exit(Boot *boot, int status) {
    int id = boot->halt.target->id;
    if (!boot->control)
        give_up(boot, text_format("the engine cannot start in process %d: %s; check what that "
                                  "process can reach",
                                  id, boot->complaint));
    give_up(boot, status == EXIT_HATPIN_FAILED
                      ? NULL
                      : text_format("the tool ended with status %d before it had started, and "
                                    "process %d runs on without it; check the tool's options",
                                    status, id));
}

/* It would go to the guest's standard error. */
static void keep_complaint(Boot *boot, const Registers *call) {
    const Target *target = boot->halt.target;
    struct iovec piece = {guest_pointer(call->rsi), call->rdx};
    bool is_vector = call->orig_rax == SYS_writev;
    for (size_t i = 0; i < (is_vector ? call->rdx : 1); i++) {
        size_t used = strlen(boot->complaint);
        if (is_vector)
            target_read(target, &piece, call->rsi + i * sizeof piece, sizeof piece);
        target_read(target, boot->complaint + used, (uintptr_t)piece.iov_base,
                    MIN(piece.iov_len, sizeof boot->complaint - used - 1));
    }
    *strchrnul(boot->complaint, '\n') = 0;
}

static void suggest_place(Boot *boot, Registers call) {
    if (call.rdi || call.r10 & (MAP_FIXED | MAP_32BIT))
        return;
    call.rdi = room_take(&boot->room, call.rsi);
    halt_set_registers(&boot->halt, &call);
    boot->has_suggested_place = true;
}

/* The caller counts on its argument staying in the register. */
static void withdraw_suggestion(Boot *boot) {
    Registers call = halt_registers(&boot->halt);
    call.rdi = 0;
    halt_set_registers(&boot->halt, &call);
    boot->has_suggested_place = false;
}

/* Returns true once the engine is ready. */
static bool watch_call(Boot *boot) {
    Registers call = halt_registers(&boot->halt);
    boot->has_waited |= call_touches_record((long)call.orig_rax);
    switch (call.orig_rax) {
    case SYS_exit:
    case SYS_exit_group:
        give_up_at_exit(boot, (int)call.rdi);
    case SYS_getpid:
        if (call.rdi == CONTROL_MAGIC && call.rsi == STAGE_BEGUN) {
            boot->control = call.rdx;
            hand_over_ledger(boot);
        }
        boot->halt.skips_calls = call.rdi == CONTROL_MAGIC && call.rsi == STAGE_UNWATCHED;
        return call.rdi == CONTROL_MAGIC && call.rsi == STAGE_READY;
    case SYS_mmap:
        suggest_place(boot, call);
        return false;
    case SYS_write:
    case SYS_writev:
        if (boot->control)
            return false;
        keep_complaint(boot, &call);
        break;
    case SYS_set_tid_address: /* these two stay the guest's */
    case SYS_set_robust_list:
        break;
    default:
        return false;
    }
    call.orig_rax = SYS_gettid; /* does nothing, and answers as set_tid_address would */
    halt_set_registers(&boot->halt, &call);
    return false;
}

/* The engine's handler reports a crash, and then takes itself away to die of the signal. */
static bool engine_handles(const Boot *boot, int signal) {
    return boot->control && SIGNAL_BIT(signal) & FAULT_SIGNALS &
                                status_number(boot->halt.target->thread, "SigCgt", 16);
}

static void run_until_ready(Boot *boot) {
    int id = boot->halt.target->id;
    tracee_aim(&boot->halt.threads[0], (Aim){.pc = boot->loaded.entry,
                                             .stack_pointer = boot->loaded.stack_pointer,
                                             .open = FAULT_SIGNALS});
    for (Stop stop = {0};;) {
        stop = halt_step(&boot->halt, stop.signal, true);
        if (boot->halt.skips_calls && stop.signal == SIGTRAP)
            stop = (Stop){.kind = STOP_EXIT};
        boot->halt.skips_calls = false;
        if (stop.kind == STOP_GONE)
            fail(EXIT_HATPIN_FAILED, "process %d ended while hatpin attached to it", id);
        if (stop.kind == STOP_INTERRUPTED)
            give_up(boot, text_format("interrupted; process %d runs on without the tool", id));
        if (stop.kind == STOP_OWN_SIGNAL && !engine_handles(boot, stop.signal))
            give_up(boot, text_format("the tool died of SIG%s before it had started, and process "
                                      "%d runs on without it; debug it on a launched program",
                                      sigabbrev_np(stop.signal), id));
        if (stop.kind == STOP_EXIT && boot->has_suggested_place)
            withdraw_suggestion(boot);
        if (stop.kind == STOP_ENTRY && !stop.is_narrow && watch_call(boot))
            return;
    }
}

static void hand_over_threads(Boot *boot) {
    const Target *target = boot->halt.target;
    GuestAddress entry = 0;
    READ_FIELD(target, &entry, boot->loaded.attachment, Attachment, thread_entry);
    for (size_t i = 1; i < boot->halt.count; i++) {
        FoundThread found;
        GuestAddress place = boot->loaded.attachment + offsetof(Attachment, threads[i]);
        target_read(target, &found, place, sizeof found);
        tracee_aim(&boot->halt.threads[i],
                   (Aim){.pc = entry,
                         .stack_pointer = found.stack_top - sizeof entry /* as if called */,
                         .thread_pointer = found.thread_pointer,
                         .argument = place});
    }
    halt_let_go(&boot->halt);
}

static void await_announcements(const Boot *boot) {
    uint32_t announced;
    while (READ_FIELD(boot->halt.target, &announced, boot->control, Control, threads_announced) &&
           announced < boot->guest_threads && !user_interrupted)
        nap(0.0005);
}

Engine attach(Target *target, const EngineCommand *command, bool despite_seccomp) {
    Boot boot = {.halt.target = target};
    check_engine(target);
    load_check_files(target, command);
    check_running_threads(&boot.halt, despite_seccomp);
    halt_all(&boot.halt);
    check_stopped_threads(&boot.halt, despite_seccomp);
    if (engine_find(target).control)
        refuse(&boot.halt, text_format("another hatpin has just entered process %d; run hatpin "
                                       "detach %d first",
                                       target->id, target->id));
    if (!halt_borrow_first(&boot.halt, NULL))
        refuse(&boot.halt, text_format("process %d has no code that makes a system call; launch "
                                       "it under hatpin instead",
                                       target->id));
    boot.guest_threads = boot.halt.count;
    boot.maps_before = target_maps(target);
    boot.room = room_find(&boot.maps_before, target->word_size);
    boot.descriptors_before = target_descriptors(target);
    const char *problem = load_engine(&boot.halt, &boot.room, command, &boot.loaded);
    if (problem)
        give_up(&boot, problem);
    run_until_ready(&boot);
    hand_over_threads(&boot);
    await_announcements(&boot);
    return (Engine){boot.control, boot.loaded.attachment};
}
