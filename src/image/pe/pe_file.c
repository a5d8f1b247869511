#include "image/pe/pe_file.h"

#include "image/pe/headers.h"

enum {
    SYMBOL_BYTES = 18,
    LONGEST_TEXT = 1 << 14,
};

static int word_size_of(FileHeader header, OptionalHeader optional) {
    if (header.signature != SIGNATURE)
        return 0;
    if (header.machine == MACHINE_AMD64 && optional.magic == MAGIC_PE32_PLUS)
        return 8;
    return header.machine == MACHINE_I386 && optional.magic == MAGIC_PE32 ? 4 : 0;
}

/* Before them come four sizes of stack and heap, the loader's flags, and their count. */
static Bytes directories_in(Bytes optional, int word_size) {
    uint64_t count_at = sizeof(OptionalHeader) + 4 * word_size + sizeof(uint32_t);
    uint64_t size = BYTES_READ(uint32_t, optional, count_at) * sizeof(PeDirectory);
    Bytes rest = bytes_from(optional, count_at + sizeof(uint32_t));
    return size < rest.size ? bytes_part(rest, 0, size) : rest;
}

PeFile pe_file(Bytes bytes) {
    uint64_t start = BYTES_READ(uint32_t, bytes, HEADER_POINTER);
    FileHeader header = BYTES_READ(FileHeader, bytes, start);
    OptionalHeader optional = BYTES_READ(OptionalHeader, bytes, start + sizeof header);
    uint64_t table = start + sizeof header + header.optional_size;
    int word_size = word_size_of(header, optional);
    if (!word_size || memcmp(bytes.at, "MZ", 2) != 0 || header.section_count > MOST_SECTIONS)
        return (PeFile){0};

    PeFile pe = {.bytes = bytes,
                 .word_size = word_size,
                 .is_dll = header.flags & FILE_IS_DLL,
                 .base = word_size == 8 ? optional.wide_base : optional.data_start_and_base[1],
                 .size = optional.image_size,
                 .entry = optional.entry,
                 .header_size = optional.header_size,
                 .alignment = optional.section_alignment};
    pe.directories =
        directories_in(bytes_part(bytes, start + sizeof header, header.optional_size), word_size);
    pe.sections = bytes_part(bytes, table, header.section_count * sizeof(SectionHeader));
    pe.section_count = pe.sections.size / sizeof(SectionHeader);
    if (pe.header_size < table + pe.sections.size)
        pe.header_size = table + pe.sections.size;
    if (header.symbols) {
        uint64_t size = (uint64_t)header.symbol_count * SYMBOL_BYTES;
        pe.symbols = bytes_part(bytes, header.symbols, size);
        pe.long_names = bytes_from(bytes, header.symbols + size);
    }
    return pe;
}

/* Loaders take a section from the start of its sector, unless the whole file is mapped as it is. */
PeSection pe_section(const PeFile *pe, size_t index) {
    SectionHeader header = BYTES_ELEMENT(SectionHeader, pe->sections, index);
    uint32_t slack = pe->alignment % PAGE_BYTES ? 0 : header.file_offset % SECTOR_BYTES;
    PeSection section = {.rva = header.rva,
                         .flags = header.flags,
                         .memory_size = header.memory_size ? header.memory_size : header.file_size,
                         .file_offset = header.file_offset - slack};
    if (header.rva > pe->size)
        section.memory_size = 0;
    else if (section.memory_size > pe->size - header.rva)
        section.memory_size = pe->size - header.rva;
    uint64_t size = header.file_offset && header.file_size ? (uint64_t)header.file_size + slack : 0;
    section.file_size = size < section.memory_size ? size : section.memory_size;
    return section;
}

/* A name of over eight bytes is "/" and its offset in decimal. */
Bytes pe_section_name(const PeFile *pe, size_t index) {
    Bytes name = bytes_part(pe->sections, index * sizeof(SectionHeader), 8);
    if (!name.size)
        return name;
    name.size = strnlen((const char *)name.at, name.size);
    uint32_t offset = 0;
    size_t end = 1;
    for (; end < name.size && name.at[end] >= '0' && name.at[end] <= '9'; end++)
        offset = offset * 10 + name.at[end] - '0';
    bool is_offset = name.at[0] == '/' && end == name.size && offset;
    Bytes long_name = is_offset ? pe_text(pe->long_names, offset) : (Bytes){0};
    return long_name.size ? long_name : name;
}

PeSection pe_section_named(const PeFile *pe, const char *name) {
    for (size_t i = 0; i < pe->section_count; i++)
        if (pe_text_is(pe_section_name(pe, i), name))
            return pe_section(pe, i);
    return (PeSection){0};
}

/* Without symbols a file has no room for long names, so strip cuts them to eight bytes. */
PeSection pe_frame_section(const PeFile *pe) {
    PeSection section = pe_section_named(pe, ".eh_frame");
    return section.file_size ? section : pe_section_named(pe, ".eh_fram");
}

Bytes pe_section_bytes(const PeFile *pe, PeSection section) {
    return bytes_part(pe->bytes, section.file_offset, section.file_size);
}

Bytes pe_bytes_at(const PeFile *pe, uint64_t rva) {
    for (size_t i = 0; rva && i < pe->section_count; i++) {
        PeSection section = pe_section(pe, i);
        if (rva - section.rva < section.file_size)
            return bytes_from(pe_section_bytes(pe, section), rva - section.rva);
    }
    return rva ? bytes_from(bytes_part(pe->bytes, 0, pe->header_size), rva) : (Bytes){0};
}

Bytes pe_text(Bytes bytes, uint64_t offset) {
    Bytes rest = bytes_from(bytes, offset);
    size_t limit = rest.size < LONGEST_TEXT ? rest.size : LONGEST_TEXT;
    const uint8_t *end = limit ? memchr(rest.at, 0, limit) : NULL;
    return bytes_part(rest, 0, end ? end - rest.at : 0);
}

bool pe_text_is(Bytes text, const char *expected) {
    return text.size && text.size == strlen(expected) && memcmp(text.at, expected, text.size) == 0;
}

PeDirectory pe_directory(const PeFile *pe, PeDirectoryKind kind) {
    return BYTES_ELEMENT(PeDirectory, pe->directories, kind);
}

Bytes pe_directory_bytes(const PeFile *pe, PeDirectoryKind kind) {
    PeDirectory directory = pe_directory(pe, kind);
    return bytes_part(pe_bytes_at(pe, directory.rva), 0, directory.size);
}
