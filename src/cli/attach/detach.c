/* Asks an engine to leave, and clears away what it cannot clear itself: the memory that it stands
 * on, and the tool's own threads. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fail.h"
#include "cli/attach/attach.h"
#include "host/host.h"

static const double POLL_SECONDS = 0.001;

static bool read_control(const Target *target, GuestAddress address, Control *control) {
    return target_read(target, control, address, sizeof *control) &&
           control->magic == CONTROL_MAGIC && control->self == address;
}

Engine engine_find(const Target *target) {
    Maps maps = target_maps(target);
    Engine found = {0};
    FOR_EACH_MAPPING(mapping, &maps) {
        Elf64_Ehdr header;
        Control control;
        if (mapping->offset || strcmp(basename(mapping->path), "libhatpin.so") != 0 ||
            !target_read(target, &header, mapping->start, sizeof header) ||
            !read_control(target, mapping->start + header.e_entry, &control))
            continue;
        if (control.state != ENGINE_DETACHED || (control.attachment && !found.control))
            found = (Engine){control.self, control.attachment};
    }
    maps_free(&maps);
    return found;
}

EngineState engine_state(const Target *target, const Engine *engine) {
    Control control;
    return read_control(target, engine->control, &control) ? control.state : ENGINE_DETACHED;
}

typedef enum { ROLE_NATIVE, ROLE_GUEST, ROLE_TOOL } Role;

static Role role_of(const Target *target, const Engine *engine, const Tracee *tracee) {
    GuestAddress storage = tracee->registers.fs_base;
    Control control;
    uint64_t mark = 0;
    bool is_guest = false;
    if (!read_control(target, engine->control, &control) ||
        !target_read(target, &mark, storage + control.thread_mark, sizeof mark) ||
        !target_read(target, &is_guest, storage + control.guest_flag, sizeof is_guest) ||
        mark != CONTROL_MAGIC)
        return ROLE_NATIVE;
    return is_guest ? ROLE_GUEST : ROLE_TOOL;
}

/* Natively the signal would be fatal. A stopped thread that has yet to see a detach cannot go
 * native before it takes the signal, nor let the others. One that has it blocked may be about to
 * exec, which would leave it pending for the next program. */
static bool request_on(Target *target, const Engine *engine, int thread) {
    Halt halt = {.target = target, .waits_its_turn = true};
    if (!halt_thread(&halt, thread))
        return false;
    bool is_stopped = halt.job_is_stopped;
    siginfo_t info = {.si_signo = INTERRUPT_SIGNAL, .si_code = SI_QUEUE};
    info.si_ptr = guest_pointer(engine->control);
    bool is_due = !is_stopped && engine_state(target, engine) == ENGINE_RUNNING &&
                  role_of(target, engine, &halt.threads[0]) == ROLE_GUEST &&
                  !(halt.threads[0].mask & SIGNAL_BIT(INTERRUPT_SIGNAL));
    long result =
        is_due ? RAW_SYSCALL(SYS_rt_tgsigqueueinfo, target->id, thread, info.si_signo, &info) : 0;
    halt_release(&halt);
    if (is_stopped)
        fail(EXIT_HATPIN_FAILED, "process %d is stopped; let it go on with kill -CONT first",
             target->id);
    if (result)
        fail(EXIT_HATPIN_FAILED, "cannot signal process %d: %s; run hatpin as its user", target->id,
             strerror((int)-result));
    return is_due;
}

/* False if no thread could be asked just now. */
static bool request(Target *target, const Engine *engine) {
    Numbers threads = target_threads(target);
    bool is_sent = false;
    for (size_t i = 0; i < threads.count && !is_sent; i++)
        is_sent = request_on(target, engine, threads.items[i]);
    free(threads.items);
    return is_sent;
}

static void pause_or_give_up(const Target *target) {
    if (user_interrupted)
        fail(EXIT_HATPIN_FAILED,
             "interrupted while process %d was detaching; hatpin detach %d completes that",
             target->id, target->id);
    nap(POLL_SECONDS);
}

/* The thread that was asked may end before it acts, so the request is repeated now and then. */
static void await_detached(Target *target, const Engine *engine) {
    const double seconds_between_requests = 0.25;
    double next_request = 0;
    for (EngineState state; (state = engine_state(target, engine)) != ENGINE_DETACHED;) {
        if (state == ENGINE_RUNNING && clock_seconds() >= next_request && request(target, engine))
            next_request = clock_seconds() + seconds_between_requests;
        pause_or_give_up(target);
    }
}

static int compare_starts(const void *a, const void *b) {
    uint64_t first = ((const LedgerEntry *)a)->start, second = ((const LedgerEntry *)b)->start;
    return (first > second) - (first < second);
}

void unmap_all(Halt *halt, Ledger *ledger) {
    qsort(ledger->entries, ledger->count, sizeof *ledger->entries, compare_starts);
    for (const LedgerEntry *at = ledger->entries, *last = at + ledger->count; at < last;) {
        LedgerEntry run = *at++;
        while (at < last && at->start == run.end)
            run.end = at++->end;
        HALT_CALL(halt, SYS_munmap, run.start, run.end - run.start);
    }
}

/* False if nothing is left to clear away. A launched engine keeps no ledger, and so its memory. */
static bool read_remains(const Target *target, const Engine *engine, Ledger *ledger) {
    Control control;
    GuestAddress address = engine->attachment + offsetof(Attachment, memory);
    if (!read_control(target, engine->control, &control))
        return false;
    if (!engine->attachment)
        return control.has_tool_threads;
    return READ_FIELD(target, &ledger->count, address, Ledger, count) &&
           ledger->count <= LEDGER_CAPACITY &&
           target_read(target, ledger, address, offsetof(Ledger, entries[ledger->count]));
}

static bool guest_has_left(const Halt *halt, const Engine *engine, const Ledger *ledger) {
    for (const Tracee *each = halt->threads; each < halt->threads + halt->count; each++) {
        Role role = role_of(halt->target, engine, each);
        if (role == ROLE_GUEST ||
            (role == ROLE_NATIVE && ledger_holds(ledger, each->registers.rip)))
            return false;
    }
    return true;
}

/* A filter that came after the attach might kill the process for our calls. */
static bool calls_are_safe(const Halt *halt, const Engine *engine) {
    int filters = 0;
    READ_FIELD(halt->target, &filters, engine->attachment, Attachment, seccomp_filters);
    for (const Tracee *each = halt->threads; each < halt->threads + halt->count; each++)
        if (status_number(each->id, "Seccomp_filters", 10) != (uint64_t)filters ||
            (!filters && status_number(each->id, "Seccomp", 10)))
            return false;
    return true;
}

/* The engine keeps them after PIN_Detach if the tool has threads. */
static void close_descriptors(Halt *halt, const Engine *engine) {
    uint8_t bits[HOST_TRACKED_DESCRIPTORS / 8];
    GuestAddress address = 0;
    READ_FIELD(halt->target, &address, engine->attachment, Attachment, private_descriptors);
    if (!target_read(halt->target, bits, address, sizeof bits))
        return;
    for (int number = 0; number < HOST_TRACKED_DESCRIPTORS; number++)
        if (bits[number / 8] >> number % 8 & 1)
            HALT_CALL(halt, SYS_close, number);
}

static void clear_away(Halt *halt, const Engine *engine, Ledger *ledger) {
    if (role_of(halt->target, engine, &halt->threads[0]) == ROLE_TOOL ||
        !halt_borrow_first(halt, ledger))
        return;
    for (size_t i = halt->count; --i;)
        if (role_of(halt->target, engine, &halt->threads[i]) == ROLE_TOOL)
            halt_end_thread(halt, i);
    if (!engine->attachment || !calls_are_safe(halt, engine))
        return;
    close_descriptors(halt, engine);
    unmap_all(halt, ledger);
}

int detach(Target *target, const Engine *engine) {
    static Ledger ledger;
    Control control;
    await_detached(target, engine);
    int status = read_control(target, engine->control, &control) ? (int)control.detach_status : 0;
    while (read_remains(target, engine, &ledger)) {
        Halt halt = {.target = target, .waits_its_turn = true};
        halt_all(&halt);
        bool is_there = halt.count && read_remains(target, engine, &ledger);
        bool has_left = is_there && guest_has_left(&halt, engine, &ledger);
        if (has_left)
            clear_away(&halt, engine, &ledger);
        halt_release(&halt);
        if (!is_there || has_left)
            break;
        pause_or_give_up(target);
    }
    return status;
}
