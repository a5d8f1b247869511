/* A place is FUNCTION, FUNCTION+OFFSET, IMAGE+OFFSET, FILE:LINE or an address. Whether a name means
 * a function or an image shows only as the images arrive. */
#include "common/places.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/map.h"
#include "common/names.h"
#include "common/patterns.h"

static bool is_number(const char *text, ADDRINT *number) {
    char *end;
    errno = 0;
    *number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
    return isdigit((unsigned char)*text) && !*end && !errno;
}

Place *place_parse(const char *option, const char *text) {
    Place *place = NEW(Place);
    const char *colon = strrchr(text, ':'), *plus = strrchr(text, '+'), *end = strchr(text, 0);
    ADDRINT number;
    place->text = text;
    if (is_number(text, &number)) {
        place->offset = number;
        return place;
    }
    if (colon && is_number(colon + 1, &number)) {
        if (!number || number > INT32_MAX)
            tool_fail("-%s %s names no line; lines count from 1", option, text);
        place->line = (INT32)number;
        end = colon;
    } else if (plus && is_number(plus + 1, &number)) {
        place->offset = number;
        place->has_offset = true;
        end = plus;
    }
    if (end == text)
        tool_fail("-%s '%s' has no name; write FUNCTION, IMAGE+OFFSET or FILE:LINE", option, text);
    place->name = format_text("%.*s", (int)(end - text), text);
    return place;
}

static bool path_ends_with(const char *path, const char *name) {
    char *whole = direct_path(path), *direct = direct_path(name), *tail = direct;
    while (!strncmp(tail, "../", 3))
        tail += 3;
    size_t length = strlen(whole), wanted = strlen(tail);
    bool found = wanted <= length && !strcmp(whole + length - wanted, tail) &&
                 (wanted == length || whole[length - wanted - 1] == '/');
    free(whole);
    free(direct);
    return found;
}

typedef struct {
    Place *place;
    PlaceFound found;
    Map functions;
} LineSearch;

/* As in a debugger, a line is its first statement in each function. They come by address. */
static void try_statement(ADDRINT address, USIZE size, const char *file, INT32 line, void *data) {
    LineSearch *search = data;
    if (line != search->place->line || !path_ends_with(file, search->place->name))
        return;
    RTN routine = RTN_FindByAddress(address);
    ADDRINT function = RTN_Valid(routine) ? RTN_Address(routine) : address;
    if (!map_get(&search->functions, function, 0))
        search->found(search->place, address);
    map_set(&search->functions, function, 0, search);
}

/* A part that the compiler split off, such as f.cold, is no entry, but a whole copy is. */
static bool is_entry_of(const char *symbol, const char *name) {
    if (strstr(symbol, ".cold") || strstr(symbol, ".part") || strchr(symbol, '@'))
        return false;
    const char *full = PIN_UndecorateSymbolName(symbol, UNDECORATION_COMPLETE);
    if (strchr(name, '(') && !strcmp(full, name))
        return true;
    char *bare = bare_name(full);
    bool found = !strcmp(bare, name);
    free(bare);
    return found;
}

/* The target of an indirect jump that is the first branch of a short routine, or 0. */
static ADDRINT immediate_target(RTN routine) {
    enum { LONGEST_PROLOGUE = 4 }; /* the room that Windows leaves for a hot patch */
    ADDRINT target = 0;
    RTN_Open(routine);
    INS ins = RTN_InsHead(routine);
    for (int i = 0; i < LONGEST_PROLOGUE && INS_Valid(ins) && !INS_IsControlFlow(ins); i++)
        ins = INS_Next(ins);
    if (INS_Valid(ins) && INS_IsBranch(ins) && INS_IsMemoryRead(ins)) {
        ADDRINT slot = INS_MemoryDisplacement(ins);
        slot = INS_IsIpRelRead(ins) ? slot + INS_NextAddress(ins) : (UINT32)slot;
        PIN_SafeCopy(&target, (const void *)slot, HATPIN_PointerSize());
    }
    RTN_Close(routine);
    return target;
}

/* Many exports of kernel32.dll only jump to their namesakes, so each call would show twice. */
static bool passes_call_on(RTN routine, const char *name) {
    IMG image = SEC_Img(RTN_Sec(routine));
    ADDRINT target = HATPIN_IMG_IsPE(image) ? immediate_target(routine) : 0;
    IMG other = IMG_FindByAddress(target);
    if (!IMG_Valid(other) || other.index == image.index)
        return false;
    RTN namesake = RTN_FindByName(other, name);
    return RTN_Valid(namesake) && RTN_Address(namesake) == target;
}

static void find_function(Place *place, IMG image, PlaceFound found) {
    RTN routine = RTN_FindByName(image, place->name);
    if (RTN_Valid(routine) && passes_call_on(routine, place->name))
        return;
    if (RTN_Valid(routine))
        found(place, RTN_Address(routine) + place->offset);
    /* A forwarded export leads to an image whose code may have run already. */
    if (RTN_Valid(routine) && SEC_Img(RTN_Sec(routine)).index != image.index &&
        HATPIN_IMG_IsPE(image))
        PIN_RemoveInstrumentationInRange(RTN_Address(routine) + place->offset,
                                         RTN_Address(routine) + place->offset);
    ADDRINT last = RTN_Valid(routine) ? RTN_Address(routine) : 0;
    for (SYM symbol = IMG_RegsymHead(image); SYM_Valid(symbol); symbol = SYM_Next(symbol)) {
        const char *name = SYM_Name(symbol);
        if (SYM_Address(symbol) == last || SYM_IFuncResolver(symbol) ||
            (RTN_Valid(routine) && SYM_Address(symbol) == RTN_Address(routine)))
            continue;
        /* Static functions and overloads share a name. */
        if (!strcmp(name, place->name) ? !SYM_Dynamic(symbol) : is_entry_of(name, place->name))
            found(place, (last = SYM_Address(symbol)) + place->offset);
    }
}

/* Windows tools count from the start of an image, and objdump from its preferred base. */
static ADDRINT address_in(IMG image, ADDRINT offset) {
    bool is_relative =
        HATPIN_IMG_IsPE(image) && offset < IMG_LowAddress(image) - IMG_LoadOffset(image);
    return offset + (is_relative ? IMG_LowAddress(image) : IMG_LoadOffset(image));
}

void place_find(Place *place, IMG image, PlaceFound found) {
    if (!place->name)
        return;
    if (place->line) {
        LineSearch search = {.place = place, .found = found};
        if (!place->is_found || !is_system_library(image)) /* their lines are slow to read */
            HATPIN_IMG_ForEachStatement(image, try_statement, &search);
        map_clear(&search.functions);
    } else if (place->has_offset && path_ends_with(IMG_Name(image), place->name)) {
        found(place, address_in(image, place->offset));
    } else {
        find_function(place, image, found);
    }
}

const char *place_advice(const Place *place) {
    return place->line ? "name a line that has code, and compile with -g"
                       : "check the name, or use FILE:LINE if it is inlined and IMAGE+OFFSET if "
                         "it is stripped";
}
