/* The engine's options. The launcher checks them, and the engine reads the same words again. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/log.h"

/* clang-format off */
#define OPTION_SWITCHES(SWITCH) \
    /*     field           name             default help */ \
    SWITCH(follow_exec,    "follow_execv",  false, "keep programs started by exec instrumented") \
    SWITCH(stats,          "stats",         false, "print the engine's counters at exit") \
    SWITCH(perf_map,       "perf_map",      false, "name translated code for perf report") \
    SWITCH(inline_calls,   "inline",        true,  "0 makes every analysis call a full call") \
    SWITCH(merge_counters, "merge",         true,  "0 keeps inlined counter updates apart") \
    SWITCH(link_traces,    "link",          true,  "0 returns to the engine at direct branches") \
    SWITCH(pair_returns,   "pair_returns",  true,  "0 turns calls and returns into jumps") \
    SWITCH(protect_code,   "protect_code",  true,  "0 has writable code always check its bytes")

/* The function take_NAME reads the value of each. */
#define OPTION_VALUES(VALUE) \
    /*    name            value       help */ \
    VALUE(log,            "CHANNELS", "log these channels, separated by commas, or all") \
    VALUE(logfile,        "FILE",     "append the log to FILE instead of standard error") \
    VALUE(cc_memory_size, "BYTES",    "limit the code cache: 64K to 512M, 256M by default") \
    VALUE(pause_tool,     "SECONDS",  "print the process id and wait for a debugger") \
    VALUE(program,        "FILE",     "run FILE, with PROGRAM as its argv[0]") \
    VALUE(inherit,        "FD",       "used by -follow_execv to pass on limits and filters") \
    VALUE(word_size,      "4|8",      "used by -follow_execv to choose the tool") \
    VALUE(t64,            "TOOL",     "for a 64-bit program, use this tool in place of -t's")
/* clang-format on */

typedef struct {
#define FIELD(field, name, initial, help) bool field;
    OPTION_SWITCHES(FIELD)
#undef FIELD
    uint64_t cache_bytes;   /* -cc_memory_size; DEFAULT_CACHE_BYTES unless given */
    LogChannels log;        /* -log */
    const char *log_file;   /* -logfile, or null */
    unsigned pause_seconds; /* -pause_tool, which the launcher serves */
    int inherited_state;    /* -inherit: a descriptor from the engine before an exec, or 0 */
    int word_size;          /* -word_size: that engine's finding about the program, or 0 */
    const char *tool_64;    /* -t64, or null */

    /* The whole command line, null-terminated, which the tool's main receives. In the engine it has
     * no -program, -inherit or -word_size, and its paths are absolute, so an exec can pass it on.
     */
    int word_count;
    char **words;
    int tool_word;    /* index of the word after -t, or 0 */
    int program_word; /* index of the guest's argv[0] */

    /* Filled in from the launcher's hand-over. */
    const char *launcher;     /* absolute path of the hatpin command */
    const char *tool_file;    /* absolute path of the shared object to load, or null */
    const char *program_file; /* as execve would receive it; -program FILE sets it directly */
    char **environment;       /* the guest's */
} Options;

enum {
    SMALLEST_CACHE_BYTES = 64 << 10,
    DEFAULT_CACHE_BYTES = 256 << 20,
    LARGEST_CACHE_BYTES = 512 << 20,
};

extern Options options;

/* The engine program's arguments. After these come the command line's words, one spare word, and
 * the guest's environment. */
enum {
    HANDOVER_ENGINE,
    HANDOVER_LAUNCHER,
    HANDOVER_TOOL_FILE, /* empty for none */
    HANDOVER_PROGRAM_FILE,
    HANDOVER_INHERITED_STATE,
    HANDOVER_WORD_COUNT,
    HANDOVER_WORDS,
};

/* Fills `options` from a command line, and fails on a bad one. Files stay as they were named. */
void options_parse(int count, char **words);

/* Whether the word spells this option: one or two dashes first, and - for _ anywhere. */
bool option_is(const char *word, const char *name);

/* Fills `options` from the engine program's own arguments, as the launcher laid them out. */
void options_receive(int argc, char **argv);
