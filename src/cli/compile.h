/* Compiling tools with the system's compiler. */
#pragma once

#include <stdbool.h>

#include "cli/words.h"

bool is_source_file(const char *path);

/* The command that turns these sources and flags into a tool, lacking only -o. -m32 among them
 * asks for the i386 view of the API. */
Words compile_command(char *const *arguments);

/* Runs `command` with `extra` words after it, and fails, naming `source`, if it does. The command's
 * standard output goes to the file `capture`, or if that is null to standard error. */
void compile_run(const Words *command, char *const *extra, const char *capture, const char *source);

/* `hatpin build`, given the words after it. */
void build_tool(char *const *arguments);
