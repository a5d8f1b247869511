#include "core/translate.h"

#include "base/options.h"
#include "base/stats.h"
#include "core/backend.h"
#include "core/code_map.h"
#include "core/counters.h"
#include "core/directory.h"
#include "core/perf_map.h"
#include "core/system.h"

enum {
    /* Code behind a branch may never run, so going further mostly costs translation time. */
    MAX_BLOCKS = 3,
    LONGEST_INSTRUCTION = 15,
    USUAL_CODE_BYTES = 256,
};

/* One translation happens at a time, under the engine lock. */
static Arena arena;
static Step steps[MAX_STEPS];
static uint8_t window[MAX_TRACE_BYTES + 8]; /* with room for the decoder's wide reads */
static bool is_ahead;

void (*translate_on_miss)(Key key);

typedef struct {
    size_t size;
    bool changeable;
} Fetched;

/* The copy is what gets translated and checked, even if another thread writes meanwhile. */
static Fetched fetch(GuestAddress address) {
    if (hooks.fetch)
        return (Fetched){hooks.fetch(window, address, MAX_TRACE_BYTES), false};
    CodeSpan span = code_map_span(address, MAX_TRACE_BYTES);
    if (span.size && span.size < LONGEST_INSTRUCTION) {
        CodeSpan next = code_map_span(address + span.size, LONGEST_INSTRUCTION);
        span = (CodeSpan){span.size + next.size, span.changeable || next.changeable};
    }
    return (Fetched){guest_copy(window, guest_pointer(address), span.size), span.changeable};
}

static bool is_intercepted(GuestAddress address) {
    return hooks.intercepts && hooks.intercepts(address);
}

/* Each look-up misses the processor's caches, so those that linking will make are started early. */
static void prefetch_entries(const Step *step) {
    const Directory *directory = cache_newest()->directory;
    GuestAddress next = step->address + step->length;
    directory_prefetch(directory,
                       step->flow == FLOW_CALL ? key_as(step->target, ENTRY_CALLED) : step->target);
    directory_prefetch(directory, next);
    if (step->flow == FLOW_CALL || step->flow == FLOW_INDIRECT_CALL) {
        directory_prefetch(directory, key_as(step->address, ENTRY_CALL_SITE));
        directory_prefetch(directory, key_as(next, ENTRY_RETURN));
    }
}

/* An instruction that cannot be decoded ends the trace, and faults once a trace starts with it. */
static DecodeResult decode_trace(Plan *plan, Key key, size_t available, GuestAddress limit) {
    bool single = key_version(key) == VERSION_STEPPED || key_kind(key) == ENTRY_CALL_SITE;
    bool starts_block = true;
    size_t offset = 0;
    for (int blocks = 0; plan->step_count < (single ? 1 : MAX_STEPS) && blocks < MAX_BLOCKS;) {
        GuestAddress address = key_address(key) + offset;
        if (offset && (address >= limit || is_intercepted(address)))
            break;
        Step *step = &steps[plan->step_count];
        DecodeResult result =
            backend_decode(step, address, window + offset, available - offset, plan->word_size);
        if (result != DECODE_DONE)
            return offset ? DECODE_DONE : result;
        step->starts_block = starts_block;
        step->target_version = plan->version;
        plan->step_count++;
        offset += step->length;
        if (step->flow != FLOW_NEXT)
            prefetch_entries(step);
        starts_block = step->flow == FLOW_BRANCH;
        blocks += starts_block;
        if (step->flow != FLOW_NEXT && step->flow != FLOW_BRANCH)
            break;
    }
    return DECODE_DONE;
}

static DraftCode code_in(Generation *generation, Lane *lane, const DraftCode *last_attempt) {
    size_t room = last_attempt->too_small ? 2 * (last_attempt->limit - last_attempt->start)
                                          : USUAL_CODE_BYTES;
    cache_ensure_room(generation, lane, UNIT_TRACES, room);
    return (DraftCode){.start = lane->next, .next = lane->next, .limit = lane->end};
}

static void keep_code(Draft *draft, Lane *lane, const DraftCode *code) {
    if (code->next == code->start)
        return;
    recovery_add(draft->generation, code->start, draft->key, code->marks, code->mark_count);
    lane->next = code->next;
    stats.code_bytes += code->next - code->start;
}

/* Branches get their targets before any entry makes the code reachable. */
static void publish(const Draft *draft) {
    Generation *generation = draft->generation;
    Translation *translation = draft->translation;
    Link *links = cache_take_data(generation, draft->link_count * sizeof *links);
    translation->links = cache_offset(generation, links);
    translation->link_count = draft->link_count;
    for (int i = 0; i < draft->link_count; i++) {
        const DraftLink *link = &draft->links[i];
        links[i] = (Link){.kind = EXIT_LINK,
                          .form = link->form,
                          .end = cache_offset(generation, link->end),
                          .target = link->target};
        if (link->inside)
            backend_patch(link->end, link->form, link->inside);
        else
            link_resolve(generation, &links[i]);
    }
    OwnedEntry *owned = cache_take_data(generation, draft->entry_count * sizeof *owned);
    translation->entries = cache_offset(generation, owned);
    for (const OwnedEntry *entry = draft->entries; entry < draft->entries + draft->entry_count;
         entry++)
        if (directory_add(generation, entry->key, cache_at(generation, entry->code)))
            owned[translation->entry_count++] = *entry;
}

/* `after` is the end of the jump that leads here, if the code could follow it directly. */
static void emit(Draft draft, size_t guest_bytes, CacheAddress after) {
    Generation *generation = draft.generation;
    Translation *translation = cache_take_data(generation, sizeof *translation);
    *translation = (Translation){.start = key_address(draft.key), .size = guest_bytes};
    draft.translation = translation;

    Lane *lane = cache_pick_lane(generation, after);
    do {
        draft.main = code_in(generation, lane, &draft.main);
        draft.aside = code_in(generation, &generation->aside, &draft.aside);
        backend_translate(&draft);
    } while (draft.main.too_small || draft.aside.too_small);
    keep_code(&draft, lane, &draft.main);
    keep_code(&draft, &generation->aside, &draft.aside);
    cache_hold_lane(generation, lane, draft.continues);
    if (!draft.is_adapter)
        translation_depends_on(generation, translation, translation->start,
                               translation->start + guest_bytes);
    publish(&draft);
    if (LOGGING(CODE))
        backend_log_translation(&draft);
    if (options.perf_map)
        perf_map_add(draft.main.start, draft.main.next - draft.main.start, translation->start);
}

static void raise_undecodable(Thread *thread, DecodeResult result, GuestAddress end) {
    FaultKind kind = result == DECODE_INVALID ? FAULT_INVALID : FAULT_PROTECTION;
    SignalReport report = result == DECODE_CUT_SHORT
                              ? system_describe_fault(FAULT_FETCH, end)
                              : system_describe_fault(kind, thread->cpu.machine.pc);
    system_raise(thread, &report);
}

static bool translate_trace(Thread *thread, Key key, CacheAddress after) {
    GuestAddress address = key_address(key);
    /* The rest of an instruction that the tool has already seen. */
    bool is_call_site = key_kind(key) == ENTRY_CALL_SITE;
    bool is_shown = !is_call_site && key_version(key) != VERSION_UNINSTRUMENTED;
    if (is_shown && key_kind(key) < ENTRY_CALL_SITE && is_intercepted(address)) {
        emit((Draft){.generation = cache_join(), .key = key}, 1, NULL);
        return true;
    }
    Fetched fetched = fetch(address);
    arena_reset(&arena);
    Plan plan = {.steps = steps,
                 .version = key_version(key) == VERSION_STEPPED ? 0 : key_version(key),
                 .word_size = backend_word_size(key_mode(key)),
                 .mode = key_mode(key),
                 .repeating = key_kind(key) == ENTRY_REPEAT,
                 .arena = &arena};
    Restartable sequence = system_next_restartable(address);
    bool in_sequence = sequence.start <= address;
    DecodeResult result =
        decode_trace(&plan, key, fetched.size, in_sequence ? sequence.end : sequence.start);
    if (result != DECODE_DONE) {
        if (!is_ahead)
            raise_undecodable(thread, result, address + fetched.size);
        return false;
    }
    if (hooks.instrument && is_shown) {
        hooks.instrument(&plan);
        if (!backend_prepare_plan(&plan))
            counters_go_public();
    }
    const Step *last = &steps[plan.step_count - 1];
    /* After a write to protected code the thread has to leave at the very next instruction, which
     * it cannot do once the tool counts on whole blocks. */
    if (hooks.sees_blocks && plan_has_insertions(&plan) && code_map_end_watching())
        fetched.changeable |= !hooks.fetch && !code_map_is_fixed(address, fetched.size);
    stats.traces++;
    stats.instructions += plan.step_count;
    stats.checked_traces += fetched.changeable;
    emit((Draft){.generation = cache_join(),
                 .key = key,
                 .plan = &plan,
                 .checks_bytes = fetched.changeable,
                 .restartable = in_sequence ? sequence : (Restartable){0}},
         last->address + last->length - address, after);
    return true;
}

static CacheAddress translate_locked(Thread *thread, Key key, Link *from) {
    Generation *source = thread->cpu.generation;
    Key resume = key_to_resume(key);
    if (hooks.before_translation && !directory_find(cache_newest(), resume))
        hooks.before_translation(thread, key_address(key));
    cache_make_room();
    Generation *generation = cache_join();
    if (generation != source)
        from = NULL;

    if (!directory_find(generation, resume)) {
        CacheAddress after = NULL;
        if (from && key == resume)
            after = backend_code_behind(cache_at(generation, from->end), from->form);
        /* A landing pad ends in a link, so it cannot be a prefix, and comes with the next miss. */
        if (!translate_trace(thread, key_kind(key) == ENTRY_RETURN ? resume : key, after))
            return NULL;
    } else if (!directory_find(generation, key)) {
        stats.adapters++;
        emit((Draft){.generation = generation, .key = key, .is_adapter = true}, 0, NULL);
    }
    /* The tool may have flushed from its callback. */
    if (from && thread->cpu.generation == source)
        link_resolve(generation, from);
    return directory_find(thread->cpu.generation, resume);
}

CacheAddress translate(Thread *thread, Key key, Link *from) {
    engine_lock();
    if (translate_on_miss)
        translate_on_miss(key);
    uint64_t start = options.stats ? stats_clock_ns() : 0;
    CacheAddress code = translate_locked(thread, key, from);
    if (options.stats)
        stats.translation_ns += stats_clock_ns() - start;
    engine_unlock();
    system_cancel_restartable();
    return code;
}

void translate_ahead(Thread *thread, Key key, Link *from) {
    engine_lock();
    is_ahead = true;
    translate(thread, key, from);
    is_ahead = false;
    engine_unlock();
}
