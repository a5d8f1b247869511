/* From the word after -t to a shared object that the engine can load. */
#pragma once

#include <stdint.h>

/* The absolute path of the shared object. A source is built for a program of this word size.
 * Fails if there is none. */
const char *tool_find(const char *name, int word_size);
/* A name by which tool_find gives the same from any folder. */
const char *tool_lasting_name(const char *name);

/* Prints the name and purpose of each tool that comes with hatpin. */
void tool_list_ready_made(void);

/* The room that its thread-local variables need. 0 for a file that is no shared object, which the
 * engine will report. */
uint64_t tool_thread_storage_bytes(const char *file);
