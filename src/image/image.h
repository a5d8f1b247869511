/* Executable files, whatever their format: sections, symbols, routines and source lines.
 *
 * All but an image's layout is read on first use. Nothing that a tool has seen is ever freed, so
 * lookups need no lock; when a file is loaded again, its earlier Image serves again. Functions
 * that change something need the engine lock, and those that only ask take it when they must.
 *
 * Addresses in these structures are the file's own. Add the image's bias for those in memory. */
#pragma once

#include "base/address.h"
#include "base/arena.h"
#include "base/table.h"
#include "image/file_copy.h"
#include "image/lookup.h"

typedef struct Image Image;
typedef struct ImageFormat ImageFormat;
typedef struct Routine Routine;
typedef struct Symbol Symbol;

typedef struct {
    uint64_t start, end;
} Span;

typedef struct {
    Span span;
    uint64_t file_offset, file_size;
    int protection; /* as for mmap */
} ImageSegment;

typedef enum {
    SECTION_OTHER,
    SECTION_CODE,
    SECTION_DATA,
    SECTION_ZEROS,
    SECTION_RELOCATIONS,
    SECTION_LINKING,
    SECTION_IMPORTS,
    SECTION_HASH,
    SECTION_UNWIND,
    SECTION_SYMBOLS,
    SECTION_EXPORTS,
    SECTION_SYMBOL_NAMES,
    SECTION_EXPORT_NAMES,
    SECTION_SECTION_NAMES,
    SECTION_DEBUG,
    SECTION_COMMENT,
    SECTION_SYSTEM,
    SECTION_PROCESSOR,
} SectionKind;

typedef struct {
    Image *image;
    int32_t number;
    uint32_t file_index;
    const char *name;
    SectionKind kind;
    bool is_mapped, is_writable, is_executable, is_in_file;
    uint64_t address, size, file_offset, alignment;
    Routine *first_routine, *last_routine;
} Section;

struct Symbol {
    const char *name;
    uint64_t address, size;
    uint64_t partner; /* a resolver's implementation and the other way round, or 0 */
    Routine *routine;
    Symbol *next, *previous; /* among those that are listed */
    Symbol *same_hash;
    int32_t number;
    bool is_dynamic : 1, is_local : 1, is_weak : 1;
    bool is_old_version : 1;
    bool is_label : 1; /* the file does not say that it is a function */
    bool is_resolver : 1, is_implementation : 1;
    bool is_generated : 1, is_artificial : 1;
};

struct Routine {
    Section *section;
    Symbol *symbol; /* gives it its name */
    uint64_t address, size, range;
    Routine *next, *previous; /* in its section */
    Routine *implementation, *resolver;
    int32_t number;
    uint32_t id; /* changes when the image is loaded again */
};

typedef enum { KIND_FIXED, KIND_MOVABLE, KIND_OBJECT } ImageKind;
typedef enum { ROLE_LIBRARY, ROLE_PROGRAM, ROLE_LOADER, ROLE_VDSO } ImageRole;
typedef enum { STATE_NEW, STATE_LOADED, STATE_OPENED, STATE_GONE } ImageState;

struct Image {
    const char *name;
    FileCopy file;
    Arena arena;

    const ImageFormat *format;
    ImageKind kind;
    int word_size;
    bool needs_loader;
    uint64_t entry;
    ImageSegment *segments; /* by address; none in an object file */
    Span *regions;          /* segments on neighbouring pages, joined; at least one */
    size_t segment_count, region_count;

    ImageRole role;
    ImageState state;
    bool is_announced; /* to the tool */
    int32_t number;    /* a new one for each load */
    GuestAddress bias;
    GuestAddress first_stack; /* a program's stack pointer, until it starts to run */
    Image *next, *previous;   /* among those in the same state */

    _Atomic bool has_sections, has_routines;
    bool is_edited;
    Section *sections;
    size_t section_count;
    Symbol *symbols, *first_listed;
    size_t symbol_count;
    Table names; /* from a hash to the symbols that have it; made on first use */
    AddressIndex routines;
    uint64_t *function_starts; /* sorted; made on first use for an ELF file that has no index */
    size_t function_start_count;

    bool sought_debug_file;
    FileCopy debug_file;
    struct Lines *lines;
    struct Frames *frames;
};

extern Numbering image_numbers, section_numbers, symbol_numbers, routine_numbers;

typedef struct {
    bool wanted, with_resolvers, shortest_name;
} SymbolChoices;

extern SymbolChoices symbol_choices;

/* Takes over the file. Null if it is no image. */
Image *image_create(FileCopy file);
/* Only for an image that is still new. */
void image_discard(Image *image);
/* Lists a new image as loaded at its bias, or as opened. Gives the Image to use from now on. */
Image *image_add(Image *image, const char *name, ImageState state);
void image_remove(Image *image);
/* Whether it is the ELF program that Wine starts from, in whose place a PE file is the program. */
bool is_wine_loader(const char *path);

typedef struct {
    Image *first, *last;
} ImageList;

extern ImageList loaded_images;

/* Looks among the loaded images, and then among the opened ones. */
Image *image_at(GuestAddress address);

/* Whether its code follows the conventions of Windows. */
bool image_is_pe(const Image *image);

static inline GuestAddress image_start(const Image *image) {
    return image->bias + image->regions[0].start;
}

static inline GuestAddress image_end(const Image *image) {
    return image->bias + image->regions[image->region_count - 1].end;
}

/* Each makes sure that this part of the image has been read. Symbols come with the routines. */
Image *image_with_sections(Image *image);
Image *image_with_routines(Image *image);
/* Empty once the image is gone. */
Bytes section_bytes(const Section *section);

Routine *routine_at(GuestAddress address);
/* The routine of a forwarded export lies in another image. */
Routine *routine_named(Image *image, const char *name);
/* Null outside code. */
Routine *routine_create(GuestAddress address, const char *name);

typedef struct {
    const char *file; /* null if unknown; never freed */
    int line, column;
} SourcePlace;

bool image_has_lines(Image *image);
SourcePlace source_place_at(GuestAddress address);
typedef void (*StatementVisitor)(Span code, SourcePlace place, void *data);
typedef void (*InlinedCallVisitor)(const char *name, SourcePlace call, void *data);

/* How to find a function's caller. The fields are those of HATPIN_FRAME_RULE. */
typedef struct {
    bool from_frame_pointer, is_indirect, saves_frame_pointer, saved_by_frame_pointer;
    int32_t offset, saved_offset;
} FrameRule;

/* To be freed. Null unless `name` is a mangled C++ name. */
char *demangle(const char *name, bool with_signature);
