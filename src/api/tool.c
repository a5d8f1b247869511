/* Loads the tool, runs its main, and starts the program when the tool says so. */
#include "api/tool.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/images.h"
#include "api/knobs.h"
#include "api/runtime.h"
#include "api/tool_file.h"
#include "api/view.h"
#include "base/fail.h"
#include "base/options.h"
#include "core/engine.h"

typedef int ToolMain(int argc, char **argv, char **environment);

static void *tool_handle;
static const char *program_name; /* in the list that main gets */
static bool initialised, started, probe_mode;

static _Noreturn void fail_to_load(const char *path, const char *error) {
    static const char undefined[] = "undefined symbol: ";
    const char *symbol = strstr(error, undefined);
    if (symbol)
        fail(EXIT_HATPIN_FAILED,
             "the tool %s needs %s, which nothing defines; link the library that has it, or "
             "rebuild the tool with `hatpin build`",
             path, symbol + strlen(undefined));
    if (strstr(error, "failed to map segment") || strstr(error, "cannot map zero-fill") ||
        strstr(error, "allocate memory"))
        fail(EXIT_HATPIN_FAILED,
             "cannot load the tool %s: %s; raise the limits on memory, or keep the tool on a file "
             "system without noexec",
             path, error);
    fail(EXIT_HATPIN_FAILED,
         "cannot load the tool %s: %s; rebuild it with `hatpin build`, adding -Wl,-rpath,FOLDER "
         "for a library outside the system's folders",
         path, error);
}

void *tool_symbol(const char *name) {
    return tool_handle ? dlsym(tool_handle, name) : NULL;
}

static ToolMain *load(const char *path) {
    tool_file_check(path);
    tool_handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!tool_handle)
        fail_to_load(path, dlerror());
    ToolMain *tool_main = (ToolMain *)tool_symbol("main");
    TOOL_CHECK(tool_main,
               "the tool %s has no main; export one that calls PIN_Init and PIN_StartProgram",
               path);
    return tool_main;
}

/* getopt and setenv rearrange these lists, and the program's must stay as they are. */
static char **copy_list(char **list) {
    size_t count = 0;
    while (list[count])
        count++;
    size_t bytes = (count + 1) * sizeof *list;
    return memcpy(must_have(malloc(bytes)), list, bytes);
}

static bool is_for_other_size(void) {
    return view_is_i386() && engine_word_size() != 4;
}

/* A program that the guest starts has to run all the same, and may start a 32-bit one in turn. */
static _Noreturn void do_without_tool(void) {
    static const char fix[] = "build it without -m32 or TARGET=ia32, and name that with -t64";
    TOOL_CHECK(options.inherited_state, "the tool %s is for 32-bit programs, and %s is 64-bit; %s",
               options.tool_file, options.program_file, fix);
    warn_user("the 64-bit %s runs without the tool %s, which is for 32-bit programs; %s",
              options.program_file, options.tool_file, fix);
    engine_run_program();
}

_Noreturn void tool_run(void) {
    if (is_for_other_size() && !option_is(options.words[options.tool_word + 1], "help"))
        do_without_tool();
    environ = copy_list(options.environment);
    images_connect();
    process_connect();
    threads_connect();
    /* Registered before the tool's destructors, so it runs after them. */
    atexit(streams_flush);
    ToolMain *tool_main = load(options.tool_file);
    char **words = copy_list(options.words), **program = words + options.program_word;
    int hidden = engine_loader_words(options.program_file, program);
    int count = options.word_count - hidden;
    memmove(program, program + hidden, (count + 1 - options.program_word) * sizeof *words);
    program_name = *program;
    exit(tool_main(count, words, environ));
}

/* A tool may have taken words out of main's list, so its own are found afresh. */
static int first_tool_word(int argc, char **argv) {
    const char *tool = options.words[options.tool_word];
    if (options.tool_word < argc && argv[options.tool_word] == tool)
        return options.tool_word + 1;
    for (int i = 0; i + 1 < argc; i++)
        if (strcmp(argv[i], "-t") == 0)
            return i + 2;
    return argc;
}

BOOL PIN_Init(INT32 argc, CHAR **argv) {
    TOOL_CHECK(argv || argc <= 0, "PIN_Init: argv is null; pass main's arguments");
    initialised = true;
    int first = first_tool_word(argc, argv), end = first;
    while (end < argc && argv[end] != program_name && strcmp(argv[end], "--") != 0)
        end++;
    return !knobs_parse(end - first, argv + first);
}

static _Noreturn void start_program(const char *call) {
    TOOL_CHECK(initialised, "%s: the options have not been read; call PIN_Init first", call);
    TOOL_CHECK(!started, "%s: the program is running already; call it once, from main", call);
    started = true;
    if (is_for_other_size())
        do_without_tool();
    view_warn_of_mismatch();
    engine_run_program();
}

VOID PIN_StartProgram(void) {
    start_program(__func__);
}

VOID PIN_StartProgramProbed(void) {
    probe_mode = true;
    start_program(__func__);
}

BOOL PIN_IsProbeMode(void) {
    return probe_mode;
}

bool program_has_started(void) {
    return started;
}

typedef struct {
    PIN_CALLBACK_TYPE concurrent;
} Configuration;

PIN_CONFIGURATION_INFO PIN_CreateDefaultConfigurationInfo(void) {
    return must_have(calloc(1, sizeof(Configuration)));
}

VOID PIN_SetAllowedConcurrentCallbacks(PIN_CONFIGURATION_INFO configuration,
                                       PIN_CALLBACK_TYPE type) {
    TOOL_CHECK(configuration, "%s: pass the result of PIN_CreateDefaultConfigurationInfo",
               __func__);
    ((Configuration *)configuration)->concurrent = type;
}

VOID HATPIN_StartProgramWith(PIN_CONFIGURATION_INFO configuration) {
    if (configuration && ((Configuration *)configuration)->concurrent & PIN_CALLBACK_TYPE_SYSCALL)
        syscalls_run_in_parallel();
    start_program("PIN_StartProgram");
}

const CHAR *PIN_ToolFullPath(void) {
    return options.tool_file;
}

CHAR *PIN_VmFullPath(void) {
    return (CHAR *)options.launcher;
}
