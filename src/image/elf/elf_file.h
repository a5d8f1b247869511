/* The tables of an x86 ELF file of either word size, given in their 64-bit forms.
 *
 * Whatever a damaged file places outside itself reads as empty or zero. The headers are read here
 * and not through libelf, so that a tool that wants no source lines loads no library for them. */
#pragma once

#include <elf.h>

#include "image/format.h"

typedef struct {
    Bytes bytes;
    int word_size; /* 0 if this is no x86 ELF file */
    Elf64_Ehdr header;
    Bytes segments, sections, section_names;
    size_t segment_count, section_count;
} ElfFile;

ElfFile elf_file(Bytes bytes);

Elf64_Phdr elf_segment_header(const ElfFile *elf, size_t index);
/* All zeros if there is none. */
Elf64_Phdr elf_segment_of_type(const ElfFile *elf, uint32_t type);
/* From a link-time address to the end of what its segment takes from the file. */
Bytes elf_bytes_at(const ElfFile *elf, uint64_t address);

Elf64_Shdr elf_section_header(const ElfFile *elf, size_t index);
/* All zeros if there is none. */
Elf64_Shdr elf_section_named(const ElfFile *elf, const char *name);
Bytes elf_section_bytes(const ElfFile *elf, Elf64_Shdr section);
/* The sections of an object file all claim address 0, so there the file offset serves. */
uint64_t elf_section_address(const ElfFile *elf, Elf64_Shdr section);

/* The contents of a note from GNU. */
Bytes elf_note(const ElfFile *elf, uint32_t type);
/* Visits the contents of each such note in the segments. */
typedef void ElfNoteVisitor(Bytes contents, void *data);
void elf_each_note(const ElfFile *elf, const char *owner, uint32_t type, ElfNoteVisitor *visit,
                   void *data);
/* One of an array of words of the file's size. */
uint64_t elf_word(const ElfFile *elf, Bytes words, size_t index);
/* The value of an entry in the dynamic segment, or 0. */
uint64_t elf_dynamic(const ElfFile *elf, int64_t tag);
bool elf_needs_library(const ElfFile *elf, const char *name);

typedef struct {
    Bytes entries, names, versions;
    size_t count;
} ElfSymbols;

ElfSymbols elf_all_symbols(const ElfFile *elf);
/* Found as the loader finds them, so they need no section headers. */
ElfSymbols elf_dynamic_symbols(const ElfFile *elf);
Elf64_Sym elf_symbol(const ElfFile *elf, const ElfSymbols *symbols, size_t index);

typedef struct {
    size_t first, end;
} ElfSymbolRange;

/* The dynamic symbols among which an export of this name would be. */
ElfSymbolRange elf_exports_like(const ElfFile *elf, const char *name);

typedef struct {
    uint64_t address;
    uint32_t type, symbol;
    int64_t addend; /* 0 where the format keeps it at `address` */
} ElfRelocation;

/* Visits the loader's relocations, but not the packed ones. */
void elf_each_relocation(const ElfFile *elf, void (*visit)(ElfRelocation relocation, void *data),
                         void *data);

/* The image's separate debug file; its word size is 0 if there is none. */
ElfFile elf_debug_file(Image *image);

/* The parts of elf_format that have files of their own. */
void elf_read_symbols(Image *image, SymbolList *list);
void elf_run_resolvers(const Image *image, SymbolList *list);
Span elf_function_around(Image *image, uint64_t address);
Bytes elf_with_lines(Image *image);
