#include "api/tool_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/fail.h"
#include "hatpin.h"
#include "image/elf/elf_file.h"
#include "image/file_copy.h"

#define HOW_TO_REBUILD                                                                             \
    "rebuild it from its source with `hatpin build SOURCE`, or with `make clean` and `make "       \
    "PIN_ROOT=\"$(hatpin root)\"`"

/* Rises only with a change that docs/compatibility.md rules out for ordinary releases. */
enum { OLDEST_API_VERSION = 1 };

/* What version.h puts in each of a tool's object files. */
typedef struct {
    uint32_t version, xed_numbering;
} VersionNote;

typedef struct {
    const char *path;
    bool has_note;
} Inspection;

static void check_note(Bytes contents, void *data) {
    Inspection *tool = data;
    VersionNote note = BYTES_READ(VersionNote, contents, 0);
    tool->has_note = true;
    TOOL_CHECK(note.version <= HATPIN_API_VERSION,
               "the tool %s was built for a newer hatpin, with API version %u where this one has "
               "%d; upgrade hatpin, or " HOW_TO_REBUILD,
               tool->path, note.version, HATPIN_API_VERSION);
    TOOL_CHECK(note.version >= OLDEST_API_VERSION,
               "the tool %s has API version %u, and this hatpin loads none older than "
               "%d; " HOW_TO_REBUILD,
               tool->path, note.version, OLDEST_API_VERSION);
    TOOL_CHECK(note.xed_numbering == HATPIN_XED_NUMBERING,
               "the tool %s was built for a hatpin with another Zydis, in which the XED "
               "enumerations have other values; " HOW_TO_REBUILD,
               tool->path);
}

/* Since version 3, Pin has tools link a C library of its own. */
static bool needs_pin_library(const ElfFile *elf) {
    static const char *const libraries[] = {"libc-dynamic.so", "libpincrt.so", "libpindwarf.so",
                                            "libpin3dwarf.so"};
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++)
        if (elf_needs_library(elf, libraries[i]))
            return true;
    return false;
}

/* Pin links its client library into each tool, and reaches it through these. */
static bool exports_pin_client(const ElfFile *elf) {
    ElfSymbols symbols = elf_dynamic_symbols(elf);
    for (size_t i = 1; i < symbols.count; i++) {
        const char *name = bytes_text(symbols.names, elf_symbol(elf, &symbols, i).st_name);
        if (!strcmp(name, "ClientIntC") || !strcmp(name, "PinCommitHashC") ||
            strstr(name, "LEVEL_PINCLIENT9ClientInt"))
            return true;
    }
    return false;
}

/* Why the file cannot be a tool, or null. dlopen would die of SIGBUS on one that is cut short. */
static const char *file_defect(Bytes file) {
    Elf64_Ehdr header = BYTES_READ(Elf64_Ehdr, file, 0);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return "it is not a shared object";
    if (header.e_machine == EM_386)
        return "it is i386 code, and even a tool for 32-bit programs is x86-64 code";
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64)
        return "it is not built for x86-64";
    Bytes segments = bytes_part(file, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment = BYTES_ELEMENT(Elf64_Phdr, segments, i);
        if (!segments.size || segment.p_offset > file.size ||
            segment.p_filesz > file.size - segment.p_offset)
            return "the file is cut short";
    }
    return NULL;
}

void tool_file_check(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    TOOL_CHECK(descriptor >= 0, "cannot read the tool %s: %s; check the path after -t", path,
               strerror(errno));
    FileCopy file = file_copy_of_descriptor(descriptor);
    if (!file.bytes.size && file.status.st_size && errno == ENOMEM)
        must_have(NULL);
    close(descriptor);

    /* One written without the headers, as in another language, has no note and still loads. */
    ElfFile elf = elf_file(file.bytes);
    Inspection tool = {.path = path};
    elf_each_note(&elf, HATPIN_NOTE_OWNER, HATPIN_NOTE_TYPE, check_note, &tool);
    TOOL_CHECK(tool.has_note || !(needs_pin_library(&elf) || exports_pin_client(&elf)),
               "the tool %s was built for Intel's Pin; " HOW_TO_REBUILD, path);

    const char *defect = file_defect(file.bytes);
    TOOL_CHECK(!defect, "%s is not a tool: %s; make one from its source with `hatpin build`", path,
               defect);
    file_copy_release(&file);
}
