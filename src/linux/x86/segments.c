#include "linux/x86/segments.h"

#include <asm/prctl.h>
#include <errno.h>
#include <sys/syscall.h>

#include "base/fail.h"
#include "core/thread.h"
#include "linux/signal/state.h"
#include "linux/x86/gate.h"
#include "x86/features.h"
#include "x86/segments.h"

enum {
    REQUEST_TILE_STATE = 0x1023,
    FIRST_SHADOW_STACK_CODE = 0x5001,
    LAST_SHADOW_STACK_CODE = 0x5005
};

uint64_t machine_gs_base(void) {
    uint64_t base = 0;
    if (features.has_base_instructions)
        __asm__ volatile("rdgsbase %0" : "=r"(base));
    else
        RAW_SYSCALL(SYS_arch_prctl, ARCH_GET_GS, &base);
    return base;
}

void machine_set_gs_base(uint64_t base) {
    if (base != machine_gs_base())
        RAW_SYSCALL(SYS_arch_prctl, ARCH_SET_GS, base);
}

bool segments_load_fs(uint16_t selector, uint64_t *base) {
    if (!features.has_base_instructions)
        fail(EXIT_HATPIN_FAILED, "the program loads FS, which needs a processor with FSGSBASE and "
                                 "Linux 5.9 or later");
    SignalSet mask = signals_block_all_now();
    signals_set_real_mask(~SIGNAL_BIT(SIGSEGV) & ~SIGNAL_BIT(SIGBUS));
    bool loaded = load_fs_selector(selector, base);
    signals_set_real_mask(mask);
    return loaded;
}

long handle_arch_prctl(Syscall *call) {
    const GuestAddress first_kernel_address = ((GuestAddress)1 << 47) - PAGE_BYTES;
    Machine *machine = thread_machine(call->thread);
    int code = (int)call->arguments[0];
    uint64_t value = call->arguments[1];
    if (code == ARCH_GET_FS)
        return guest_write(value, &machine->fs_base, sizeof machine->fs_base) ? 0 : -EFAULT;
    if (code == ARCH_SET_FS) {
        if (value >= first_kernel_address)
            return -EPERM;
        if (segments_selector(machine, X86_FS)) /* the kernel clears it */
            segments_load_fs(0, &machine->fs_base);
        machine->fs_base = value;
        return 0;
    }
    /* Signal frames have no room for tiles, and a shadow stack would not match our calls. Kernels
     * without them give this answer too. */
    if (code == REQUEST_TILE_STATE ||
        (code >= FIRST_SHADOW_STACK_CODE && code <= LAST_SHADOW_STACK_CODE))
        return -EINVAL;
    return syscall_pass(call);
}
