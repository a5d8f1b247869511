/* The guest's C library does not hear of the server's forks, so what its own fork would do in the
 * child is done here. Above all its signals to its own thread must not go to the server. */
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "linux/fork_server/fork_server.h"
#include "linux/x86/gate.h"

enum { I386_SET_ROBUST_LIST = 311, I386_GET_ROBUST_LIST = 312, MUSL_TID_WORD = 6 };

static int *clear_tid, *kept_tid;
static uint64_t robust_list, robust_list_bytes;

static int *if_holds(GuestAddress address, int wanted) {
    int found;
    return guest_read(&found, address, sizeof found) && found == wanted ? guest_pointer(address)
                                                                        : NULL;
}

/* The kernel keeps a list for each word size, and a 32-bit call can only answer into low memory. */
static void read_narrow_robust_list(void) {
    long page = RAW_SYSCALL(SYS_mmap, 0, PAGE_BYTES, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1);
    if (syscall_failed(page))
        return;
    const uint32_t *answer = guest_pointer(page);
    gate_int80(I386_GET_ROBUST_LIST, (const uint64_t[6]){0, page, page + sizeof *answer});
    robust_list = answer[0];
    robust_list_bytes = answer[1];
    RAW_SYSCALL(SYS_munmap, page, PAGE_BYTES);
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
        gate_int80(I386_SET_ROBUST_LIST, (const uint64_t[6]){robust_list, robust_list_bytes});
}
