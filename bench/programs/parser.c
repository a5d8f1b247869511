/* A small fuzzing target: checks the JSON on standard input, and prints how many values it has. */
#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef PASSES
#define PASSES 1 /* more make the run long beside its fork */
#endif

enum { DEEPEST = 64 };

static char *at;
static int values;

static bool take(const char *word) {
    while (isspace((unsigned char)*at))
        at++;
    bool found = strncmp(at, word, strlen(word)) == 0;
    at += found ? strlen(word) : 0;
    return found;
}

static bool escape(void) {
    if (*at != 'u')
        return *at && strchr("\"\\/bfnrt", *at);
    for (int i = 0; i < 4; i++)
        if (!isxdigit((unsigned char)*++at))
            return false;
    return true;
}

static bool rest_of_string(void) {
    for (; *at != '"'; at++)
        if ((unsigned char)*at < ' ' || (*at == '\\' && (at++, !escape())))
            return false;
    at++;
    return true;
}

static bool value(int depth);

static bool members(int depth, const char *end, bool named) {
    if (take(end))
        return true;
    do {
        if ((named && !(take("\"") && rest_of_string() && take(":"))) || !value(depth + 1))
            return false;
    } while (take(","));
    return take(end);
}

static bool value(int depth) {
    values++;
    if (depth == DEEPEST)
        return false;
    if (take("{"))
        return members(depth, "}", true);
    if (take("["))
        return members(depth, "]", false);
    if (take("\""))
        return rest_of_string();
    if (take("true") || take("false") || take("null"))
        return true;
    const char *start = at;
    (void)strtod(start, &at);
    return at > start;
}

__attribute__((noinline)) int check_input(void) {
    static char text[1 << 12];
    ssize_t size = read(STDIN_FILENO, text, sizeof text - 1);
    text[size > 0 ? size : 0] = 0;
    bool is_valid = false;
    for (int pass = 0; pass < PASSES; pass++) {
        at = text;
        values = 0;
        is_valid = value(0) && take("") && !*at;
    }
    printf("%s, %d values\n", is_valid ? "valid" : "invalid", values);
    return !is_valid;
}

int main(void) {
    int status = 0;
#ifdef PERSISTENT
    while (__AFL_LOOP(1000))
#endif
        status = check_input();
    return status;
}
