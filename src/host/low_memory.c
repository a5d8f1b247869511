/* Keeps what libc maps below 4 GiB, for a tool that puts pointers into 32-bit integers or in a
 * process that the kernel started as a 32-bit one. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "host/gate.h"
#include "host/kernel.h"

/* Clear of where a 32-bit program has its own code and its stack. */
static const uint64_t lowest = 0x10000000, highest = 0xf0000000, step = 1 << 20;

enum { ANONYMOUS_MEMORY = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

static bool keeps_low, is_confined;

void host_keep_memory_low(void) {
    keeps_low = true;
}

bool host_keeps_memory_low(void) {
    return keeps_low;
}

void host_confine_memory(void) {
    keeps_low = is_confined = true;
}

/* The 64-bit call would choose a high address, and then refuse it. This one puts the memory among
 * the program's libraries, and so out of the way of its break. */
static long map_as_32_bit_program(const long *argument) {
    if ((uint64_t)argument[1] > UINT32_MAX)
        return -ENOMEM;
    if (argument[5] % PAGE_BYTES || (uint64_t)argument[5] / PAGE_BYTES > UINT32_MAX)
        return -EINVAL;
    return I386_RAW_SYSCALL(I386_MMAP2, (uint64_t)argument[0] > UINT32_MAX ? 0 : argument[0],
                            argument[1], argument[2], argument[3], argument[4],
                            argument[5] / PAGE_BYTES);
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

/* Wine's preloader maps over all below this range, and its first DLLs need the addresses above. The
 * kernel ignores a wish that is taken. */
static long wish_for_place(uint64_t size) {
    static const uint64_t start = 0x68000000, room = 0x7b000000 - 0x68000000;
    static uint64_t used;
    if (size > room)
        return 0;
    uint64_t offset = __atomic_fetch_add(&used, align_up(size, PAGE_BYTES), __ATOMIC_RELAXED);
    return offset + size <= room ? (long)(start + offset) : 0;
}

/* The kernel's own choice is from the second GiB, which translated code can address directly. */
long gate_map(GateCall *call) {
    if (!keeps_low || call->arguments[3] & (MAP_FIXED | MAP_FIXED_NOREPLACE))
        return gate_call_kernel(call);
    if (is_confined)
        return map_as_32_bit_program(call->arguments);
    GateCall low = *call;
    low.arguments[3] |= MAP_32BIT;
    if (!low.arguments[0])
        low.arguments[0] = wish_for_place(low.arguments[1]);
    long result = gate_call_kernel(&low);
    return result == -ENOMEM ? map_in_any_gap(*call) : result;
}

long host_map(size_t size, int protection) {
    return gate_map(&(GateCall){SYS_mmap, {0, (long)size, protection, ANONYMOUS_MEMORY, -1}, 0});
}

long host_map_anywhere(size_t size, int protection) {
    return is_confined ? host_map(size, protection)
                       : RAW_SYSCALL(SYS_mmap, 0, size, protection, ANONYMOUS_MEMORY, -1, 0);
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
