/* Puts a call at each place, and writes a line each time that one is reached. Items that use `ret`
 * get a second line, when the function returns. */
#include <stdlib.h>

#include "common/json.h"
#include "common/map.h"
#include "common/names.h"
#include "common/output.h"
#include "common/text.h"
#include "peek/peek.h"

/* A place at one of its addresses. */
typedef struct Site {
    Place *place;
    IMG image; /* invalid for an address that the user gave */
    struct Site *next;
} Site;

static const HATPIN_KNOB *json, *limit;
static FILE *out;
static LIST_OF(Place *) places;
static Items items[2]; /* by whether they need the return */
static Map sites;      /* by address; the client lock guards it */
static UINT64 shown;
static bool has_started;

/* The values come first, since finding them may take the client lock. */
static void show(Place *place, THREADID thread, bool returned, const Moment *moment) {
    const Items *list = &items[returned];
    if (!returned || !items[false].count)
        __atomic_fetch_add(&place->hits, 1, __ATOMIC_RELAXED);
    UINT64 earlier = __atomic_fetch_add(&shown, 1, __ATOMIC_RELAXED);
    if (limit->value.integer && earlier >= (UINT64)limit->value.integer)
        return;
    if (earlier + 1 == (UINT64)limit->value.integer)
        PIN_RemoveInstrumentation();
    char **values = allocate(list->count, sizeof *values);
    for (size_t i = 0; i < list->count; i++)
        values[i] = item_value(&list->items[i], moment);
    flockfile(out);
    if (json->value.integer) {
        Json to = {.out = out};
        json_begin_object(&to, NULL);
        json_number(&to, "pid", PIN_GetPid());
        json_number(&to, "thread", thread);
        json_text(&to, "at", place->text);
        json_flag(&to, "returned", returned);
        json_begin_object(&to, "values");
        for (size_t i = 0; i < list->count; i++)
            json_text(&to, list->items[i].text, values[i]);
        json_end(&to);
        json_end(&to);
    } else {
        fprintf(out, "[%d:%u] %s", PIN_GetPid(), thread, style(out, STYLE_BOLD));
        write_text(out, place->text);
        fprintf(out, "%s%s:", style(out, STYLE_PLAIN), returned ? " returns" : "");
        for (size_t i = 0; i < list->count; i++)
            fprintf(out, "%s %s=%s", i ? "," : "", list->items[i].text, values[i]);
        fputc('\n', out);
    }
    funlockfile(out);
    for (size_t i = 0; i < list->count; i++)
        free(values[i]);
    free(values);
}

/* Where a function finds its integer arguments: in registers, and then from a word of the stack. */
typedef struct {
    unsigned register_count, first_word;
    REG registers[6];
} Convention;

static const Convention *convention_at(ADDRINT address) {
    static const Convention system_v = {6, 1, {REG_RDI, REG_RSI, REG_RDX, REG_RCX, REG_R8, REG_R9}},
                            windows = {4, 5, {REG_RCX, REG_RDX, REG_R8, REG_R9}},
                            on_stack = {.first_word = 1};
    return HATPIN_PointerSize() == 4 ? &on_stack : is_windows_code(address) ? &windows : &system_v;
}

/* Arguments in memory are read here, and not by the engine, as the stack pointer may be wild. */
static void on_place(Place *place, THREADID thread, const CONTEXT *context,
                     const Convention *convention) {
    unsigned word = HATPIN_PointerSize(), in_registers = convention->register_count;
    Moment moment = {.context = context};
    const char *stack = (const char *)PIN_GetContextReg(context, REG_STACK_PTR);
    for (unsigned i = 0; i < ARGUMENT_COUNT; i++) {
        if (i < in_registers)
            moment.arguments[i] = PIN_GetContextReg(context, convention->registers[i]);
        else
            PIN_SafeCopy(&moment.arguments[i],
                         stack + (convention->first_word + i - in_registers) * word, word);
    }
    show(place, thread, false, &moment);
}

static void on_function_exit(Place *place, THREADID thread, const CONTEXT *context, UINT32 reason,
                             ADDRINT a, ADDRINT b, ADDRINT c, ADDRINT d, ADDRINT e, ADDRINT f,
                             ADDRINT g, ADDRINT h) {
    if (reason == HATPIN_EXIT_RETURN)
        show(place, thread, true, &(Moment){context, {a, b, c, d, e, f, g, h}});
}

/* A library that comes later must not end a process that was running before the tool came. */
static void refuse(const char *format, const Place *place) {
    char *text = format_text(format, place->text);
    if (!has_started || !PIN_IsAttaching())
        tool_fail("%s", text);
    tool_warn("%s", text);
    free(text);
}

static void watch_return(Place *place, ADDRINT address) {
    RTN routine = RTN_FindByAddress(address);
    if (!RTN_Valid(routine) || (RTN_Address(routine) != address && !RTN_IsArtificial(routine))) {
        refuse("ret needs the start of a function, which -at %s is not; name the function", place);
        return;
    }
    if (RTN_Address(routine) != address)
        routine = RTN_CreateAt(address, place->text);
    IARGLIST arguments = IARGLIST_Alloc();
    for (int i = 0; i < ARGUMENT_COUNT; i++)
        IARGLIST_AddArguments(arguments, IARG_FUNCARG_ENTRYPOINT_VALUE, i, IARG_END);
    HATPIN_RTN_InsertExitCall(routine, (AFUNPTR)on_function_exit, IARG_PTR, place, IARG_THREAD_ID,
                              IARG_CONST_CONTEXT, HATPIN_IARG_EXIT_REASON, IARG_IARGLIST, arguments,
                              IARG_END);
    IARGLIST_Free(arguments);
}

static bool is_current(const Site *site) {
    return !IMG_Valid(site->image) || IMG_Valid(IMG_FindImgById(IMG_Id(site->image)));
}

/* Several DLLs may forward one name to the same code. */
static bool has_site(const Place *place, ADDRINT address) {
    for (const Site *site = map_get(&sites, address, 0); site; site = site->next)
        if (site->place == place && is_current(site))
            return true;
    return false;
}

static void add_site(Place *place, ADDRINT address) {
    IMG image = place->name ? IMG_FindByAddress(address) : IMG_Invalid();
    if (place->name && !IMG_Valid(image)) {
        refuse("-at %s lies outside the image; give an offset that objdump shows", place);
        return;
    }
    if (has_site(place, address))
        return;
    Site *site = NEW(Site), *last = map_get(&sites, address, 0);
    *site = (Site){.place = place, .image = image};
    while (last && last->next)
        last = last->next;
    if (last)
        last->next = site;
    else
        map_set(&sites, address, 0, site);
    place->is_found = true;
    if (place->name && items[true].count)
        watch_return(place, address);
}

static void on_image(IMG image, void *unused) {
    for (size_t i = 0; i < places.count; i++) {
        Place *place = places.items[i];
        place_find(place, image, add_site);
        if (!place->name && items[true].count &&
            IMG_FindByAddress(place->offset).index == image.index)
            watch_return(place, place->offset);
    }
}

static void on_instruction(INS instruction, void *unused) {
    if (limit->value.integer && shown >= (UINT64)limit->value.integer)
        return;
    for (const Site *site = map_get(&sites, INS_Address(instruction), 0); site; site = site->next)
        if (is_current(site))
            INS_InsertCall(instruction, IPOINT_BEFORE, (AFUNPTR)on_place, IARG_PTR, site->place,
                           IARG_THREAD_ID, IARG_CONST_CONTEXT, IARG_PTR,
                           convention_at(INS_Address(instruction)), IARG_END);
}

static void on_thread_start(THREADID thread, CONTEXT *context, INT32 flags, void *unused) {
    has_started = true;
}

static void name_missed_places(void) {
    bool was_cut_short = limit->value.integer && shown >= (UINT64)limit->value.integer;
    for (size_t i = 0; i < places.count && tool_may_advise(); i++) {
        const Place *place = places.items[i];
        if (!place->is_found)
            tool_warn("found no %s; %s", place->text, place_advice(place));
        else if (!place->hits && !was_cut_short)
            tool_warn("%s %s in this process", place->text,
                      items[false].count ? "was never reached" : "never returned");
    }
}

static void read_items(const HATPIN_KNOB *lists) {
    Items all = {0};
    FOR_EACH_VALUE (list, lists)
        items_parse(&all, list->text);
    if (!lists->count)
        items_parse(&all, "regs");
    for (size_t i = 0; i < all.count; i++)
        *LIST_ADD(&items[all.items[i].needs_return]) = all.items[i];
    free(all.items);
}

int main(int argc, char **argv) {
    const HATPIN_KNOB *at =
        option_list("at", "a place: FUNCTION, FUNCTION+OFFSET, IMAGE+OFFSET, FILE:LINE or ADDRESS");
    const HATPIN_KNOB *lists = option_list(
        "show", "what to show, such as rax,arg0,ret,str(arg0),wstr(arg0),mem(rsp+8,16),[rdi+8],"
                "int(arg1),stack or regs, which is the default");
    const HATPIN_KNOB *file = option_text("o", "", FILE_HELP("write the lines"));
    json = option_flag("json", "write a JSON object for each line");
    limit = option_number("limit", "0", "stop after this many lines; 0 is no limit");
    tool_start(argc, argv);
    if (!at->count)
        tool_fail("needs a place to look at; add -at FUNCTION, or see -help");
    read_items(lists);
    FOR_EACH_VALUE (text, at) {
        Place *place = *LIST_ADD(&places) = place_parse("at", text->text);
        if (!place->name)
            add_site(place, place->offset);
    }
    out = output_open(file->value.text);
    PIN_InitSymbols();
    IMG_AddInstrumentFunction(on_image, NULL);
    if (items[false].count)
        INS_AddInstrumentFunction(on_instruction, NULL);
    PIN_AddThreadStartFunction(on_thread_start, NULL);
    tool_on_end(name_missed_places);
    PIN_StartProgram();
}
