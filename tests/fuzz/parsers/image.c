/* Any bytes as an ELF or PE image, through all that reads one, short of libdw. */
#include "core/engine.h"
#include "fuzz.h"
#include "image/elf/elf_file.h"
#include "image/pe/pe_file.h"

enum { MOST_QUESTIONS = 64 };

void engine_lock(void) {
}
void engine_unlock(void) {
}
/* It would run the file's code. */
void elf_run_resolvers(const Image *image, SymbolList *list) {
}

static void ask_about(Image *image, const Routine *routine) {
    FrameRule rule;
    routine_named(image, routine->symbol->name);
    routine_at(image->bias + routine->address);
    format_function_around(image, routine->address);
    for (uint64_t offset = 0; image_is_pe(image) && image->word_size == 8 && offset < 16; offset++)
        format_frame_rule(image, routine->address + offset, &rule);
}

/* Every byte of a section that has routines belongs to exactly one. */
static void check_routines(Image *image, const Section *section) {
    uint64_t next = section->address;
    int count = 0;
    for (const Routine *routine = section->first_routine; routine; routine = routine->next) {
        REQUIRE(routine->address == next && routine->range && routine->size <= routine->range);
        next += routine->range;
        if (count++ < MOST_QUESTIONS)
            ask_about(image, routine);
    }
    REQUIRE(!count || next == section->address + section_bytes(section).size);
}

static void follow_forwards(Image *image) {
    PeFile pe = pe_file(image->file.bytes);
    PeExports exports = pe_exports(&pe);
    for (size_t i = 0, index; i < exports.name_count && i < MOST_QUESTIONS; i++) {
        Bytes name = pe_export_name(&pe, &exports, i, &index);
        routine_named(image, name.size ? (const char *)name.at : "#1");
    }
}

static void read_all(Image *image) {
    format_has_feature(image, FEATURE_SHADOW_STACK);
    image_with_routines(image);
    for (size_t i = 0; i < image->section_count; i++) {
        REQUIRE(strlen(image->sections[i].name) <= image->file.bytes.size);
        check_routines(image, &image->sections[i]);
    }
    if (image_is_pe(image))
        follow_forwards(image);
    image->format->elf_with_lines(image);
}

/* The engine keeps all this for good. */
static void forget(Image *image) {
    image->file.bytes = (Bytes){0};
    image->is_edited = true;
    image_remove(image);
    free(image->symbols);
    free(image->routines.entries);
    table_free(&image->names);
    image_discard(image);
    image_numbers.count = section_numbers.count = symbol_numbers.count = routine_numbers.count = 0;
}

/* The file is on the heap here, where a sanitizer knows its bounds, and so cannot be unmapped. */
int __wrap_munmap(void *address, size_t size);
int __real_munmap(void *address, size_t size);
static void *copy;

int __wrap_munmap(void *address, size_t size) {
    return address == copy ? 0 : __real_munmap(address, size);
}

void try_input(char *bytes, size_t size) {
    if (!size)
        return;
    copy = memcpy(malloc(size), bytes, size);
    symbol_choices = (SymbolChoices){.wanted = true, .with_resolvers = size & 1};
    Image *image = image_create((FileCopy){.bytes = {copy, size}});
    if (image) {
        image->bias = 0x10000;
        /* The seeds have forwards to this name, which thus lead back to the file. */
        image = image_add(image, "own.dll", STATE_LOADED);
        read_all(image);
        forget(image);
    }
    free(copy);
}
