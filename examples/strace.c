/* Lists system calls by number, with their six arguments and their results. */
#include <hatpin.h>
#include <stdio.h>

#include "output.h"

static FILE *out;

static void on_entry(THREADID thread, CONTEXT *context, SYSCALL_STANDARD standard, void *unused) {
    fprintf(out, "0x%lx: %lu", (UINT64)PIN_GetContextReg(context, REG_INST_PTR),
            (UINT64)PIN_GetSyscallNumber(context, standard));
    for (UINT32 i = 0; i < 6; i++)
        fprintf(out, "%s0x%lx", i ? ", " : "(",
                (UINT64)PIN_GetSyscallArgument(context, standard, i));
    fputs(")", out);
}

static void on_return(THREADID thread, CONTEXT *context, SYSCALL_STANDARD standard, void *unused) {
    fprintf(out, "returns: 0x%lx\n", (UINT64)PIN_GetSyscallReturn(context, standard));
}

static void on_fini(INT32 status, void *unused) {
    fputs("#eof\n", out);
}

int main(int argc, char **argv) {
    out = start_with_output(argc, argv, "strace.out");
    PIN_AddSyscallEntryFunction(on_entry, NULL);
    PIN_AddSyscallExitFunction(on_return, NULL);
    PIN_AddFiniFunction(on_fini, NULL);
    PIN_StartProgram();
}
