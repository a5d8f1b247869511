#include "common/tracing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/functions.h"
#include "common/json.h"
#include "common/map.h"
#include "common/output.h"
#include "common/text.h"
#include "common/tool.h"

enum { BUFFERED_EVENTS = 4096, FORMAT_VERSION = 1, LONGEST_LINE_START = 160 };
enum { CHUNK_OF_RECORDS = 1, CHUNK_OF_IMAGE };

struct TracedInstruction {
    UINT64 address;
    size_t ending_size;
    char *ending; /* of each of its lines, in the chosen format */
};

typedef struct {
    const TracedInstruction *instruction;
    UINT64 address;
    UINT32 size, is_write;
} Event;

typedef struct {
    Event *next, *end, *first;
    UINT64 position; /* of the running instruction, counted from the first one to trace */
    OS_THREAD_ID tid;
} Buffer;

/* The parts of the binary format. An instruction's record is just its first word. */
typedef struct {
    char magic[8];
    UINT16 version, kind, word_size, record_size;
} FileHeader;

typedef struct {
    UINT32 type, tid;
    UINT64 size;
} ChunkHeader;

typedef struct {
    UINT64 instruction, address;
    UINT32 size, is_write;
} Record;

static __thread Buffer buffer;
static Buffer *buffers[PIN_MAX_THREADS];
static Map instructions; /* by address */
static LIST_OF(IMG) loaded_images;

static const HATPIN_KNOB *file, *as_json, *as_binary, *skip, *count;
static UINT64 traced_count;
static TraceKind kind;
static void (*instrument)(INS ins, const TracedInstruction *instruction);
static FILE *out;

static size_t record_size(void) {
    return kind == TRACE_OF_MEMORY ? sizeof(Record) : sizeof(UINT64);
}

static void begin_chunk(UINT32 type, UINT32 tid, UINT64 size) {
    fwrite(&(ChunkHeader){type, tid, size}, sizeof(ChunkHeader), 1, out);
}

static void write_image(IMG image) {
    const char *path = IMG_Name(image);
    UINT64 place[] = {IMG_LowAddress(image), IMG_HighAddress(image), IMG_LoadOffset(image)};
    begin_chunk(CHUNK_OF_IMAGE, 0, sizeof place + strlen(path));
    fwrite(place, sizeof place, 1, out);
    fputs(path, out);
}

static void write_header_if_due(void) {
    if (!output_is_empty(out))
        return;
    FileHeader header = {{'H', 'A', 'T', 'P', 'I', 'N', 'T', 'R'},
                         FORMAT_VERSION,
                         kind,
                         HATPIN_PointerSize(),
                         record_size()};
    fwrite(&header, sizeof header, 1, out);
    for (size_t i = 0; i < loaded_images.count; i++)
        write_image(loaded_images.items[i]);
}

static void write_records(const Buffer *from) {
    write_header_if_due();
    begin_chunk(CHUNK_OF_RECORDS, from->tid, (from->next - from->first) * record_size());
    for (const Event *event = from->first; event < from->next; event++) {
        Record record = {event->instruction->address, event->address, event->size, event->is_write};
        fwrite_unlocked(&record, record_size(), 1, out);
    }
}

/* printf would take most of the run's time. */
static inline char *put_number(char *to, UINT64 number, unsigned base) {
    char digits[20], *first = digits + sizeof digits;
    do
        *--first = "0123456789abcdef"[number % base];
    while (number /= base);
    return mempcpy(to, first, digits + sizeof digits - first);
}

static char *put_access(char *to, const Event *event) {
    if (!as_json->value.integer) {
        to = put_number(stpcpy(to, event->is_write ? " W " : " R "), event->size, 10);
        return put_number(stpcpy(to, " 0x"), event->address, 16);
    }
    to = stpcpy(to, event->is_write ? "\",\"access\":\"write" : "\",\"access\":\"read");
    to = put_number(stpcpy(to, "\",\"size\":"), event->size, 10);
    return put_number(stpcpy(to, ",\"address\":\"0x"), event->address, 16);
}

static void write_lines(const Buffer *from) {
    char line[LONGEST_LINE_START];
    char *common_end =
        line +
        sprintf(line, as_json->value.integer ? "{\"thread\":%u,\"pc\":\"0x" : "%u 0x", from->tid);
    for (const Event *event = from->first; event < from->next; event++) {
        char *end = put_number(common_end, event->instruction->address, 16);
        if (kind == TRACE_OF_MEMORY)
            end = put_access(end, event);
        fwrite_unlocked(line, 1, end - line, out);
        fwrite_unlocked(event->instruction->ending, 1, event->instruction->ending_size, out);
    }
}

static __attribute__((noinline)) void flush(Buffer *from) {
    if (!from || from->next == from->first)
        return;
    flockfile(out);
    (as_binary->value.integer ? write_records : write_lines)(from);
    funlockfile(out);
    from->next = from->first;
}

void trace_instruction(const TracedInstruction *instruction) {
    if (buffer.position >= traced_count)
        return;
    buffer.next->instruction = instruction;
    if (++buffer.next == buffer.end)
        flush(&buffer);
}

void trace_access(const TracedInstruction *instruction, ADDRINT address, UINT32 size,
                  UINT32 is_write) {
    if (buffer.position >= traced_count)
        return;
    *buffer.next = (Event){instruction, address, size, is_write};
    if (++buffer.next == buffer.end)
        flush(&buffer);
}

static void advance(void) {
    buffer.position++;
}

static void write_ending(FILE *to, INS ins, const Function *function) {
    char *code = format_text("%s", kind == TRACE_OF_INSTRUCTIONS ? INS_Disassemble(ins) : "");
    if (*code && code[strlen(code) - 1] == ' ')
        code[strlen(code) - 1] = '\0';
    if (as_json->value.integer) {
        fputc('"', to);
        Json json = {.out = to, .needs_comma = true};
        json_text(&json, "function", function->name);
        if (kind == TRACE_OF_INSTRUCTIONS)
            json_text(&json, "instruction", code);
        fputc('}', to);
    } else {
        fputc(' ', to);
        write_text(to, function->name);
        if (kind == TRACE_OF_INSTRUCTIONS)
            fprintf(to, ": %s", code);
    }
    fputc('\n', to);
    free(code);
}

/* Buffers may still point at the description of code that has since changed, so that stays. */
static const TracedInstruction *describe(INS ins) {
    TracedInstruction fresh = {.address = INS_Address(ins)};
    if (!as_binary->value.integer) {
        FILE *ending = open_memstream(&fresh.ending, &fresh.ending_size);
        if (!ending)
            tool_fail("cannot describe an instruction: %m; raise the memory limit");
        write_ending(ending, ins, function_at(fresh.address));
        fclose(ending);
    }
    TracedInstruction *known = map_get(&instructions, fresh.address, 0);
    if (known && (!fresh.ending || !strcmp(known->ending, fresh.ending))) {
        free(fresh.ending);
        return known;
    }
    known = NEW(TracedInstruction);
    *known = fresh;
    map_set(&instructions, fresh.address, 0, known);
    return known;
}

static bool has_range(void) {
    return skip->value.integer || count->count;
}

static void on_instruction(INS ins, void *unused) {
    if (has_range())
        INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)advance, IARG_END);
    if (!function_filter_is_given() || function_filter_accepts(function_at(INS_Address(ins))))
        instrument(ins, describe(ins));
}

static void on_image_load(IMG image, void *unused) {
    flush(buffers[PIN_ThreadId()]);
    flockfile(out);
    write_header_if_due();
    write_image(image);
    *LIST_ADD(&loaded_images) = image;
    funlockfile(out);
}

static void on_image_unload(IMG image, void *unused) {
    flockfile(out);
    for (size_t i = 0; i < loaded_images.count; i++)
        if (loaded_images.items[i].index == image.index)
            loaded_images.items[i] = loaded_images.items[--loaded_images.count];
    funlockfile(out);
}

static void restart_count(void) {
    buffer.tid = PIN_GetTid();
    buffer.position = has_range() ? ~(UINT64)skip->value.integer : 0;
}

static void on_thread_start(THREADID thread, CONTEXT *context, INT32 flags, void *unused) {
    buffer.next = buffer.first = allocate(BUFFERED_EVENTS, sizeof(Event));
    buffer.end = buffer.first + BUFFERED_EVENTS;
    buffers[thread] = &buffer;
    restart_count();
}

static void on_thread_end(THREADID thread, const CONTEXT *context, INT32 status, void *unused) {
    flush(buffers[thread]);
    free(buffers[thread]->first);
    buffers[thread] = NULL;
}

static void in_forked_child(THREADID thread, const CONTEXT *context, void *unused) {
    memset(buffers, 0, sizeof buffers);
    buffers[thread] = &buffer;
    buffer.next = buffer.first;
    restart_count();
}

static void before_exec(BOOL followed, void *unused) {
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        flush(buffers[i]);
}

void tracing_add_options(void) {
    file = option_text("o", "", FILE_HELP("write the trace") ", and a name in .zst is compressed");
    as_json = option_flag("json", "write a JSON object for each event");
    as_binary = option_flag("binary", "write the binary format; needs -o");
    skip = option_number("skip", "0", "leave out this many instructions at each thread's start");
    count = option_number("count", "", "after those, trace only this many instructions");
    function_filter_add_options();
}

void tracing_run(TraceKind chosen_kind,
                 void (*instrument_one)(INS ins, const TracedInstruction *instruction)) {
    if (as_binary->value.integer && (as_json->value.integer || !*file->value.text))
        tool_fail("-binary needs a file of its own; give -o FILE, and leave out -json");
    kind = chosen_kind;
    instrument = instrument_one;
    traced_count = count->count ? count->value.integer : INT64_MAX;
    out = output_open(file->value.text);
    PIN_InitSymbols();
    if (as_binary->value.integer) {
        IMG_AddInstrumentFunction(on_image_load, NULL);
        IMG_AddUnloadFunction(on_image_unload, NULL);
    }
    INS_AddInstrumentFunction(on_instruction, NULL);
    PIN_AddThreadStartFunction(on_thread_start, NULL);
    PIN_AddThreadFiniFunction(on_thread_end, NULL);
    PIN_AddForkFunction(FPOINT_AFTER_IN_CHILD, in_forked_child, NULL);
    HATPIN_AddExecFunction(before_exec, NULL);
    tool_on_end(function_filter_check_use);
    PIN_StartProgram();
}
