/* What lines.c and inlined.c share of an image's debugging information. */
#pragma once

#include "image/dwarf/libdw.h"
#include "image/format.h"

/* Code that an entry describes: a compilation unit, or a function. */
typedef struct {
    Span span;
    Dwarf_Die entry;
} CodeRange;

typedef struct {
    CodeRange *items;
    size_t count, capacity;
} CodeRanges;

void code_ranges_add(CodeRanges *ranges, Dwarf_Die *entry);
void code_ranges_sort(CodeRanges *ranges);
/* Null if no range holds the address. */
Dwarf_Die *code_ranges_find(const CodeRanges *ranges, uint64_t address);

typedef struct Lines {
    Elf *elf;
    Dwarf *dwarf;
    CodeRanges units;
    CodeRanges functions; /* of the units that have been asked about */
    Table indexed_units;  /* those units */
    Table texts;          /* from libdw's text to our lasting copy; a path's is absolute */
} Lines;

Lines *lines_of(Image *image);
/* For a path that libdw gave for this unit. */
const char *lasting_path(Image *image, Dwarf_Die *unit, const char *path);
