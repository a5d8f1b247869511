/* Where a PE file's functions are: its exports, its stubs for imports, its COFF symbols and its
 * function table. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "image/pe/pe_file.h"

typedef struct {
    Image *image;
    PeFile pe;
    Bytes functions;
    SymbolList *list;
    Table claims; /* from an rva to the last kind of name that it was given */
    /* Entries may all share one long name, or one long run of parts, so a small file could
     * otherwise take up all memory or time. */
    int64_t budget;
} Reader;

static const char real_name, stub_name; /* the values of `claims` */

/* Adjoining parts count as the function's own code. 0 if the table does not list it. */
static uint64_t size_of_function(Reader *reader, uint32_t rva) {
    PeFunction part = pe_function_at(reader->functions, rva);
    if (part.start != rva)
        return 0;
    uint32_t end;
    do {
        end = part.end;
        part = pe_function_at(reader->functions, end);
    } while (part.end && --reader->budget > 0 && pe_function_is_part(&reader->pe, part));
    return end - rva;
}

static void add(Reader *reader, uint32_t rva, Bytes name, const char *suffix, Symbol symbol) {
    reader->budget -= (int64_t)name.size;
    if (!rva || !name.size || reader->budget < 0)
        return;
    symbol.name = image_keep_text(reader->image, (const char *)name.at, name.size, suffix);
    symbol.address = reader->pe.base + rva;
    if (!symbol.size)
        symbol.size = size_of_function(reader, rva);
    symbol_list_add(reader->list, symbol);
    table_set(&reader->claims, rva, (void *)(*suffix ? &stub_name : &real_name));
}

/* Such as "#12", which is how Windows writes an ordinal. The text lasts until the next call. */
static Bytes numbered(const char *start, bool is_hexadecimal, uint64_t number) {
    static char text[32];
    int size = is_hexadecimal ? snprintf(text, sizeof text, "%s%" PRIx64, start, number)
                              : snprintf(text, sizeof text, "%s%" PRIu64, start, number);
    return (Bytes){(const uint8_t *)text, size};
}

/* 32-bit compilers turn f into _f, or with N bytes of arguments _f@N (stdcall) or @f@N (fastcall).
 * Exports keep the underscore only together with the count, and not always then. */
static Bytes undecorated(const PeFile *pe, Bytes name, bool is_export) {
    if (pe->word_size != 4 || name.size < 2 || name.at[0] == '?')
        return name;
    size_t end = name.size;
    while (end > 1 && name.at[end - 1] >= '0' && name.at[end - 1] <= '9')
        end--;
    bool has_count = end > 1 && end < name.size && name.at[end - 1] == '@';
    size_t start = has_count && name.at[0] == '@';
    if (name.at[0] == '_' && (!is_export || (has_count && name.at[1] != 'Z')))
        start = 1;
    return bytes_part(name, start, (has_count ? end - 1 : name.size) - start);
}

static void add_exports(Reader *reader) {
    PeExports exports = pe_exports(&reader->pe);
    for (size_t i = 0, index; i < exports.name_count && reader->budget > 0; i++) {
        Bytes name = pe_export_name(&reader->pe, &exports, i, &index);
        Bytes plain = undecorated(&reader->pe, name, true);
        uint32_t rva = pe_export_rva(&exports, index);
        if (plain.size != name.size)
            add(reader, rva, name, "", (Symbol){.is_dynamic = true, .is_local = true});
        add(reader, rva, plain, "", (Symbol){.is_dynamic = true});
    }
    /* As a label, an ordinal gives way to any name that the symbols have. */
    for (size_t i = 0; i < exports.count; i++)
        if (!table_get(&reader->claims, pe_export_rva(&exports, i)))
            add(reader, pe_export_rva(&exports, i), numbered("#", false, exports.first_ordinal + i),
                "", (Symbol){.is_dynamic = true, .is_local = true, .is_label = true});
}

/* Gives a table from the rva of each slot for an import to its entry in the file. */
static Table find_import_slots(const PeFile *pe) {
    typedef struct {
        uint32_t entries, time, forwarders, dll_name, slots;
    } Dll;
    Bytes dlls = pe_bytes_at(pe, pe_directory(pe, PE_IMPORTS).rva);
    Table slots = {0};
    size_t word = pe->word_size, left = pe->bytes.size / word; /* DLLs may share their entries */
    for (Dll dll; (dll = BYTES_READ(Dll, dlls, 0)).slots; dlls = bytes_from(dlls, sizeof dll)) {
        Bytes entries = pe_bytes_at(pe, dll.entries ? dll.entries : dll.slots);
        for (size_t at = 0; left; at += word, left--) {
            uint64_t entry = 0;
            bytes_copy(entries, at, &entry, word);
            if (!entry)
                break;
            table_set(&slots, dll.slots + at, (void *)(entries.at + at));
        }
    }
    return slots;
}

/* An entry is an ordinal if its top bit is set, and otherwise leads to a hint and the name. */
static Bytes name_of_import(const PeFile *pe, const void *place) {
    uint64_t entry = 0;
    memcpy(&entry, place, pe->word_size);
    if (entry >> (8 * pe->word_size - 1))
        return numbered("#", false, (uint16_t)entry);
    return undecorated(pe, pe_text(pe_bytes_at(pe, entry), sizeof(uint16_t)), true);
}

enum { JUMP_THROUGH_ADDRESS = 0x25ff, JUMP_BYTES = 6 };

/* The entry of the import that the code at an offset in a section jumps to, or null. */
static const void *import_at(const Reader *reader, const Table *slots, PeSection section,
                             uint64_t offset) {
    Bytes code = bytes_part(pe_section_bytes(&reader->pe, section), offset, JUMP_BYTES);
    if (BYTES_READ(uint16_t, code, 0) != JUMP_THROUGH_ADDRESS)
        return NULL;
    uint32_t operand = BYTES_READ(uint32_t, code, sizeof(uint16_t));
    if (reader->pe.word_size == 4)
        return table_get(slots, (uint32_t)(operand - image_start(reader->image)));
    return table_get(slots, (uint32_t)(section.rva + offset + JUMP_BYTES + operand));
}

/* Linkers put stubs in a row, which tells them from a jump that ends a function. Gives the stub's
 * size, or 0. */
static size_t size_of_stub(const Reader *reader, const Table *slots, PeSection section,
                           uint64_t offset) {
    static const uint8_t sizes[] = {JUMP_BYTES, 8, 16};
    if (pe_function_at(reader->functions, section.rva + offset).end)
        return 0;
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (import_at(reader, slots, section, offset + sizes[i]) ||
            import_at(reader, slots, section, offset - sizes[i]))
            return sizes[i];
    return 0;
}

static void add_stubs_in(Reader *reader, const Table *slots, PeSection section) {
    Bytes code = pe_section_bytes(&reader->pe, section);
    for (size_t at = 0; at + JUMP_BYTES <= code.size; at += 2) { /* they are all aligned so */
        if (code.at[at] != (uint8_t)JUMP_THROUGH_ADDRESS)
            continue;
        const void *import = import_at(reader, slots, section, at);
        size_t size = import ? size_of_stub(reader, slots, section, at) : 0;
        if (size && !table_get(&reader->claims, section.rva + at))
            add(reader, section.rva + at, name_of_import(&reader->pe, import), "@iat",
                (Symbol){.size = size, .is_generated = true});
    }
}

static void add_stubs(Reader *reader) {
    Table slots = find_import_slots(&reader->pe);
    for (size_t i = 0; slots.count && i < reader->pe.section_count; i++)
        if (pe_section(&reader->pe, i).flags & PE_SECTION_EXECUTE)
            add_stubs_in(reader, &slots, pe_section(&reader->pe, i));
    table_free(&slots);
}

typedef struct __attribute__((packed)) {
    uint32_t short_name, name_offset; /* or eight bytes of name, if the first are not zero */
    uint32_t offset;
    int16_t section; /* from 1 */
    uint16_t type;
    uint8_t storage, extra_records;
} CoffSymbol;

static Bytes name_of_symbol(const PeFile *pe, CoffSymbol symbol, size_t index) {
    if (!symbol.short_name)
        return pe_text(pe->long_names, symbol.name_offset);
    const uint8_t *name = pe->symbols.at + index * sizeof symbol;
    return (Bytes){name, strnlen((const char *)name, offsetof(CoffSymbol, offset))};
}

/* They are all local, so that an export is the better name. A stub has the plain name of its import
 * here, by which a tool would take it for the function itself. */
static void add_coff_symbols(Reader *reader) {
    enum { TYPE_FUNCTION = 0x20, STORAGE_EXTERNAL = 2, STORAGE_STATIC = 3 };
    const PeFile *pe = &reader->pe;
    CoffSymbol symbol;
    for (size_t i = 0; i < pe->symbols.size / sizeof symbol; i += 1 + symbol.extra_records) {
        symbol = BYTES_ELEMENT(CoffSymbol, pe->symbols, i);
        PeSection section =
            symbol.section > 0 ? pe_section(pe, symbol.section - 1) : (PeSection){0};
        bool is_function = symbol.type == TYPE_FUNCTION;
        uint32_t rva = section.rva + symbol.offset;
        if (!(section.flags & PE_SECTION_EXECUTE) || symbol.offset >= section.file_size ||
            !(symbol.storage == STORAGE_EXTERNAL ||
              (symbol.storage == STORAGE_STATIC && is_function)) ||
            table_get(&reader->claims, rva) == &stub_name)
            continue;
        add(reader, rva, undecorated(pe, name_of_symbol(pe, symbol, i), false), "",
            (Symbol){.is_local = true, .is_label = !is_function});
    }
}

static void add_unnamed_functions(Reader *reader) {
    for (size_t i = 0; i < reader->functions.size / sizeof(PeFunction); i++) {
        PeFunction function = BYTES_ELEMENT(PeFunction, reader->functions, i);
        if (!table_get(&reader->claims, function.start) &&
            !pe_function_is_part(&reader->pe, function))
            add(reader, function.start, numbered("sub_", true, reader->pe.base + function.start),
                "", (Symbol){.is_generated = true, .is_artificial = true});
    }
}

void pe_read_symbols(Image *image, SymbolList *list) {
    Reader reader = {.image = image, .pe = pe_file(image->file.bytes), .list = list};
    Bytes made = image->word_size == 4 ? pe_functions_from_frames(&reader.pe) : (Bytes){0};
    reader.functions = made.at ? made : pe_functions(&reader.pe);
    reader.budget = 4 * (int64_t)image->file.bytes.size;
    add_exports(&reader);
    add_stubs(&reader);
    add_coff_symbols(&reader);
    add_unnamed_functions(&reader);
    table_free(&reader.claims);
    free((void *)made.at);
}
