/* Tools given as source files, compiled once and kept in a folder private to the user. */
#pragma once

#include <stdbool.h>

/* The absolute path of the shared object for this source, compiled now if need be. */
const char *tool_cache_get(const char *source, int word_size);
/* The same source and flags as `tool` had, built for this word size. Gives `tool` itself if that
 * does not come from a cache. */
const char *tool_cache_get_sibling(const char *tool, int word_size);
/* A name in the cache that belongs to this text alone. In /tmp if `is_usable` refuses the cache. */
char *tool_cache_name_for(const char *text, bool is_usable(const char *folder));
