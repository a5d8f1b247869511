/* The routines and labels of gate.S. */
#pragma once

#include "linux/syscall.h"

/* Make the call unless the thread has a signal to deliver. A signal that lands anywhere from the
 * test up to the instruction itself moves the thread to gate_back_out. */
long gate_syscall(long number, const uint64_t arguments[6]);
long gate_int80(long number, const uint64_t arguments[6]);
extern uint8_t gate_syscall_test[], gate_syscall_done[], gate_int80_test[], gate_int80_done[];
extern uint8_t gate_back_out[];

#define GATE_SYSCALL(number, ...) gate_syscall(number, (const uint64_t[6]){__VA_ARGS__})

/* Copy, and return the number of bytes that are left. A fault moves the thread to copy_done. */
size_t copy_bytes(void *to, const void *from, size_t size);
extern uint8_t copy_access[], copy_done[];

/* Returns false if a fault moved the thread from fs_load to fs_load_failed. */
bool load_fs_selector(uint16_t selector, uint64_t *base);
extern uint8_t fs_load[], fs_load_failed[];

/* clone or clone3, whose child calls `start` on the stack that the arguments give it. */
long gate_start_child(long number, const uint64_t arguments[6], void (*start)(void));
/* Clears the word and ends the thread, touching no memory in between. */
_Noreturn void gate_exit_thread(uint32_t *in_use, int status);
/* Sets FS and returns from a signal frame with this context. */
_Noreturn void gate_go_native(void *context, uint64_t fs_base);
/* Makes this call to return from a 32-bit frame. FS is cleared first, since the kernel would keep
 * the engine's base behind a null selector. */
_Noreturn void gate_go_native_32(void *stack_pointer, long number);
void gate_return_from_handler(void);
