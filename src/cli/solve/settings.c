#include "cli/solve/settings.h"

#include <ctype.h>
#include <elf.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "base/options.h"
#include "cli/wine.h"
#include "solve/exchange.h"

#define REFUSE(...) fail(EXIT_HATPIN_FAILED, __VA_ARGS__)

enum { MAX_JOBS = 128, DEFAULT_TIMEOUT = 2, DEFAULT_WINDOWS_TIMEOUT = 60 };

/* clang-format off */
#define SOLVE_OPTIONS(VALUE, SWITCH) \
    VALUE(charset, "CHARS",   "the characters to try, such as a-f0-9; printable ASCII by default") \
    VALUE(length,  "N",       "the length of the whole answer") \
    VALUE(prefix,  "TEXT",    "how the answer begins") \
    VALUE(suffix,  "TEXT",    "how it ends") \
    VALUE(success, "TEXT",    "what the program prints only for the right answer") \
    VALUE(failure, "TEXT",    "what it prints only for wrong ones") \
    VALUE(file,    "[NAME]",  "put the guess in a file, whose name replaces {}") \
    VALUE(timeout, "SECONDS", "the longest that one run may take; 2 by default") \
    VALUE(jobs,    "N",       "runs at a time; by default one for each core") \
    SWITCH(fresh,             "start the program anew for each guess instead of forking it") \
    SWITCH(json,              "print the result as JSON") \
    SWITCH(verbose,           "draw each position's counts as bars")
/* clang-format on */

/* Printable ASCII, as common as it is in flags. A sweep that stops early gains from the order. */
static const char likeliest_first[] =
    "_ets3r0n1a4oilhcdum5pyfgw7bk}{v2689xzjq!-ETSRNAOILHCDUMPYFGWBKVX"
    "ZJQ?.@$#*+=,:;/&%^~'\"`|\\()[]<> ";

Settings settings;

static void print_help(void) {
    puts("Usage: hatpin solve [OPTIONS] -- PROGRAM [ARGS]\n\n"
         "Finds the password that PROGRAM checks a character at a time, by counting instructions.\n"
         "The guess goes to standard input as a line, or replaces {} in an argument.\n\n"
         "Options:");
#define VALUE(name, placeholder, help) printf("  %-19s %s\n", "--" #name " " placeholder, help);
#define SWITCH(name, help) printf("  %-19s %s\n", "--" #name, help);
    SOLVE_OPTIONS(VALUE, SWITCH)
#undef VALUE
#undef SWITCH
    puts("\nThe exit status is 0 once a native run confirms the answer, and 1 if there is none.");
}

/* One character of --charset: itself, or \xNN. */
static int read_character(const char **at, bool *is_escape) {
    const unsigned char *text = (const unsigned char *)*at;
    *is_escape = text[0] == '\\' && text[1] == 'x' && isxdigit(text[2]) && isxdigit(text[3]);
    *at += *is_escape ? 4 : 1;
    return *is_escape ? (int)strtol((char[]){text[2], text[3], 0}, NULL, 16) : text[0];
}

static bool are_alike(int first, int last) {
    return (islower(first) && islower(last)) || (isupper(first) && isupper(last)) ||
           (isdigit(first) && isdigit(last));
}

/* A dash between other characters stands for itself, as in the list "09-_". */
static void mark_characters(const char *text, bool chosen[256]) {
    while (*text) {
        bool first_escaped, last_escaped;
        int first = read_character(&text, &first_escaped), last = first;
        if (text[0] == '-' && text[1]) {
            const char *after = text + 1;
            int end = read_character(&after, &last_escaped);
            if (first < end && (first_escaped || last_escaped || are_alike(first, end))) {
                last = end;
                text = after;
            }
        }
        for (int character = first; character <= last; character++)
            chosen[character] = true;
    }
}

static void take_charset(const char *text) {
    bool chosen[256] = {0};
    mark_characters(text, chosen);
    char *next = memset(settings.charset, 0, sizeof settings.charset);
    for (const char *at = likeliest_first; *at; at++)
        if (chosen[(unsigned char)*at])
            *next++ = *at;
    for (int character = 1; character < 256; character++)
        if (chosen[character] && !isprint(character))
            *next++ = (char)character;
    if (strlen(settings.charset) < 2)
        REFUSE("--charset '%s' leaves nothing to choose; give two characters or more", text);
}

static int number_up_to(int most, const char *option, const char *text) {
    char *end;
    long number = strtol(text, &end, 10);
    if (*end || !isdigit((unsigned char)*text) || number < 1 || number > most)
        REFUSE("%s cannot take '%s'; give it a whole number from 1 to %d", option, text, most);
    return (int)number;
}

static const char *not_empty(const char *option, const char *text) {
    if (!*text)
        REFUSE("%s is empty; give it some text, or leave it out", option);
    return text;
}

static void take_length(const char *text) {
    settings.length = number_up_to(MAX_LENGTH, "--length", text);
}

static void take_prefix(const char *text) {
    settings.prefix = text;
}

static void take_suffix(const char *text) {
    settings.suffix = text;
}

static void take_success(const char *text) {
    settings.success = not_empty("--success", text);
}

static void take_failure(const char *text) {
    settings.failure = not_empty("--failure", text);
}

static void take_file(const char *name) {
    settings.input = INPUT_FILE;
    settings.file = name ? not_empty("--file", name) : NULL;
}

static void take_timeout(const char *text) {
    char *end;
    settings.timeout = strtod(text, &end);
    if (*end || !(settings.timeout > 0 && settings.timeout < 1e6))
        REFUSE("--timeout cannot take '%s'; give it a number of seconds, such as 0.5", text);
}

static void take_jobs(const char *text) {
    settings.jobs = number_up_to(MAX_JOBS, "--jobs", text);
}

/* `at` points at the option, and is left on the last word that belongs to it. */
static const char *read_value(char ***at, const char *joined, const char *placeholder) {
    const char *option = **at, *next = (*at)[1];
    if (joined)
        return joined;
    if (*placeholder == '[' && (!next || *next == '-'))
        return NULL;
    if (!next || !strcmp(next, "--"))
        REFUSE("%s needs a value; write %s %s", option, option, placeholder);
    return *++*at;
}

static void read_option(char ***at) {
    const char *word = **at, *equals = strchr(word, '=');
    char name[16];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
#define VALUE(option, placeholder, help)                                                           \
    if (option_is(name, #option)) {                                                                \
        take_##option(read_value(at, equals ? equals + 1 : NULL, placeholder));                    \
        return;                                                                                    \
    }
#define SWITCH(option, help)                                                                       \
    if (option_is(word, #option)) {                                                                \
        settings.option = true;                                                                    \
        return;                                                                                    \
    }
    SOLVE_OPTIONS(VALUE, SWITCH)
#undef VALUE
#undef SWITCH
    if (*word != '-')
        REFUSE("'%s' is not an option; to solve it, write: hatpin solve -- %s", word, word);
    REFUSE("unknown option %s; hatpin solve --help lists them", word);
}

static void choose_input(void) {
    int count = 0;
    for (char **word = settings.command + 1; *word; word++) {
        size_t longest = strlen(*word);
        for (const char *at = *word; (at = strstr(at, PLACEHOLDER)); at++)
            longest += MAX_LENGTH;
        bool has_placeholder = longest > strlen(*word);
        count += has_placeholder;
        /* The server's room for arguments is fixed. */
        settings.fresh |= has_placeholder && settings.input != INPUT_FILE &&
                          (longest >= MAX_ARGUMENT_BYTES || count > MAX_GUESS_ARGUMENTS);
    }
    if (settings.input == INPUT_FILE && !settings.file && !count)
        REFUSE("--file has no name; write --file NAME, or {} where the program takes the name");
    if (settings.input == INPUT_STDIN && count)
        settings.input = INPUT_ARGUMENT;
}

/* Only an ELF program can be forked: Wine's server knows each process, and a script's arguments
 * are not those of its interpreter. */
static void look_at_program(void) {
    char magic[SELFMAG] = {0};
    static char *words[] = {"hatpin", "--", NULL, NULL};
    words[2] = settings.command[0];
    options_parse(3, words);
    settings.native_file = wine_or_program(settings.command[0]);
    words_add_all(&settings.native_start, options.words + options.program_word);
    settings.is_windows_program = settings.native_start.count > 1;
    FILE *file = fopen(settings.native_file, "re");
    if (file) {
        fread(magic, 1, sizeof magic, file);
        fclose(file);
    }
    settings.fresh |= memcmp(magic, ELFMAG, SELFMAG) != 0 || settings.is_windows_program;
}

static int core_count(void) {
    cpu_set_t cores;
    int count = sched_getaffinity(0, sizeof cores, &cores) ? 1 : CPU_COUNT(&cores);
    return count < MAX_JOBS ? count : MAX_JOBS;
}

void settings_parse(char **words) {
    settings = (Settings){.prefix = "", .suffix = ""};
    strcpy(settings.charset, likeliest_first);
    for (; *words && strcmp(*words, "--") != 0; words++) {
        if (option_is(*words, "help") || option_is(*words, "h")) {
            print_help();
            exit(0);
        }
        read_option(&words);
    }
    if (!*words || !words[1])
        REFUSE("no program to solve; end the command with -- PROGRAM [ARGS]");
    settings.command = words + 1;

    size_t given = strlen(settings.prefix) + strlen(settings.suffix);
    int most = settings.length ? settings.length : MAX_LENGTH;
    if (given > (size_t)most)
        REFUSE("--prefix and --suffix take %zu characters of at most %d; shorten them%s", given,
               most, settings.length ? ", or raise --length" : "");
    choose_input();
    look_at_program();
    if (!settings.timeout)
        settings.timeout = settings.is_windows_program ? DEFAULT_WINDOWS_TIMEOUT : DEFAULT_TIMEOUT;
    if (!settings.jobs)
        settings.jobs = core_count();
    if (settings.file)
        settings.jobs = 1; /* all runs would read the same file */
}
