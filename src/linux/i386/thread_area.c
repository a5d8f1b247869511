/* The descriptors behind a 32-bit program's FS and GS. The kernel keeps them for the guest. */
#include <errno.h>
#include <sys/syscall.h>

#include "linux/i386/i386.h"
#include "linux/thread/thread.h"
#include "x86/segments.h"

bool thread_area_read(unsigned entry, struct user_desc *area) {
    struct user_desc *low = low_buffer();
    low->entry_number = entry;
    if (I386_RAW_SYSCALL(I386_GET_THREAD_AREA, (uintptr_t)low))
        return false;
    *area = *low;
    return true;
}

static long write_area(Thread *thread, const struct user_desc *area) {
    struct user_desc *low = low_buffer();
    *low = *area;
    long result = I386_RAW_SYSCALL(I386_SET_THREAD_AREA, (uintptr_t)low);
    segments_review(thread_machine(thread));
    return result;
}

long handle_descriptor_change(Syscall *call) {
    long result = syscall_pass(call);
    segments_review(thread_machine(call->thread));
    return result;
}

/* The real call gives the child the engine's thread pointer. So the parent takes on the child's
 * descriptor for a moment, and the child inherits that. */
static long clone_with_area(Syscall *call, GuestAddress address) {
    struct user_desc own, childs;
    if (!guest_read(&childs, address, sizeof childs))
        return -EFAULT;
    if (!thread_area_read(childs.entry_number, &own))
        return -EINVAL;
    long result = write_area(call->thread, &childs);
    if (!result)
        result = handle_clone(call);
    if (result)
        write_area(call->thread, &own);
    return result;
}

long convert_clone(Syscall *call) {
    uint64_t *given = call->arguments;
    struct clone_args asked = {.flags = given[0], .tls = given[3]};
    if (call->number == SYS_clone) {
        given[3] = given[4];
        given[4] = asked.tls;
    } else if (given[1] < CLONE_ARGS_SIZE_VER0 ||
               !guest_read(&asked, given[0], CLONE_ARGS_SIZE_VER0)) {
        return handle_clone(call);
    }
    return asked.flags & CLONE_SETTLS ? clone_with_area(call, asked.tls) : handle_clone(call);
}
