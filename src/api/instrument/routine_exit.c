#include "api/instrument/routine_exit.h"

#include <stdlib.h>
#include <string.h>

#include "api/callbacks.h"
#include "api/instrument/lowering.h"
#include "api/instrument/replay.h"
#include "api/instrument/routine.h"
#include "base/fail.h"
#include "image/image.h"
#include "x86/shape.h"

enum { MAX_ENTRY_VALUES = 12 };

typedef struct {
    const Request *call;
    bool returns_only;
} ExitCall;

/* An entry that has not ended. */
typedef struct {
    ExitCall exit;
    GuestAddress slot;   /* of its return address */
    GuestAddress caller; /* that address */
    GuestAddress lowest; /* among the slots of this entry and all older ones */
    uint64_t values[MAX_ENTRY_VALUES];
} Entry;

/* Oldest first. Those on one stack have falling slots, but a thread may use several stacks. */
typedef struct {
    Entry *all;
    size_t count, capacity;
} Entries;

static Entries *entries_by_thread;
static Arena calls; /* never freed: a routine may be left after its image is gone */

static Entries *entries_of(Thread *thread) {
    return &entries_by_thread[thread_id(thread)];
}

/* Translated code calls on the API only when the stack pointer rises above the lowest slot. */
static void update_lowest(Thread *thread, size_t first_changed) {
    Entries *entries = entries_of(thread);
    GuestAddress lowest = first_changed ? entries->all[first_changed - 1].lowest : UINT64_MAX;
    for (size_t i = first_changed; i < entries->count; i++) {
        if (entries->all[i].slot < lowest)
            lowest = entries->all[i].slot;
        entries->all[i].lowest = lowest;
    }
    thread_machine(thread)->word[WORD_LOWEST_FRAME] = lowest;
}

static ValueSet entry_values_of(const Request *call) {
    return ((const Detail *)call->detail)->from_entry;
}

/* The entry goes first, since the tool's function may enter more routines or never return. */
static void end_entry(Thread *thread, size_t position, HATPIN_EXIT_REASON reason) {
    Entries *entries = entries_of(thread);
    Entry entry = entries->all[position];
    entries->count--;
    memmove(&entries->all[position], &entries->all[position + 1],
            (entries->count - position) * sizeof entry);
    update_lowest(thread, position);
    if (entry.exit.returns_only && reason != HATPIN_EXIT_RETURN)
        return;

    const Request *call = entry.exit.call;
    const Detail *detail = call->detail;
    uint64_t values[MAX_VALUES];
    deferred_values(thread, call, ~detail->from_entry, values);
    for (int i = 0, saved = 0; i < call->value_count; i++) {
        if (detail->from_entry >> i & 1)
            values[i] = entry.values[saved++];
        if (detail->exit_reasons >> i & 1)
            values[i] = reason;
    }
    invoke_call(thread, call, values);
}

/* Ends, newest first, the entries whose slots lie in [low, high]. */
static void end_entries(Thread *thread, GuestAddress low, GuestAddress high,
                        HATPIN_EXIT_REASON reason) {
    Entries *entries = entries_of(thread);
    for (size_t i = entries->count; i-- > 0;) {
        if (i >= entries->count)
            continue;
        if (entries->all[i].lowest > high)
            break;
        if (entries->all[i].slot >= low && entries->all[i].slot <= high)
            end_entry(thread, i, reason);
    }
    update_lowest(thread, entries->count);
}

/* A loop to the routine's first instruction would otherwise pile up entries without end. */
static void end_same_entry(Thread *thread, const Request *call, GuestAddress slot) {
    Entries *entries = entries_of(thread);
    for (size_t i = entries->count; i-- > 0 && entries->all[i].lowest <= slot;) {
        if (entries->all[i].slot == slot && entries->all[i].exit.call == call) {
            end_entry(thread, i, HATPIN_EXIT_REENTERED);
            return;
        }
    }
}

static uint64_t note_entry(Thread *thread, const Request *request, uint64_t *unused) {
    (void)unused;
    const ExitCall *exit = request->detail;
    Entry entry = {.exit = *exit, .slot = thread_machine(thread)->gpr[X86_RSP]};
    guest_read(&entry.caller, entry.slot, engine_word_size());
    end_same_entry(thread, exit->call, entry.slot);

    uint64_t values[MAX_VALUES];
    deferred_values(thread, exit->call, entry_values_of(exit->call), values);
    for (int i = 0, saved = 0; i < exit->call->value_count; i++)
        if (entry_values_of(exit->call) >> i & 1)
            entry.values[saved++] = values[i];

    Entries *entries = entries_of(thread);
    if (entries->count == entries->capacity) {
        entries->capacity = 2 * entries->capacity + 16;
        entries->all = must_have(reallocarray(entries->all, entries->capacity, sizeof entry));
    }
    entries->all[entries->count++] = entry;
    update_lowest(thread, entries->count - 1);
    return 0;
}

/* `popped` counts the return address and what the instruction dropped above it. */
static void notice_return(Thread *thread, uint64_t popped) {
    GuestAddress slot = thread_machine(thread)->gpr[X86_RSP] - popped;
    end_entries(thread, slot, slot, HATPIN_EXIT_RETURN);
}

void routine_exits_notice_return(Thread *thread) {
    if (entries_by_thread)
        notice_return(thread, engine_word_size());
}

static uint64_t after_return(Thread *thread, const Request *request, uint64_t *values) {
    (void)request;
    notice_return(thread, values[0]);
    return 0;
}

/* The i386 unwinder puts the handler's address into the slot of a routine that it abandons, loads
 * the stack pointer, and returns. An epilogue may look the same, but leaves the slot alone. */
static uint64_t after_doubtful_return(Thread *thread, const Request *request, uint64_t *values) {
    GuestAddress slot = thread_machine(thread)->gpr[X86_RSP] - values[0], target = 0;
    guest_read(&target, slot, engine_word_size());
    const Entries *entries = entries_of(thread);
    for (size_t i = entries->count; i-- > 0 && entries->all[i].lowest <= slot;)
        if (entries->all[i].slot == slot && entries->all[i].caller == target)
            return after_return(thread, request, values);
    return 0;
}

static __thread GuestAddress stack_pointer_before_jump;

static void before_long_jump(GuestAddress stack_pointer) {
    stack_pointer_before_jump = stack_pointer;
}

/* A Windows thread's block has the bounds of its current stack, which each fiber replaces. Gives
 * the lower one if the stack pointer lies within them, and otherwise 0. */
static GuestAddress bottom_of_windows_stack(const Machine *machine) {
    if (!loaded_images.first || !image_is_pe(loaded_images.first))
        return 0;
    GuestAddress word = engine_word_size(), top = 0, bottom = 0;
    GuestAddress block = word == 8 ? machine_gs_base() : machine->fs_base;
    guest_read(&top, block + word, word);
    guest_read(&bottom, block + 2 * word, word);
    return bottom <= machine->gpr[X86_RSP] && machine->gpr[X86_RSP] <= top ? bottom : 0;
}

static uint64_t after_long_jump(Thread *thread, const Request *request, uint64_t *values) {
    (void)request, (void)values;
    GuestAddress from = stack_pointer_before_jump, to = thread_machine(thread)->gpr[X86_RSP];
    GuestAddress bottom = bottom_of_windows_stack(thread_machine(thread));
    if (bottom || from <= to) {
        end_entries(thread, bottom ? bottom : from, to - 1, HATPIN_EXIT_UNWOUND);
        return 0;
    }
    /* Out of a handler on a higher stack, whose entries go with those that it interrupted. */
    const Entries *entries = entries_of(thread);
    while (entries->count && entries->all[entries->count - 1].lowest < to)
        end_entry(thread, entries->count - 1, HATPIN_EXIT_UNWOUND);
    update_lowest(thread, entries->count);
    return 0;
}

static uint64_t is_above(uint64_t stack_pointer, uint64_t lowest_slot) {
    return stack_pointer > lowest_slot;
}

static void add_check(Plan *plan, Step *step, uint64_t popped,
                      uint64_t (*check)(Thread *, const Request *, uint64_t *)) {
    Request *test = plan_new_request(plan, 2), *call = plan_new_request(plan, 1);
    test->function = (AFUNPTR)is_above;
    test->guard = GUARD_IF;
    test->values[0] = value_word(X86_RSP);
    test->values[1] = value_word(WORD_LOWEST_FRAME);
    call->invoke = check;
    call->guard = GUARD_THEN;
    call->values[0] = value_constant(popped);
    test->order = call->order = ORDER_INNERMOST;
    plan_add(plan, step, POINT_TAKEN, test);
    plan_add(plan, step, POINT_TAKEN, call);
}

/* Wine unwinds, and resumes after an exception, by this one instruction. */
static bool is_iret(const Step *step) {
    ZydisMnemonic mnemonic = step->shape->mnemonic;
    return mnemonic == ZYDIS_MNEMONIC_IRETD || mnemonic == ZYDIS_MNEMONIC_IRETQ;
}

/* longjmp and unwinders load the stack pointer and then leave. An epilogue loads it from rbp, and
 * swapcontext pushes its target afterwards; neither abandons anything. */
static Step *start_of_long_jump(const Plan *plan) {
    if (is_iret(&plan->steps[plan->step_count - 1]))
        return &plan->steps[plan->step_count - 1];
    for (int i = plan->step_count - 1; i-- > 0;) {
        Step *step = &plan->steps[i];
        const Effects *effects = &step->shape->effects;
        if (step->shape->mnemonic == ZYDIS_MNEMONIC_PUSH)
            break;
        if (step->shape->mnemonic == ZYDIS_MNEMONIC_MOV && effects->writes & GPR_BIT(X86_RSP))
            return effects->reads_memory || !(effects->reads & GPR_BIT(X86_RBP)) ? step : NULL;
    }
    return NULL;
}

void routine_exits_watch(Plan *plan) {
    Step *last = &plan->steps[plan->step_count - 1];
    if (!entries_by_thread ||
        (last->flow != FLOW_RETURN && last->flow != FLOW_INDIRECT_JUMP && !is_iret(last)))
        return;
    Site start = {.plan = plan, .step = start_of_long_jump(plan)};
    if (last->flow == FLOW_RETURN) {
        uint16_t dropped = 0;
        if (last->shape->operands_end < last->length)
            memcpy(&dropped, last->bytes + last->shape->operands_end, sizeof dropped);
        add_check(plan, last, plan->word_size + dropped,
                  start.step ? after_doubtful_return : after_return);
    }
    if (start.step) {
        site_add_helper(&start, POINT_BEFORE, ORDER_CARRY, (AFUNPTR)before_long_jump, NO_RESULT, 1,
                        (Value[]){value_word(X86_RSP)});
        add_check(plan, last, 0, after_long_jump);
    }
}

/* After a fork, the id may still have the entries of a thread of the parent. */
static void start_thread(Thread *thread) {
    entries_of(thread)->count = 0;
}

static void end_thread(Thread *thread) {
    end_entries(thread, 0, UINT64_MAX, HATPIN_EXIT_THREAD_END);
}

void routine_exit_add(const CallSpec *spec, GuestAddress entry, bool returns_only) {
    if (!entries_by_thread) {
        entries_by_thread = must_have(calloc(MAX_THREADS, sizeof(Entries)));
        listen_to_thread_start(start_thread);
        listen_to_thread_end(end_thread);
        engine_invalidate_all(); /* the return may be anywhere */
    }
    Site site = replay_site_at(entry, spec->call), later = site;
    later.plan = &(Plan){.word_size = site.plan->word_size, .arena = &calls};
    later.deferred = later.at_exit = true;
    ExitCall exit = {lower_for_later(spec, &later), returns_only};
    TOOL_CHECK(__builtin_popcountll(entry_values_of(exit.call)) <= MAX_ENTRY_VALUES,
               "%s: over %d arguments are from the entry; save the rest with RTN_InsertCall",
               spec->call, MAX_ENTRY_VALUES);

    Request request = {.result_word = NO_RESULT,
                       .order = ORDER_OUTERMOST,
                       .invoke = note_entry,
                       .detail = &exit,
                       .detail_bytes = sizeof exit};
    plan_add(site.plan, site.step, POINT_BEFORE, &request);
    replay_publish();
}

VOID HATPIN_RTN_InsertExitCall(RTN rtn, AFUNPTR function, ...) {
    CALL_SPEC_FROM_LIST(spec, function);
    engine_lock();
    routine_exit_add(&spec, routine_entry(rtn, __func__), false);
    engine_unlock();
}
