/* The system call in which a stopped thread was found. */
#pragma once

#include "cli/attach/tracing.h"

/* syscall, or int 0x80. The kernel reports the faster 32-bit ways in as the vDSO's int 0x80. */
static inline const char *call_instruction(int word_size) {
    return word_size == 8 ? "\x0f\x05" : "\xcd\x80";
}

/* Changes the registers so that the kernel takes up a call which the stop has cut short. */
void undo_interruption(const Target *target, Registers *registers);
Restart restart_of(const Registers *registers);
/* A call with a timeout that was interrupted before goes on as restart_syscall, and the kernel does
 * not tell which it was. Gives the number that starts the call afresh. */
long original_call(const Target *target, const Registers *registers);

/* Whether this x86-64 call may spoil the record from which restart_syscall works. */
bool call_touches_record(long number);
void restart_without_record(const Target *target, Registers *registers);
