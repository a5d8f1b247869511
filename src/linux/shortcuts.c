/* System calls that translated code makes by itself, with no trip to the engine.
 *
 * Such a thread counts as being in the cache while it waits, so that an interrupt would cut its
 * call short. That is why the shortcut ends for good with the process's second thread, as it does
 * with anything else that has to see each call. */
#include <string.h>
#include <sys/syscall.h>

#include "base/options.h"
#include "core/code_map.h"
#include "core/system.h"
#include "core/thread.h"
#include "host/host.h"
#include "linux/process.h"

enum { KNOWN_CALLS = SYS_futex_waitv + 1 };

uint8_t system_shortcuts[1 << 16];
static bool is_open;

/* The signal handler tells a forged fault from a real one by its coming from the gate. */
static bool may_forge_fault(long number) {
    return number == SYS_rt_sigqueueinfo || number == SYS_rt_tgsigqueueinfo ||
           number == SYS_pidfd_send_signal;
}

void system_open_shortcuts(void) {
    SyscallAbi abi = engine_word_size() == 8 ? SYSCALL_ABI_64 : SYSCALL_ABI_32;
    for (long number = 0; number < KNOWN_CALLS; number++) {
        Syscall call = syscall_numbered(abi, number);
        system_shortcuts[number] = !syscall_handler(&call) && !may_forge_fault(call.number);
    }
    is_open = true;
    system_review_shortcuts();
}

void system_review_shortcuts(void) {
    if (!__atomic_load_n(&is_open, __ATOMIC_RELAXED))
        return;
    if (threads_alive() == 1 && !host_has_tool_threads() && !hooks.syscall_entry &&
        !hooks.syscall_exit && !LOGGING(SYSCALL) && !thread_identity(first_thread)->seccomp_mode &&
        !code_map_may_be_writable(0, UINT64_MAX))
        return;
    memset(system_shortcuts, 0, KNOWN_CALLS);
    is_open = false;
}
