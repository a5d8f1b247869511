/* How a name that the user typed matches one from the program. */
#pragma once

#include <stdbool.h>

/* A pattern takes the shell's wildcards. A name that is pasted from a report matches itself,
 * brackets and all. A function also matches by its bare name, and a path by its file name. */
bool function_matches(const char *pattern, const char *name);
bool path_matches(const char *pattern, const char *path);

/* A demangled name as its source has it, to free: without result type, parameters and ABI tags, and
 * without the ending of a compiler's copy, as in f.isra.0. */
char *bare_name(const char *name);

/* A path without its "." and "folder/.." steps, to free. */
char *direct_path(const char *path);
