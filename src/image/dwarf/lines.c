/* Source lines, through libdw, which is loaded when an image that has lines is first asked. */
#include "image/dwarf/lines.h"

#include <dwarf.h>
#include <stdlib.h>

#include "base/fail.h"

bool format_has_lines(Image *image) {
    return image->format->elf_with_lines(image).size;
}

/* Code that the linker dropped is still described, at address 0. */
void code_ranges_add(CodeRanges *ranges, Dwarf_Die *entry) {
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = libdw.dwarf_ranges(entry, next, &base, &start, &end)) > 0;) {
        if (!start || start >= end)
            continue;
        if (ranges->count == ranges->capacity) {
            ranges->capacity = ranges->capacity ? 2 * ranges->capacity : 64;
            ranges->items =
                must_have(reallocarray(ranges->items, ranges->capacity, sizeof(CodeRange)));
        }
        ranges->items[ranges->count++] = (CodeRange){{start, end}, *entry};
    }
}

static int compare_ranges(const void *first, const void *second) {
    const CodeRange *a = first, *b = second;
    return (a->span.start > b->span.start) - (a->span.start < b->span.start);
}

void code_ranges_sort(CodeRanges *ranges) {
    if (ranges->count)
        qsort(ranges->items, ranges->count, sizeof(CodeRange), compare_ranges);
}

Dwarf_Die *code_ranges_find(const CodeRanges *ranges, uint64_t address) {
    size_t low = 0;
    for (size_t high = ranges->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (ranges->items[middle].span.start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    CodeRange *range = low ? &ranges->items[low - 1] : NULL;
    return range && address < range->span.end ? &range->entry : NULL;
}

/* libdw's own search needs .debug_aranges, which clang leaves out. */
static void index_units(Lines *lines) {
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL;
         libdw.dwarf_get_units(lines->dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;)
        if (unit.addr)
            code_ranges_add(&lines->units, &unit);
    code_ranges_sort(&lines->units);
}

Lines *lines_of(Image *image) {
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
    table_free(&lines->texts);
    table_free(&lines->indexed_units);
    free(lines->units.items);
    free(lines->functions.items);
    free(lines);
    image->lines = NULL;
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

const char *lasting_path(Image *image, Dwarf_Die *unit, const char *path) {
    const char *kept = table_get(&image->lines->texts, (uintptr_t)path);
    if (!kept) {
        kept = full_path(image, unit, path);
        table_set(&image->lines->texts, (uintptr_t)path, (void *)kept);
    }
    return kept;
}

static SourcePlace place_of_row(Image *image, Dwarf_Die *unit, Dwarf_Line *row) {
    const char *path = row ? libdw.dwarf_linesrc(row, NULL, NULL) : NULL;
    SourcePlace place = {0};
    if (!path)
        return place;
    place.file = lasting_path(image, unit, path);
    libdw.dwarf_lineno(row, &place.line);
    libdw.dwarf_linecol(row, &place.column);
    return place;
}

SourcePlace format_source_place(Image *image, uint64_t address) {
    Dwarf_Die *unit = code_ranges_find(&lines_of(image)->units, address);
    return place_of_row(image, unit, unit ? libdw.dwarf_getsrc_die(unit, address) : NULL);
}

static uint64_t address_of_row(Dwarf_Lines *rows, size_t index) {
    Dwarf_Addr address = 0;
    libdw.dwarf_lineaddr(libdw.dwarf_onesrcline(rows, index), &address);
    return address;
}

/* libdw sorts a unit's rows by address, and the last one always ends a sequence. */
static void each_statement_in(Image *image, CodeRange *range, StatementVisitor visit, void *data) {
    Dwarf_Lines *rows;
    size_t count, first = 0;
    if (libdw.dwarf_getsrclines(&range->entry, &rows, &count) != 0)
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
        SourcePlace place = place_of_row(image, &range->entry, row);
        if (is_statement && !is_end && place.line)
            visit((Span){address_of_row(rows, i), address_of_row(rows, i + 1)}, place, data);
    }
}

void format_each_statement(Image *image, StatementVisitor visit, void *data) {
    Lines *lines = lines_of(image);
    for (size_t i = 0; i < lines->units.count; i++)
        each_statement_in(image, &lines->units.items[i], visit, data);
}
