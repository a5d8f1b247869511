/* Gives any bytes to all that reads a PE file, short of libdw. */
#include <stdlib.h>

#include "image/pe/pe_file.h"

static void ask_about_code(Image *image, const Symbol *symbol) {
    FrameRule rule;
    format_function_around(image, symbol->address);
    for (uint64_t offset = 0; image->word_size == 8 && offset < 16; offset++)
        format_frame_rule(image, symbol->address + offset, &rule);
}

/* The file's own name is "own.dll", so that its forwards can lead back to it. */
static void follow_forwards(Image *image) {
    PeFile pe = pe_file(image->file.bytes);
    PeExports exports = pe_exports(&pe);
    image->name = "own.dll";
    for (size_t i = 0, index; i < exports.name_count && i < 64; i++) {
        Bytes name = pe_export_name(&pe, &exports, i, &index);
        pe_forwarded_export(image, name.size ? (const char *)name.at : "#1");
    }
}

static void read_all(Image *image) {
    image->bias = 0x10000;
    pe_format.relocate(image);
    format_has_feature(image, FEATURE_SHADOW_STACK);
    format_read_sections(image);
    SymbolList symbols = {0};
    format_read_symbols(image, &symbols);
    for (size_t i = 0; i < symbols.count && i < 256; i++)
        ask_about_code(image, &symbols.items[i]);
    free(symbols.items);
    follow_forwards(image);
    pe_format.elf_with_lines(image);
    file_copy_release(&image->debug_file);
}

/* The copy is on the heap, where a sanitizer knows its bounds. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *copy = size ? malloc(size) : NULL;
    if (!copy)
        return 0;
    Image image = {.format = &pe_format, .file.bytes = {memcpy(copy, data, size), size}};
    if (pe_format.read_layout(&image)) {
        image.regions = &image.segments[0].span;
        image.region_count = 1;
        read_all(&image);
    }
    arena_free(&image.arena);
    free(copy);
    return 0;
}
