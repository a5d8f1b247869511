/* The functions that were inlined at an address. libdw's own search reads a whole unit each time,
 * so a unit's functions are indexed when it is first asked about. */
#include <dwarf.h>

#include "image/dwarf/lines.h"

enum { DEEPEST_NESTING = 256 }; /* a damaged file must not use up the stack */

#define FOR_EACH_CHILD(child, parent)                                                              \
    for (int end = libdw.dwarf_child(parent, &(child)); !end;                                      \
         end = libdw.dwarf_siblingof(&(child), &(child)))

/* A function may be described inside a namespace, a class or another function. */
static void index_functions(CodeRanges *functions, Dwarf_Die *parent, int depth) {
    Dwarf_Die child;
    FOR_EACH_CHILD (child, parent) {
        if (libdw.dwarf_tag(&child) == DW_TAG_subprogram)
            code_ranges_add(functions, &child);
        if (depth < DEEPEST_NESTING)
            index_functions(functions, &child, depth + 1);
    }
}

static const char *name_of(Image *image, Dwarf_Die *call) {
    static const unsigned kinds[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    Dwarf_Attribute attribute;
    const char *name = NULL;
    for (size_t i = 0; i < COUNT_OF(kinds) && !name; i++)
        name = libdw.dwarf_formstring(libdw.dwarf_attr_integrate(call, kinds[i], &attribute));
    if (!name)
        return "";
    const char *kept = table_get(&image->lines->texts, (uintptr_t)name);
    if (!kept) {
        kept = image_keep_text(image, "", 0, name);
        table_set(&image->lines->texts, (uintptr_t)name, (void *)kept);
    }
    return kept;
}

static bool read_number(Dwarf_Die *entry, unsigned kind, Dwarf_Word *number) {
    Dwarf_Attribute attribute;
    return libdw.dwarf_formudata(libdw.dwarf_attr(entry, kind, &attribute), number) == 0;
}

static SourcePlace place_of(Image *image, Dwarf_Die *unit, Dwarf_Die *call) {
    Dwarf_Word file, line;
    Dwarf_Files *files;
    if (!read_number(call, DW_AT_call_file, &file) || !read_number(call, DW_AT_call_line, &line) ||
        libdw.dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (SourcePlace){0};
    const char *path = libdw.dwarf_filesrc(files, file, NULL, NULL);
    return path ? (SourcePlace){lasting_path(image, unit, path), (int)line, 0} : (SourcePlace){0};
}

static bool find_inner_scope(Dwarf_Die *outer, uint64_t address, Dwarf_Die *inner) {
    FOR_EACH_CHILD (*inner, outer)
        if (libdw.dwarf_haspc(inner, address) > 0)
            return true;
    return false;
}

void format_each_inlined_call(Image *image, uint64_t address, InlinedCallVisitor visit,
                              void *data) {
    Lines *lines = lines_of(image);
    Dwarf_Die *unit = code_ranges_find(&lines->units, address);
    if (unit && !table_get(&lines->indexed_units, (uintptr_t)unit->addr)) {
        table_set(&lines->indexed_units, (uintptr_t)unit->addr, unit);
        index_functions(&lines->functions, unit, 0);
        code_ranges_sort(&lines->functions);
    }
    const Dwarf_Die *function = unit ? code_ranges_find(&lines->functions, address) : NULL;
    if (!function)
        return;
    Dwarf_Die scopes[DEEPEST_NESTING] = {*function};
    size_t count = 1;
    while (count < COUNT_OF(scopes) &&
           find_inner_scope(&scopes[count - 1], address, &scopes[count]))
        count++;
    while (--count)
        if (libdw.dwarf_tag(&scopes[count]) == DW_TAG_inlined_subroutine)
            visit(name_of(image, &scopes[count]), place_of(image, unit, &scopes[count]), data);
}
