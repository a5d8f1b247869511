/* A thread that was found in a system call enters it again, and the program must not be able to
 * tell: a handler still cuts it short, and a timeout does not start over. */
#include <errno.h>
#include <sys/syscall.h>

#include "linux/i386/i386.h"
#include "linux/thread/thread.h"
#include "x86/state.h"

/* The instruction began before the tool came, so it gets no analysis calls. */
void found_call_begin(Thread *thread, Restart restart) {
    const uint8_t interrupt_opcode = 0xcd;
    GuestAddress pc = thread_machine(thread)->pc;
    uint8_t opcode = 0;
    guest_read(&opcode, pc, sizeof opcode);
    thread->system->found_call = (FoundCall){pc, restart};
    thread->due_syscall = (DueSyscall){
        pc, opcode == interrupt_opcode ? SYSCALL_ABI_32 : SYSCALL_ABI_64, SYSCALL_BYTES};
}

/* The kernel forgets its record at any return from a signal handler, the engine's included. */
static bool finish_from_record(const Syscall *call, long *result) {
    Syscall restart = syscall_numbered(
        call->abi, call->abi == SYSCALL_ABI_64 ? SYS_restart_syscall : I386_RESTART_SYSCALL);
    restart.thread = call->thread;
    *result = syscall_pass(&restart);
    return *result != -EINTR || call->thread->cpu.attention & ATTEND_SIGNAL;
}

long found_call_resume(const Syscall *call, GuestAddress pc, long (*perform)(const Syscall *)) {
    FoundCall *found = &call->thread->system->found_call;
    long result;
    bool has_record = found->pc == pc && found->restart == RESTART_FROM_KERNEL_RECORD;
    if (!has_record || !finish_from_record(call, &result))
        result = perform(call);
    if (result != SYSCALL_NOT_STARTED)
        found->pc = 0;
    return result;
}

void found_call_meet_handler(Thread *thread, uint64_t flags) {
    FoundCall found = thread->system->found_call;
    Machine *machine = thread_machine(thread);
    thread->system->found_call.pc = 0;
    bool restarts = found.restart == RESTART_ALWAYS ||
                    (found.restart == RESTART_IF_HANDLER_AGREES && flags & SA_RESTART);
    if (!found.pc || found.pc != machine->pc || restarts)
        return;
    machine->gpr[X86_RAX] = machine_word_size(machine) == 8 ? (uint64_t)-EINTR : (uint32_t)-EINTR;
    machine->pc += SYSCALL_BYTES;
}
