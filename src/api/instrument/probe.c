/* Pin's probe mode, served by the translator: no code is patched, so no place is unsafe. */
#include "api/images.h"
#include "api/instrument/lowering.h"
#include "api/instrument/replace.h"
#include "api/instrument/replay.h"
#include "api/instrument/routine.h"
#include "api/instrument/routine_exit.h"
#include "api/view.h"
#include "base/fail.h"

#define DEFINE_SAFETY(name)                                                                        \
    BOOL name(RTN rtn) {                                                                           \
        return routine_code(rtn, __func__).is_loaded;                                              \
    }                                                                                              \
    BOOL name##Ex(RTN rtn, PROBE_MODE mode) {                                                      \
        (void)mode;                                                                                \
        return routine_code(rtn, __func__).is_loaded;                                              \
    }

DEFINE_SAFETY(RTN_IsSafeForProbedInsertion)
DEFINE_SAFETY(RTN_IsSafeForProbedReplacement)

BOOL PIN_IsSafeForProbedInsertion(ADDRINT address) {
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    size_t available = PIN_FetchCode(bytes, guest_pointer(address), sizeof bytes, NULL);
    return ZYAN_SUCCESS(decode_fully(bytes, available, engine_word_size(), &(Decoded){0}));
}

static AFUNPTR replace_with_same_arguments(RTN rtn, AFUNPTR function, const char *call) {
    CallSpec spec;
    call_spec_start(&spec, call, function);
    return replace_routine(rtn, &spec, false, true);
}

AFUNPTR RTN_ReplaceProbed(RTN rtn, AFUNPTR function) {
    return replace_with_same_arguments(rtn, function, __func__);
}

AFUNPTR RTN_ReplaceProbedEx(RTN rtn, PROBE_MODE mode, AFUNPTR function) {
    (void)mode;
    return replace_with_same_arguments(rtn, function, __func__);
}

AFUNPTR RTN_ReplaceSignatureProbed(RTN rtn, AFUNPTR function, ...) {
    CALL_SPEC_FROM_LIST(spec, function);
    return replace_routine(rtn, &spec, true, true);
}

AFUNPTR RTN_ReplaceSignatureProbedEx(RTN rtn, PROBE_MODE mode, AFUNPTR function, ...) {
    (void)mode;
    CALL_SPEC_FROM_LIST(spec, function);
    return replace_routine(rtn, &spec, true, true);
}

static bool insert_probe(const CallSpec *spec, GuestAddress address, IPOINT where) {
    TOOL_CHECK(where == IPOINT_BEFORE || where == IPOINT_AFTER,
               "%s: a probe has no such point; pass IPOINT_BEFORE or IPOINT_AFTER", spec->call);
    engine_lock();
    if (where == IPOINT_AFTER) {
        routine_exit_add(spec, address, true);
    } else {
        Site site = replay_site_at(address, spec->call);
        lower_into_site(spec, &site);
        replay_publish();
    }
    engine_unlock();
    return true;
}

BOOL RTN_InsertCallProbed(RTN rtn, IPOINT where, AFUNPTR function, ...) {
    CALL_SPEC_FROM_LIST(spec, function);
    return insert_probe(&spec, routine_entry(rtn, __func__), where);
}

BOOL RTN_InsertCallProbedEx(RTN rtn, IPOINT where, PROBE_MODE mode, AFUNPTR function, ...) {
    (void)mode;
    CALL_SPEC_FROM_LIST(spec, function);
    return insert_probe(&spec, routine_entry(rtn, __func__), where);
}

BOOL PIN_InsertCallProbed(ADDRINT address, AFUNPTR function, ...) {
    CALL_SPEC_FROM_LIST(spec, function);
    address = view_addrint(address);
    return PIN_IsSafeForProbedInsertion(address) && insert_probe(&spec, address, IPOINT_BEFORE);
}
