/* The tables of an x86 PE file, PE32 or PE32+, as Microsoft's "PE Format" lays them out.
 *
 * Whatever a damaged file places outside itself reads as empty or zero. An `rva` counts from the
 * start of the image in memory; the addresses in an Image are `base` higher, as objdump has them.
 */
#pragma once

#include "image/format.h"

typedef struct {
    Bytes bytes;
    int word_size; /* 0 if this is no x86 PE file */
    bool is_dll;
    uint64_t base;
    uint32_t size, entry, header_size, alignment;
    Bytes directories, sections;
    size_t section_count;
    Bytes symbols, long_names; /* those of COFF */
} PeFile;

PeFile pe_file(Bytes bytes);

#define PE_SECTION_EXECUTE 0x20000000u
#define PE_SECTION_WRITE 0x80000000u

typedef struct {
    uint32_t rva, flags;
    uint32_t memory_size;
    uint32_t file_offset, file_size; /* of the part that is not filled with zeros */
} PeSection;

/* All zeros if there is none. Here they count from 0. */
PeSection pe_section(const PeFile *pe, size_t index);
/* Without a final zero. */
Bytes pe_section_name(const PeFile *pe, size_t index);
/* The first with that name, or all zeros. */
PeSection pe_section_named(const PeFile *pe, const char *name);
/* .eh_frame, or all zeros. */
PeSection pe_frame_section(const PeFile *pe);
Bytes pe_section_bytes(const PeFile *pe, PeSection section);
/* From an rva to the end of what its section takes from the file. */
Bytes pe_bytes_at(const PeFile *pe, uint64_t rva);

/* Text up to its zero, which is left out. Empty if it has none, or is beyond belief in length. */
Bytes pe_text(Bytes bytes, uint64_t offset);
bool pe_text_is(Bytes text, const char *expected);

typedef enum {
    PE_EXPORTS = 0,
    PE_IMPORTS = 1,
    PE_FUNCTIONS = 3,
    PE_RELOCATIONS = 5,
    PE_DEBUG = 6,
} PeDirectoryKind;

typedef struct {
    uint32_t rva, size;
} PeDirectory;

PeDirectory pe_directory(const PeFile *pe, PeDirectoryKind kind);
Bytes pe_directory_bytes(const PeFile *pe, PeDirectoryKind kind);

/* exports.c */

typedef struct {
    PeDirectory directory;
    uint32_t first_ordinal;
    Bytes rvas, name_rvas, name_indices;
    size_t count, name_count;
} PeExports;

PeExports pe_exports(const PeFile *pe);
/* 0 for one that is forwarded. */
uint32_t pe_export_rva(const PeExports *exports, size_t index);
Bytes pe_export_name(const PeFile *pe, const PeExports *exports, size_t position, size_t *index);
GuestAddress pe_forwarded_export(const Image *image, const char *name);

/* unwind.c */

typedef struct {
    uint32_t start, end, unwind_data;
} PeFunction;

/* The entries of .pdata, which only PE32+ has. */
Bytes pe_functions(const PeFile *pe);
/* All zeros if no entry covers the rva. */
PeFunction pe_function_at(Bytes functions, uint64_t rva);
/* Whether the entry describes a further part of another function. */
bool pe_function_is_part(const PeFile *pe, PeFunction function);
Span pe_function_around(Image *image, uint64_t address);
bool pe_frame_rule(Image *image, uint64_t address, FrameRule *rule);

/* frame_ranges.c: a table like that of .pdata for PE32, without unwind data. Free its bytes. */
Bytes pe_functions_from_frames(const PeFile *pe);

/* functions.c */
void pe_read_symbols(Image *image, SymbolList *list);

/* as_elf.c: an ELF file that has the image's DWARF sections, and lasts until the image is gone. */
Bytes pe_dwarf_as_elf(Image *image);
