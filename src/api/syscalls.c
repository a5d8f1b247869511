/* System call callbacks, and where each convention keeps a call's parts. */
#include "api/callbacks.h"
#include "api/context.h"
#include "api/runtime.h"
#include "api/view.h"
#include "base/fail.h"
#include "core/engine.h"
#include "host/kernel.h"

static CallbackList entry_callbacks, exit_callbacks;
static bool in_parallel;

/* During the exit callbacks, since by then the result has replaced the number. */
static __thread const CONTEXT *finished_context;
static __thread long finished_number;

void syscalls_run_in_parallel(void) {
    in_parallel = true;
}

static void run_callbacks(const CallbackList *list, Thread *thread, SyscallAbi abi) {
    SYSCALL_STANDARD standard =
        abi == SYSCALL_ABI_64 ? SYSCALL_STANDARD_IA32E_LINUX : SYSCALL_STANDARD_IA32_LINUX;
    if (in_parallel)
        engine_unlock();
    CALLBACKS_RUN(list, SYSCALL_ENTRY_CALLBACK, thread_id(thread),
                  context_view(thread_machine(thread)), standard);
    if (in_parallel)
        engine_lock();
}

static void on_entry(Thread *thread, SyscallAbi abi) {
    finished_context = NULL; /* an exit callback may have left through PIN_ExecuteAt */
    run_callbacks(&entry_callbacks, thread, abi);
}

static void on_return(Thread *thread, SyscallAbi abi, long number) {
    finished_context = context_view(thread_machine(thread));
    finished_number = number;
    run_callbacks(&exit_callbacks, thread, abi);
    finished_context = NULL;
}

PIN_CALLBACK PIN_AddSyscallEntryFunction(SYSCALL_ENTRY_CALLBACK function, VOID *data) {
    hooks.syscall_entry = on_entry;
    return CALLBACKS_ADD(&entry_callbacks, function, data);
}

PIN_CALLBACK PIN_AddSyscallExitFunction(SYSCALL_EXIT_CALLBACK function, VOID *data) {
    hooks.syscall_exit = on_return;
    return CALLBACKS_ADD(&exit_callbacks, function, data);
}

static bool is_32_bit(SYSCALL_STANDARD standard, const char *call) {
    TOOL_CHECK(standard >= SYSCALL_STANDARD_IA32_LINUX &&
                   standard <= SYSCALL_STANDARD_IA32E_LINUX_VSYSCALL,
               "%s: %d is no Linux SYSCALL_STANDARD; pass the one that the callback received", call,
               standard);
    return standard < SYSCALL_STANDARD_IA32E_LINUX;
}

static Gpr argument_register(SYSCALL_STANDARD standard, UINT32 index, const char *call) {
    static const uint8_t registers[2][6] = {
        {X86_RDI, X86_RSI, X86_RDX, X86_R10, X86_R8, X86_R9},
        {X86_RBX, X86_RCX, X86_RDX, X86_RSI, X86_RDI, X86_RBP},
    };
    TOOL_CHECK(index < 6, "%s: there is no argument %u; they run from 0 to 5", call, index);
    return registers[is_32_bit(standard, call)][index];
}

static ADDRINT read_word(const CONTEXT *context, SYSCALL_STANDARD standard, Gpr gpr,
                         const char *call) {
    uint64_t value = context_word(context, gpr, call);
    return is_32_bit(standard, call) ? (uint32_t)value : value;
}

ADDRINT PIN_GetSyscallNumber(const CONTEXT *context, SYSCALL_STANDARD standard) {
    ADDRINT number = read_word(context, standard, X86_RAX, __func__);
    return context == finished_context ? (ADDRINT)finished_number : number;
}

VOID PIN_SetSyscallNumber(CONTEXT *context, SYSCALL_STANDARD standard, ADDRINT number) {
    (void)standard;
    context_set_word(context, X86_RAX, guest_word(number), __func__);
}

ADDRINT PIN_GetSyscallArgument(const CONTEXT *context, SYSCALL_STANDARD standard, UINT32 index) {
    return read_word(context, standard, argument_register(standard, index, __func__), __func__);
}

VOID PIN_SetSyscallArgument(CONTEXT *context, SYSCALL_STANDARD standard, UINT32 index,
                            ADDRINT value) {
    context_set_word(context, argument_register(standard, index, __func__), guest_word(value),
                     __func__);
}

static ADDRINT error_number(const CONTEXT *context, SYSCALL_STANDARD standard, const char *call) {
    uint64_t word = context_word(context, X86_RAX, call);
    long result = is_32_bit(standard, call) ? (int32_t)word : (long)word;
    return syscall_failed(result) ? -result : 0;
}

ADDRINT PIN_GetSyscallReturn(const CONTEXT *context, SYSCALL_STANDARD standard) {
    if (error_number(context, standard, __func__))
        return (ADDRINT)-1;
    return read_word(context, standard, X86_RAX, __func__);
}

VOID PIN_SetSyscallReturn(CONTEXT *context, SYSCALL_STANDARD standard, ADDRINT value) {
    (void)standard;
    context_set_word(context, X86_RAX, guest_word(value), __func__);
}

ADDRINT PIN_GetSyscallErrno(const CONTEXT *context, SYSCALL_STANDARD standard) {
    return error_number(context, standard, __func__);
}

/* Setting no error leaves the result of a call that succeeded. */
VOID PIN_SetSyscallErrno(CONTEXT *context, SYSCALL_STANDARD standard, ADDRINT error) {
    long number = (int32_t)error;
    if (number || error_number(context, standard, __func__))
        context_set_word(context, X86_RAX, guest_word(number > 0 ? -number : number), __func__);
}
