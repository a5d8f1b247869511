#include "api/instrument/buffers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "api/callbacks.h"
#include "api/context.h"
#include "api/instrument/site.h"
#include "base/fail.h"
#include "base/table.h"

/* One thread's share of a definition. Only that thread uses it, until it has ended. */
typedef struct {
    char *first;   /* the engine's own, kept for the next thread with this id */
    char *current; /* null while there is no thread, or before its first record */
} ThreadBuffer;

typedef struct {
    size_t record_bytes, bytes, mapped_bytes; /* the last is without the inaccessible page */
    TRACE_BUFFER_CALLBACK function;
    void *data;
    ThreadBuffer *threads; /* by thread id */
    Table allocated;       /* to whether the tool may free it; needs the engine lock */
} Definition;

static Definition definitions[MAX_BUFFERS];
static BUFFER_ID last_id;
static char owned_by_tool, owned_by_engine;

void buffer_check_id(BUFFER_ID id, const char *call) {
    TOOL_CHECK(id != BUFFER_ID_INVALID && id <= last_id,
               "%s: there is no buffer %u; check what PIN_DefineTraceBuffer returned", call, id);
}

static Definition *definition_of(BUFFER_ID id) {
    return &definitions[id - 1];
}

static int cursor_word(BUFFER_ID id) {
    return WORD_FIRST_CURSOR + id - 1;
}

static char *allocate(Definition *definition, void *owner) {
    char *pages = mmap(NULL, definition->mapped_bytes + PAGE_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool mapped = pages != MAP_FAILED &&
                  mprotect(pages + definition->mapped_bytes, PAGE_BYTES, PROT_NONE) == 0;
    TOOL_CHECK(mapped,
               "PIN_DefineTraceBuffer: no memory for a buffer of %zu bytes; use fewer pages",
               definition->mapped_bytes);
    char *buffer = pages + definition->mapped_bytes - definition->bytes;
    engine_lock();
    table_set(&definition->allocated, (uintptr_t)buffer, owner);
    engine_unlock();
    return buffer;
}

static void *owner_of(Definition *definition, const void *buffer) {
    engine_lock();
    void *owner = table_get(&definition->allocated, (uintptr_t)buffer);
    engine_unlock();
    return owner;
}

static ThreadBuffer *buffer_of(Thread *thread, BUFFER_ID id) {
    return &definition_of(id)->threads[thread_id(thread)];
}

static void use_buffer(Thread *thread, BUFFER_ID id, char *buffer) {
    buffer_of(thread, id)->current = buffer;
    thread_machine(thread)->word[cursor_word(id)] = (uintptr_t)buffer;
}

static void use_first_buffer(Thread *thread, BUFFER_ID id) {
    ThreadBuffer *own = buffer_of(thread, id);
    if (!own->first)
        own->first = allocate(definition_of(id), &owned_by_engine);
    use_buffer(thread, id, own->first);
}

static size_t bytes_used(Thread *thread, BUFFER_ID id) {
    return thread_machine(thread)->word[cursor_word(id)] -
           (uintptr_t)buffer_of(thread, id)->current;
}

static void *deliver(Thread *thread, BUFFER_ID id) {
    const Definition *definition = definition_of(id);
    return definition->function(
        id, thread_id(thread), context_view(thread_machine(thread)), buffer_of(thread, id)->current,
        bytes_used(thread, id) / definition->record_bytes, definition->data);
}

static void make_room(Thread *thread, const Request *request) {
    BUFFER_ID id = request->cursor_word - WORD_FIRST_CURSOR + 1;
    Definition *definition = definition_of(id);
    char *current = buffer_of(thread, id)->current;
    if (!current) { /* the thread is older than the definition */
        use_first_buffer(thread, id);
    } else if (bytes_used(thread, id) >= definition->bytes) {
        char *next = deliver(thread, id);
        TOOL_CHECK(next == current || owner_of(definition, next),
                   "PIN_DefineTraceBuffer: the callback returned %p; return the buffer it got, or "
                   "one from PIN_AllocateBuffer",
                   next);
        use_buffer(thread, id, next);
    }
}

static void start_thread(Thread *thread) {
    for (BUFFER_ID id = 1; id <= last_id; id++)
        use_first_buffer(thread, id);
}

static void end_thread(Thread *thread) {
    for (BUFFER_ID id = 1; id <= last_id; id++) {
        if (buffer_of(thread, id)->current)
            deliver(thread, id);
        buffer_of(thread, id)->current = NULL;
    }
}

BUFFER_ID PIN_DefineTraceBuffer(size_t record_size, UINT32 pages, TRACE_BUFFER_CALLBACK function,
                                VOID *data) {
    TOOL_CHECK(function, "%s: the function is null; pass the callback", __func__);
    static bool has_warned;
    if (!pages || !record_size || record_size > PAGE_BYTES) {
        warn_user("%s: cannot make %u pages of %zu-byte records; give at least one page, and 1 to "
                  "%d bytes",
                  __func__, pages, record_size, (int)PAGE_BYTES);
        return BUFFER_ID_INVALID;
    }
    BUFFER_ID id = BUFFER_ID_INVALID;
    engine_lock();
    if (last_id < MAX_BUFFERS) {
        size_t mapped_bytes = (size_t)pages * PAGE_BYTES;
        definitions[last_id] =
            (Definition){.record_bytes = record_size,
                         .bytes = mapped_bytes - mapped_bytes % record_size,
                         .mapped_bytes = mapped_bytes,
                         .function = function,
                         .data = data,
                         .threads = must_have(calloc(MAX_THREADS, sizeof(ThreadBuffer)))};
        id = ++last_id;
    } else if (!has_warned) {
        has_warned = true;
        warn_user("%s: all %d buffers are defined; let several kinds of record share one", __func__,
                  MAX_BUFFERS);
    }
    if (id == 1) {
        listen_to_thread_start(start_thread);
        listen_to_thread_end(end_thread);
    }
    engine_unlock();
    return id;
}

void buffer_prepare_fill(const CallSpec *spec, Request *request) {
    size_t record_bytes = definition_of(spec->buffer)->record_bytes;
    TOOL_CHECK(spec->count, "%s: the record gets no field; list an argument and its offset",
               spec->call);
    TOOL_CHECK(spec->result == REG_INVALID_, "%s: a fill has no result; leave out IARG_RETURN_REGS",
               spec->call);
    for (int i = 0; i < spec->count; i++) {
        const Argument *argument = &spec->arguments[i];
        size_t bytes = iarg_field_bytes(argument);
        TOOL_CHECK(bytes, "%s: %s cannot go into a record; pass it to INS_InsertCall", spec->call,
                   iarg_name(argument->type));
        TOOL_CHECK(argument->field_offset + bytes <= record_bytes,
                   "%s: %s at offset %u does not fit a record of %zu bytes; follow each argument "
                   "with the offset of its field",
                   spec->call, iarg_name(argument->type), argument->field_offset, record_bytes);
        request->values[i].field_bytes = bytes;
        request->values[i].field_offset = argument->field_offset;
    }
    request->kind = REQUEST_FILL;
    request->cursor_word = cursor_word(spec->buffer);
    request->record_bytes = record_bytes;
    request->make_room = make_room;
}

void buffer_append(Thread *thread, const Request *request, const uint64_t *values) {
    make_room(thread, request);
    uint64_t *cursor = &thread_machine(thread)->word[request->cursor_word];
    for (int i = 0; i < request->value_count; i++) {
        const Value *field = &request->values[i];
        memcpy(guest_pointer(*cursor + field->field_offset), &values[i], field->field_bytes);
    }
    *cursor += request->record_bytes;
}

VOID *PIN_AllocateBuffer(BUFFER_ID id) {
    buffer_check_id(id, __func__);
    return allocate(definition_of(id), &owned_by_tool);
}

VOID PIN_DeallocateBuffer(BUFFER_ID id, VOID *buffer) {
    buffer_check_id(id, __func__);
    Definition *definition = definition_of(id);
    engine_lock();
    void *owner = owner_of(definition, buffer);
    TOOL_CHECK(owner, "%s: %p is no buffer of this id; pass one from PIN_AllocateBuffer, once",
               __func__, buffer);
    if (owner == &owned_by_tool) {
        table_set(&definition->allocated, (uintptr_t)buffer, NULL);
        munmap((char *)buffer + definition->bytes - definition->mapped_bytes,
               definition->mapped_bytes + PAGE_BYTES);
    }
    engine_unlock();
}

VOID *PIN_GetBufferPointer(const CONTEXT *context, BUFFER_ID id) {
    buffer_check_id(id, __func__);
    return guest_pointer(context_word(context, cursor_word(id), __func__));
}
