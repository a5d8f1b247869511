/* Merges the counter updates of a stretch of steps into one add for each place, and puts the adds
 * where the guest's flags are dead. A stretch ends at a branch, and at any other tool code. */
#include <string.h>

#include "x86/emit/emitter.h"

enum { MAX_TALLY_ENTRIES = 256, ENTRY_SPAN = 64 };

typedef struct {
    TallyEntry entries[MAX_TALLY_ENTRIES];
    uint32_t count;
} Gathered;

static Mem place_of(Emitter *e, const Update *update, bool *is_shared) {
    static unsigned rotation;
    int row = counters_private_row(update);
    *is_shared = row == NO_PRIVATE_COUNTER;
    if (!*is_shared) {
        Mem slot = CPU_SLOT(counters);
        slot.displacement +=
            8 * ((int64_t)row * SLOTS_PER_COUNTER + rotation++ % SLOTS_PER_COUNTER);
        return slot;
    }
    if (update->thread_local)
        return mem_thread((int64_t)update->place);
    if (can_address(e->a, update->place - 256) && can_address(e->a, update->place + 256))
        return mem_absolute(update->place);
    return mem_at(value_in_register(e, &(Value){.constant = update->place}), 0);
}

static bool may_change_flags(const Emitter *e) {
    return !e->flags_matter || e->spills.flags_displaced;
}

void emit_update(Emitter *e, const Update *update) {
    if (update->atomic && counters_private_row(update) == NO_PRIVATE_COUNTER)
        clobber_flags(e);
    bool is_shared;
    Mem place = place_of(e, update, &is_shared);
    int bytes = is_shared ? update->bytes : 8;
    if (may_change_flags(e)) {
        if (update->atomic && is_shared)
            EMIT(e->a, PREFIX_LOCK);
        emit_alu_constant(e->a, ALU_ADD, place, (int32_t)update->amount, bytes);
    } else {
        Gpr total = take_scratch(e, ANY_GPR);
        spoil(e, total);
        emit_load_extended(e->a, total, place, bytes);
        emit_lea(e->a, total, mem_at(total, update->amount));
        emit_store_part(e->a, place, total, bytes);
    }
    release(e, ANY_GPR);
}

void emit_updates_by_count(Emitter *e, int sign, int but) {
    const Tally *tally = e->stretch.tally;
    e->flags_matter = true;
    clobber_flags(e);
    for (const TallyEntry *entry = tally->entries; entry < tally->entries + tally->count; entry++) {
        Gpr amount = take_scratch(e, ANY_GPR);
        emit_value(e, amount, &(Value){.kind = VALUE_WORD, .index = X86_RCX, .bytes = 8});
        emit_lea(e->a, amount, mem_at(amount, -but));
        emit_multiply(e->a, amount, amount, sign * (int32_t)entry->update.amount);
        bool is_shared;
        Mem place = place_of(e, &entry->update, &is_shared);
        if (entry->update.atomic && is_shared)
            EMIT(e->a, PREFIX_LOCK);
        emit_alu(e->a, ALU_ADD, place, amount, is_shared ? entry->update.bytes : 8);
        release(e, ANY_GPR);
    }
}

static void apply_tally(Emitter *e) {
    const Tally *tally = e->stretch.tally;
    const TallyEntry *end = tally->entries + tally->count;
    for (const TallyEntry *entry = tally->entries; entry < end; entry++) {
        Update total = entry->update;
        total.amount = 0;
        for (const TallyEntry *other = tally->entries; other < end; other++) {
            if (!same_place(&other->update, &total))
                continue;
            if (other < entry)
                break;
            total.amount += other->update.amount * __builtin_popcountl(other->instructions);
        }
        if (total.amount)
            emit_update(e, &total);
    }
    e->stretch.applied = true;
}

static void gather_update(Gathered *gathered, const Update *update, unsigned offset) {
    for (TallyEntry *entry = gathered->entries; entry < gathered->entries + gathered->count;
         entry++) {
        unsigned bit = offset - entry->guest_offset;
        if (same_place(&entry->update, update) && entry->update.amount == update->amount &&
            bit < ENTRY_SPAN && !(entry->instructions >> bit & 1)) {
            entry->instructions |= (uint64_t)1 << bit;
            return;
        }
    }
    gathered->entries[gathered->count++] = (TallyEntry){*update, 1, offset};
}

static bool has_more_than_counters(const Request *request) {
    while (request && request->counting)
        request = request->next;
    return request;
}

static bool ends_stretch(const Emitter *e, int index) {
    const Step *step = &e->plan->steps[index];
    return step->flow != FLOW_NEXT || step->edit || e->draft->restartable.end ||
           needs_emulation(e, step->shape, step->bytes) || index + 1 == e->checked_until ||
           index + 1 == e->plan->step_count || has_more_than_counters(step->requests[POINT_AFTER]);
}

/* Gathers from `request` on, and notes where the stretch ends. */
static void gather(Emitter *e, Gathered *gathered, const Request *request) {
    for (int index = e->index;; request = e->plan->steps[++index].requests[POINT_BEFORE]) {
        unsigned offset = e->plan->steps[index].address - e->plan->steps->address;
        for (; request && request->counting && gathered->count + MAX_UPDATES <= MAX_TALLY_ENTRIES;
             request = request->next)
            for (int i = 0; i < request->counting->count; i++)
                gather_update(gathered, &request->counting->updates[i], offset);
        if (request || ends_stretch(e, index)) {
            e->stretch.last = index;
            e->stretch.beyond = request;
            return;
        }
    }
}

void tally_counter(Emitter *e, const Request *request) {
    if (e->stretch.tally && request != e->stretch.beyond)
        return;
    /* A second stretch in one step has hidden the first from recovery. */
    e->tool_ran |= e->stretch.tally != NULL;
    Gathered gathered;
    gathered.count = 0;
    gather(e, &gathered, request);
    size_t size = gathered.count * sizeof(TallyEntry);
    Tally *tally = cache_take_data(e->draft->generation, sizeof *tally + size);
    tally->count = gathered.count;
    memcpy(tally->entries, gathered.entries, size);
    e->stretch.tally = tally;
    e->stretch.applied = false;

    int at = e->index + 1;
    while (at <= e->stretch.last && e->live_flags[at])
        at++;
    e->stretch.apply_at = at;
    if (!may_change_flags(e) && at > e->stretch.last && flags_die_behind_trace(e))
        e->flags_matter = false;
    if (may_change_flags(e) || at > e->stretch.last)
        apply_tally(e);
}

void tally_before_step(Emitter *e) {
    if (e->stretch.tally && !e->stretch.applied && e->index == e->stretch.apply_at) {
        e->flags_matter = false;
        apply_tally(e);
    }
}

void tally_close(Emitter *e) {
    e->stretch.tally = NULL;
}
