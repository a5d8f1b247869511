#include "cli/words.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"

void words_add(Words *words, const char *word) {
    if (words->count + 1 >= words->capacity) {
        words->capacity = words->capacity ? 2 * words->capacity : 128;
        words->items = must_have(reallocarray(words->items, words->capacity, sizeof(char *)));
    }
    words->items[words->count++] = (char *)word;
    words->items[words->count] = NULL;
}

void words_add_all(Words *words, char *const *list) {
    while (list && *list)
        words_add(words, *list++);
}

/* Copies one word without its quotes, and gives the text after it, or null if one stays open. */
static const char *unquote_word(const char *text, char *to) {
    char quote = 0;
    for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
        if (quote ? *text == quote : *text == '"' || *text == '\'') {
            quote = quote ? 0 : *text;
            continue;
        }
        text += *text == '\\' && text[1] && (!quote || (quote == '"' && strchr("\"\\", text[1])));
        *to++ = *text;
    }
    *to = 0;
    return quote ? NULL : text;
}

void words_add_split(Words *words, const char *text) {
    for (const char *rest = text; rest && *(rest += strspn(rest, " \t\n\v\f\r"));) {
        char *word = text_format("%s", rest);
        if (!(rest = unquote_word(rest, word)))
            fail(EXIT_HATPIN_FAILED, "a quote is left open in %s; close it, or put \\ before it",
                 text);
        words_add(words, word);
    }
}

char *text_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return must_have(length < 0 ? NULL : text);
}

const char *text_from_environment(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}
