/* Turns a plan into machine code, in one pass over its steps.
 *
 * Guest registers live in the real ones. Inserted code borrows some, and they are given back only
 * when a guest instruction or an exit needs them, so neighbouring calls share their spills. Marks
 * record what is borrowed wherever the code can fault or be interrupted.
 *
 * Between traces the registers are "at rest": r11, which compilers use least, stays borrowed, so
 * calls and returns need no spill. Under a tool that fills a buffer, r10 holds the cursor too. */
#pragma once

#include "core/backend.h"
#include "x86/routine/routine.h"
#include "x86/values.h"

typedef struct {
    GprSet saved;     /* the Machine holds the guest's value */
    GprSet displaced; /* and the real register does not */
    GprSet cursor;    /* the displaced register, if any, that has the generation's cursor word */
    bool flags_saved, flags_displaced;
} Spills;

typedef struct {
    Assembler code;
    Mark *marks;
    int mark_count, mark_capacity;
} Section;

/* The stretch whose counter updates are merged. */
typedef struct {
    const Tally *tally; /* null outside a stretch */
    bool applied;
    int apply_at, last;    /* steps */
    const Request *beyond; /* the first request of the last step that is not part of it */
} Stretch;

typedef struct {
    Draft *draft;
    const Plan *plan;
    Section *section; /* the main path, or the one for rare paths */
    Assembler *a;     /* its code */

    int index; /* of the step at hand */
    const Step *step;
    Point point;
    bool is_bare;       /* nothing is inserted anywhere, so a branch may enter at any step */
    bool is_stepped;    /* see VERSION_STEPPED */
    bool is_narrow;     /* the guest's code is not 64-bit code */
    bool repeats_again; /* at POINT_AFTER of an iteration that is not the last */
    bool tool_ran;      /* more than counters, before the step at hand */

    Spills spills;
    GprSet unused;     /* by narrow code, so never saved or restored */
    GprSet busy;       /* in use by the sequence being written */
    bool flags_matter; /* the guest's, at this point */
    Stretch stretch;
    int checked_until;         /* the first step whose bytes have yet to be checked */
    bool is_target[MAX_STEPS]; /* of a branch that stays within the translation */

    /* These two start out uninitialised. */
    uint16_t live_flags[MAX_STEPS + 1]; /* before each step and its requests; unless bare */
    CacheAddress step_code[MAX_STEPS];
} Emitter;

static inline GuestAddress next_address(const Step *step) {
    return step->address + step->length;
}

static inline GprSet touched_by(const Shape *shape) {
    return shape->effects.reads | shape->effects.writes;
}

/* spills.c */
void restore(Emitter *e, GprSet set);
void restore_flags(Emitter *e);
void restore_all(Emitter *e);
/* Makes the register busy and saves it. It keeps the guest's value until `spoil`. */
void take(Emitter *e, Gpr gpr);
Gpr take_scratch(Emitter *e, GprSet allowed);
static inline void spoil(Emitter *e, Gpr gpr) {
    e->spills.displaced |= GPR_BIT(gpr);
}
static inline void release(Emitter *e, GprSet set) {
    e->busy &= ~set;
}
/* Before code that changes the flags. Needs rax not to be busy, as restore_flags does. */
void clobber_flags(Emitter *e);
/* Around a guest instruction. */
void prepare_for_guest(Emitter *e, const Effects *effects);
void account_for_guest(Emitter *e, const Effects *effects);
/* Where two paths join: brings this one to the state that the other had. */
void conform(Emitter *e, Spills other);
Spills resting_spills(const Generation *generation);
/* Before a branch to another trace. Leaves the registers in `except` as they are. */
void come_to_rest(Emitter *e, GprSet except);
/* Puts the cursor back into the Machine. */
void evict_cursor(Emitter *e);

/* marks.c */
void sections_begin(Emitter *e);
void sections_end(Emitter *e);
void mark(Emitter *e, MarkKind kind);
void mark_with(Emitter *e, MarkKind kind, uint32_t detail);
void mark_boundary_at(Emitter *e, GuestAddress address);
void mark_step_start(Emitter *e);
/* Before a guest instruction that becomes exactly one instruction. */
void mark_single_instruction(Emitter *e);

/* A rare path, kept out of the main one's way where that is possible. */
typedef struct {
    Section *from;
    Label over;
    Spills spills;
    GprSet busy;
} Aside;
Aside aside_begin(Emitter *e, Condition condition);
/* For a path that has ended in a jump or an exit. */
void aside_end(Emitter *e, Aside aside);
/* For one that goes on where it was left. */
void aside_return(Emitter *e, Aside aside);
/* Without a branch to it; returns where it starts. */
CacheAddress aside_begin_detached(Emitter *e, Aside *aside);

/* exits.c */
Key key_for(const Emitter *e, GuestAddress address, unsigned kind);
Key key_in_version(const Emitter *e, GuestAddress address, unsigned version, unsigned kind);
void add_link(Emitter *e, Label branch, LinkForm form, Key target);
void emit_link(Emitter *e, Key target); /* comes to rest first */
Exit *new_exit(Emitter *e, ExitKind kind, GuestAddress pc);
void emit_exit(Emitter *e, Exit *exit);
void emit_exit_to_saved_target(Emitter *e); /* Cpu.branch_target */
void emit_resumed_exit(Emitter *e, Exit *exit);
/* Code outside any trace that leaves through a gate with this Link or Exit. */
CacheAddress emit_stub(Generation *generation, const void *record, CacheAddress gate);

/* first_runs.c: before a step that has such a call, and after the last step. */
void first_run_make_room(Emitter *e);
void first_runs_cover(Emitter *e);

/* entries.c */
void add_entry(Emitter *e, Key key);
void emit_entry(Emitter *e, Key key);
void emit_called_entry(Assembler *a);
/* The landing pad, straight behind a real call, and the link to the code at `address`. */
void emit_return_entry(Emitter *e, GuestAddress address);
/* Comes to rest but for one more taken register, which it returns. r11 holds the target. */
Gpr prepare_table_jump(Emitter *e);
void emit_table_jump(Emitter *e);
void emit_table_return(Emitter *e);

/* control.c */
void emit_control_flow(Emitter *e);
void emit_jump_to_value(Emitter *e, const Value *target);
void emit_fall_through(Emitter *e);

/* instruction.c */
void emit_instruction(Emitter *e);
void emit_string_operation(Emitter *e);
/* A taken register for the instruction's new operand. */
Gpr take_address_register(Emitter *e, const Shape *shape, const uint8_t *bytes);
/* May change `addend`. */
Mem add_to_operand(Emitter *e, Mem memory, Gpr addend);
/* True if the tool has given the explicit operand another address, which is then loaded. */
bool takes_rewritten_address(Emitter *e, const Shape *shape, const uint8_t *bytes, Mem *memory);

/* emulation.c */
bool needs_emulation(const Emitter *e, const Shape *shape, const uint8_t *bytes);
void emit_emulation(Emitter *e, const uint8_t *bytes, int length, bool resumes);
void emit_emulated_control_flow(Emitter *e);

/* widen.c */
void emit_widened(Emitter *e, const Shape *shape, const uint8_t *bytes);
void emit_narrow_stack_move(Emitter *e, int bytes);

/* narrow_calls.c: the real forms need the registers at rest. */
Label emit_narrow_call(Emitter *e, CacheAddress target);
void emit_narrow_return(Emitter *e, int argument_bytes);
/* Of a trace with nothing inserted, and for a direct call that may then do without it. */
void note_if_pc_thunk(Emitter *e);
bool emit_pc_thunk_in_place(Emitter *e);
void emit_narrow_stack_back(Assembler *a); /* behind either of those */
void emit_narrow_return_address_push(Emitter *e);
void emit_narrow_return_address_pop(Emitter *e, int argument_bytes); /* into r11 */

/* x87_pointer.c: behind an instruction that stores it. */
static inline bool stores_x87_pointer(const Shape *shape) {
    return shape->mnemonic == ZYDIS_MNEMONIC_FNSTENV || shape->mnemonic == ZYDIS_MNEMONIC_FNSAVE;
}
void emit_x87_pointer(Emitter *e);

/* syscall.c */
void emit_syscall(Emitter *e);

/* repeat.c */
void emit_repeat(Emitter *e);

/* restartable.c: around a guest instruction that accesses memory. */
void *restartable_access_begin(Emitter *e);
void restartable_access_end(Emitter *e, void *access);

/* checks.c */
void emit_byte_check(Emitter *e);

/* operands.c: `to` has been taken. None of these changes the flags. */
void emit_value(Emitter *e, Gpr to, const Value *value);
void emit_segment_base(Emitter *e, Gpr to, Segment segment);
/* A register that holds the value: the guest's own if it is there, else a taken one. */
Gpr value_in_register(Emitter *e, const Value *value);
/* A branch that is taken unless the condition holds. */
Label emit_jump_unless(Emitter *e, const Value *condition);

/* requests.c */
void emit_requests(Emitter *e, Point point);
bool is_followed_by_then(const Request *request);
bool request_reads_flags(const Request *request);
Exit *new_request_exit(Emitter *e, ExitKind kind, const Request *request);

/* Where a call's result is: in a register, which stays busy, or for an If routine perhaps only in
 * the flags, or else in Cpu.if_result. */
typedef struct {
    Gpr gpr;
    Condition condition; /* ALWAYS unless the result is in the flags */
} Result;

/* calls.c */
bool can_inline(const Emitter *e, const Routine *routine, const Request *request);
Result emit_inlined_call(Emitter *e, Routine *routine, const Request *request);
bool can_call_lightly(const Request *request);
Result emit_light_call(Emitter *e, Routine *routine, const Request *request);

/* fills.c */
void emit_inlined_fill(Emitter *e, const Request *request);

/* tallies.c */
void tally_before_step(Emitter *e);
void tally_counter(Emitter *e, const Request *request);
void tally_close(Emitter *e);
void emit_update(Emitter *e, const Update *update);
/* Adds the stretch's updates `sign` times the guest's rcx, less `but` rounds. */
void emit_updates_by_count(Emitter *e, int sign, int but);

/* liveness.c */
void find_live_flags(Emitter *e);
uint16_t flags_live_after(const Emitter *e, int index); /* at POINT_AFTER */
bool flags_die_behind_trace(const Emitter *e);
