#include "cli/launch.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/options.h"
#include "cli/paths.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "cli/wine.h"
#include "cli/words.h"
#include "linux/load/executable.h"

/* For the thread-local variables of the libraries that the tool brings in. */
enum { SPARE_THREAD_STORAGE_BYTES = 4096 };

static bool is_handover_option(const char *word) {
    return option_is(word, "program") || option_is(word, "inherit") || option_is(word, "word_size");
}

/* The command line as it stays true after the guest changes its folder and execs. `chosen` is the
 * word that names the tool in use. */
static Words lasting_words(const char *chosen, const char *tool_file) {
    int end_of_options = options.tool_word ? options.tool_word : options.program_word;
    Words words = {0};
    for (int i = 0; i < options.word_count; i++) {
        const char *word = options.words[i];
        if (i < end_of_options && is_handover_option(word))
            i++;
        else if (word == chosen)
            words_add(&words, tool_file);
        else if (word == options.tool_file || word == options.tool_64)
            words_add(&words, tool_lasting_name(word));
        else
            words_add(&words, word == options.log_file ? path_absolute(word) : word);
    }
    return words;
}

/* The engine reports a file that cannot be run. */
static int program_word_size(const char *file) {
    static Executable executable;
    if (!options.tool_file || executable_open(&executable, file, -1))
        return 8;
    executable_close(&executable);
    return executable.program.word_size;
}

/* rseq is the guest's to register. The tool's thread-local variables sit at fixed offsets from FS,
 * so that routines which use them can be inlined, and the room for that is set aside at start. */
static char *engine_tunables(const char *tool_file) {
    uint64_t storage = tool_file ? tool_thread_storage_bytes(tool_file) : 0;
    return text_format(
        "GLIBC_TUNABLES=glibc.pthread.rseq=0:glibc.rtld.optional_static_tls=%" PRIu64,
        storage + SPARE_THREAD_STORAGE_BYTES);
}

static void pause_for_debugger(void) {
    warn_user("pausing for %u s; to debug the tool, run: gdb -p %d -ex 'set breakpoint pending on'",
              options.pause_seconds, getpid());
    sleep(options.pause_seconds);
}

EngineCommand engine_command(const char *program_file, int word_size) {
    const char *chosen = options.tool_64 && word_size == 8 ? options.tool_64 : options.tool_file;
    const char *tool_file = chosen ? tool_find(chosen, word_size) : NULL;
    if (tool_file && options.inherited_state)
        tool_file = tool_cache_get_sibling(tool_file, word_size);
    Words words = lasting_words(chosen, tool_file);

    const char *handover[HANDOVER_WORDS + 1] = {
        [HANDOVER_ENGINE] = path_in_installation("lib/hatpin/engine"),
        [HANDOVER_LAUNCHER] = path_of_launcher(),
        [HANDOVER_TOOL_FILE] = tool_file ? tool_file : "",
        [HANDOVER_PROGRAM_FILE] = program_file,
        [HANDOVER_INHERITED_STATE] = text_format("%d", options.inherited_state),
        [HANDOVER_WORD_COUNT] = text_format("%zu", words.count),
    };
    Words arguments = {0};
    words_add_all(&arguments, (char **)handover);
    words_add_all(&arguments, words.items);
    words_add(&arguments, "");
    words_add_all(&arguments, environ);
    return (EngineCommand){arguments, engine_tunables(tool_file)};
}

/* With less, the dynamic loader would fail before the engine could say why. */
static void require_memory(int resource, const char *option, rlim_t mebibytes) {
    struct rlimit limit;
    if (!getrlimit(resource, &limit) && limit.rlim_cur < mebibytes << 20)
        fail(EXIT_HATPIN_FAILED, "%lu KiB of memory are too few to start; raise ulimit %s",
             limit.rlim_cur >> 10, option);
}

void launch(void) {
    require_memory(RLIMIT_AS, "-v", 12);
    require_memory(RLIMIT_DATA, "-d", 8);
    const char *program_file = options.program_file;
    if (!program_file)
        program_file = wine_or_program(options.words[options.program_word]);
    EngineCommand command = engine_command(
        program_file, options.word_size ? options.word_size : program_word_size(program_file));
    const char *engine = command.arguments.items[HANDOVER_ENGINE];
    if (options.pause_seconds)
        pause_for_debugger();
    /* Where /proc is not mounted, the loader cannot find the engine's folder by itself. */
    char *origin = text_format("LD_ORIGIN_PATH=%s", path_in_installation("lib/hatpin"));
    execve(engine, command.arguments.items, (char *[]){command.tunables, origin, NULL});
    fail(EXIT_HATPIN_FAILED, "cannot start the engine %s: %m; %s", engine,
         errno == E2BIG ? "shorten the arguments or raise the stack limit"
                        : "keep hatpin beside its lib folder, and link to it from elsewhere");
}
