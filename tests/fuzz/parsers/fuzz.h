/* What the fuzzers share. Each defines `try_input`, which may end in a refusal. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* The bytes are followed by a zero. */
void try_input(char *bytes, size_t size);

/* Takes the place of the end of the process. */
_Noreturn void refuse_input(int status);

/* The path of an executable file with these bytes, which lasts until the next call. */
const char *file_holding(const char *bytes, size_t size);

/* The lines of a text, ending with a null. Each is a heap block, so that its bounds are checked.
 * They last until the next call. */
char **words_of(const char *text, int *count);

#define REQUIRE(condition) ((condition) ? (void)0 : abort())
