#include "linux/load/executable.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "linux/syscall.h"

/* The start of a file. One read usually brings all the headers and the loader's name. */
typedef struct {
    int descriptor;
    struct stat status;
    size_t length;
    char bytes[1024];
} FileHead;

static ExecutableProblem unopened(Executable *executable, long result) {
    executable->error = (int)-result;
    return EXECUTABLE_UNOPENED;
}

static ExecutableProblem open_file(Executable *executable, FileHead *head) {
    const char *path = executable->path;
    /* Before opening, since opening a device may have effects. */
    long result = RAW_SYSCALL(SYS_stat, path, &head->status);
    if (result < 0)
        return unopened(executable, result);
    if (!S_ISREG(head->status.st_mode))
        return EXECUTABLE_NOT_A_FILE;
    /* Not through libc, whose relative paths are the tool's. Old sandboxes deny the newer call. */
    result = RAW_SYSCALL(SYS_faccessat2, AT_FDCWD, path, X_OK, AT_EACCESS);
    if (result == -ENOSYS || result == -EPERM)
        result = RAW_SYSCALL(SYS_access, path, X_OK);
    if (result)
        return EXECUTABLE_FORBIDDEN;
    result = RAW_SYSCALL(SYS_open, path, O_RDONLY | O_CLOEXEC);
    if (result < 0)
        return result == -EACCES ? EXECUTABLE_UNREADABLE : unopened(executable, result);
    head->descriptor = (int)result;
    return EXECUTABLE_FINE;
}

/* Of executable->path. */
static ExecutableProblem open_head(Executable *executable, FileHead *head, int opened) {
    *head = (FileHead){.descriptor = opened};
    ExecutableProblem problem = opened < 0 ? open_file(executable, head) : EXECUTABLE_FINE;
    if (problem)
        return problem;
    if (opened >= 0)
        RAW_SYSCALL(SYS_fstat, opened, &head->status);
    long length = RAW_SYSCALL(SYS_pread64, head->descriptor, head->bytes, sizeof head->bytes, 0);
    head->length = length;
    return length < 0 ? unopened(executable, length) : EXECUTABLE_FINE;
}

static bool read_part(const FileHead *head, void *to, uint64_t offset, size_t size) {
    if (offset > head->length || size > head->length - offset)
        return pread(head->descriptor, to, size, (off_t)offset) == (ssize_t)size;
    memcpy(to, head->bytes + offset, size);
    return true;
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

/* A line that is too long loses the end of its argument, but never the end of the name. */
static bool parse_script(Script *script, const FileHead *head) {
    char *line = memcpy(script->line, head->bytes, SCRIPT_LINE_BYTES);
    char *end = memchr(line, '\n', strnlen(line, SCRIPT_LINE_BYTES));
    char *last = line + SCRIPT_LINE_BYTES - 1;
    bool may_be_cut = !end && *last && !is_blank(*last);
    end = end ? end : last;
    *end = 0;

    char *name = line + 2 + strspn(line + 2, " \t");
    char *name_end = name + strcspn(name, " \t");
    if (name == name_end || (may_be_cut && name_end == last))
        return false;
    while (is_blank(end[-1]))
        *--end = 0;
    script->interpreter = name;
    script->argument = *name_end ? name_end + strspn(name_end, " \t") : NULL;
    *name_end = 0;
    return true;
}

static bool read_header(ElfFile *file, const FileHead *head) {
    Elf32_Ehdr narrow;
    if (!read_part(head, &narrow, 0, sizeof narrow))
        return false;
    /* The kernel goes by the machine and ignores the class byte, but for telling x32 apart. */
    bool is_narrow = narrow.e_machine == EM_386 || (narrow.e_ident[EI_CLASS] == ELFCLASS32 &&
                                                    narrow.e_phentsize == sizeof(Elf32_Phdr));
    file->word_size = is_narrow ? 4 : 8;
    if (!is_narrow)
        return read_part(head, &file->header, 0, sizeof file->header);
    file->header = (Elf64_Ehdr){.e_type = narrow.e_type,
                                .e_machine = narrow.e_machine,
                                .e_entry = narrow.e_entry,
                                .e_phoff = narrow.e_phoff,
                                .e_phentsize = narrow.e_phentsize,
                                .e_phnum = narrow.e_phnum};
    return true;
}

static bool read_segment(ElfFile *file, const FileHead *head, size_t index) {
    uint64_t offset = file->header.e_phoff + index * file->header.e_phentsize;
    if (file->word_size == 8)
        return read_part(head, &file->segments[index], offset, sizeof(Elf64_Phdr));
    Elf32_Phdr narrow;
    if (!read_part(head, &narrow, offset, sizeof narrow))
        return false;
    file->segments[index] = (Elf64_Phdr){.p_type = narrow.p_type,
                                         .p_flags = narrow.p_flags,
                                         .p_offset = narrow.p_offset,
                                         .p_vaddr = narrow.p_vaddr,
                                         .p_filesz = narrow.p_filesz,
                                         .p_memsz = narrow.p_memsz,
                                         .p_align = narrow.p_align};
    return true;
}

static ExecutableProblem check_loadable(const Elf64_Phdr *segment, uint64_t file_size) {
    const uint64_t address_limit = 1ul << 47;
    if (segment->p_filesz > segment->p_memsz || segment->p_memsz > address_limit ||
        segment->p_vaddr > address_limit - segment->p_memsz)
        return EXECUTABLE_DAMAGED;
    if (!segment->p_filesz)
        return EXECUTABLE_FINE;
    if ((segment->p_vaddr - segment->p_offset) % PAGE_BYTES)
        return EXECUTABLE_DAMAGED;
    bool fits =
        segment->p_offset <= file_size && segment->p_filesz <= file_size - segment->p_offset;
    return fits ? EXECUTABLE_FINE : EXECUTABLE_CUT;
}

static ExecutableProblem read_elf(ElfFile *file, const FileHead *head) {
    const Elf64_Ehdr *header = &file->header;
    if (memcmp(head->bytes, ELFMAG, SELFMAG) != 0)
        return EXECUTABLE_UNKNOWN_FORMAT;
    if (!read_header(file, head))
        return EXECUTABLE_CUT;
    bool is_wide = file->word_size == 8;
    if (header->e_machine != (is_wide ? EM_X86_64 : EM_386))
        return EXECUTABLE_FOREIGN;
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return EXECUTABLE_NOT_LINKED;
    if (header->e_phentsize != (is_wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr)))
        return EXECUTABLE_DAMAGED;
    if (header->e_phnum > MAX_SEGMENTS)
        return EXECUTABLE_TOO_MANY_SEGMENTS;
    for (size_t i = 0; i < header->e_phnum; i++) {
        if (!read_segment(file, head, i))
            return EXECUTABLE_CUT;
        if (file->segments[i].p_type != PT_LOAD)
            continue;
        ExecutableProblem problem = check_loadable(&file->segments[i], head->status.st_size);
        if (problem)
            return problem;
    }
    return elf_segment(file, PT_LOAD) ? EXECUTABLE_FINE : EXECUTABLE_DAMAGED;
}

static const char *privilege_of(const FileHead *head) {
    const struct stat *status = &head->status;
    const mode_t set_group = S_ISGID | S_IXGRP;
    if (status->st_mode & S_ISUID && status->st_uid != geteuid())
        return "is set-uid";
    if ((status->st_mode & set_group) == set_group && status->st_gid != getegid())
        return "is set-gid";
    bool has_capabilities = RAW_SYSCALL(SYS_fgetxattr, head->descriptor, "security.capability") > 0;
    return has_capabilities ? "has file capabilities" : NULL;
}

/* Follows #! lines from executable->path to a file that has none. */
static ExecutableProblem open_past_scripts(Executable *executable, FileHead *head, int opened) {
    for (;; opened = -1) {
        ExecutableProblem problem = open_head(executable, head, opened);
        executable->program.descriptor = head->descriptor;
        if (problem || memcmp(head->bytes, "#!", 2) != 0)
            return problem;
        Script *script = &executable->scripts[executable->script_count];
        if (!parse_script(script, head))
            return EXECUTABLE_BAD_SCRIPT;
        if (executable->script_count == MAX_SCRIPTS)
            return EXECUTABLE_TOO_DEEP;
        executable->script_count++;
        executable->path = script->interpreter;
        RAW_SYSCALL(SYS_close, head->descriptor);
    }
}

static ExecutableProblem open_loader(Executable *executable, FileHead *head) {
    const Elf64_Phdr *name = elf_segment(&executable->program, PT_INTERP);
    if (!name)
        return EXECUTABLE_FINE;
    if (name->p_filesz < 2 || name->p_filesz > sizeof executable->loader_path)
        return EXECUTABLE_DAMAGED;
    if (!read_part(head, executable->loader_path, name->p_offset, name->p_filesz))
        return EXECUTABLE_CUT;
    if (executable->loader_path[name->p_filesz - 1])
        return EXECUTABLE_DAMAGED;

    executable->path = executable->loader_path;
    ExecutableProblem problem = open_head(executable, head, -1);
    executable->loader.descriptor = head->descriptor;
    if (!problem)
        problem = read_elf(&executable->loader, head);
    if (!problem && executable->loader.word_size != executable->program.word_size)
        return EXECUTABLE_FOREIGN;
    return problem;
}

ExecutableProblem executable_open(Executable *executable, const char *path, int opened) {
    executable->loader.descriptor = -1;
    executable->loader_path[0] = 0;
    executable->script_count = 0;
    executable->program.word_size = 0;
    executable->path = path;

    FileHead head;
    ExecutableProblem problem = open_past_scripts(executable, &head, opened);
    if (!problem)
        problem = read_elf(&executable->program, &head);
    if (!problem) {
        executable->privilege = privilege_of(&head);
        problem = open_loader(executable, &head);
    }
    if (problem)
        executable_close(executable);
    return problem;
}

static void close_elf(ElfFile *file) {
    if (file->descriptor >= 0)
        RAW_SYSCALL(SYS_close, file->descriptor);
    file->descriptor = -1;
}

void executable_close(Executable *executable) {
    close_elf(&executable->program);
    close_elf(&executable->loader);
}

const Elf64_Phdr *elf_segment(const ElfFile *file, uint32_t type) {
    for (size_t i = 0; i < file->header.e_phnum; i++)
        if (file->segments[i].p_type == type)
            return &file->segments[i];
    return NULL;
}
