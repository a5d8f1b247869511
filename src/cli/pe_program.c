/* Wine hands what it cannot run to start.exe, and the tool would then report on that. So such files
 * are refused here. Odd ones that Wine accepts must pass, since packers make them on purpose. */
#include "cli/pe_program.h"

#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/address.h"
#include "base/fail.h"
#include "image/pe/headers.h"

enum {
    FIRST_EFI_SUBSYSTEM = 10,
    LAST_EFI_SUBSYSTEM = 13,
    RUNTIME_DIRECTORY_OFFSET = 208, /* that of .NET, in the optional header of PE32 */
    RUNTIME_FLAGS_OFFSET = 16,
    RUNTIME_ONLY_BYTECODE = 1,
    RUNTIME_NEEDS_32_BITS = 2,
};

typedef struct {
    const char *path;
    int descriptor;
    uint64_t optional_start;
    FileHeader header;
    OptionalHeader optional;
    SectionHeader sections[MOST_SECTIONS];
} Program;

static _Noreturn void refuse(const Program *program, const char *reason) {
    fail(EXIT_NOT_EXECUTABLE, "%s %s", program->path, reason);
}

static void require_sound(const Program *program, bool is_sound) {
    if (!is_sound)
        refuse(program, "has damaged PE headers; copy or build it again");
}

static void require_whole(const Program *program, bool is_whole) {
    if (!is_whole)
        refuse(program, "is cut short; copy or build it again");
}

static void read_part(const Program *program, void *to, uint64_t offset, size_t size) {
    require_whole(program, pread(program->descriptor, to, size, (off_t)offset) == (ssize_t)size);
}

static void check_kind(const Program *program) {
    const FileHeader *header = &program->header;
    if (header->machine != MACHINE_AMD64 && header->machine != MACHINE_I386)
        refuse(program, "is a Windows program for another architecture; use an x64 or x86 build");
    if (header->flags & FILE_IS_DLL)
        refuse(program, "is a DLL; name a program that loads it, such as rundll32.exe");
    uint16_t subsystem = program->optional.subsystem;
    if (subsystem >= FIRST_EFI_SUBSYSTEM && subsystem <= LAST_EFI_SUBSYSTEM)
        refuse(program, "is an EFI program, which only firmware runs; name a Windows program");
    require_sound(program, program->optional.magic ==
                               (header->machine == MACHINE_I386 ? MAGIC_PE32 : MAGIC_PE32_PLUS));
}

static void read_headers(Program *program) {
    FileHeader *header = &program->header;
    uint32_t start;
    read_part(program, &start, HEADER_POINTER, sizeof start);
    read_part(program, header, start, sizeof *header);
    if (header->signature != SIGNATURE)
        refuse(program, "has no PE header: it is damaged, or for DOS or 16-bit Windows; use an x64 "
                        "or x86 build");
    /* The section table may begin inside the fields that the loader needs. */
    size_t optional_bytes = MAX(header->optional_size, offsetof(OptionalHeader, checksum));
    program->optional_start = start + sizeof *header;
    read_part(program, &program->optional, program->optional_start,
              MIN(optional_bytes, sizeof program->optional));
    check_kind(program);

    uint64_t table = program->optional_start + header->optional_size;
    size_t table_bytes = header->section_count * sizeof(SectionHeader);
    require_sound(program,
                  header->section_count <= MOST_SECTIONS &&
                      table + table_bytes <= align_up(program->optional.image_size, PAGE_BYTES));
    read_part(program, program->sections, table, table_bytes);
}

static void check_section(const Program *program, const SectionHeader *section, uint64_t size) {
    uint64_t mapped =
        align_up(section->memory_size ? section->memory_size : section->file_size, PAGE_BYTES);
    require_sound(program,
                  section->rva + mapped <= align_up(program->optional.image_size, PAGE_BYTES));
    uint64_t start = align_down(section->file_offset, SECTOR_BYTES);
    uint64_t end = MIN(start + mapped, (uint64_t)section->file_offset + section->file_size);
    if (section->file_offset && section->file_size)
        require_whole(program, section->file_offset < size && end <= align_up(size, SECTOR_BYTES));
}

/* A file whose sections do not begin on pages is mapped in one piece, as it is. */
static void check_flat_section(const Program *program, const SectionHeader *section) {
    require_sound(program,
                  section->rva == section->file_offset &&
                      program->optional.file_alignment == program->optional.section_alignment);
}

/* A .NET program for "any CPU" has 32-bit headers, and runs in a 64-bit process. */
static bool suits_any_processor(const Program *program) {
    uint32_t address = 0, flags = 0;
    if (program->header.optional_size >= RUNTIME_DIRECTORY_OFFSET + sizeof address)
        read_part(program, &address, program->optional_start + RUNTIME_DIRECTORY_OFFSET,
                  sizeof address);
    for (int i = 0; address && i < program->header.section_count; i++) {
        const SectionHeader *section = &program->sections[i];
        uint64_t within = address - section->rva;
        if (within < section->file_size)
            read_part(program, &flags, section->file_offset + within + RUNTIME_FLAGS_OFFSET,
                      sizeof flags);
    }
    return (flags & (RUNTIME_ONLY_BYTECODE | RUNTIME_NEEDS_32_BITS)) == RUNTIME_ONLY_BYTECODE;
}

static int examine(Program *program) {
    char mark[2];
    struct stat status;
    if (pread(program->descriptor, mark, sizeof mark, 0) != sizeof mark ||
        memcmp(mark, "MZ", sizeof mark) != 0 || fstat(program->descriptor, &status))
        return 0;
    read_headers(program);
    for (int i = 0; i < program->header.section_count; i++) {
        if (program->optional.section_alignment % PAGE_BYTES)
            check_flat_section(program, &program->sections[i]);
        else
            check_section(program, &program->sections[i], status.st_size);
    }
    return program->header.machine == MACHINE_AMD64 || suits_any_processor(program) ? 8 : 4;
}

int pe_program_word_size(const char *path) {
    Program program = {.path = path, .descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    if (program.descriptor < 0)
        return 0;
    int word_size = examine(&program);
    close(program.descriptor);
    return word_size;
}
