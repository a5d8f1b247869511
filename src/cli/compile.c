#include "cli/compile.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fail.h"
#include "cli/paths.h"

static bool has_extension(const char *word, const char *const *extensions) {
    for (; *word != '-' && *extensions; extensions++)
        if (!strcmp(path_extension(word), *extensions))
            return true;
    return false;
}

#define HAS_EXTENSION(word, ...) has_extension(word, (const char *[]){__VA_ARGS__, NULL})

static bool is_c(const char *word) {
    return HAS_EXTENSION(word, ".c");
}

static bool is_cxx(const char *word) {
    return HAS_EXTENSION(word, ".cpp", ".cc", ".cxx", ".c++", ".C", ".CPP");
}

/* What is already compiled may have been C++. */
static bool needs_cxx_driver(const char *word) {
    return is_cxx(word) || HAS_EXTENSION(word, ".o", ".a");
}

bool is_source_file(const char *path) {
    return is_c(path) || is_cxx(path);
}

static void add_compiler(Words *command, const char *variable, const char *usual) {
    words_add_split(command, getenv(variable));
    if (!command->count)
        words_add(command, usual);
}

/* LD_LIBRARY_PATH belongs to the guest, so the tool has to remember where its libraries are. */
static void add_run_paths(Words *command, char *const *arguments) {
    for (; *arguments; arguments++) {
        if (strncmp(*arguments, "-L", 2) != 0)
            continue;
        const char *folder = (*arguments)[2] ? *arguments + 2 : arguments[1];
        if (folder) {
            words_add(command, "-Xlinker");
            words_add(command, text_format("-rpath=%s", path_absolute(folder)));
        }
    }
}

Words compile_command(char *const *arguments) {
    bool cxx = false, is_i386 = false;
    for (char *const *at = arguments; *at; at++) {
        cxx |= needs_cxx_driver(*at);
        is_i386 |= !strcmp(*at, "-m32") || !strcmp(*at, "-DTARGET_IA32");
    }

    Words command = {0};
    add_compiler(&command, cxx ? "CXX" : "CC", cxx ? "c++" : "cc");
    /* The user's flags come later and so win. -g1 is enough for a crash report's backtrace. */
    words_add_split(&command, "-O2 -g1 " TOOL_COMPILE_FLAGS " -shared " TOOL_LINK_FLAGS);
    words_add_split(&command, is_i386 ? TOOL_DEFINITIONS_IA32 : TOOL_DEFINITIONS);
    if (is_i386)
        words_add_split(&command, cxx ? TOOL_CXX_FLAGS_IA32 : TOOL_C_FLAGS_IA32);
    for (char *const *at = arguments; *at; at++) {
        if (!strcmp(*at, "-m32")) /* the tool stays x86-64 code */
            continue;
        if (cxx && is_c(*at))
            words_add_all(&command, (char *[]){"-x", "c", *at, "-x", "none", NULL});
        else
            words_add(&command, *at);
    }
    words_add_all(&command, (char *[]){"-I", path_in_installation(KIT_HEADERS), "-I",
                                       path_in_installation(KIT_GENERATED_HEADERS), "-L",
                                       path_in_installation("lib"), NULL});
    words_add_split(&command, "-lhatpin -Wl,--as-needed -lm");
    add_run_paths(&command, arguments);
    return command;
}

static bool ends_well(pid_t child) {
    int status;
    while (waitpid(child, &status, __WALL) < 0)
        if (errno != EINTR)
            return false;
    return status == 0;
}

static _Noreturn void supervise_compiler(char **command, const char *capture, const char *source) {
    signal(SIGCHLD, SIG_DFL);
    setenv("PATH", DEFAULT_SEARCH_PATH, false); /* gcc cannot find its linker without one */

    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (fcntl(STDERR_FILENO, F_GETFD) != 0)
        posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    if (capture)
        posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, capture,
                                         O_WRONLY | O_CREAT | O_TRUNC, 0600);
    else
        posix_spawn_file_actions_adddup2(&streams, STDERR_FILENO, STDOUT_FILENO);

    pid_t compiler;
    int error = posix_spawnp(&compiler, command[0], &streams, NULL, command, environ);
    if (error)
        fail(EXIT_HATPIN_FAILED, "cannot run the compiler %s: %s; install it, or set CC and CXX",
             command[0], strerror(error));
    if (!ends_well(compiler))
        fail(EXIT_HATPIN_FAILED, "%s does not compile; fix what the compiler reports above",
             source);
    _exit(0);
}

void compile_run(const Words *command, char *const *extra, const char *capture,
                 const char *source) {
    Words whole = {0};
    words_add_all(&whole, command->items);
    words_add_all(&whole, extra);
    /* The guest inherits our signal state, so SIGCHLD must neither change its action nor become
     * pending. A child in between, which sends no signal when it ends, takes it in our place. */
    pid_t supervisor = syscall(SYS_clone, 0, NULL, NULL, NULL, 0);
    if (supervisor < 0)
        fail(EXIT_HATPIN_FAILED, "cannot start the compiler: %m; check the limit on processes");
    if (supervisor == 0)
        supervise_compiler(whole.items, capture, source);
    if (!ends_well(supervisor))
        _exit(EXIT_HATPIN_FAILED);
}

void build_tool(char *const *arguments) {
    const char *source = NULL, *output = NULL;
    Words inputs = {0};
    for (; *arguments; arguments++) {
        if (!strncmp(*arguments, "-o", 2)) {
            if (!(output = (*arguments)[2] ? *arguments + 2 : *++arguments))
                fail(EXIT_HATPIN_FAILED, "-o needs a value; write -o TOOL.so");
            continue;
        }
        if (!source && (is_c(*arguments) || needs_cxx_driver(*arguments)))
            source = *arguments;
        words_add(&inputs, *arguments);
    }
    if (!source)
        fail(EXIT_HATPIN_FAILED, "nothing to build; name a .c or .cpp file: hatpin build SOURCE");
    if (!output)
        output = text_format("%s.so", path_stem(source));
    Words command = compile_command(inputs.items);
    compile_run(&command, (char *[]){"-o", (char *)output, NULL}, NULL, source);
}
