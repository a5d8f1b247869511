/* The guest's system calls, as their handlers see them. */
#pragma once

/* Results beside the kernel's own, which are a value or minus errno. Both are numbers that the
 * kernel keeps for itself and never returns. */
#define SYSCALL_NOT_STARTED (-513) /* a signal came first: undo any preparation and return this */
#define SYSCALL_STATE_SET (-514)   /* the handler has set the whole Machine itself */

#ifndef __ASSEMBLER__

#include "core/hooks.h"
#include "host/kernel.h"

enum { NO_EQUIVALENT = -1 };

typedef struct Syscall {
    Thread *thread;
    SyscallAbi abi;
    long number; /* of the x86-64 call, or for SYSCALL_ABI_32 of its equivalent */
    uint64_t arguments[6];
    long i386_number;
    const struct Syscall *i386_form; /* of an x86-64 call that stands in for a 32-bit one */
} Syscall;

/* As the guest gave it. */
static inline long syscall_given_number(const Syscall *call) {
    return call->abi == SYSCALL_ABI_64 ? call->number : call->i386_number;
}

static inline size_t syscall_word_bytes(const Syscall *call) {
    return call->abi == SYSCALL_ABI_64 ? 8 : 4;
}

/* Room for an argument that the engine supplies: `own`, if the call can point that far. */
void *syscall_buffer(const Syscall *call, void *own);

/* Runs without the engine lock, and may change `call`. */
typedef long SyscallHandler(Syscall *call);

/* Makes the call for real, and may block. */
long syscall_pass(Syscall *call);

#endif
