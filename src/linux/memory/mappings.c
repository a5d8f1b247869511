/* Most of the calls themselves run without the engine lock, since they may wait for another guest
 * thread. So memory is forgotten before it goes and noted after it comes: in between, another
 * thread may be given the same addresses. Whatever is forgotten by mistake is discovered again. */
#include "linux/memory/mappings.h"

#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#include "core/code_map.h"
#include "core/code_watch.h"
#include "core/thread.h"
#include "host/host.h"
#include "linux/process.h"
#include "linux/restartable.h"

enum { ADVICE_DONTNEED_LOCKED = 24, ADVICE_GUARD_INSTALL = 102 };

static unsigned traits_of(uint64_t protection) {
    return (protection & PROT_EXEC ? CODE_EXECUTABLE : 0) |
           (protection & PROT_WRITE ? CODE_WRITABLE : 0);
}

static GuestAddress end_of(GuestAddress start, uint64_t size) {
    return align_up(start + size, PAGE_BYTES);
}

static void note(GuestAddress start, GuestAddress end, unsigned traits) {
    engine_lock();
    code_map_set(start, end, traits);
    rseq_forget(start, end);
    engine_unlock();
    host_memory_forget(start, end - start); /* in case the tool unmapped it behind libc's back */
}

void memory_note_code(GuestAddress start, GuestAddress end, int protection) {
    note(start, end, traits_of(protection));
}

/* The translator has to read what the guest runs. */
static void keep_code_readable(uint64_t *protection) {
    if (*protection & PROT_EXEC)
        *protection |= PROT_READ;
}

long handle_mmap(Syscall *call) {
    uint64_t size = call->arguments[1], protection = call->arguments[2], flags = call->arguments[3];
    /* This is how Wine unmaps, where it wants to keep the addresses reserved. */
    if (flags & MAP_FIXED && flags & MAP_ANONYMOUS && protection == PROT_NONE &&
        call->arguments[0] % PAGE_BYTES == 0)
        CALL_HOOK(unmapping, call->arguments[0], size);
    keep_code_readable(&call->arguments[2]);
    long start = syscall_pass(call);
    if (syscall_failed(start))
        return start;
    note(start, end_of(start, size),
         traits_of(protection) | (flags & MAP_SHARED ? CODE_SHARED : 0));
    uint64_t offset = call->arguments[5] * (call->abi == SYSCALL_ABI_32 ? PAGE_BYTES : 1);
    if (!(flags & MAP_ANONYMOUS) && protection & PROT_EXEC)
        rseq_note_mapping((int)call->arguments[4], start, offset);
    if (!(flags & MAP_ANONYMOUS))
        CALL_HOOK(file_mapped, start, size, (int)protection, (int)call->arguments[4], offset);
    return start;
}

long handle_munmap(Syscall *call) {
    GuestAddress start = call->arguments[0], end = end_of(start, call->arguments[1]);
    if (start % PAGE_BYTES || end <= start)
        return syscall_pass(call);
    CALL_HOOK(unmapping, start, end - start);
    note(start, end, 0);
    /* Having said so, the call must not be backed out of. */
    return RAW_SYSCALL(SYS_munmap, start, call->arguments[1]);
}

/* Holds the lock throughout, or a page could be watched, or given back, in the wrong protection. */
long handle_mprotect(Syscall *call) {
    GuestAddress start = call->arguments[0], end = end_of(start, call->arguments[1]);
    keep_code_readable(&call->arguments[2]);
    if (start % PAGE_BYTES)
        return syscall_pass(call);
    engine_lock();
    code_watch_stop(start, end, false);
    long result = RAW_SYSCALL(call->number, start, call->arguments[1], call->arguments[2],
                              call->arguments[3]);
    /* A call that fails may have changed a part. */
    code_map_protect(start, end, result ? 0 : traits_of(call->arguments[2]));
    engine_unlock();
    return result;
}

long handle_mremap(Syscall *call) {
    GuestAddress old = call->arguments[0];
    engine_lock();
    unsigned traits = code_map_traits(old);
    if (traits && old % PAGE_BYTES == 0)
        code_map_set(old, end_of(old, call->arguments[1]), 0);
    engine_unlock();
    long start = syscall_pass(call);
    if (!syscall_failed(start))
        note(start, end_of(start, call->arguments[2]), traits);
    else if (traits & CODE_SHARED && old % PAGE_BYTES == 0)
        note(old, end_of(old, call->arguments[1]), CODE_SHARED);
    return start;
}

long handle_madvise(Syscall *call) {
    int advice = (int)call->arguments[2];
    long result = syscall_pass(call);
    if (advice == MADV_DONTNEED || advice == MADV_FREE || advice == MADV_REMOVE ||
        advice == ADVICE_DONTNEED_LOCKED || advice == ADVICE_GUARD_INSTALL) {
        engine_lock();
        code_map_changed(call->arguments[0], end_of(call->arguments[0], call->arguments[1]));
        engine_unlock();
    }
    return result;
}

long handle_shmat(Syscall *call) {
    long start = syscall_pass(call);
    struct shmid_ds segment = {0};
    if (!syscall_failed(start) && !RAW_SYSCALL(SYS_shmctl, call->arguments[0], IPC_STAT, &segment))
        note(start, end_of(start, segment.shm_segsz), CODE_SHARED);
    return start;
}

/* The call names no size, so all executable shared memory from there on is forgotten. */
long handle_shmdt(Syscall *call) {
    engine_lock();
    for (GuestAddress page = call->arguments[0];
         page % PAGE_BYTES == 0 && code_map_traits(page) & CODE_SHARED; page += PAGE_BYTES)
        code_map_protect(page, page + PAGE_BYTES, 0);
    engine_unlock();
    return syscall_pass(call);
}
