/* 32-bit calls take 32-bit pointers, and the engine's memory lies higher. */
#include <sys/mman.h>

#include "base/fail.h"
#include "core/engine.h"
#include "host/host.h"
#include "linux/i386/i386.h"

enum { HEADER_BYTES = 64 };

long low_map(GuestAddress hint, size_t size, int protection, int flags) {
    return I386_RAW_SYSCALL(I386_MMAP2, hint, size, protection, flags | MAP_PRIVATE | MAP_ANONYMOUS,
                            -1);
}

/* The guest takes all low addresses for its own, and may unmap or replace these. So the mapping
 * starts with the address of the variable that names it. */
void *low_buffer(void) {
    static __thread GuestAddress mapping;
    GuestAddress *owner = NULL;
    if (!mapping || !guest_read(&owner, mapping, sizeof owner) || owner != &mapping) {
        long start = low_map(0, HEADER_BYTES + LOW_BUFFER_BYTES, PROT_READ | PROT_WRITE, 0);
        if (syscall_failed(start))
            fail(EXIT_HATPIN_FAILED,
                 "no memory is left below 4 GiB for hatpin's own system calls; have the program "
                 "leave %d KiB free for each thread",
                 (LOW_BUFFER_BYTES + PAGE_BYTES) >> 10);
        mapping = start;
        host_memory_note(mapping, HEADER_BYTES + LOW_BUFFER_BYTES);
        *(GuestAddress **)guest_pointer(mapping) = &mapping;
    }
    return guest_pointer(mapping + HEADER_BYTES);
}

void *syscall_buffer(const Syscall *call, void *own) {
    return call->abi == SYSCALL_ABI_64 ? own : low_buffer();
}
