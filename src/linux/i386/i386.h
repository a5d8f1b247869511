/* The kernel's interface for 32-bit programs. Most of its calls pass through int 0x80, or share a
 * handler with their x86-64 equivalent; the files of this folder convert what differs. */
#pragma once

#include <asm/ldt.h>
#include <signal.h>

#include "linux/signal/state.h"
#include "linux/syscall.h"

#define I386_ADDRESS_LIMIT ((GuestAddress)0xffffe000)

/* table.c */
long i386_equivalent(long number);           /* the x86-64 call's number, or NO_EQUIVALENT */
SyscallHandler *i386_converter(long number); /* null if the equivalent's handler will do */
/* The x86-64 call that a converter makes in place of `call`. */
#define WIDENED_CALL(call, name, ...)                                                              \
    (&(Syscall){(call)->thread, SYSCALL_ABI_64, SYS_##name, {__VA_ARGS__}, 0, call})

/* low_memory.c: a buffer below 4 GiB for the calling thread, which the next call takes back. */
enum { LOW_BUFFER_BYTES = 36 << 10 };
void *low_buffer(void);
/* Where the kernel would put it for a 32-bit program, or a negative errno. */
long low_map(GuestAddress hint, size_t size, int protection, int flags);

/* calls.c */
SyscallHandler convert_mmap, convert_old_mmap, convert_ipc, convert_exec, convert_getrlimit,
    convert_setrlimit;

/* thread_area.c */
bool thread_area_read(unsigned entry, struct user_desc *area);
SyscallHandler convert_clone, handle_descriptor_change;

/* signal_calls.c */
typedef struct __attribute__((packed)) {
    uint32_t handler, flags, restorer;
    SignalSet mask;
} NarrowAction;

SyscallHandler convert_rt_sigaction, convert_sigaction, convert_signal, convert_sigaltstack,
    convert_sigprocmask, convert_sgetmask, convert_ssetmask, convert_sigpending, convert_sigsuspend;
void i386_set_real_action(int number, const Action *action);

/* frame.c: as their namesakes in signal/state.h. */
bool i386_frame_push(Thread *thread, const Caught *caught, const Action *action);
long i386_frame_pop(Thread *thread, bool has_info);
_Noreturn void i386_frame_go_native(Thread *thread, SignalSet mask);
void i386_describe_signal(const siginfo_t *info, void *narrow); /* of the same size */

/* vdso.c: the kernel has only one vDSO for a process, so a launched program gets ours. */
typedef struct {
    GuestAddress start, entry, signal_return, rt_signal_return;
    bool is_ours;
} Vdso;

extern Vdso i386_vdso; /* zeroed if there is none */
void i386_vdso_map(void);
/* For the one that is there already, in an attached process. */
void i386_vdso_adopt(GuestAddress start, bool is_ours);

/* kernel_vdso.c: at the detach of a launched program, while its threads wait. */
void i386_vdso_ask_kernel(void);

/* start.c */
/* What exec does for a 32-bit program before it maps anything. Returns the top of its stack. */
GuestAddress i386_prepare_process(bool states_stack_rights, size_t stack_bytes, uint32_t random);
GuestAddress i386_program_place(uint32_t random); /* for a position-independent one */
