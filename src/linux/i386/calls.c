/* Calls for memory, limits and exec whose arguments have another form in 32-bit programs. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "core/engine.h"
#include "linux/exec/exec.h"
#include "linux/i386/i386.h"
#include "linux/identity/identity.h"
#include "linux/memory/mappings.h"

/* The kernel takes a launched program for a 64-bit one, whose addresses go on past 4 GiB. */
long convert_mmap(Syscall *call) {
    if (engine_word_size() == 4 && call->arguments[0] + call->arguments[1] > I386_ADDRESS_LIMIT) {
        if (call->arguments[3] & (MAP_FIXED | MAP_FIXED_NOREPLACE))
            return -ENOMEM;
        call->arguments[0] = 0;
    }
    return handle_mmap(call);
}

/* The old call has its six arguments in memory, and its offset in bytes. */
long convert_old_mmap(Syscall *call) {
    uint32_t words[6];
    if (!guest_read(words, call->arguments[0], sizeof words))
        return -EFAULT;
    if (words[5] % PAGE_BYTES)
        return -EINVAL;
    words[5] /= PAGE_BYTES;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        call->arguments[i] = words[i];
    call->i386_number = I386_MMAP2;
    return convert_mmap(call);
}

long convert_ipc(Syscall *call) {
    enum { ATTACH = 21, DETACH = 22, I386_SHMAT = 397 };
    const uint64_t *given = call->arguments;
    if ((uint16_t)given[0] == DETACH)
        return handle_shmdt(WIDENED_CALL(call, shmdt, given[4]));
    if (given[0] != ATTACH)
        return syscall_pass(call);
    long start = handle_shmat(&(Syscall){
        call->thread, SYSCALL_ABI_32, SYS_shmat, {given[1], given[4], given[2]}, I386_SHMAT, NULL});
    if (syscall_failed(start))
        return start;
    return guest_write(given[3], &start, sizeof(uint32_t)) ? 0 : -EFAULT;
}

long convert_getrlimit(Syscall *call) {
    struct rlimit limit;
    long result =
        handle_getrlimit(WIDENED_CALL(call, getrlimit, call->arguments[0], (uintptr_t)&limit));
    if (result)
        return result;
    /* The older of the two calls has signed limits. */
    rlim_t most = call->number == SYS_getrlimit ? UINT32_MAX : INT32_MAX;
    uint32_t narrow[] = {MIN(limit.rlim_cur, most), MIN(limit.rlim_max, most)};
    return guest_write(call->arguments[1], narrow, sizeof narrow) ? 0 : -EFAULT;
}

static rlim_t widened_limit(uint32_t value) {
    return value == UINT32_MAX ? RLIM_INFINITY : value;
}

long convert_setrlimit(Syscall *call) {
    uint32_t narrow[2];
    if (!guest_read(narrow, call->arguments[1], sizeof narrow))
        return -EFAULT;
    struct rlimit limit = {widened_limit(narrow[0]), widened_limit(narrow[1])};
    return handle_setrlimit(WIDENED_CALL(call, setrlimit, call->arguments[0], (uintptr_t)&limit));
}

/* Copies up to `room` pointers, and returns how many there are with the null one, or 0 if they
 * cannot be read. */
static size_t widen_vector(GuestAddress *to, size_t room, GuestAddress vector) {
    for (size_t count = 0;; count++) {
        uint32_t word = 0;
        if (vector && !guest_read(&word, vector + count * sizeof word, sizeof word))
            return 0;
        if (count < room)
            to[count] = word;
        if (!word)
            return count + 1;
    }
}

long convert_exec(Syscall *call) {
    /* What a vfork child allocates stays behind in its parent. */
    enum { WORDS_ON_STACK = 4096 };
    Syscall wide = *call;
    wide.abi = SYSCALL_ABI_64;
    wide.i386_form = call;
    uint64_t *vectors = &wide.arguments[call->number == SYS_execveat ? 2 : 1];
    size_t first = widen_vector(NULL, 0, vectors[0]), second = widen_vector(NULL, 0, vectors[1]);
    if (!first || !second)
        return syscall_pass(call);
    GuestAddress on_stack[WORDS_ON_STACK];
    GuestAddress *words =
        first + second <= WORDS_ON_STACK ? on_stack : malloc((first + second) * sizeof *words);
    if (!words)
        return -ENOMEM;
    widen_vector(words, first, vectors[0]);
    widen_vector(words + first, second, vectors[1]);
    words[first - 1] = words[first + second - 1] = 0; /* another thread may have added to them */
    vectors[0] = (uintptr_t)words;
    vectors[1] = (uintptr_t)(words + first);
    long result = handle_exec(&wide);
    if (words != on_stack)
        free(words);
    return result;
}
