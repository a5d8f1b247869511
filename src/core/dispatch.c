/* Where a thread comes whenever it leaves the cache: does what the exit asks for, attends to
 * signals and stops, and finds the code to go on with. */
#include "base/stats.h"
#include "core/activation.h"
#include "core/backend.h"
#include "core/counters.h"
#include "core/directory.h"
#include "core/first_run.h"
#include "core/process.h"
#include "core/system.h"
#include "core/translate.h"

/* The entry that the thread was heading for, and the branch that could be linked to it. */
typedef struct {
    unsigned kind;
    Link *from;
} Heading;

static void go_to(Thread *thread, Key key) {
    thread->cpu.machine.pc = key_address(key);
    thread->repeats_at = key_kind(key) == ENTRY_REPEAT ? key_address(key) : 0;
    thread->version = key_version(key) == VERSION_STEPPED ? 0 : key_version(key);
}

static Heading follow_link(Thread *thread, Link *link) {
    stats.link_exits++;
    go_to(thread, link->target);
    return (Heading){key_kind(link->target), link};
}

static Heading follow_miss(Thread *thread, unsigned kind) {
    stats.lookup_exits++;
    Key key = thread->cpu.machine.pc;
    /* Without versions in play, high bits are the guest's own, and make the address invalid. */
    bool has_version = key_version(key) == VERSION_STEPPED
                           ? backend_is_stepping(&thread->cpu.machine)
                           : thread->cpu.generation->has_versions;
    thread->version = 0;
    thread->repeats_at = 0;
    if (has_version && !key_mode(key) && !key_kind(key))
        go_to(thread, key);
    return (Heading){kind, NULL};
}

static void drop_stale_code(Thread *thread, Translation *translation) {
    engine_lock();
    translation_invalidate(thread->cpu.generation, translation);
    if (hooks.code_changed)
        hooks.code_changed(translation->start, translation->start + translation->size);
    engine_unlock();
}

static void serve(Thread *thread, const Exit *exit) {
    go_to(thread, exit->key);
    switch ((ExitKind)exit->kind) {
    case EXIT_SYSCALL:
        stats.syscall_exits++;
        thread->version = 0;
        thread->due_syscall = (DueSyscall){thread->cpu.machine.pc, exit->abi, exit->length};
        break;
    case EXIT_REQUEST:
        stats.full_call_exits++;
        /* fall through */
    case EXIT_ROOM:
        backend_run_request(thread, exit);
        break;
    case EXIT_EMULATE:
        stats.emulation_exits++;
        backend_emulate(thread, exit);
        break;
    case EXIT_STALE:
        drop_stale_code(thread, exit->translation);
        break;
    case EXIT_INTERCEPT:
        thread->version = 0;
        hooks.intercept(thread);
        break;
    case EXIT_FIRST_RUN:
        first_run_serve(thread->cpu.generation, (FirstRun *)exit);
        break;
    case EXIT_LEAVE:
        if (exit->pc_is_target)
            thread->cpu.machine.pc = thread->cpu.branch_target;
        break;
    case EXIT_LINK:
        break;
    }
}

static void attend(Thread *thread) {
    thread_take_attention(thread, ATTEND_FLUSH);
    if (thread_take_attention(thread, ATTEND_STOP)) {
        cache_leave();
        thread_halt(thread);
        thread_unhalt(thread);
    }
    bool detaches = thread_take_attention(thread, ATTEND_DETACH);
    if (thread_take_attention(thread, ATTEND_SIGNAL))
        system_deliver_signals(thread);
    if (detaches)
        process_detach_thread(thread);
}

static void make_due_syscall(Thread *thread) {
    DueSyscall due = thread->due_syscall;
    thread->due_syscall.pc = 0;
    cache_leave();
    if (!system_call(thread, due.abi, due.length))
        thread->due_syscall = due;
}

static void raise_here(Thread *thread, FaultKind kind) {
    SignalReport report = system_describe_fault(kind, thread->cpu.machine.pc);
    system_raise(thread, &report);
}

/* Null if the guest gets a fault instead. */
static CacheAddress find_code(Thread *thread, Heading heading) {
    const Machine *machine = &thread->cpu.machine;
    if (machine->pc != key_address(machine->pc)) {
        if (!system_emulate_at(thread))
            raise_here(thread, FAULT_FETCH);
        return NULL;
    }
    if (thread->is_in_prelude)
        system_check_prelude(thread);
    if (thread->is_uninstrumented)
        thread->version = VERSION_UNINSTRUMENTED;
    Key key = key_of(machine->pc, thread->version, heading.kind);
    if (thread->repeats_at && thread->repeats_at == machine->pc)
        key = key_as(key, ENTRY_REPEAT);
    if (thread->passes_interception)
        key = key_as(key, ENTRY_ORIGINAL);
    if (backend_is_stepping(machine))
        key = key_of(machine->pc, VERSION_STEPPED,
                     key_kind(key) >= ENTRY_REPEAT ? key_kind(key) : ENTRY_BODY);
    key |= mode_bits(backend_mode(machine));
    CacheAddress code = NULL;
    if (!heading.from && key == key_to_resume(key) && key)
        code = directory_find(cache_join(), key);
    return code ? code : translate(thread, key, heading.from);
}

/* These entries continue something that the tool has already seen start, which the pc alone does
 * not say. So a signal has to wait for the next boundary. */
static bool is_unfinished(const Thread *thread, Heading heading) {
    return heading.kind == ENTRY_CALL_SITE || thread->passes_interception;
}

static void proceed(Thread *thread, Heading heading) {
    Cpu *cpu = &thread->cpu;
    for (;; heading = (Heading){0}) {
        bool unfinished = is_unfinished(thread, heading);
        if (cpu->attention && !unfinished) {
            attend(thread);
        } else if (thread->due_syscall.pc && thread->due_syscall.pc == cpu->machine.pc) {
            make_due_syscall(thread);
        } else {
            thread->due_syscall.pc = 0;
            if (thread->activation)
                activation_check(thread);
            CacheAddress code = find_code(thread, heading);
            cpu->mid_trace = unfinished;
            thread->passes_interception = false;
            if (code) {
                backend_resume_at(thread, code, NULL);
                return;
            }
        }
    }
}

void dispatch(Thread *thread) {
    Cpu *cpu = &thread->cpu;
    uint32_t reason = cpu->exit;
    cpu->exit = EXIT_TO_PC;
    counters_fold(thread);

    Heading heading = {0};
    Key reached = 0; /* by an instruction that has run to its end */
    if (reason == EXIT_JUMP_MISS || reason == EXIT_RETURN_MISS) {
        reached = backend_is_stepping(&cpu->machine) ? cpu->machine.pc : 0;
        heading = follow_miss(thread, reason == EXIT_JUMP_MISS ? ENTRY_CHECKED : ENTRY_RETURN);
    } else if (reason != EXIT_TO_PC) {
        Exit *exit = cache_at(cpu->generation, reason);
        if (exit->kind == EXIT_LINK) {
            heading = follow_link(thread, (Link *)exit);
            reached = heading.from->target;
        } else {
            if (exit->kind == EXIT_LEAVE || exit->kind == EXIT_EMULATE)
                reached = exit->key;
            CacheOffset resume = exit->resume;
            serve(thread, exit);
            if (resume) {
                cpu->mid_trace = true;
                backend_resume_at(thread, cache_at(cpu->generation, resume), exit);
                return;
            }
        }
    }
    if (key_version(reached) == VERSION_STEPPED)
        raise_here(thread, FAULT_SINGLE_STEP);
    proceed(thread, heading);
}
