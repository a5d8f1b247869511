/* The headers of a PE file, as they lie in it. */
#pragma once

#include <stdint.h>

enum {
    HEADER_POINTER = 0x3c,
    SIGNATURE = 0x4550, /* "PE" */
    MACHINE_I386 = 0x14c,
    MACHINE_AMD64 = 0x8664,
    MAGIC_PE32 = 0x10b,
    MAGIC_PE32_PLUS = 0x20b,
    FILE_IS_DLL = 0x2000,
    MOST_SECTIONS = 96, /* that a loader takes */
    SECTOR_BYTES = 512,
};

typedef struct {
    uint32_t signature;
    uint16_t machine, section_count;
    uint32_t time, symbols, symbol_count;
    uint16_t optional_size, flags;
} FileHeader;

/* The part of the optional header that has one size in both forms. */
typedef struct {
    uint16_t magic, linker_version;
    uint32_t code_size, data_size, zeros_size, entry, code_start;
    union {
        uint32_t data_start_and_base[2];
        uint64_t wide_base;
    };
    uint32_t section_alignment, file_alignment, versions[4], image_size, header_size, checksum;
    uint16_t subsystem, dll_flags;
} OptionalHeader;

typedef struct {
    char name[8];
    uint32_t memory_size, rva, file_size, file_offset, unused[3], flags;
} SectionHeader;

_Static_assert(sizeof(FileHeader) == 24 && sizeof(OptionalHeader) == 72 &&
                   sizeof(SectionHeader) == 40,
               "these are read straight from the file");
