/* Judges a file as a Windows program, before Wine is started for it. */
#pragma once

/* The word size of the process that runs it, or 0 for a file that is no Windows executable at all.
 * Fails on one that Wine would not run. */
int pe_program_word_size(const char *path);
