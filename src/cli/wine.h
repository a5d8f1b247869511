/* Runs a Windows program by running Wine's loader with it. */
#pragma once

/* The file for a program's name: as path_of_program finds it, or else as Wine would. If that is a
 * Windows program, gives Wine's loader instead, and fits `options` and the environment to it. */
const char *wine_or_program(const char *name);
