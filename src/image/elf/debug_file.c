/* Finds the file that holds what was stripped from an image, in the places where gdb looks. */
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/options.h"
#include "image/elf/elf_file.h"

enum { LONGEST_BUILD_ID = 64 };

typedef struct {
    Image *image;
    Bytes build_id;
    uint32_t checksum; /* counts only without a build id */
} Search;

static const char *debug_directory(void) {
    static const char setting[] = "HATPIN_DEBUG_DIRECTORY=";
    for (char **each = options.environment; each && *each; each++)
        if (strncmp(*each, setting, strlen(setting)) == 0)
            return *each + strlen(setting);
    return "/usr/lib/debug";
}

static uint32_t crc32_of(Bytes bytes) {
    uint32_t table[256], crc = ~0U;
    for (uint32_t i = 0; i < COUNT_OF(table); i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
    }
    for (size_t i = 0; i < bytes.size; i++)
        crc = table[(uint8_t)(crc ^ bytes.at[i])] ^ crc >> 8;
    return ~crc;
}

static bool belongs(const Search *search, const FileCopy *file) {
    ElfFile elf = elf_file(file->bytes);
    if (elf.word_size != search->image->word_size ||
        same_file(&file->status, &search->image->file.status))
        return false;
    if (!search->build_id.size)
        return crc32_of(file->bytes) == search->checksum;
    Bytes id = elf_note(&elf, NT_GNU_BUILD_ID);
    return id.size == search->build_id.size && memcmp(id.at, search->build_id.at, id.size) == 0;
}

__attribute__((format(printf, 2, 3))) static bool try_path(const Search *search, const char *format,
                                                           ...) {
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    if (length >= (int)sizeof path)
        return false;
    FileCopy file = file_copy_of_path(path);
    if (!belongs(search, &file))
        file_copy_release(&file);
    search->image->debug_file = file;
    return file.bytes.size;
}

static bool try_build_id(const Search *search) {
    Bytes id = search->build_id;
    if (id.size < 2 || id.size > LONGEST_BUILD_ID)
        return false;
    char digits[2 * LONGEST_BUILD_ID + 1];
    for (size_t i = 0; i < id.size; i++)
        snprintf(digits + 2 * i, 3, "%02x", id.at[i]);
    return try_path(search, "%s/.build-id/%.2s/%s.debug", debug_directory(), digits, digits + 2);
}

static bool try_link(Search *search, Bytes link) {
    const char *name = bytes_text(link, 0);
    char directory[PATH_MAX];
    if (!*name || !realpath(search->image->name, directory))
        return false;
    *strrchr(directory, '/') = '\0';
    search->checksum = BYTES_READ(uint32_t, link, align_up(strlen(name) + 1, sizeof(uint32_t)));
    return try_path(search, "%s/%s", directory, name) ||
           try_path(search, "%s/.debug/%s", directory, name) ||
           try_path(search, "%s%s/%s", debug_directory(), directory, name);
}

ElfFile elf_debug_file(Image *image) {
    if (!image->sought_debug_file) {
        image->sought_debug_file = true;
        ElfFile elf = elf_file(image->file.bytes);
        Search search = {.image = image, .build_id = elf_note(&elf, NT_GNU_BUILD_ID)};
        if (!try_build_id(&search))
            try_link(&search, elf_section_bytes(&elf, elf_section_named(&elf, ".gnu_debuglink")));
    }
    return elf_file(image->debug_file.bytes);
}

static bool holds_lines(const ElfFile *elf) {
    return elf_section_bytes(elf, elf_section_named(elf, ".debug_line")).size ||
           elf_section_bytes(elf, elf_section_named(elf, ".zdebug_line")).size;
}

/* The addresses in an object file are not yet filled in. */
Bytes elf_with_lines(Image *image) {
    ElfFile elf = elf_file(image->file.bytes);
    if (!holds_lines(&elf))
        elf = elf_debug_file(image);
    return image->kind != KIND_OBJECT && holds_lines(&elf) ? elf.bytes : (Bytes){0};
}
