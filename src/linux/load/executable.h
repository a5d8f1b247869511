/* Opens a program as execve would, without running it: follows #! lines, reads the ELF headers and
 * finds the dynamic loader. Allocates nothing, so that a vfork child may use it. */
#pragma once

#include <elf.h>
#include <limits.h>

#include "base/address.h"

enum {
    MAX_SEGMENTS = 256,
    MAX_SCRIPTS = 5,        /* the kernel follows this many #! lines */
    SCRIPT_LINE_BYTES = 256 /* and reads this much of each */
};

/* The headers of either ELF class, widened to 64 bits. */
typedef struct {
    int descriptor; /* -1 when closed */
    int word_size;
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_SEGMENTS];
} ElfFile;

typedef struct {
    char line[SCRIPT_LINE_BYTES];
    const char *interpreter, *argument; /* in `line`; the argument may be null */
} Script;

typedef struct {
    ElfFile program, loader;
    char loader_path[PATH_MAX];      /* empty for a static program */
    Script scripts[MAX_SCRIPTS + 1]; /* outermost first */
    int script_count;
    const char *path; /* of the file opened last, which is the one at fault after a failure */
    int error;        /* of EXECUTABLE_UNOPENED */
    /* What an exec would grant, to follow the file's name in a message, or null. */
    const char *privilege;
} Executable;

typedef enum {
    EXECUTABLE_FINE,
    EXECUTABLE_UNOPENED,
    EXECUTABLE_FORBIDDEN,
    EXECUTABLE_UNREADABLE,
    EXECUTABLE_NOT_A_FILE,
    EXECUTABLE_UNKNOWN_FORMAT,
    EXECUTABLE_BAD_SCRIPT,
    EXECUTABLE_TOO_DEEP,
    EXECUTABLE_FOREIGN,
    EXECUTABLE_NOT_LINKED,
    EXECUTABLE_CUT,
    EXECUTABLE_DAMAGED,
    EXECUTABLE_TOO_MANY_SEGMENTS,
} ExecutableProblem;

/* Takes over `opened`, if that is not -1, as the file at `path`. The descriptors are not private.
 * A failure leaves nothing open. */
ExecutableProblem executable_open(Executable *executable, const char *path, int opened);
void executable_close(Executable *executable);

/* The first segment of this type, or null. */
const Elf64_Phdr *elf_segment(const ElfFile *file, uint32_t type);
