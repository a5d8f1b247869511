/* Replaces the launcher with the engine. The process keeps its id, descriptors, signal state and
 * limits, all of which become the guest's. */
#pragma once

#include "cli/words.h"

typedef struct {
    Words arguments; /* as options_receive takes them */
    char *tunables;  /* for the engine's environment */
} EngineCommand;

/* From `options`. Finds the tool, and compiles it if need be. */
EngineCommand engine_command(const char *program_file, int word_size);

/* Runs the command line in `options`. */
_Noreturn void launch(void);
