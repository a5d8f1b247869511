/* Lines and functions, hit and missed, in lcov's format. One line may have code in many places and
 * images; it is hit if any of them ran. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/patterns.h"
#include "common/text.h"
#include "coverage/coverage.h"

/* A header that is included from two folders has two spellings, but is one file. */
static const char *one_spelling(const char *file) {
    static Map spellings;
    char *direct = map_get(&spellings, (uintptr_t)file, 0);
    if (!direct)
        map_set(&spellings, (uintptr_t)file, 0, direct = direct_path(file));
    return direct;
}

static void add_statement(ADDRINT address, USIZE size, const char *file, INT32 line, void *data) {
    Module *module = data;
    ADDRINT offset = address - module->start;
    if (offset < module->size && size <= module->size - offset)
        *LIST_ADD(&module->source) = (SourceItem){
            .file = one_spelling(file), .line = line, .offset = offset, .size = size ? size : 1};
}

/* The first statement at a function's entry is its heading; later ones may have been inlined. */
static void add_functions(Module *module) {
    Map added = {0};
    for (size_t i = 0, statements = module->source.count; i < statements; i++) {
        SourceItem item = module->source.items[i];
        RTN routine = RTN_FindByAddress(module->start + item.offset);
        if (!RTN_Valid(routine) || RTN_IsArtificial(routine) ||
            RTN_Address(routine) != module->start + item.offset || map_get(&added, item.offset, 0))
            continue;
        map_set(&added, item.offset, 0, module);
        item.function = format_text("%s", RTN_Name(routine));
        item.size = 1;
        *LIST_ADD(&module->source) = item;
    }
    map_clear(&added);
}

void source_read(Module *module, IMG image) {
    HATPIN_IMG_ForEachStatement(image, add_statement, module);
    add_functions(module);
}

static int compare_files(const SourceItem *a, const SourceItem *b) {
    return a->file == b->file ? 0 : strcmp(a->file, b->file);
}

/* By file; in each the functions by name, and then the statements by line. */
static int compare_items(const void *first, const void *second) {
    const SourceItem *a = first, *b = second;
    int order = compare_files(a, b);
    if (order)
        return order;
    if (a->function && b->function)
        return strcmp(a->function, b->function);
    return a->function ? -1 : b->function ? 1 : compare_numbers(a->line, b->line);
}

static SourceItems merged_items(void) {
    SourceItems all = {0};
    for (size_t m = 0; m < modules.count; m++) {
        const SourceItems *source = &modules.items[m]->source;
        UINT8 *ran = source->count ? bytes_that_ran(modules.items[m]) : NULL;
        for (size_t i = 0; i < source->count; i++) {
            SourceItem item = source->items[i];
            item.ran = memchr(ran + item.offset, 1, item.size);
            *LIST_ADD(&all) = item;
        }
        free(ran);
    }
    LIST_SORT(&all, compare_items);
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (kept && compare_items(&all.items[kept - 1], &all.items[i]) == 0)
            all.items[kept - 1].ran |= all.items[i].ran;
        else
            all.items[kept++] = all.items[i];
    }
    all.count = kept;
    return all;
}

static SourceTotals totals_of(const SourceItem *items, size_t count) {
    SourceTotals totals = {0};
    for (size_t i = 0; i < count; i++) {
        *(items[i].function ? &totals.functions : &totals.lines) += 1;
        *(items[i].function ? &totals.functions_run : &totals.lines_run) += items[i].ran;
    }
    return totals;
}

static void write_record(FILE *out, const char *key, int number, const char *name) {
    fprintf(out, "%s:%d,", key, number);
    write_text(out, name);
    fputc('\n', out);
}

static void write_file(FILE *out, const SourceItem *items, size_t count) {
    SourceTotals totals = totals_of(items, count);
    fputs("TN:\nSF:", out);
    write_text(out, items->file);
    fputc('\n', out);
    for (size_t i = 0; i < totals.functions; i++)
        write_record(out, "FN", items[i].line, items[i].function);
    for (size_t i = 0; i < totals.functions; i++)
        write_record(out, "FNDA", items[i].ran, items[i].function);
    fprintf(out, "FNF:%" PRIu64 "\nFNH:%" PRIu64 "\n", totals.functions, totals.functions_run);
    for (size_t i = totals.functions; i < count; i++)
        fprintf(out, "DA:%d,%d\n", items[i].line, items[i].ran);
    fprintf(out, "LF:%" PRIu64 "\nLH:%" PRIu64 "\nend_of_record\n", totals.lines, totals.lines_run);
}

SourceTotals source_write_lcov(FILE *out) {
    SourceItems all = merged_items();
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && compare_files(&all.items[first], &all.items[end]) == 0)
            end++;
        write_file(out, &all.items[first], end - first);
    }
    SourceTotals totals = totals_of(all.items, all.count);
    free(all.items);
    return totals;
}
