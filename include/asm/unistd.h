/* In a tool that is built for 32-bit programs, SYS_ and __NR_ numbers are i386's. */
#pragma GCC system_header
#if defined TARGET_IA32 && defined __x86_64__
#include <asm/unistd_32.h>

/* The tool's own calls go to the 64-bit call of the same name. */
#ifndef __ASSEMBLER__
#include <sys/cdefs.h>
__BEGIN_DECLS
extern long __REDIRECT_NTH(syscall, (long number, ...), hatpin32_syscall);
__END_DECLS
#endif
#else
#include_next <asm/unistd.h>
#endif
