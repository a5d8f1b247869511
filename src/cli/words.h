/* Text and lists of words. Nothing is freed: the launcher soon ends or is replaced. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Starts out zeroed. Once a word is in, `items` ends with a null, as execve wants. */
typedef struct {
    char **items;
    size_t count, capacity;
} Words;

void words_add(Words *words, const char *word);
/* Adds each word of a null-terminated list. */
void words_add_all(Words *words, char *const *list);
/* Splits at white space. Quotes and backslashes work as in a shell, and nothing is expanded.
 * Null text has no words. */
void words_add_split(Words *words, const char *text);

char *text_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
/* A variable of the environment, or null if it is unset or empty. */
const char *text_from_environment(const char *name);
