/* The `wine` command is a chain of scripts and execs, and given a program of the other word size
 * it starts a second process. Going straight to the chain's last link keeps the program in this
 * process, and starts the tool once. */
#include "cli/wine.h"

#include <elf.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/address.h"
#include "base/fail.h"
#include "base/options.h"
#include "cli/paths.h"
#include "cli/pe_program.h"
#include "cli/words.h"

static bool is_elf_program(const char *file, int word_size) {
    unsigned char start[EI_NIDENT] = {0};
    int descriptor = path_is_file(file) && !access(file, X_OK) ? open(file, O_RDONLY) : -1;
    if (descriptor < 0)
        return false;
    bool is_elf = read(descriptor, start, sizeof start) > 0 && !memcmp(start, ELFMAG, SELFMAG);
    close(descriptor);
    return is_elf && start[EI_CLASS] == (word_size == 8 ? ELFCLASS64 : ELFCLASS32);
}

/* The loader lies beside the command, or in lib/wine where the command is Debian's script. */
static const char *loader_of_command(const char *command, int word_size) {
    static const char *const places[] = {"wine64", "wine", "../lib/wine/wine64",
                                         "../lib/wine/wine"};
    char *folder = realpath(command, NULL);
    if (!folder)
        return NULL;
    folder = dirname(folder);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char *loader = text_format("%s/%s", folder, places[i]);
        if (is_elf_program(loader, word_size))
            return realpath(loader, NULL);
    }
    return NULL;
}

static const char *find_loader(const char *program, int word_size) {
    const char *chosen = text_from_environment("WINELOADER"), *command = chosen;
    if (!command)
        command = path_in_search_path("wine");
    if (!command)
        command = path_in_search_path("wine64");
    const char *loader = command ? loader_of_command(command, word_size) : NULL;
    if (loader)
        return loader;
    int bits = 8 * word_size;
    if (chosen)
        fail(EXIT_HATPIN_FAILED,
             "%s is a %d-bit Windows program, and there is no %d-bit Wine at WINELOADER=%s; "
             "correct or unset it",
             program, bits, bits, chosen);
    fail(EXIT_HATPIN_FAILED,
         "%s is a %d-bit Windows program, and there is no %d-bit Wine in PATH; install the "
         "packages wine and %s",
         program, bits, bits,
         word_size == 8 ? "wine64" : "wine32:i386, after dpkg --add-architecture i386");
}

/* Where it is installed, the preloader reserves Windows's addresses and then maps the loader. */
static const char *run_through(const char *loader, const char *program) {
    const char *preloader = text_format("%s-preloader", loader);
    Words words = {0};
    for (int i = 0; i < options.program_word; i++)
        words_add(&words, options.words[i]);
    if (!access(preloader, X_OK))
        words_add(&words, preloader);
    words_add(&words, loader);
    words_add(&words, path_absolute(program));
    words_add_all(&words, options.words + options.program_word + 1);
    options.words = words.items;
    options.word_count = (int)words.count;

    setenv("WINELOADERNOEXEC", "1", true);
    /* As Debian's script does. These notes are for Wine's developers. */
    if (!text_from_environment("WINEDEBUG"))
        setenv("WINEDEBUG", "fixme-all", true);
    return options.words[options.program_word];
}

static const char *find_in_prefix(const char *name) {
    static const char *const folders[] = {"windows/system32", "windows"};
    const char *prefix = text_from_environment("WINEPREFIX"), *home = getenv("HOME");
    if (!prefix)
        prefix = text_format("%s/.wine", home ? home : "");
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        char *file = text_format("%s/drive_c/%s/%s", prefix, folders[i], name);
        if (path_is_file(file))
            return file;
    }
    fail(EXIT_NOT_FOUND,
         "cannot run '%s': not found in this folder, PATH or Wine's prefix %s; give its path, or "
         "run wineboot to fill the prefix",
         name, prefix);
}

/* Windows programs need no execute permission, and are looked for in this folder first. */
static const char *find_candidate(const char *name) {
    if (strchr(name, '/'))
        return name;
    if (strcasecmp(path_extension(name), ".exe") != 0)
        return path_of_program(name);
    if (path_is_file(name))
        return pe_program_word_size(name) ? name : path_of_program(name);
    const char *file = path_of_any_file_in_search_path(name);
    return file ? file : find_in_prefix(name);
}

const char *wine_or_program(const char *name) {
    const char *file = find_candidate(name);
    int word_size = path_is_file(file) ? pe_program_word_size(file) : 0;
    return word_size ? run_through(find_loader(file, word_size), file) : path_of_program(file);
}
