/* Source lines, through libdw, which is loaded when an image that has lines is first asked. */
#include <dwarf.h>
#include <stdlib.h>

#include "base/fail.h"
#include "image/dwarf/libdw.h"
#include "image/format.h"

/* Code that one compilation unit describes. */
typedef struct {
    Span span;
    Dwarf_Die unit;
} UnitRange;

typedef struct Lines {
    Elf *elf;
    Dwarf *dwarf;
    UnitRange *ranges; /* by address */
    size_t range_count;
    Table paths; /* from libdw's text to our absolute and lasting copy */
} Lines;

bool format_has_lines(Image *image) {
    return image->format->elf_with_lines(image).size;
}

static int compare_ranges(const void *first, const void *second) {
    const UnitRange *a = first, *b = second;
    return (a->span.start > b->span.start) - (a->span.start < b->span.start);
}

/* libdw's own search needs .debug_aranges, which clang leaves out. Code that the linker dropped is
 * still described, at address 0. */
static void index_units(Lines *lines) {
    size_t capacity = 0;
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL;
         libdw.dwarf_get_units(lines->dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        Dwarf_Addr base, start, end;
        for (ptrdiff_t next = 0;
             unit.addr && (next = libdw.dwarf_ranges(&unit, next, &base, &start, &end)) > 0;) {
            if (!start || start >= end)
                continue;
            if (lines->range_count == capacity) {
                capacity = capacity ? 2 * capacity : 64;
                lines->ranges = must_have(reallocarray(lines->ranges, capacity, sizeof(UnitRange)));
            }
            lines->ranges[lines->range_count++] = (UnitRange){{start, end}, unit};
        }
    }
    if (lines->range_count)
        qsort(lines->ranges, lines->range_count, sizeof(UnitRange), compare_ranges);
}

static Lines *lines_of(Image *image) {
    if (image->lines)
        return image->lines;
    Lines *lines = image->lines = must_have(calloc(1, sizeof *lines));
    Bytes file = image->format->elf_with_lines(image);
    if (!file.size)
        return lines;
    libdw_load();
    lines->elf = libdw.elf_memory((char *)file.at, file.size);
    lines->dwarf = lines->elf ? libdw.dwarf_begin_elf(lines->elf, DWARF_C_READ, NULL) : NULL;
    if (lines->dwarf)
        index_units(lines);
    return lines;
}

void format_close_lines(Image *image) {
    Lines *lines = image->lines;
    if (!lines)
        return;
    if (lines->dwarf)
        libdw.dwarf_end(lines->dwarf);
    if (lines->elf)
        libdw.elf_end(lines->elf);
    table_free(&lines->paths);
    free(lines->ranges);
    free(lines);
    image->lines = NULL;
}

static Dwarf_Die *unit_at(const Lines *lines, uint64_t address) {
    size_t low = 0;
    for (size_t high = lines->range_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (lines->ranges[middle].span.start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < lines->ranges[low - 1].span.end ? &lines->ranges[low - 1].unit : NULL;
}

/* libdw leaves out the compiler's directory, unless that is where the file itself lies. */
static const char *full_path(Image *image, Dwarf_Die *unit, const char *path) {
    Dwarf_Attribute attribute;
    const char *directory =
        libdw.dwarf_formstring(libdw.dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    size_t length = directory ? strlen(directory) : 0;
    if (path[0] == '/' || !length || (strncmp(path, directory, length) == 0 && path[length] == '/'))
        return image_keep_text(image, "", 0, path);
    return image_keep_text(image, image_keep_text(image, directory, length, "/"), length + 1, path);
}

static SourcePlace place_of_row(Image *image, Dwarf_Die *unit, Dwarf_Line *row) {
    const char *path = row ? libdw.dwarf_linesrc(row, NULL, NULL) : NULL;
    SourcePlace place = {0};
    if (!path)
        return place;
    place.file = table_get(&image->lines->paths, (uintptr_t)path);
    if (!place.file) {
        place.file = full_path(image, unit, path);
        table_set(&image->lines->paths, (uintptr_t)path, (void *)place.file);
    }
    libdw.dwarf_lineno(row, &place.line);
    libdw.dwarf_linecol(row, &place.column);
    return place;
}

SourcePlace format_source_place(Image *image, uint64_t address) {
    Dwarf_Die *unit = unit_at(lines_of(image), address);
    return place_of_row(image, unit, unit ? libdw.dwarf_getsrc_die(unit, address) : NULL);
}

static uint64_t address_of_row(Dwarf_Lines *rows, size_t index) {
    Dwarf_Addr address = 0;
    libdw.dwarf_lineaddr(libdw.dwarf_onesrcline(rows, index), &address);
    return address;
}

/* libdw sorts a unit's rows by address, and the last one always ends a sequence. */
static void each_statement_in(Image *image, UnitRange *range, StatementVisitor visit, void *data) {
    Dwarf_Lines *rows;
    size_t count, first = 0;
    if (libdw.dwarf_getsrclines(&range->unit, &rows, &count) != 0)
        return;
    for (size_t beyond = count; first < beyond;) {
        size_t middle = (first + beyond) / 2;
        if (address_of_row(rows, middle) < range->span.start)
            first = middle + 1;
        else
            beyond = middle;
    }
    for (size_t i = first; i + 1 < count && address_of_row(rows, i) < range->span.end; i++) {
        Dwarf_Line *row = libdw.dwarf_onesrcline(rows, i);
        bool is_statement = false, is_end = false;
        libdw.dwarf_linebeginstatement(row, &is_statement);
        libdw.dwarf_lineendsequence(row, &is_end);
        SourcePlace place = place_of_row(image, &range->unit, row);
        if (is_statement && !is_end && place.line)
            visit((Span){address_of_row(rows, i), address_of_row(rows, i + 1)}, place, data);
    }
}

void format_each_statement(Image *image, StatementVisitor visit, void *data) {
    Lines *lines = lines_of(image);
    for (size_t i = 0; i < lines->range_count; i++)
        each_statement_in(image, &lines->ranges[i], visit, data);
}
