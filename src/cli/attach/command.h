/* `hatpin --pid N` and `hatpin detach N`. */
#pragma once

#include <stdbool.h>

/* False, with nothing done, if the command line does not ask for an attach. */
bool attach_command(char **words);
/* Takes the words after "detach". Any detach exits with the status that the tool chose. */
_Noreturn void detach_command(char **words);
