/* Whether a file is a tool that this hatpin can load, found without running any of it. */
#pragma once

/* Fails, naming the cause and the fix, unless it is. */
void tool_file_check(const char *path);
