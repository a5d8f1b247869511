/* The guest's C library does not hear of the server's forks, so what its own fork would do in the
 * child is done here. Above all its signals to its own thread must not go to the server. */
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "linux/fork_server/fork_server.h"
#include "linux/i386/i386.h"

enum { MUSL_TID_WORD = 6 };

static int *clear_tid, *kept_tid;
static uint64_t robust_list, robust_list_bytes;

static int *if_holds(GuestAddress address, int wanted) {
    int found;
    return guest_read(&found, address, sizeof found) && found == wanted ? guest_pointer(address)
                                                                        : NULL;
}

/* The kernel keeps a list for each word size, and a 32-bit call can only answer into low memory. */
static void read_narrow_robust_list(void) {
    uint32_t *answer = low_buffer();
    if (I386_RAW_SYSCALL(I386_GET_ROBUST_LIST, 0, (uintptr_t)&answer[0], (uintptr_t)&answer[1]))
        return;
    robust_list = answer[0];
    robust_list_bytes = answer[1];
}

/* glibc keeps the thread's id in the word that the kernel clears, and musl in its thread block. */
void guest_libc_survey(Thread *thread) {
    int word_size = engine_word_size();
    GuestAddress block = word_size == 8 ? thread_machine(thread)->fs_base : machine_gs_base();
    RAW_SYSCALL(SYS_prctl, PR_GET_TID_ADDRESS, &clear_tid);
    kept_tid = if_holds((uintptr_t)clear_tid, thread->system_id);
    if (!kept_tid)
        kept_tid = if_holds(block + (GuestAddress)MUSL_TID_WORD * word_size, thread->system_id);
    if (word_size == 8)
        RAW_SYSCALL(SYS_get_robust_list, 0, &robust_list, &robust_list_bytes);
    else
        read_narrow_robust_list();
}

int *guest_libc_clear_tid(void) {
    return clear_tid;
}

void guest_libc_after_fork(const Thread *thread) {
    if (kept_tid)
        *kept_tid = thread->system_id;
    if (robust_list && engine_word_size() == 8)
        RAW_SYSCALL(SYS_set_robust_list, robust_list, robust_list_bytes);
    else if (robust_list)
        I386_RAW_SYSCALL(I386_SET_ROBUST_LIST, robust_list, robust_list_bytes);
}
