/* Where functions without symbols start, as the unwind tables tell. */
#include <stdlib.h>

#include "image/elf/elf_file.h"

enum { RELATIVE_32_BITS = 0x1b }; /* the one encoding of addresses that compilers use there */

static void narrow(Span *around, uint64_t start, uint64_t address) {
    if (start > address && start < around->end)
        around->end = start;
    else if (start <= address && start > around->start)
        around->start = start;
}

/* .eh_frame_hdr ends with a sorted table of all functions. Linkers write it in only one way. */
static bool search_index(const ElfFile *elf, uint64_t address, Span *around) {
    typedef struct {
        uint32_t version_and_encodings;
        int32_t frames;
        uint32_t count;
    } Header;
    typedef struct {
        int32_t function, frame; /* relative to the header */
    } Entry;
    enum { USUAL_ENCODINGS = 0x3b031b01 };

    uint64_t base = elf_segment_of_type(elf, PT_GNU_EH_FRAME).p_vaddr;
    Bytes index = elf_bytes_at(elf, base);
    Header header = BYTES_READ(Header, index, 0);
    Bytes entries = bytes_part(index, sizeof header, header.count * sizeof(Entry));
    if (header.version_and_encodings != USUAL_ENCODINGS)
        return false;
    for (size_t low = 0, high = entries.size / sizeof(Entry); low < high;) {
        size_t middle = (low + high) / 2;
        uint64_t start = base + BYTES_ELEMENT(Entry, entries, middle).function;
        narrow(around, start, address);
        if (start > address)
            high = middle;
        else
            low = middle + 1;
    }
    return true;
}

/* A common entry has its letters, three small numbers, and data that ends with the encoding. */
static bool has_usual_encoding(Bytes common) {
    enum { LETTERS = 9, NUMBERS = 3 };
    const char *letters = bytes_text(common, LETTERS);
    size_t data = LETTERS + strlen(letters) + 1 + NUMBERS;
    return *letters == 'z' && strchr(letters, 'R') &&
           BYTES_READ(uint8_t, common, data + BYTES_READ(uint8_t, common, data)) ==
               RELATIVE_32_BITS;
}

/* Gives the number of functions in .eh_frame, and stores their starts if there is room. */
static size_t list_starts(const ElfFile *elf, uint64_t *starts) {
    typedef struct {
        uint32_t length, back_to_common; /* the second is 0 in a common entry */
        int32_t function;
    } Record;
    Elf64_Shdr section = elf_section_named(elf, ".eh_frame");
    Bytes frames = elf_section_bytes(elf, section);
    size_t count = 0;
    Record record;
    for (size_t at = 0; (record = BYTES_READ(Record, frames, at)).length;
         at += sizeof record.length + record.length) {
        size_t common = at + offsetof(Record, back_to_common) - record.back_to_common;
        if (!record.back_to_common || !has_usual_encoding(bytes_from(frames, common)))
            continue;
        if (starts)
            starts[count] = section.sh_addr + at + offsetof(Record, function) + record.function;
        count++;
    }
    return count;
}

static int compare_starts(const void *first, const void *second) {
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

/* gcc links a static program without the index, so it gets one here. */
static void search_frames(Image *image, const ElfFile *elf, uint64_t address, Span *around) {
    if (!image->function_starts) {
        image->function_start_count = list_starts(elf, NULL);
        image->function_starts =
            ARENA_NEW(&image->arena, uint64_t, image->function_start_count + 1);
        qsort(image->function_starts, list_starts(elf, image->function_starts), sizeof(uint64_t),
              compare_starts);
    }
    for (size_t low = 0, high = image->function_start_count; low < high;) {
        size_t middle = (low + high) / 2;
        narrow(around, image->function_starts[middle], address);
        if (image->function_starts[middle] > address)
            high = middle;
        else
            low = middle + 1;
    }
}

Span elf_function_around(Image *image, uint64_t address) {
    ElfFile elf = elf_file(image->file.bytes);
    Span around = {0, UINT64_MAX};
    if (!search_index(&elf, address, &around) && image->kind != KIND_OBJECT)
        search_frames(image, &elf, address, &around);
    if (image->entry) /* the loader's has no unwind data */
        narrow(&around, image->entry, address);
    return around;
}
