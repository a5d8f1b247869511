/* The hatpin command: all that runs before, or instead of, the engine. */
#include <stdio.h>
#include <string.h>

#include "base/fail.h"
#include "base/options.h"
#include "cli/attach/command.h"
#include "cli/compile.h"
#include "cli/kit.h"
#include "cli/launch.h"
#include "cli/solve/command.h"
#include "cli/tool.h"
#include "cli/words.h"

static const char usage[] =
    "Usage: hatpin [OPTIONS] [-t TOOL [TOOL OPTIONS]] -- PROGRAM [ARGS]\n"
    "       hatpin [OPTIONS] [-t TOOL [TOOL OPTIONS]] --pid N [--for SECONDS] [--force]\n"
    "       hatpin detach N    end the tool's run, and let the process go on without hatpin\n"
    "       hatpin build [-m32] [-o TOOL.so] SOURCE... [COMPILER AND LINKER FLAGS]\n"
    "       hatpin solve [OPTIONS] -- PROGRAM [ARGS]    find a password; see solve --help\n"
    "       hatpin tools       list the ready-made tools\n"
    "       hatpin root        print the folder to use as PIN_ROOT\n"
    "       hatpin --help | --version\n"
    "\n"
    "Runs PROGRAM under a tool written for Pin's API. TOOL is the name of a ready-made one, a\n"
    "shared object, or a .c or .cpp file, which is compiled and cached. -help after TOOL lists\n"
    "the tool's own options.\n"
    "--pid attaches to a running process. --for detaches again after that time, or at Ctrl-C.\n"
    "--force attaches despite a seccomp filter.\n";

static const char closing[] =
    "\nEnvironment:\n"
    "  CC, CXX                 the compilers for tools\n"
    "  HATPIN_FLAGS            more compiler and linker flags for a source file after -t\n"
    "  HATPIN_CACHE            where compiled tools are kept, ~/.cache/hatpin by default\n"
    "\n"
    "The exit status is the program's, or 125 if hatpin fails, 126 if the program cannot be run\n"
    "and 127 if it is not found.\n";

static void print_row(const char *term, const char *help) {
    printf("  %-23s %s\n", term, help);
}

static void print_help(void) {
    printf("%s\nOptions:\n", usage);
#define SWITCH(field, name, initial, help) print_row(initial ? "-" name " 0|1" : "-" name, help);
#define VALUE(name, placeholder, help) print_row("-" #name " " placeholder, help);
#define CHANNEL(id, name, help) print_row(name, help);
    OPTION_SWITCHES(SWITCH)
    OPTION_VALUES(VALUE)
    printf("\nLog channels:\n");
    LOG_CHANNELS(CHANNEL)
    fputs(closing, stdout);
}

static bool asks_for_help(const char *word) {
    return option_is(word, "help") || option_is(word, "h");
}

static bool is_plain_command(char **argv, const char *name) {
    if (!argv[0] || !argv[1] || strcmp(argv[1], name) != 0)
        return false;
    if (argv[2])
        fail(EXIT_HATPIN_FAILED, "%s takes no arguments; leave out '%s'", name, argv[2]);
    return true;
}

/* What follows "--" is the program's, -help included. */
static bool ends_with_help(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        if (!strcmp(argv[i], "--"))
            return false;
    return argc > 1 && asks_for_help(argv[argc - 1]);
}

static _Noreturn void run(char **argv) {
    Words words = {0};
    words_add_all(&words, argv);
    options_parse((int)words.count, words.items);
    launch();
}

/* A tool gives its own help. That needs no program, but the engine that runs the tool does. */
static void give_help(int argc, char **argv) {
    for (int i = 1; i + 2 < argc; i++)
        if (option_is(argv[i], "t"))
            run((char *[]){argv[0], "-t", argv[i + 1], "-help", "--", "/bin/true", NULL});
    print_help();
}

int main(int argc, char **argv) {
    const char *first = argc > 1 ? argv[1] : "";
    int status = 0;
    if (!strcmp(first, "solve")) {
        status = solve_command(argv + 2);
    } else if (asks_for_help(first) || !strcmp(first, "help")) {
        print_help();
    } else if (ends_with_help(argc, argv)) {
        give_help(argc, argv);
    } else if (!strcmp(first, "build")) {
        build_tool(argv + 2);
    } else if (option_is(first, "version")) {
        puts("hatpin " HATPIN_VERSION_TEXT);
    } else if (is_plain_command(argv, "tools")) {
        tool_list_ready_made();
    } else if (is_plain_command(argv, "root")) {
        puts(kit_root());
    } else if (!strcmp(first, "detach")) {
        detach_command(argv + 2);
    } else if (!attach_command(argv)) {
        run(argv);
    }
    if (fflush(stdout))
        fail(EXIT_HATPIN_FAILED, "cannot write to standard output: %m; check where it leads");
    return status;
}
