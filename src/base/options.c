/* Reads hatpin's command line, which is also Pin's. Linked into the launcher and the engine. */
#include "base/options.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"

#define REFUSE(...) fail(EXIT_HATPIN_FAILED, __VA_ARGS__)
#define IS_ONE_OF(word, names) is_one_of(word, names, sizeof(names) / sizeof *(names))

Options options;

typedef char OptionName[20];

/* These tune or work around parts of Pin that hatpin does not have. */
static const OptionName ignored_switches[] = {
    "appdebug_silent", "ifeellucky",     "mt",    "probe", "slow_asserts", "smc_strict",
    "smc_support",     "unique_logfile", "xyzzy",
};
static const OptionName ignored_values[] = {
    "error_file",
    "injection",
    "mesgoff",
    "mesgon",
    "p32",
    "p64",
    "pin_memory_range",
    "pin_memory_size",
    "reserve_memory",
    "restrict_memory",
    "tool_exit_timeout",
};
static const OptionName debugger_switches[] = {"appdebug", "appdebug_enable"};

bool option_is(const char *word, const char *name) {
    if (*word++ != '-')
        return false;
    for (word += *word == '-'; *name; word++, name++)
        if ((*word == '-' ? '_' : *word) != *name)
            return false;
    return !*word;
}

static bool is_one_of(const char *word, const OptionName *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (option_is(word, names[i]))
            return true;
    return false;
}

static bool ends_options(const char *word) {
    return !word || !strcmp(word, "--");
}

/* `at` points at the option, and is left on the last word that belongs to it. */
static const char *read_value(char ***at, const char *placeholder) {
    const char *option = *(*at)++;
    if (ends_options(**at))
        REFUSE("%s needs a value; write %s %s", option, option, placeholder);
    return **at;
}

static bool read_switch(char ***at) {
    const char *next = (*at)[1] ? (*at)[1] : "";
    bool off = !strcmp(next, "0") || !strcmp(next, "false");
    *at += off || !strcmp(next, "1") || !strcmp(next, "true");
    return !off;
}

/* Decimal, or hexadecimal after 0x. Gives the text after the number, or null if there is none. */
static const char *read_number(const char *text, uint64_t *number) {
    char *end;
    errno = 0;
    *number = strtoull(text, &end, strncmp(text, "0x", 2) ? 10 : 16);
    return isdigit((unsigned char)*text) && !errno ? end : NULL;
}

static LogChannels channels_named(const char *text, size_t length) {
    LogChannels all = 0;
#define MATCH(id, name, help)                                                                      \
    all |= 1u << CHANNEL_##id;                                                                     \
    if (length == strlen(name) && !memcmp(text, name, length))                                     \
        return 1u << CHANNEL_##id;
    LOG_CHANNELS(MATCH)
#undef MATCH
#define LIST(id, name, help) name ", "
    if (length != strlen("all") || memcmp(text, "all", length) != 0)
        REFUSE("-log has no channel '%.*s'; choose from " LOG_CHANNELS(LIST) "all", (int)length,
               text);
#undef LIST
    return all;
}

static void take_log(const char *list) {
    do {
        size_t length = strcspn(list, ",");
        options.log |= channels_named(list, length);
        list += length;
    } while (*list++);
}

static void take_logfile(const char *file) {
    options.log_file = file;
}

static void take_cc_memory_size(const char *text) {
    static const char units[] = "KMG";
    uint64_t count;
    const char *rest = read_number(text, &count);
    const char *unit = rest && *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (!rest || rest[unit != NULL])
        REFUSE("-cc_memory_size '%s' is not a size; write it as 65536, 64K or 256M", text);
    unsigned shift = unit ? 10 * (unit - units + 1) : 0;
    /* Pin reads 0 as no limit. A cache that stays below a larger limit keeps to it as well. */
    bool beyond_largest = !count || count > (uint64_t)LARGEST_CACHE_BYTES >> shift;
    options.cache_bytes = beyond_largest ? LARGEST_CACHE_BYTES : count << shift;
    if (options.cache_bytes < SMALLEST_CACHE_BYTES)
        REFUSE("-cc_memory_size %s is too small; give at least %d", text, SMALLEST_CACHE_BYTES);
}

static int whole_number(const char *option, const char *text) {
    uint64_t number;
    const char *rest = read_number(text, &number);
    if (!rest || *rest || number > INT_MAX)
        REFUSE("%s cannot take '%s'; give it a whole number", option, text);
    return number;
}

static void take_pause_tool(const char *text) {
    options.pause_seconds = whole_number("-pause_tool", text);
}

static void take_inherit(const char *text) {
    options.inherited_state = whole_number("-inherit", text);
}

static void take_program(const char *file) {
    options.program_file = file;
}

static void take_t64(const char *tool) {
    options.tool_64 = tool;
}

static void take_word_size(const char *text) {
    options.word_size = whole_number("-word_size", text);
    if (options.word_size != 4 && options.word_size != 8)
        REFUSE("-word_size cannot take '%s'; give it 4 or 8", text);
}

static bool read_own_option(char ***at) {
#define SWITCH(field, name, initial, help)                                                         \
    if (option_is(**at, name)) {                                                                   \
        options.field = read_switch(at);                                                           \
        return true;                                                                               \
    }
#define VALUE(name, placeholder, help)                                                             \
    if (option_is(**at, #name)) {                                                                  \
        take_##name(read_value(at, placeholder));                                                  \
        return true;                                                                               \
    }
    OPTION_SWITCHES(SWITCH)
    OPTION_VALUES(VALUE)
#undef SWITCH
#undef VALUE
    return false;
}

static bool read_pin_option(char ***at) {
    const char *word = **at;
    if (IS_ONE_OF(word, ignored_switches)) {
        read_switch(at);
    } else if (IS_ONE_OF(word, ignored_values)) {
        read_value(at, "VALUE");
    } else if (option_is(word, "log_inline")) {
        options.log |= read_switch(at) << CHANNEL_INLINE;
    } else if (IS_ONE_OF(word, debugger_switches)) {
        if (read_switch(at))
            REFUSE("%s is not supported: hatpin has no debugger connection to the program; leave "
                   "it out, or use -pause_tool to debug the tool",
                   word);
    } else if (option_is(word, "pid")) {
        REFUSE("%s names a process that is running already; leave out -- and the program", word);
    } else {
        return false;
    }
    return true;
}

/* Everything from -t to -- is the tool's. */
static char **read_tool(char **at) {
    options.tool_file = read_value(&at, "TOOL");
    options.tool_word = at - options.words;
    while (!ends_options(*at))
        at++;
    return at;
}

void options_parse(int count, char **words) {
    options = (Options){.cache_bytes = DEFAULT_CACHE_BYTES, .word_count = count, .words = words};
#define INITIAL(field, name, initial, help) options.field = initial;
    OPTION_SWITCHES(INITIAL)
#undef INITIAL

    char **at = words + (count > 0);
    for (; !ends_options(*at) && !option_is(*at, "t"); at++) {
        if (**at != '-')
            REFUSE("'%s' is not an option; to run it, write: hatpin [-t TOOL] -- %s", *at, *at);
        if (!read_own_option(&at) && !read_pin_option(&at))
            REFUSE("unknown option %s; hatpin --help lists them, and a tool's go after -t TOOL",
                   *at);
    }
    if (!ends_options(*at))
        at = read_tool(at);
    if (options.tool_64 && !options.tool_word)
        REFUSE("-t64 needs -t after it; to name one tool, use -t alone");
    if (!*at || !at[1])
        REFUSE("no program to run; end the command with -- PROGRAM [ARGS], or see hatpin --help");
    options.program_word = at + 1 - words;
}

void options_receive(int argc, char **argv) {
    uint64_t count;
    if (argc <= HANDOVER_WORDS || !read_number(argv[HANDOVER_WORD_COUNT], &count) ||
        count >= (uint64_t)argc - HANDOVER_WORDS)
        REFUSE("the engine does not run by itself; start it with the hatpin command");
    char **words = argv + HANDOVER_WORDS;
    words[count] = NULL;
    options_parse(count, words);
    options.launcher = argv[HANDOVER_LAUNCHER];
    options.tool_file = *argv[HANDOVER_TOOL_FILE] ? argv[HANDOVER_TOOL_FILE] : NULL;
    options.program_file = argv[HANDOVER_PROGRAM_FILE];
    take_inherit(argv[HANDOVER_INHERITED_STATE]);
    options.environment = words + count + 1;
}
