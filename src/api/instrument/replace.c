#include "api/instrument/replace.h"

#include "api/instrument/guest_call.h"
#include "api/instrument/lowering.h"
#include "api/instrument/popped_bytes.h"
#include "api/instrument/replay.h"
#include "api/instrument/routine.h"
#include "api/instrument/routine_exit.h"
#include "base/fail.h"
#include "base/table.h"

typedef struct {
    const Request *call;
    bool has_list;
    const Convention *convention;
    const Signature *signature; /* null without a prototype */
    bool must_read_code;        /* for `popped_bytes` */
    int popped_bytes;           /* by the routine's own code, where no prototype says */
} Replacement;

static Table replacements; /* by address; needs the engine lock */
static Arena memory;       /* never freed: a replacement runs without the lock */

static bool intercepts(GuestAddress pc) {
    engine_lock();
    bool is_replaced = table_get(&replacements, pc);
    engine_unlock();
    return is_replaced;
}

/* The code is read only now, since it may end in a jump to an import that was not bound earlier. */
static const Replacement *replacement_to_run(GuestAddress pc) {
    engine_lock();
    Replacement *replacement = table_get(&replacements, pc);
    if (replacement && replacement->must_read_code) {
        replacement->popped_bytes = popped_bytes_of(pc);
        replacement->must_read_code = false;
    }
    engine_unlock();
    return replacement;
}

static void return_to_caller(Thread *thread, int popped_bytes) {
    Machine *machine = thread_machine(thread);
    GuestAddress caller = 0;
    if (!guest_read(&caller, machine->gpr[X86_RSP], engine_word_size())) {
        SignalReport fault = guest_copy_fault();
        engine_raise(machine, &fault);
    }
    machine->pc = caller;
    machine->gpr[X86_RSP] += engine_word_size();
    routine_exits_notice_return(thread);
    machine->gpr[X86_RSP] += popped_bytes;
}

static void intercept(Thread *thread) {
    Machine *machine = thread_machine(thread);
    const Replacement *replacement = replacement_to_run(machine->pc);
    if (!replacement) {
        engine_pass_interception(thread);
        return;
    }
    const Request *call = replacement->call;
    CallFrame frame;
    if (replacement->has_list) {
        uint64_t values[MAX_VALUES];
        deferred_values(thread, call, ~(ValueSet)0, values);
        invoke_with_frame(thread, call, values, &frame);
    } else {
        call_frame_from_guest(&frame, replacement->convention, machine);
        call_frame_call(call->function, &frame);
    }
    int popped_bytes = call_frame_return_to_guest(&frame, replacement->convention,
                                                  replacement->signature, machine);
    return_to_caller(thread, replacement->popped_bytes ? replacement->popped_bytes : popped_bytes);
}

AFUNPTR replace_routine(RTN rtn, const CallSpec *spec, bool has_list, bool is_probed) {
    engine_lock();
    GuestAddress entry = routine_entry(rtn, spec->call);
    const Signature *signature =
        spec->proto ? arena_copy(&memory, spec->proto, sizeof *signature) : NULL;
    Site site = {.call = spec->call,
                 .plan = &(Plan){.word_size = engine_word_size(), .arena = &memory},
                 .step = &(Step){.address = entry},
                 .deferred = true,
                 .original = is_probed ? guest_function_thunk(entry, signature, spec->call)
                                       : (AFUNPTR)guest_pointer(entry)};
    CALLINGSTD_TYPE standard = signature ? signature->standard : CALLINGSTD_DEFAULT;
    const Convention *convention = convention_at(entry, standard);
    /* A 32-bit Windows program mixes cdecl and stdcall. */
    bool is_unclear =
        convention->is_windows && convention->word_size == 4 && standard == CALLINGSTD_DEFAULT;
    Replacement replacement = {
        lower_for_later(spec, &site), has_list, convention, signature, is_unclear, 0};
    table_set(&replacements, entry, arena_copy(&memory, &replacement, sizeof replacement));
    hooks.intercept = intercept;
    hooks.intercepts = intercepts;
    replay_watch_unloads();
    engine_invalidate(entry, entry + 1);
    engine_unlock();
    return site.original;
}

void replacements_forget(GuestAddress start, GuestAddress end) {
    /* A removal may move another key into the cell. */
    for (size_t i = 0; i < replacements.capacity; i++) {
        const TableCell *cell = &replacements.cells[i];
        while (cell->value && cell->key >= start && cell->key < end)
            table_set(&replacements, cell->key, NULL);
    }
}

AFUNPTR RTN_Replace(RTN rtn, AFUNPTR function) {
    CallSpec spec;
    call_spec_start(&spec, __func__, function);
    return replace_routine(rtn, &spec, false, false);
}

AFUNPTR RTN_ReplaceSignature(RTN rtn, AFUNPTR function, ...) {
    CALL_SPEC_FROM_LIST(spec, function);
    return replace_routine(rtn, &spec, true, false);
}
