/* PE32 has no function table, but mingw's .eh_frame has an entry for each function, and strip keeps
 * it. There is no sorted index to it as in ELF. */
#include <stdlib.h>

#include "base/fail.h"
#include "image/pe/pe_file.h"

/* mingw writes entries in only this way. */
typedef struct {
    uint32_t size;                    /* of what follows this field */
    uint32_t common_entry;            /* 0 in a common entry itself, which describes no function */
    uint32_t function, function_size; /* the first is relative to its own place */
} Entry;

static int compare_starts(const void *first, const void *second) {
    const PeFunction *a = first, *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

Bytes pe_functions_from_frames(const PeFile *pe) {
    PeSection section = pe_frame_section(pe);
    Bytes entries = pe_section_bytes(pe, section);
    PeFunction *functions = must_have(calloc(entries.size / sizeof(Entry) + 1, sizeof *functions));
    size_t count = 0;
    Entry entry;
    for (uint64_t at = 0; at < entries.size; at += sizeof entry.size + entry.size) {
        entry = BYTES_READ(Entry, entries, at);
        uint32_t start = section.rva + at + offsetof(Entry, function) + entry.function;
        if (entry.common_entry && sizeof entry.size + entry.size >= sizeof entry &&
            start < pe->size && entry.function_size && entry.function_size <= pe->size - start)
            functions[count++] = (PeFunction){.start = start, .end = start + entry.function_size};
    }
    qsort(functions, count, sizeof *functions, compare_starts);
    return (Bytes){(const uint8_t *)functions, count * sizeof *functions};
}
