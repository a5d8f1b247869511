/* The program runs without coverage up to the point where runs begin. There the size of the map is
 * known, all code is instrumented afresh, and the fork server starts. */
#include <string.h>

#include "afl/afl.h"
#include "common/functions.h"
#include "common/map.h"
#include "common/output.h"
#include "common/places.h"

enum { SMALLEST_MAP_BYTES = 64, LARGEST_MAP_BYTES = 8 << 20 };

static const HATPIN_KNOB *libraries, *chosen_size, *rounds, *in_memory;
static bool has_fuzzer;
static FILE *out;

static Place *entry; /* null for the usual one */
static bool is_persistent, has_library;
static Map entry_addresses;

static enum { BEFORE_ENTRY, AT_ENTRY, RUNNING } stage;
static ADDRINT entry_address;
static UINT8 *map;
static UINT32 map_size;

static void add_entry_address(Place *place, ADDRINT address) {
    map_set(&entry_addresses, address, 0, &entry_addresses);
    if (place)
        place->is_found = true;
}

static void on_first_arrival(const CONTEXT *context) {
    PIN_LockClient();
    if (stage == BEFORE_ENTRY) {
        stage = AT_ENTRY;
        entry_address = PIN_GetContextReg(context, REG_INST_PTR);
        map_size = chosen_size->value.integer ? chosen_size->value.integer : edges_fitting_size();
        map = protocol_attach_map(&map_size);
        edges_start(map, map_size);
        if (is_persistent)
            persistent_prepare(context, rounds->value.integer, in_memory->value.integer);
        PIN_RemoveInstrumentation();
    }
    PIN_UnlockClient();
    PIN_ExecuteAt(context);
}

static void on_main_found(const CONTEXT *context, ADDRINT address) {
    if (!address && !entry)
        on_first_arrival(context);
    PIN_LockClient();
    if (address) {
        add_entry_address(entry, address);
    } else {
        PIN_InitSymbols();
        place_find(entry, APP_ImgHead(), add_entry_address);
    }
    PIN_RemoveInstrumentation(); /* main may be translated already */
    PIN_UnlockClient();
    PIN_ExecuteAt(context);
}

static bool names_main(const Place *place) {
    return strcmp(place->text, "main") == 0;
}

/* A static program's C library starts up after the entry point, which would be most of each run. */
static void seek_entry(IMG image) {
    if (entry && !names_main(entry))
        place_find(entry, image, add_entry_address);
    else if (IMG_IsMainExecutable(image) && (entry || IMG_IsStaticExecutable(image)))
        find_main(image, on_main_found);
    else if (IMG_IsMainExecutable(image))
        add_entry_address(NULL, IMG_EntryAddress(image));
}

static void on_image(IMG image, void *unused) {
    bool is_chosen = libraries->count && image_matches(libraries, image);
    has_library |= is_chosen;
    if (is_chosen || IMG_IsMainExecutable(image))
        edges_watch(image);
    if (stage == BEFORE_ENTRY)
        seek_entry(image);
}

static ADDRINT is_at_entry(void) {
    return stage == AT_ENTRY;
}

static void on_entry(CONTEXT *context) {
    stage = RUNNING;
    bool is_served = protocol_serve(context, map, map_size);
    if (!is_persistent)
        return;
    persistent_begin(context, is_served);
    PIN_ExecuteAt(context);
}

static void on_instruction(INS instruction, void *unused) {
    if (stage == BEFORE_ENTRY) {
        find_main_instrument(instruction);
        if (map_get(&entry_addresses, INS_Address(instruction), 0))
            INS_InsertCall(instruction, IPOINT_BEFORE, (AFUNPTR)on_first_arrival,
                           IARG_CONST_CONTEXT, IARG_END);
        return;
    }
    if (stage == AT_ENTRY && INS_Address(instruction) == entry_address) {
        INS_InsertIfCall(instruction, IPOINT_BEFORE, (AFUNPTR)is_at_entry, IARG_END);
        INS_InsertThenCall(instruction, IPOINT_BEFORE, (AFUNPTR)on_entry, IARG_CONTEXT, IARG_END);
    }
    persistent_instrument(instruction);
    edges_instrument(instruction);
}

static void on_fini(INT32 status, void *unused) {
    if (PIN_GetPid() != tool.first_pid)
        return;
    if (entry && !entry->is_found)
        tool_fail("found no %s; %s", entry->text, place_advice(entry));
    if (entry && stage == BEFORE_ENTRY)
        tool_fail("%s was never reached; name a place that runs before the input is read",
                  entry->text);
    if (libraries->count && !has_library)
        tool_warn("no library matched -library; ldd shows their names");
    if (out)
        edges_write(out);
    else if (!has_fuzzer)
        tool_warn("one run took %u edges in a map of %u bytes; to fuzz, put this command after "
                  "afl-fuzz -i IN -o OUT --",
                  edges_count(), map_size);
}

static void choose_entry(const HATPIN_KNOB *later, const HATPIN_KNOB *function) {
    is_persistent = function->count;
    if (later->count && is_persistent)
        tool_fail("runs begin at the function of -persistent; leave out -entry");
    if ((rounds->count || in_memory->value.integer) && !is_persistent)
        tool_fail("-rounds and -in_memory need a function to loop over; add -persistent FUNCTION");
    if (!later->count && !is_persistent)
        return;
    entry = is_persistent ? place_parse("persistent", function->value.text)
                          : place_parse("entry", later->value.text);
    if (is_persistent && entry->line)
        tool_fail("-persistent needs the start of a function, not a line; name the function");
    if (!entry->name)
        add_entry_address(entry, entry->offset);
    else if (!names_main(entry)) /* symbols take memory, which each fork pays for */
        PIN_InitSymbols();
}

static void check_numbers(void) {
    if (rounds->value.integer < 1)
        tool_fail("-rounds is %s; give 1 or more", rounds->value.text);
    INT64 size = chosen_size->value.integer;
    if (size && (size < SMALLEST_MAP_BYTES || size > LARGEST_MAP_BYTES))
        tool_fail("-map_size is %s; give %d to %d bytes", chosen_size->value.text,
                  SMALLEST_MAP_BYTES, LARGEST_MAP_BYTES);
}

int main(int argc, char **argv) {
    libraries = option_list("library", "also cover libraries with this path or file name, which "
                                       "may have * ? []");
    const HATPIN_KNOB *later = option_text(
        "entry", "", "begin each run here: FUNCTION, IMAGE+OFFSET, FILE:LINE or ADDRESS");
    const HATPIN_KNOB *function =
        option_text("persistent", "", "make each run one call of this function, in one process");
    rounds = option_number("rounds", "1000", "calls of that function before a new process");
    in_memory = option_flag("in_memory", "pass standard input to that function as (data, size)");
    chosen_size = option_number("map_size", "0", "bytes of counters; 0 fits them to the code");
    const HATPIN_KNOB *file = option_text("o", "", FILE_HELP("without AFL++, write the map"));
    tool_start(argc, argv);
    check_numbers();
    choose_entry(later, function);
    if (PIN_IsAttaching())
        tool_fail("cannot fuzz a running process; name a program after --");
    has_fuzzer = protocol_connect();
    if (!has_fuzzer && file->count)
        out = output_open(file->value.text);
    IMG_AddInstrumentFunction(on_image, NULL);
    INS_AddInstrumentFunction(on_instruction, NULL);
    PIN_AddFiniFunction(on_fini, NULL);
    PIN_StartProgram();
}
