/* The address space of a launched 32-bit program. The kernel has chosen where its libraries go, as
 * it does for every process. */
#include <sys/mman.h>
#include <sys/personality.h>

#include "base/fail.h"
#include "core/engine.h"
#include "linux/i386/i386.h"
#include "x86/segments.h"
#include "x86/state.h"

enum {
    RANDOM_STACK_PAGES = 1 << 11,
    RANDOM_PROGRAM_PAGES = 1 << 8,
};

static const GuestAddress FIRST_PROGRAM_PLACE = 0x56555000;

GuestAddress i386_prepare_process(bool states_stack_rights, size_t stack_bytes, uint32_t random) {
    segments_load(thread_machine(engine_thread()), X86_DS, SELECTOR_DATA);
    segments_load(thread_machine(engine_thread()), X86_ES, SELECTOR_DATA);
    /* Programs from before the no-execute bit do not say which memory holds code. */
    if (!states_stack_rights)
        personality(personality(UINT32_MAX) | READ_IMPLIES_EXEC);
    GuestAddress top =
        I386_ADDRESS_LIMIT - (GuestAddress)(random % RANDOM_STACK_PAGES) * PAGE_BYTES;
    size_t size = align_up(stack_bytes, PAGE_BYTES);
    if (mmap(guest_pointer(top - size), size, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_GROWSDOWN | MAP_FIXED_NOREPLACE, -1,
             0) == MAP_FAILED)
        fail(EXIT_HATPIN_FAILED, "cannot map the program's stack: %m; check the limits with "
                                 "ulimit -a");
    return top;
}

GuestAddress i386_program_place(uint32_t random) {
    return FIRST_PROGRAM_PLACE + (GuestAddress)(random % RANDOM_PROGRAM_PAGES) * PAGE_BYTES;
}
