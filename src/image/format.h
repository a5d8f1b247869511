/* What a file format supplies: elf/ and pe/ have one each, and dwarf/ serves both. All of it runs
 * under the engine lock, and trusts nothing in the file. */
#pragma once

#include "image/image.h"

typedef enum { FEATURE_SHADOW_STACK, FEATURE_BRANCH_TRACKING } ImageFeature;

typedef struct {
    Symbol *items;
    size_t count, capacity;
} SymbolList;

struct ImageFormat {
    /* A cheap test on a mapping that the guest makes of the start of a file. */
    bool (*is_start_of_load)(int descriptor, uint64_t size, int protection);
    /* Fills in kind, word size, entry, need for a loader and segments. False if it is no image. */
    bool (*read_layout)(Image *image);
    bool (*has_feature)(const Image *image, ImageFeature feature);
    /* Fills in `sections` and `section_count`, but not the sections' owner or numbers. */
    void (*read_sections)(Image *image);
    /* Adds the functions and the stubs for imports, in any order, and perhaps twice. */
    void (*read_symbols)(Image *image, SymbolList *list);
    /* From the last start of a function with unwind data that is not beyond `address`, or 0, to the
     * next one, or UINT64_MAX. */
    Span (*function_around)(Image *image, uint64_t address);
    /* The DWARF sections in the one form that libdw takes. Empty if there are no source lines. */
    Bytes (*elf_with_lines)(Image *image);
    /* False for the outermost function, and where the tables have no rule that a FrameRule can
     * hold. */
    bool (*frame_rule)(Image *image, uint64_t address, FrameRule *rule);

    /* Those from here on may be null. */

    /* Sets `partner` in the resolvers of a loaded image, wherever their choice can be foreseen. */
    void (*run_resolvers)(const Image *image, SymbolList *list);
    /* Makes the code in the copy of the file what the loader makes it at the image's bias. */
    void (*relocate)(Image *image);
    /* Where an export that stands for one of another image leads in memory, or 0. */
    GuestAddress (*forwarded_export)(const Image *image, const char *name);
};

extern const ImageFormat elf_format, pe_format;

static inline bool format_has_feature(const Image *image, ImageFeature feature) {
    return image->format->has_feature(image, feature);
}

static inline void format_read_sections(Image *image) {
    image->format->read_sections(image);
}

static inline void format_read_symbols(Image *image, SymbolList *list) {
    image->format->read_symbols(image, list);
}

static inline Span format_function_around(Image *image, uint64_t address) {
    return image->format->function_around(image, address);
}

static inline bool format_frame_rule(Image *image, uint64_t address, FrameRule *rule) {
    return image->format->frame_rule(image, address, rule);
}

/* The whole file of an image that the system has placed in memory. */
Bytes format_file_in_memory(GuestAddress start);

void symbol_list_add(SymbolList *list, Symbol symbol);
/* A copy of some text, followed by a suffix, that lasts as long as the image. */
const char *image_keep_text(Image *image, const char *text, size_t length, const char *suffix);

/* Frees `lines`. */
void format_close_lines(Image *image);
bool format_has_lines(Image *image);
SourcePlace format_source_place(Image *image, uint64_t address);
void format_each_statement(Image *image, StatementVisitor visit, void *data);
/* Innermost first. */
void format_each_inlined_call(Image *image, uint64_t address, InlinedCallVisitor visit, void *data);

/* Frees `frames`. */
void format_close_frames(Image *image);
/* A frame_rule from the .eh_frame of an ELF file, which must be the same one each time. */
bool eh_frame_rule(Image *image, Bytes elf, uint64_t address, FrameRule *rule);
