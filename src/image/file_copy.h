/* A whole file, mapped privately for reading. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "image/bytes.h"

typedef struct {
    Bytes bytes; /* empty if the file could not be mapped */
    struct stat status;
} FileCopy;

FileCopy file_copy_of_descriptor(int descriptor);
FileCopy file_copy_of_path(const char *path);
/* For a file that is made up in memory. */
FileCopy file_copy_of_zeros(size_t size);
FileCopy file_copy_of_memory(Bytes bytes);
/* Keeps `status`. */
void file_copy_release(FileCopy *copy);
/* Whether both describe one file, unchanged in between. */
bool same_file(const struct stat *a, const struct stat *b);
