/* glibc refuses this header to x86-64 code, but tools for i386 need the sizes of its structs. */
#pragma GCC system_header
#if defined TARGET_IA32 && defined __x86_64__
#include <asm/vm86.h>
#else
#include_next <sys/vm86.h>
#endif
