/* The steps of loading the guest, which program.c takes in order. */
#pragma once

#include <linux/prctl.h>

#include "linux/load/executable.h"

typedef struct {
    GuestAddress bias, entry, segment_table, end;
    GuestAddress code_start, code_end, data_start, data_end; /* as /proc/PID/stat reports them */
} MappedElf;

/* A position-independent file goes at or just above `place`, or where mmap likes if that is 0. */
MappedElf elf_map(const ElfFile *file, const char *path, GuestAddress place);

typedef struct {
    const char *file_name;
    const char *const *script_words; /* what #! lines put before the arguments; ends with null */
    const char *const *arguments, *const *environment;
    const MappedElf *program;
    const Elf64_Ehdr *header;
    GuestAddress loader_bias;
    uint8_t random_bytes[16];
    size_t random_gap; /* between the strings and the tables */
    int word_size;
} StackContents;

/* Builds the initial stack below `top`, and fills in the parts of `layout` that lie on it. Returns
 * the auxiliary vector in 64-bit words. */
const uint64_t *stack_build(const StackContents *contents, GuestAddress top,
                            struct prctl_mm_map *layout);
