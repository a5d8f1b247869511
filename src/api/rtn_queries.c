/* What a tool can ask about routines and symbols. */
#include "api/image_handles.h"
#include "api/images.h"
#include "base/fail.h"
#include "core/engine.h"
#include "image/format.h"

VOID PIN_InitSymbols(void) {
    PIN_InitSymbolsAlt(DEBUG_OR_EXPORT_SYMBOLS);
}

/* Tools pass IFUNC_SYMBOLS alone and expect the other names too. */
BOOL PIN_InitSymbolsAlt(SYMBOL_INFO_MODE mode) {
    symbol_choices.wanted |= mode != NO_SYMBOLS;
    symbol_choices.with_resolvers |= (mode & IFUNC_SYMBOLS) != 0;
    return true;
}

SYM IMG_RegsymHead(IMG img) {
    return sym_for(image_with_routines(IMAGE(img))->first_listed);
}

SYM SYM_Next(SYM sym) {
    return sym_for(SYMBOL(sym)->next);
}

SYM SYM_Prev(SYM sym) {
    return sym_for(SYMBOL(sym)->previous);
}

SYM SYM_Invalid(void) {
    return sym_for(NULL);
}

BOOL SYM_Valid(SYM sym) {
    return sym.index > 0;
}

const char *SYM_Name(SYM sym) {
    return SYMBOL(sym)->name;
}

static GuestAddress address_of(const Routine *routine) {
    return routine->section->image->bias + routine->address;
}

ADDRINT SYM_Address(SYM sym) {
    return address_of(SYMBOL(sym)->routine);
}

ADDRINT SYM_Value(SYM sym) {
    const Routine *routine = SYMBOL(sym)->routine;
    return address_of(routine) - image_start(routine->section->image);
}

UINT32 SYM_Index(SYM sym) {
    return SYMBOL(sym)->routine->section->file_index;
}

BOOL SYM_Dynamic(SYM sym) {
    return SYMBOL(sym)->is_dynamic;
}

BOOL SYM_GeneratedByPin(SYM sym) {
    return SYMBOL(sym)->is_generated;
}

BOOL SYM_IFuncImplementation(SYM sym) {
    return SYMBOL(sym)->is_implementation;
}

BOOL SYM_IFuncResolver(SYM sym) {
    return SYMBOL(sym)->is_resolver;
}

BOOL SYM_IFunc(SYM sym) {
    return SYMBOL(sym)->is_resolver;
}

static const Section *with_routines(const Section *section) {
    if (section->is_executable)
        image_with_routines(section->image);
    return section;
}

RTN SEC_RtnHead(SEC sec) {
    return rtn_for(with_routines(SECTION(sec))->first_routine);
}

RTN SEC_RtnTail(SEC sec) {
    return rtn_for(with_routines(SECTION(sec))->last_routine);
}

RTN RTN_Next(RTN rtn) {
    return rtn_for(ROUTINE(rtn)->next);
}

RTN RTN_Prev(RTN rtn) {
    return rtn_for(ROUTINE(rtn)->previous);
}

SEC RTN_Sec(RTN rtn) {
    return sec_for(RTN_Valid(rtn) ? ROUTINE(rtn)->section : NULL);
}

RTN RTN_Invalid(void) {
    return rtn_for(NULL);
}

BOOL RTN_Valid(RTN rtn) {
    return rtn.index > 0;
}

RTN RTN_FindByName(IMG img, const CHAR *name) {
    TOOL_CHECK(name, "RTN_FindByName: the name is null; pass the name of a function");
    static bool has_warned;
    if (!symbol_choices.wanted && !has_warned) {
        has_warned = true;
        warn_user("RTN_FindByName: no function has a name yet; call PIN_InitSymbols in main");
    }
    return rtn_for(routine_named(IMAGE(img), name));
}

RTN RTN_FindByAddress(ADDRINT address) {
    return rtn_for(routine_at(address));
}

BOOL HATPIN_FindFunctionRange(ADDRINT address, ADDRINT *start, USIZE *size) {
    TOOL_CHECK(start && size, "%s: a pointer is null; pass where to store the range", __func__);
    engine_lock();
    const Routine *routine = routine_at(address);
    if (routine) {
        Image *image = routine->section->image;
        Span range = {routine->address, routine->address + routine->range};
        if (routine->symbol->is_artificial) {
            Span unwound = format_function_around(image, address - image->bias);
            range.start = unwound.start > range.start ? unwound.start : range.start;
            range.end = unwound.end < range.end ? unwound.end : range.end;
        }
        *start = image->bias + range.start;
        *size = range.end - range.start;
    }
    engine_unlock();
    return routine != NULL;
}

const char *RTN_FindNameByAddress(ADDRINT address) {
    const Routine *routine = routine_at(address);
    return routine ? routine->symbol->name : "";
}

RTN RTN_CreateAt(ADDRINT address, const CHAR *name) {
    TOOL_CHECK(name, "RTN_CreateAt: the name is null; pass a name for the routine");
    engine_lock();
    const Routine *routine = routine_create(address, name);
    engine_unlock();
    return rtn_for(routine);
}

const char *RTN_Name(RTN rtn) {
    return ROUTINE(rtn)->symbol->name;
}

SYM RTN_Sym(RTN rtn) {
    return sym_for(ROUTINE(rtn)->symbol);
}

UINT32 RTN_Id(RTN rtn) {
    return RTN_Valid(rtn) ? ROUTINE(rtn)->id : 0;
}

ADDRINT RTN_Address(RTN rtn) {
    return address_of(ROUTINE(rtn));
}

AFUNPTR RTN_Funptr(RTN rtn) {
    return (AFUNPTR)guest_pointer(address_of(ROUTINE(rtn)));
}

USIZE RTN_Size(RTN rtn) {
    return ROUTINE(rtn)->size;
}

USIZE RTN_Range(RTN rtn) {
    return ROUTINE(rtn)->range;
}

BOOL RTN_IsArtificial(RTN rtn) {
    return ROUTINE(rtn)->symbol->is_artificial;
}

RTN RTN_IFuncImplementation(RTN rtn) {
    return rtn_for(ROUTINE(rtn)->implementation);
}

RTN RTN_IFuncResolver(RTN rtn) {
    return rtn_for(ROUTINE(rtn)->resolver);
}

BOOL RTN_IsDynamic(RTN rtn) {
    ROUTINE(rtn);
    return false;
}

UINT RTN_DynamicMethodId(RTN rtn) {
    ROUTINE(rtn);
    return 0;
}

RoutineCode routine_code(RTN rtn, const char *call) {
    const Routine *routine = routine_of(rtn, call);
    const Section *section = routine->section;
    Bytes bytes = bytes_from(section_bytes(section), routine->address - section->address);
    return (RoutineCode){.start = address_of(routine),
                         .size = routine->size,
                         .range = routine->range,
                         .bytes = bytes.at,
                         .word_size = section->image->word_size,
                         .is_loaded = section->image->state == STATE_LOADED};
}
