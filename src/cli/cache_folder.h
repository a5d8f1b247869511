/* Where compiled tools are kept. We run what is there, so nobody else may be able to change it. */
#pragma once

#include <stdbool.h>

/* Makes the folder if need be, and gives its real path. Fails if there is no private one. */
const char *cache_folder(void);
/* The same, in a folder that all users share. */
const char *cache_folder_under(const char *shared);

/* Whether it is ours, and nobody else can write to it or put another in its place. */
bool folder_is_private(const char *path);
