/* Finding files: hatpin's own, and the program to run. */
#pragma once

#include <stdbool.h>

/* Where the C library looks for programs when PATH is unset. */
#define DEFAULT_SEARCH_PATH "/bin:/usr/bin"

/* The absolute path of the hatpin command, with links resolved. */
const char *path_of_launcher(void);
/* The absolute path of one of hatpin's files, given from the folder that holds bin and lib. */
char *path_in_installation(const char *relative);

/* The file that execvp would run for this name. Fails as a shell would. */
const char *path_of_program(const char *name);
/* The same for a name without a folder, but null if there is none. */
const char *path_in_search_path(const char *name);
/* The same, but failing that it takes a file without execute permission. */
const char *path_of_any_file_in_search_path(const char *name);

/* Puts the working directory before a relative path. Links stay as they are. */
const char *path_absolute(const char *path);
bool path_is_file(const char *path);
/* "tools/count.cpp" has the stem "count" and the extension ".cpp". */
char *path_stem(const char *path);
const char *path_extension(const char *path);
