#include "cli/tool.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fail.h"
#include "cli/compile.h"
#include "cli/paths.h"
#include "cli/tool_cache.h"

#define READY_MADE_FOLDER "lib/hatpin/tools"

/* A ready-made tool comes first, since its report may well have left a file of its name here. */
static const char *file_of(const char *name) {
    const char *ready_made = path_in_installation(text_format(READY_MADE_FOLDER "/%s.so", name));
    if (!strchr(name, '/') && path_is_file(ready_made))
        return ready_made;
    if (path_is_file(name))
        return name;
    const char *with_suffix = text_format("%s.so", name);
    return path_is_file(with_suffix) ? with_suffix : NULL;
}

const char *tool_lasting_name(const char *name) {
    const char *file = file_of(name);
    return file ? path_absolute(file) : name;
}

const char *tool_find(const char *name, int word_size) {
    const char *file = file_of(name);
    if (file)
        return is_source_file(path_absolute(file)) ? tool_cache_get(file, word_size)
                                                   : path_absolute(file);
    fail(
        EXIT_HATPIN_FAILED,
        "cannot use the tool %s: %s; give -t a .so, .c or .cpp file, or a name from `hatpin tools`",
        name, access(name, F_OK) ? text_format("%m") : "it is not a file");
}

static int is_description(const struct dirent *entry) {
    return !strcmp(path_extension(entry->d_name), ".txt");
}

void tool_list_ready_made(void) {
    const char *folder = path_in_installation(READY_MADE_FOLDER);
    struct dirent **entries;
    int count = scandir(folder, &entries, is_description, alphasort);
    if (count < 0)
        fail(EXIT_HATPIN_FAILED, "cannot read %s: %m; keep hatpin beside its lib folder", folder);
    for (int i = 0; i < count; i++) {
        char about[256];
        FILE *file = fopen(text_format("%s/%s", folder, entries[i]->d_name), "r");
        if (file && fgets(about, sizeof about, file))
            printf("%-10s %s", path_stem(entries[i]->d_name), about);
        if (file)
            fclose(file);
    }
}

static uint64_t thread_storage_bytes(int file) {
    Elf64_Ehdr header;
    Elf64_Phdr segments[64];
    if (read(file, &header, sizeof header) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return 0;
    ssize_t size = pread(file, segments, sizeof segments, header.e_phoff);
    for (int i = 0; i < header.e_phnum && i < size / (ssize_t)sizeof *segments; i++)
        if (segments[i].p_type == PT_TLS)
            return segments[i].p_memsz + segments[i].p_align;
    return 0;
}

uint64_t tool_thread_storage_bytes(const char *file) {
    int descriptor = open(file, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    uint64_t bytes = thread_storage_bytes(descriptor);
    close(descriptor);
    return bytes;
}
