/* Reaching memory that may not be there. */
#include <linux/futex.h>
#include <sys/syscall.h>

#include "api/runtime.h"
#include "core/engine.h"
#include "host/kernel.h"

size_t PIN_SafeCopy(VOID *to, const VOID *from, size_t size) {
    return guest_copy(to, from, size);
}

size_t PIN_SafeCopyEx(VOID *to, const VOID *from, size_t size, EXCEPTION_INFO *fault) {
    size_t copied = guest_copy(to, from, size);
    if (copied < size && fault) {
        SignalReport report = guest_copy_fault();
        *fault = exception_from_signal(&report, NULL);
    }
    return copied;
}

BOOL PIN_CheckReadAccess(const VOID *address) {
    char byte;
    return guest_copy(&byte, address, 1) == 1;
}

/* Writing a byte back could undo another thread's store, so the kernel is asked to add 0 to it
 * atomically. That fails for code which the engine protects; there a real write decides. */
BOOL PIN_CheckWriteAccess(VOID *address) {
    uint32_t unwatched = 0;
    uint64_t word = align_down((uintptr_t)address, sizeof unwatched);
    if (RAW_SYSCALL(SYS_futex, &unwatched, FUTEX_WAKE_OP_PRIVATE, 0, 0, word,
                    FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0xabc)) >= 0)
        return true;
    char byte;
    return guest_copy(&byte, address, 1) == 1 && guest_copy(address, &byte, 1) == 1;
}
