/* hatpin solve: finds a password by counting instructions. */
#pragma once

/* Takes the words after `solve`, and gives the exit status. */
int solve_command(char **words);
