/* The command line of `hatpin solve`. */
#pragma once

#include <stdbool.h>

#include "cli/words.h"

enum { MAX_LENGTH = 256 };

#define PLACEHOLDER "{}"

typedef enum { INPUT_STDIN, INPUT_ARGUMENT, INPUT_FILE } Input;

typedef struct {
    char **command; /* the program and its arguments, ending with a null */
    const char *native_file;
    Words native_start; /* what comes before the arguments in a native run */
    bool is_windows_program;
    Input input;
    const char *file;  /* for INPUT_FILE; null for a temporary one */
    char charset[256]; /* each character once, the likeliest first */
    int length;        /* or 0 */
    const char *prefix, *suffix;
    const char *success, *failure; /* or null */
    double timeout;                /* in seconds */
    int jobs;
    bool fresh, json, verbose;
} Settings;

extern Settings settings;

/* Reads the words after `solve`. Serves --help, and fails on a bad option. */
void settings_parse(char **words);
