/* The coverage tool: its options, which images it measures, the drcov file and the summary. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/functions.h"
#include "common/json.h"
#include "common/names.h"
#include "common/output.h"
#include "common/text.h"
#include "coverage/coverage.h"

Modules modules;
static const HATPIN_KNOB *images, *json;
static FILE *drcov, *lcov, *summary;

static Module *module_for(IMG image) {
    ADDRINT start = IMG_LowAddress(image), size = IMG_HighAddress(image) + 1 - start;
    for (size_t i = 0; i < modules.count; i++)
        if (modules.items[i]->size == size && !strcmp(modules.items[i]->path, IMG_Name(image)))
            return modules.items[i];
    Module *module = *LIST_ADD(&modules) = NEW(Module);
    *module = (Module){
        .path = IMG_Name(image), .start = start, .size = size, .entry = IMG_EntryAddress(image)};
    for (SEC section = IMG_SecHead(image); SEC_Valid(section); section = SEC_Next(section))
        module->code_bytes += SEC_IsExecutable(section) ? SEC_Size(section) : 0;
    if (lcov && (images->count || !is_system_library(image)))
        source_read(module, image);
    return module;
}

static void on_image(IMG image, void *unused) {
    if (image_matches(images, image))
        probes_watch(image, module_for(image));
}

static UINT64 blocks_run(const Module *module) {
    UINT64 count = 0;
    FOR_EACH_CELL (cell, &module->blocks)
        count += ((const Block *)cell->value)->has_run;
    return count;
}

static UINT64 bytes_run(const Module *module) {
    UINT8 *ran = bytes_that_ran(module);
    UINT64 count = 0;
    FOR_EACH_CELL (cell, &module->blocks) {
        const Block *block = cell->value;
        for (UINT8 *byte = ran + block->offset; byte < ran + block->offset + block->size; byte++) {
            count += *byte;
            *byte = 0;
        }
    }
    free(ran);
    return count;
}

typedef struct {
    UINT32 offset;
    UINT16 size, module;
} DrcovBlock;

static int compare_blocks(const void *first, const void *second) {
    const DrcovBlock *a = first, *b = second;
    if (a->module != b->module)
        return a->module - b->module;
    return a->offset != b->offset ? compare_numbers(a->offset, b->offset) : a->size - b->size;
}

/* Version 2 of both the file and its table of modules, which every reader takes. */
static void write_drcov(void) {
    LIST_OF(DrcovBlock) blocks = {0};
    fprintf(drcov,
            "DRCOV VERSION: 2\nDRCOV FLAVOR: drcov\nModule Table: version 2, count %zu\n"
            "Columns: id, base, end, entry, checksum, timestamp, path\n",
            modules.count);
    for (size_t i = 0; i < modules.count; i++) {
        const Module *module = modules.items[i];
        fprintf(drcov,
                "%zu, 0x%016" PRIx64 ", 0x%016" PRIx64 ", 0x%016" PRIx64
                ", 0x00000000, 0x00000000, ",
                i, module->start, module->start + module->size, module->entry);
        write_text(drcov, module->path);
        fputc('\n', drcov);
        FOR_EACH_CELL (cell, &module->blocks) {
            const Block *block = cell->value;
            if (block->has_run)
                *LIST_ADD(&blocks) = (DrcovBlock){block->offset, size_that_ran(block), i};
        }
    }
    LIST_SORT(&blocks, compare_blocks);
    fprintf(drcov, "BB Table: %zu bbs\n", blocks.count);
    if (blocks.count)
        fwrite(blocks.items, sizeof *blocks.items, blocks.count, drcov);
    free(blocks.items);
}

static void write_json(SourceTotals source) {
    Json out = {.out = summary};
    json_begin_report(&out);
    json_begin_array(&out, "images");
    for (size_t i = 0; i < modules.count; i++) {
        json_begin_object(&out, NULL);
        json_text(&out, "path", modules.items[i]->path);
        json_number(&out, "blocks_run", blocks_run(modules.items[i]));
        json_number(&out, "bytes_run", bytes_run(modules.items[i]));
        json_number(&out, "bytes", modules.items[i]->code_bytes);
        json_end(&out);
    }
    json_end(&out);
    if (lcov) {
        json_number(&out, "lines_run", source.lines_run);
        json_number(&out, "lines", source.lines);
        json_number(&out, "functions_run", source.functions_run);
        json_number(&out, "functions", source.functions);
    }
    json_end(&out);
}

static void write_table(SourceTotals source) {
    fprintf(summary, "%s%10s %12s %12s %7s  image%s\n", style(summary, STYLE_BOLD), "blocks run",
            "bytes run", "of", "share", style(summary, STYLE_PLAIN));
    for (size_t i = 0; i < modules.count; i++) {
        const Module *module = modules.items[i];
        UINT64 bytes = bytes_run(module);
        fprintf(summary, "%10s %12s %12s %6.1f%%  ", grouped(blocks_run(module)).text,
                grouped(bytes).text, grouped(module->code_bytes).text,
                percent(bytes, module->code_bytes));
        write_text(summary, module->path);
        fputc('\n', summary);
    }
    if (source.lines)
        fprintf(summary, "%s of %s lines (%.1f%%) and %s of %s functions ran\n",
                grouped(source.lines_run).text, grouped(source.lines).text,
                percent(source.lines_run, source.lines), grouped(source.functions_run).text,
                grouped(source.functions).text);
}

static void report(void) {
    if (drcov)
        write_drcov();
    SourceTotals source = lcov ? source_write_lcov(lcov) : (SourceTotals){0};
    (json->value.integer ? write_json : write_table)(source);
    if (!tool_may_advise())
        return;
    if (!modules.count)
        tool_warn("no image matches -image in this process; run without it to see their names");
    else if (lcov && !source.lines)
        tool_warn("found no source lines; compile with -g, or name a library with -image");
}

int main(int argc, char **argv) {
    const HATPIN_KNOB *drcov_file = option_text("o", "", FILE_HELP("write blocks as drcov"));
    const HATPIN_KNOB *lcov_file = option_text("lcov", "", FILE_HELP("write lines as lcov"));
    const HATPIN_KNOB *summary_file = option_text("summary", "", FILE_HELP("write the summary"));
    images = option_list("image", "measure only images with this name or path; * is a wildcard");
    json = option_flag("json", "write the summary as JSON");
    tool_start(argc, argv);
    drcov = *drcov_file->value.text ? output_open(drcov_file->value.text) : NULL;
    lcov = *lcov_file->value.text ? output_open(lcov_file->value.text) : NULL;
    summary = output_open(summary_file->value.text);
    if (lcov)
        PIN_InitSymbols();
    IMG_AddInstrumentFunction(on_image, NULL);
    probes_start();
    tool_on_end(report);
    PIN_StartProgram();
}
