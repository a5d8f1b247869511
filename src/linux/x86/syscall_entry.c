/* Between the guest's registers and a Syscall. */
#include <errno.h>
#include <sys/syscall.h>

#include "base/options.h"
#include "core/system.h"
#include "core/thread.h"
#include "linux/memory/discover.h"
#include "linux/memory/watched_pages.h"
#include "linux/process.h"
#include "linux/signal/state.h"
#include "linux/thread/thread.h"
#include "linux/x86/gate.h"
#include "x86/state.h"

static Syscall read_call(Thread *thread, SyscallAbi abi) {
    static const Gpr registers[][6] = {
        [SYSCALL_ABI_64] = {X86_RDI, X86_RSI, X86_RDX, X86_R10, X86_R8, X86_R9},
        [SYSCALL_ABI_32] = {X86_RBX, X86_RCX, X86_RDX, X86_RSI, X86_RDI, X86_RBP},
    };
    const uint64_t *gpr = thread_machine(thread)->gpr;
    uint64_t width = abi == SYSCALL_ABI_64 ? UINT64_MAX : UINT32_MAX;
    Syscall call = syscall_numbered(abi, (int32_t)gpr[X86_RAX]);
    call.thread = thread;
    for (int i = 0; i < 6; i++)
        call.arguments[i] = gpr[registers[abi][i]] & width;
    return call;
}

long syscall_pass(Syscall *call) {
    Thread *thread = call->thread;
    thread_halt(thread);
    long result = (call->abi == SYSCALL_ABI_64 ? gate_syscall : gate_int80)(
        syscall_given_number(call), call->arguments);
    thread_unhalt(thread);
    if (thread->cpu.attention & ATTEND_DETACH && interrupt_was_read(call, result))
        return SYSCALL_NOT_STARTED;
    /* Only a detach interrupts a call without a signal for the guest. */
    bool only_detaching =
        (thread->cpu.attention & (ATTEND_DETACH | ATTEND_SIGNAL)) == ATTEND_DETACH;
    return result == -EINTR && only_detaching ? SYSCALL_NOT_STARTED : result;
}

static void report_descriptor(const Syscall *call, long result) {
    if (result < 0)
        return;
    if (hooks.file_opened && (call->number == SYS_open || call->number == SYS_openat))
        hooks.file_opened((int)result, call->arguments[call->number == SYS_openat]);
    if (call->number == SYS_close)
        CALL_HOOK(file_closed, (int)call->arguments[0]);
}

static long perform(const Syscall *original) {
    Syscall call = *original;
    long result;
    if (thread_identity(call.thread)->seccomp_mode && !seccomp_allows(&call, &result))
        return result;
    SyscallHandler *handler = syscall_handler(&call);
    watched_pages_prepare(&call);
    result = handler ? handler(&call) : syscall_pass(&call);
    /* The buffer may have been one that only a structure names. */
    if (result == -EFAULT && !handler && watched_pages_release_all())
        result = syscall_pass(&call);
    LOG_TO(SYSCALL, "[%d] system call %ld(%#lx, %#lx, %#lx, %#lx) = %ld", call.thread->system_id,
           syscall_given_number(original), original->arguments[0], original->arguments[1],
           original->arguments[2], original->arguments[3], result);
    report_descriptor(original, result);
    if (thread_identity(call.thread)->seccomp_mode)
        system_review_shortcuts();
    return result;
}

bool system_call(Thread *thread, SyscallAbi abi, int length) {
    Machine *machine = thread_machine(thread);
    GuestAddress start = machine->pc;
    if (!thread->is_uninstrumented)
        CALL_HOOK(syscall_entry, thread, abi);
    if (machine->pc != start)
        return true;

    Syscall call = read_call(thread, abi);
    uint64_t rcx = machine->gpr[X86_RCX], r11 = machine->gpr[X86_R11];
    machine->pc += length;
    if (abi == SYSCALL_ABI_64) {
        machine->gpr[X86_RCX] = machine->pc;
        machine->gpr[X86_R11] = machine->flags;
    }
    long result =
        thread->system->found_call.pc ? found_call_resume(&call, start, perform) : perform(&call);
    if (result == SYSCALL_NOT_STARTED) {
        machine->pc = start;
        machine->gpr[X86_RCX] = rcx;
        machine->gpr[X86_R11] = r11;
        return false;
    }
    if (result != SYSCALL_STATE_SET) {
        machine->gpr[X86_RAX] = machine_word_size(machine) == 8 ? result : (uint32_t)result;
        if (!thread->is_uninstrumented)
            CALL_HOOK(syscall_exit, thread, abi, syscall_given_number(&call));
    }
    return true;
}

static bool refuse_vsyscall(Thread *thread) {
    signal_raise_exception(thread, &(siginfo_t){.si_signo = SIGSEGV, .si_code = SI_KERNEL});
    return true;
}

/* The legacy vsyscall page holds no code either: the kernel traps a call to it. */
bool system_emulate_at(Thread *thread) {
    static const long calls[] = {SYS_gettimeofday, SYS_time, SYS_getcpu};
    const GuestAddress page = 0xffffffffff600000, page_bytes = 0x1000, spacing = 0x400;
    Machine *machine = thread_machine(thread);
    uint64_t offset = machine->pc - page;
    GuestAddress caller;
    if (offset >= page_bytes || !kernel_mapping_at(page).range.end)
        return false;
    if (offset % spacing || offset / spacing >= COUNT_OF(calls) ||
        !guest_read(&caller, machine->gpr[X86_RSP], sizeof caller))
        return refuse_vsyscall(thread);
    long result =
        RAW_SYSCALL(calls[offset / spacing], machine->gpr[X86_RDI], machine->gpr[X86_RSI]);
    machine->gpr[X86_RAX] = result == -EFAULT ? -ENOSYS : result;
    if (result == -EFAULT)
        return refuse_vsyscall(thread);
    machine->gpr[X86_RSP] += sizeof caller;
    machine->pc = caller;
    return true;
}
