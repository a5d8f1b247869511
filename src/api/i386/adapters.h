/* The API as a tool built with TARGET_IA32 calls it: each function is hatpin32_NAME there.
 *
 * generate.py writes all that only pass an ADDRINT, a USIZE or a REG. adapters.c has the rest. */
#pragma once

#include "api/registers.h"

#define I386_FUNCTION(result, name, parameters)                                                    \
    __attribute__((visibility("default"))) result hatpin32_##name parameters;                      \
    result hatpin32_##name parameters

/* The number of the 64-bit system call that does what this i386 one does, or -1. */
long syscall_number_from_i386(long number);
