/* Keeps what libc maps below 4 GiB, for a tool that puts pointers into 32-bit integers. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "host/gate.h"

/* Clear of where a 32-bit program has its own code and its stack. */
static const uint64_t lowest = 0x10000000, highest = 0xf0000000, step = 1 << 20;

static bool keeps_low;

void host_keep_memory_low(void) {
    keeps_low = true;
}

bool host_keeps_memory_low(void) {
    return keeps_low;
}

/* Goes on where the last search ended, and so seldom needs a second try. */
static long map_in_any_gap(GateCall call) {
    static _Atomic uint64_t next = 0x80000000;
    uint64_t size = call.arguments[1], place = next;
    call.arguments[3] |= MAP_FIXED_NOREPLACE;
    for (uint64_t tries = (highest - lowest) / step; tries && size <= highest - lowest; tries--) {
        if (place + size > highest)
            place = lowest;
        call.arguments[0] = (long)place;
        long result = gate_call_kernel(&call);
        if (result != -EEXIST) {
            next = syscall_failed(result) ? place : align_up(place + size, PAGE_BYTES);
            return result;
        }
        place += step;
    }
    return -ENOMEM;
}

/* The kernel's own choice is from the second GiB, which translated code can address directly. */
long gate_map(GateCall *call) {
    if (!keeps_low || call->arguments[3] & (MAP_FIXED | MAP_FIXED_NOREPLACE))
        return gate_call_kernel(call);
    GateCall low = *call;
    low.arguments[3] |= MAP_32BIT;
    long result = gate_call_kernel(&low);
    return result == -ENOMEM ? map_in_any_gap(*call) : result;
}

long host_map(size_t size, int protection) {
    return gate_map(&(GateCall){
        SYS_mmap, {0, (long)size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1}, 0});
}

long gate_remap(GateCall *call) {
    const long *argument = call->arguments;
    if (!keeps_low || argument[3] != MREMAP_MAYMOVE)
        return gate_call_kernel(call);
    if ((uint64_t)argument[0] + argument[2] <= highest || argument[2] <= argument[1]) {
        long in_place = RAW_SYSCALL(SYS_mremap, argument[0], argument[1], argument[2]);
        if (in_place != -ENOMEM)
            return in_place;
    }
    long room = host_map(argument[2], PROT_NONE);
    if (syscall_failed(room))
        return room;
    long moved = RAW_SYSCALL(SYS_mremap, argument[0], argument[1], argument[2],
                             MREMAP_MAYMOVE | MREMAP_FIXED, room);
    if (syscall_failed(moved))
        RAW_SYSCALL(SYS_munmap, room, argument[2]);
    return moved;
}
