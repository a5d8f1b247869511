/* Any bytes as the program to run: a script, an ELF file or a PE file. */
#include <string.h>

#include "cli/pe_program.h"
#include "fuzz.h"
#include "linux/load/executable.h"

/* What the loader relies on when it maps the file. */
static void check_segments(const ElfFile *file, size_t size) {
    REQUIRE(elf_segment(file, PT_LOAD));
    for (size_t i = 0; i < file->header.e_phnum; i++) {
        const Elf64_Phdr *segment = &file->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        REQUIRE(segment->p_vaddr + segment->p_memsz >= segment->p_vaddr);
        REQUIRE(segment->p_filesz <= segment->p_memsz);
        REQUIRE(!segment->p_filesz || segment->p_offset + segment->p_filesz <= size);
    }
}

void try_input(char *bytes, size_t size) {
    static Executable executable;
    const char *path = file_holding(bytes, size);
    if (executable_open(&executable, path, -1) == EXECUTABLE_FINE) {
        if (!executable.script_count)
            check_segments(&executable.program, size);
        REQUIRE(memchr(executable.loader_path, 0, sizeof executable.loader_path));
        executable_close(&executable);
    }
    int word_size = pe_program_word_size(path);
    REQUIRE(word_size == 0 || word_size == 4 || word_size == 8);
}
