/* The linker sends exit and _exit here, so that a parser's refusal ends only one input. */
#include "fuzz.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static jmp_buf refusal;
static bool is_trying;

void refuse_input(int status) {
    REQUIRE(status == 0 || (status >= 125 && status <= 127)); /* 0 is for --help */
    longjmp(refusal, 1);
}

_Noreturn void __real_exit(int status);

_Noreturn void __wrap_exit(int status) {
    if (is_trying)
        refuse_input(status);
    __real_exit(status);
}

_Noreturn void __wrap__exit(int status) {
    if (is_trying)
        refuse_input(status);
    _Exit(status);
}

const char *file_holding(const char *bytes, size_t size) {
    static char path[32];
    static int file = -1;
    /* A refusal leaves the parser's own descriptor open. */
    if (file >= 0)
        close_range(file, ~0U, 0);
    file = memfd_create("input", 0);
    REQUIRE(write(file, bytes, size) == (ssize_t)size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return path;
}

char **words_of(const char *text, int *count) {
    static char **words;
    for (char **word = words; word && *word; word++)
        free(*word);
    free(words);
    *count = 1;
    for (const char *at = text; *at; at++)
        *count += *at == '\n';
    words = calloc(*count + 1, sizeof *words);
    for (int i = 0; i < *count; i++) {
        words[i] = strndup(text, strcspn(text, "\n"));
        text += strlen(words[i]) + 1;
    }
    return words;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *bytes = memcpy(calloc(size + 1, 1), data, size);
    is_trying = true;
    if (!setjmp(refusal))
        try_input(bytes, size);
    is_trying = false;
    free(bytes);
    return 0;
}
