/* Runs other code on stopped threads, and keeps what that would destroy. */
#include <elf.h>
#include <errno.h>
#include <linux/audit.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "base/fail.h"
#include "cli/attach/ptrace.h"
#include "cli/attach/restarted.h"
#include "linux/i386/i386.h"
#include "x86/state.h"
#include "x86/xsave.h"

enum { LARGEST_XSAVE_IMAGE = 16 << 10 };

/* Only from this kind of stop does the kernel take up an interrupted call again. */
void restore_borrowed(const Halt *halt) {
    const Tracee *tracee = &halt->threads[0];
    Registers idle = tracee->registers;
    idle.orig_rax = -1;
    set_mask(tracee->id, ~(SignalSet)0);
    trace(PTRACE_SETREGS, tracee->id, 0, (uintptr_t)&idle);
    trace(PTRACE_INTERRUPT, tracee->id, 0, 0);
    trace(PTRACE_CONT, tracee->id, 0, 0);
    await_interrupt(halt, tracee->id, false);
    trace(PTRACE_SETREGS, tracee->id, 0, (uintptr_t)&tracee->registers);
    trace(PTRACE_SETREGSET, tracee->id, NT_X86_XSTATE,
          (uintptr_t) & (struct iovec){tracee->vectors, tracee->vector_bytes});
    set_mask(tracee->id, tracee->mask);
}

static long narrow_number(long number) {
    static const short numbers[][2] = {{SYS_exit, I386_EXIT},
                                       {SYS_close, I386_CLOSE},
                                       {SYS_munmap, I386_MUNMAP},
                                       {SYS_rt_sigaction, I386_RT_SIGACTION},
                                       {SYS_sigaltstack, I386_SIGALTSTACK},
                                       {SYS_mmap, I386_MMAP2},
                                       {SYS_openat, I386_OPENAT},
                                       {SYS_socketpair, I386_SOCKETPAIR}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i][0] == number)
            return numbers[i][1];
    return -1;
}

static void make_narrow(Registers *call) {
    Registers wide = *call;
    call->rax = narrow_number((long)wide.rax);
    call->rbx = wide.rdi;
    call->rcx = wide.rsi;
    call->rsi = wide.r10;
    call->rdi = wide.r8;
    call->rbp = wide.rax == SYS_mmap ? wide.r9 / PAGE_BYTES : wide.r9;
}

static void prepare_call(const Halt *halt, const Tracee *tracee, long number,
                         const uint64_t arguments[6]) {
    Registers registers = {.rip = halt->syscall_site,
                           .rax = number,
                           .orig_rax = -1,
                           .rdi = arguments[0],
                           .rsi = arguments[1],
                           .rdx = arguments[2],
                           .r10 = arguments[3],
                           .r8 = arguments[4],
                           .r9 = arguments[5],
                           .cs = SELECTOR_CODE_64,
                           .ss = SELECTOR_DATA,
                           .eflags = FLAGS_ALWAYS_SET};
    if (halt->target->word_size == 4)
        make_narrow(&registers);
    set_mask(tracee->id, ~(SignalSet)0);
    trace(PTRACE_SETREGS, tracee->id, 0, (uintptr_t)&registers);
}

void halt_end_thread(Halt *halt, size_t index) {
    Tracee *tracee = &halt->threads[index];
    prepare_call(halt, tracee, SYS_exit, (uint64_t[6]){0});
    do
        trace(PTRACE_CONT, tracee->id, 0, 0);
    while (await_stop(halt, tracee->id, false));
    free(tracee->vectors);
    *tracee = halt->threads[--halt->count];
}

static GuestAddress find_syscall_in(const Target *target, const Mapping *mapping) {
    uint8_t page[PAGE_BYTES];
    for (GuestAddress at = mapping->start;
         at < mapping->end && target_read(target, page, at, sizeof page); at += sizeof page) {
        const uint8_t *found =
            memmem(page, sizeof page, call_instruction(target->word_size), SYSCALL_BYTES);
        if (found)
            return at + (found - page);
    }
    return 0;
}

/* The vDSO is small and never changes. Without one, any file's code will do. */
static GuestAddress find_syscall(const Target *target, const Ledger *avoided) {
    Maps maps = target_maps(target);
    GuestAddress site = 0;
    FOR_EACH_MAPPING(mapping, &maps) {
        if (!strcmp(mapping->path, "[vdso]"))
            site = find_syscall_in(target, mapping);
    }
    FOR_EACH_MAPPING(mapping, &maps) {
        if (!site && mapping->is_executable && mapping->inode &&
            !(avoided && ledger_holds(avoided, mapping->start)))
            site = find_syscall_in(target, mapping);
    }
    maps_free(&maps);
    return site;
}

bool halt_borrow_first(Halt *halt, const Ledger *avoided) {
    halt->syscall_site = halt->count ? find_syscall(halt->target, avoided) : 0;
    if (halt->syscall_site)
        tracee_save_vectors(&halt->threads[0]);
    return halt->first_is_borrowed = halt->syscall_site;
}

static bool is_own_signal(const Halt *halt, int number) {
    siginfo_t info = {0};
    trace(PTRACE_GETSIGINFO, halt->threads[0].id, 0, (uintptr_t)&info);
    return number == SIGABRT || is_fault(&info);
}

Stop halt_step(Halt *halt, int signal, bool may_be_interrupted) {
    int thread = halt->threads[0].id;
    for (;;) {
        trace(halt->skips_calls ? PTRACE_CONT : PTRACE_SYSCALL, thread, 0, signal);
        int status = await_stop(halt, thread, may_be_interrupted);
        if (status == WAIT_INTERRUPTED) {
            set_mask(thread, ~(SignalSet)0);
            trace(PTRACE_INTERRUPT, thread, 0, 0);
            return (Stop){.kind = await_stop(halt, thread, false) ? STOP_INTERRUPTED : STOP_GONE};
        }
        if (!status)
            return (Stop){.kind = STOP_GONE};
        if (WSTOPSIG(status) == SYSCALL_STOP) {
            struct __ptrace_syscall_info call = {0};
            trace(PTRACE_GET_SYSCALL_INFO, thread, sizeof call, (uintptr_t)&call);
            return (Stop){.kind = call.op == PTRACE_SYSCALL_INFO_ENTRY ? STOP_ENTRY : STOP_EXIT,
                          .is_narrow = call.arch == AUDIT_ARCH_I386};
        }
        signal = is_event_stop(status) ? 0 : WSTOPSIG(status);
        if (signal && is_own_signal(halt, signal))
            return (Stop){.kind = STOP_OWN_SIGNAL, .signal = signal};
        /* The kernel queues a signal again if it finds it blocked by now. */
        if (signal)
            set_mask(thread, get_mask(thread) | SIGNAL_BIT(signal));
    }
}

Registers halt_registers(const Halt *halt) {
    Registers registers = {0};
    trace(PTRACE_GETREGS, halt->threads[0].id, 0, (uintptr_t)&registers);
    return registers;
}

void halt_set_registers(const Halt *halt, const Registers *registers) {
    trace(PTRACE_SETREGS, halt->threads[0].id, 0, (uintptr_t)registers);
}

/* The thread may stand at the entry of another call, whose exit comes first. */
long halt_call(Halt *halt, long number, const uint64_t arguments[6]) {
    Stop stop;
    do {
        prepare_call(halt, &halt->threads[0], number, arguments);
        stop = halt_step(halt, 0, false);
    } while (stop.kind == STOP_EXIT);
    if (stop.kind == STOP_ENTRY)
        stop = halt_step(halt, 0, false);
    return stop.kind == STOP_EXIT ? (long)halt_registers(halt).rax : -ESRCH;
}

void tracee_save_vectors(Tracee *tracee) {
    if (tracee->vectors)
        return;
    struct iovec image = {must_have(calloc(1, LARGEST_XSAVE_IMAGE)), LARGEST_XSAVE_IMAGE};
    trace(PTRACE_GETREGSET, tracee->id, NT_X86_XSTATE, (uintptr_t)&image);
    tracee->vectors = image.iov_base;
    tracee->vector_bytes = image.iov_len;
}

void tracee_describe(const Target *target, Tracee *tracee, FoundThread *found) {
    const Registers *r = &tracee->registers;
    Restart restart = restart_of(r);
    uint64_t rax = restart ? (uint64_t)original_call(target, r) : r->rax;
    *found = (FoundThread){
        .machine = {.gpr = {rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp, r->rsi, r->rdi, r->r8,
                            r->r9, r->r10, r->r11, r->r12, r->r13, r->r14, r->r15},
                    .flags = (r->eflags & USER_FLAGS) | FLAGS_ALWAYS_SET,
                    .pc = restart ? r->rip - SYSCALL_BYTES : r->rip,
                    .fs_base = r->fs_base},
        .cs = r->cs,
        .ss = r->ss,
        .fs = r->fs,
        .restart = restart,
        .mask = tracee->mask,
        .rseq_area = tracee->rseq_area};
    tracee_save_vectors(tracee);
    memcpy(found->machine.vectors, tracee->vectors, VECTOR_STATE_BYTES);
}

void tracee_aim(const Tracee *tracee, Aim aim) {
    Registers registers = {.rip = aim.pc,
                           .rsp = aim.stack_pointer,
                           .rdi = aim.argument,
                           .orig_rax = -1,
                           .cs = SELECTOR_CODE_64,
                           .ss = SELECTOR_DATA,
                           .eflags = FLAGS_ALWAYS_SET,
                           .fs_base = aim.thread_pointer,
                           .ds = tracee->registers.ds,
                           .es = tracee->registers.es,
                           .gs = tracee->registers.gs,
                           .gs_base = tracee->registers.gs_base};
    struct user_fpregs_struct arithmetic = {.cwd = INITIAL_X87_CONTROL, .mxcsr = INITIAL_MXCSR};
    set_mask(tracee->id, ~aim.open);
    trace(PTRACE_SETREGS, tracee->id, 0, (uintptr_t)&registers);
    trace(PTRACE_SETFPREGS, tracee->id, 0, (uintptr_t)&arithmetic);
}
