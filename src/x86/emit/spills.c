/* Borrowing the guest's registers and flags, and giving them back as late as possible. */
#include "base/fail.h"
#include "x86/emit/emitter.h"

enum { LOOKAHEAD = 24 };

static Mem cursor_slot(const Emitter *e) {
    return WORD_SLOT(e->draft->generation->cursor_word);
}

void evict_cursor(Emitter *e) {
    if (e->spills.cursor)
        emit_store(e->a, cursor_slot(e), __builtin_ctz(e->spills.cursor));
    e->spills.cursor = 0;
}

void restore(Emitter *e, GprSet set) {
    if (set & e->spills.cursor)
        evict_cursor(e);
    FOR_EACH_GPR(gpr, set & e->spills.displaced & ~e->unused) {
        emit_load(e->a, gpr, WORD_SLOT(gpr));
    }
    e->spills.displaced &= ~set;
}

static void save(Emitter *e, GprSet set) {
    FOR_EACH_GPR(gpr, set & ~e->spills.saved & ~e->unused) {
        emit_store(e->a, WORD_SLOT(gpr), gpr);
    }
    e->spills.saved |= set;
}

void take(Emitter *e, Gpr gpr) {
    if (e->spills.cursor & GPR_BIT(gpr))
        evict_cursor(e);
    save(e, GPR_BIT(gpr));
    e->busy |= GPR_BIT(gpr);
}

static GprSet narrowed(GprSet candidates, GprSet preferred) {
    return candidates & preferred ? candidates & preferred : candidates;
}

/* The cheapest register is one that is borrowed already, and then one that the guest leaves alone
 * for longest. */
Gpr take_scratch(Emitter *e, GprSet allowed) {
    GprSet candidates = allowed & ~e->busy & ~GPR_BIT(X86_RSP);
    ENGINE_CHECK(candidates, "no free register at %#lx", e->step->address);
    candidates = narrowed(candidates, ~e->spills.cursor);
    candidates = narrowed(candidates, e->unused);
    candidates = narrowed(candidates, ~touched_by(e->step->shape));
    candidates = narrowed(candidates, e->spills.displaced);
    int end =
        e->plan->step_count < e->index + LOOKAHEAD ? e->plan->step_count : e->index + LOOKAHEAD;
    for (int i = e->index + 1; i < end; i++)
        candidates = narrowed(candidates, ~touched_by(e->plan->steps[i].shape));
    candidates = narrowed(candidates, e->spills.saved);
    candidates = narrowed(candidates, GPR_BIT(X86_R11) | GPR_BIT(X86_R10));
    Gpr gpr = 31 - __builtin_clz(candidates);
    take(e, gpr);
    return gpr;
}

static void borrow_rax(Emitter *e) {
    ENGINE_CHECK(!(e->busy & GPR_BIT(X86_RAX)), "rax is busy at %#lx", e->step->address);
    take(e, X86_RAX);
    spoil(e, X86_RAX);
    release(e, GPR_BIT(X86_RAX));
}

/* lahf and seto take a cycle each, where pushf and popf take dozens and need a stack. */
void clobber_flags(Emitter *e) {
    if (!e->flags_matter)
        return;
    if (!e->spills.flags_saved) {
        borrow_rax(e);
        emit_lahf(e->a);
        emit_set_if(e->a, IF_OVERFLOW, X86_RAX);
        emit_store_part(e->a, CPU_SLOT(saved_flags), X86_RAX, 2);
    }
    e->spills.flags_saved = e->spills.flags_displaced = true;
}

void restore_flags(Emitter *e) {
    if (!e->spills.flags_displaced)
        return;
    borrow_rax(e);
    emit_load_extended(e->a, X86_RAX, CPU_SLOT(saved_flags), 2);
    emit_add_al(e->a, 0x7f); /* overflows exactly if al is 1 */
    emit_sahf(e->a);
    e->spills.flags_displaced = false;
}

void restore_all(Emitter *e) {
    restore_flags(e);
    restore(e, ANY_GPR);
}

void prepare_for_guest(Emitter *e, const Effects *effects) {
    if (e->spills.flags_displaced) {
        bool some_survive = flags_live_after(e, e->index) & ~effects->flags_killed;
        if (effects->flags_read || (effects->flags_written && some_survive))
            restore_flags(e);
    }
    if (effects->writes & e->spills.cursor)
        evict_cursor(e);
    restore(e, effects->reads | (effects->writes & ~effects->kills));
}

void account_for_guest(Emitter *e, const Effects *effects) {
    e->spills.saved &= ~effects->writes;
    e->spills.displaced &= ~effects->writes;
    if (effects->flags_written)
        e->spills.flags_saved = e->spills.flags_displaced = false;
}

static void place_cursor(Emitter *e, GprSet wanted) {
    if (wanted && e->spills.cursor)
        emit_move(e->a, __builtin_ctz(wanted), __builtin_ctz(e->spills.cursor));
    else if (wanted)
        emit_load(e->a, __builtin_ctz(wanted), cursor_slot(e));
    else
        evict_cursor(e);
    e->spills.cursor = wanted;
    e->spills.displaced |= wanted;
}

/* Afterwards code that expects `other` may run, though more may be true than it knows. */
static void satisfy(Emitter *e, Spills other, GprSet except) {
    if (!other.flags_displaced)
        restore_flags(e);
    save(e, other.saved);
    place_cursor(e, other.cursor);
    restore(e, ~other.displaced & ~except);
}

void conform(Emitter *e, Spills other) {
    satisfy(e, other, 0);
    e->spills = other;
}

Spills resting_spills(const Generation *generation) {
    GprSet cursor = generation->cursor_word ? GPR_BIT(X86_R10) : 0;
    GprSet borrowed = GPR_BIT(X86_R11) | cursor;
    return (Spills){.saved = borrowed, .displaced = borrowed, .cursor = cursor};
}

void come_to_rest(Emitter *e, GprSet except) {
    satisfy(e, resting_spills(e->draft->generation), except);
}
