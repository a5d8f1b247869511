/* The ways out of a translation: direct branches that can be linked, and exits to the engine. */
#include <stdlib.h>

#include "base/fail.h"
#include "x86/emit/emitter.h"
#include "x86/patch.h"
#include "x86/state.h"
#include "x86/switch.h"

Key key_in_version(const Emitter *e, GuestAddress address, unsigned version, unsigned kind) {
    return key_of(key_address(address), version, kind) | mode_bits(key_mode(e->draft->key));
}

Key key_for(const Emitter *e, GuestAddress address, unsigned kind) {
    unsigned version = e->step->target_version;
    e->draft->generation->has_versions |= version;
    return key_in_version(e, address, e->is_stepped ? VERSION_STEPPED : version, kind);
}

void add_link(Emitter *e, Label branch, LinkForm form, Key target) {
    static DraftLink *links;
    static int capacity;
    Draft *draft = e->draft;
    if (!links || draft->link_count == capacity) {
        capacity = 2 * capacity + 16;
        links = must_have(realloc(links, capacity * sizeof *links));
    }
    draft->links = links;
    links[draft->link_count++] = (DraftLink){.end = branch.end, .target = target, .form = form};
}

void emit_link(Emitter *e, Key target) {
    come_to_rest(e, 0);
    add_link(e, emit_jump(e->a, NULL), LINK_JUMP, target);
}

Exit *new_exit(Emitter *e, ExitKind kind, GuestAddress pc) {
    Exit *exit = cache_take_data(e->draft->generation, sizeof *exit);
    exit->kind = kind;
    exit->key = key_of(key_address(pc), key_version(e->draft->key), ENTRY_BODY);
    return exit;
}

static void emit_departure(Assembler *a, CacheOffset record, CacheAddress gate) {
    emit_store_constant(a, CPU_SLOT(exit), (int32_t)record, 4);
    emit_jump(a, gate);
}

void emit_exit(Emitter *e, Exit *exit) {
    Generation *generation = e->draft->generation;
    restore_all(e);
    emit_departure(e->a, cache_offset(generation, exit), generation->exit_gate);
}

void emit_exit_to_saved_target(Emitter *e) {
    Exit *exit = new_exit(e, EXIT_LEAVE, 0);
    exit->key = key_for(e, 0, ENTRY_BODY);
    exit->pc_is_target = true;
    emit_exit(e, exit);
}

/* The way back loads every register from the Machine, which therefore still holds them all. */
void emit_resumed_exit(Emitter *e, Exit *exit) {
    emit_exit(e, exit);
    exit->resume = cache_offset(e->draft->generation, e->a->next);
    e->spills = (Spills){.saved = ANY_GPR, .flags_saved = true};
}

static Assembler stub_assembler(Generation *generation, size_t room) {
    cache_ensure_room(generation, &generation->stubs, UNIT_TRACES, room);
    return assembler_for(generation->stubs.next, generation->stubs.end);
}

CacheAddress emit_stub(Generation *generation, const void *record, CacheAddress gate) {
    Assembler a = stub_assembler(generation, 64);
    emit_departure(&a, cache_offset(generation, record), gate);
    generation->stubs.next = a.next;
    return a.start;
}

CacheAddress backend_emit_stub(Generation *generation, const Link *link) {
    return emit_stub(generation, link,
                     key_kind(link->target) == ENTRY_CALLED ? generation->called_exit_gate
                                                            : generation->resting_exit_gate);
}

CacheAddress backend_code_behind(CacheAddress end, LinkForm form) {
    return form == LINK_JUMP ? end : form == LINK_PAD_JUMP ? end + JUMP_BYTES : NULL;
}

void backend_patch(CacheAddress end, LinkForm form, CacheAddress target) {
    if (form == LINK_OTHER)
        patch_branch(end, target);
    else if (target == backend_code_behind(end, form))
        patch_to_nop(end, form == LINK_PAD_JUMP);
    else
        patch_jump(end, target);
}

static CacheAddress emit_gate(Assembler *a, const void *target) {
    CacheAddress gate = a->next;
    emit_jump_anywhere(a, target);
    return gate;
}

static void fill_table(Generation *generation, CacheOffset offset, const void *miss) {
    const void **table = cache_at(generation, offset);
    for (int i = 0; i < TARGET_TABLE_SLOTS; i++)
        table[i] = miss;
}

static void emit_cursor_loaders(Assembler *a, Generation *generation) {
    FOR_EACH_GPR(gpr, ANY_GPR) {
        generation->cursor_loaders[gpr] = a->next;
        emit_load(a, gpr, WORD_SLOT(generation->cursor_word));
        emit_jump_through(a, CPU_SLOT(resume_with_cursor));
    }
}

void backend_prepare_generation(Generation *generation) {
    Assembler a = stub_assembler(generation, 1024);
    Spills resting = resting_spills(generation);
    bool is_narrow = engine_word_size() == 4;
    if (resting.cursor)
        emit_cursor_loaders(&a, generation);
    generation->called_exit_gate = a.next;
    emit_called_entry(&a);
    generation->resting_exit_gate = a.next;
    if (resting.cursor)
        emit_store(&a, WORD_SLOT(generation->cursor_word), __builtin_ctz(resting.cursor));
    FOR_EACH_GPR(gpr, resting.displaced) {
        emit_load(&a, gpr, WORD_SLOT(gpr));
    }
    generation->exit_gate = emit_gate(&a, cache_exit);
    generation->jump_miss = emit_gate(&a, is_narrow ? narrow_jump_miss : jump_miss);
    generation->return_miss = emit_gate(&a, is_narrow ? narrow_return_miss : return_miss);
    generation->stubs.next = a.next;
    fill_table(generation, JUMP_TABLE_OFFSET, is_narrow ? narrow_jump_table_miss : jump_miss);
    fill_table(generation, RETURN_TABLE_OFFSET,
               is_narrow ? narrow_return_table_miss : return_table_miss);
}

/* The engine and the tool write whole words. */
static void prepare_narrow_state(Cpu *cpu) {
    for (int gpr = 0; gpr <= X86_RDI; gpr++)
        cpu->machine.gpr[gpr] = (uint32_t)cpu->machine.gpr[gpr];
    cpu->gs_base = machine_gs_base();
}

void backend_resume_at(Thread *thread, CacheAddress code, const Exit *behind) {
    Cpu *cpu = &thread->cpu;
    const Generation *generation = cpu->generation;
    int cursor = behind ? behind->cursor : __builtin_ffs(resting_spills(generation).cursor);
    cpu->resume = cursor ? generation->cursor_loaders[cursor - 1] : code;
    cpu->resume_with_cursor = code;
    cpu->resting_exit = generation->resting_exit_gate;
    cpu->saved_flags = flags_as_saved(cpu->machine.flags);
    if (machine_word_size(&cpu->machine) < 8)
        prepare_narrow_state(cpu);
}
