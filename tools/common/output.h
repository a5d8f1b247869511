/* Where reports go. A file is created before the program starts, a forked child gets one of its
 * own, and a failed write is reported and makes the exit status 125. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

typedef enum { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_YELLOW, STYLE_CYAN } Style;

/* The help of an option that names a file. */
#define FILE_HELP(what) what " to this file; %p is the process id"

/* A stream to the file, or to standard error if `pattern` is empty. Call it after tool_start. The
 * stream stays valid in a forked child, and is closed after the tool's fini callbacks. A name that
 * ends in .zst is compressed. Threads keep their lines whole with flockfile. */
FILE *output_open(const char *pattern);

/* Whether nothing has been written to the stream in this process, so that a header is due. */
bool output_is_empty(FILE *stream);

/* The escape sequence for a style if the stream is a terminal, and otherwise "". */
const char *style(FILE *stream, Style wanted);

/* From a fini callback: the exit status once the streams are closed, or 0 for the program's own. At
 * a detach the command gets it, and the program goes on. */
void output_set_status(int status);
