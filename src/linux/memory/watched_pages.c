/* The kernel does not fault on a read-only page: the call fails, or stops short, and may have lost
 * data by then. Which arguments are buffers is not known for every call, so each one that points
 * into writable code is taken for a buffer, and the argument behind it for its length. */
#include "linux/memory/watched_pages.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include "core/code_map.h"
#include "core/code_watch.h"
#include "core/engine.h"
#include "core/system.h"
#include "linux/i386/i386.h"

enum { LONGEST_TRANSFER = 0x7ffff000, LARGEST_STRUCTURE = 1024, MOST_VECTORS = 1024 };

bool system_protect_code(GuestAddress start, GuestAddress end, bool protect) {
    return !RAW_SYSCALL(SYS_mprotect, start, end - start,
                        PROT_READ | PROT_EXEC | (protect ? 0 : PROT_WRITE));
}

static void release_buffer(GuestAddress start, uint64_t size) {
    if (start < PAGE_BYTES || !code_map_may_be_writable(start, start + size))
        return;
    engine_lock();
    code_map_stop_watching(align_down(start, PAGE_BYTES), align_up(start + size, PAGE_BYTES));
    engine_unlock();
}

static bool read_words(const Syscall *call, uint64_t *words, size_t count, GuestAddress from) {
    size_t bytes = syscall_word_bytes(call);
    for (size_t i = 0; i < count; i++) {
        words[i] = 0;
        if (!guest_read(&words[i], from + i * bytes, bytes))
            return false;
    }
    return true;
}

static void release_vectors(const Syscall *call, GuestAddress at, uint64_t count) {
    enum { BASE, LENGTH, WORDS };
    uint64_t vector[WORDS];
    for (uint64_t i = 0; i < count && i < MOST_VECTORS && read_words(call, vector, WORDS, at);
         i++, at += WORDS * syscall_word_bytes(call))
        release_buffer(vector[BASE], vector[LENGTH]);
}

static void release_messages(const Syscall *call, GuestAddress at, uint64_t count) {
    enum { NAME, NAME_BYTES, VECTORS, VECTOR_COUNT, CONTROL, CONTROL_BYTES, FLAGS, SPACING = 8 };
    uint64_t message[FLAGS];
    for (uint64_t i = 0; i < count && i < MOST_VECTORS && read_words(call, message, FLAGS, at);
         i++, at += SPACING * syscall_word_bytes(call)) {
        release_vectors(call, message[VECTORS], message[VECTOR_COUNT]);
        release_buffer(message[NAME], (uint32_t)message[NAME_BYTES]);
        release_buffer(message[CONTROL], message[CONTROL_BYTES]);
    }
}

static void release_arguments(const uint64_t *arguments) {
    for (int i = 0; i < 6; i++) {
        uint64_t size = i < 5 && arguments[i + 1] <= LONGEST_TRANSFER ? arguments[i + 1] : 0;
        release_buffer(arguments[i], size > LARGEST_STRUCTURE ? size : LARGEST_STRUCTURE);
    }
}

/* The old way to all socket calls, which has their arguments in memory. */
static void release_socket_call(const Syscall *call) {
    enum { RECEIVE_MESSAGE = 17, RECEIVE_MESSAGES = 19 };
    uint64_t which = call->arguments[0], arguments[6] = {0};
    read_words(call, arguments, COUNT_OF(arguments), call->arguments[1]);
    if (which == RECEIVE_MESSAGE || which == RECEIVE_MESSAGES)
        release_messages(call, arguments[1], which == RECEIVE_MESSAGE ? 1 : arguments[2]);
    release_arguments(arguments);
}

void watched_pages_prepare(const Syscall *call) {
    const uint64_t *arguments = call->arguments;
    if (!code_map_may_be_writable(0, UINT64_MAX))
        return;
    if (call->abi == SYSCALL_ABI_32 && call->i386_number == I386_SOCKETCALL) {
        release_socket_call(call);
        return;
    }
    switch (call->number) {
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_madvise:
    case SYS_write:
        return;
    case SYS_process_vm_writev:
        release_vectors(call, arguments[3], arguments[4]);
        return;
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_vmsplice:
    case SYS_process_vm_readv:
        release_vectors(call, arguments[1], arguments[2]);
        return;
    case SYS_recvmsg:
    case SYS_recvmmsg:
        release_messages(call, arguments[1],
                         call->number == SYS_recvmsg ? 1 : (uint32_t)arguments[2]);
        break;
    default:
        break;
    }
    release_arguments(arguments);
}

bool watched_pages_release_all(void) {
    engine_lock();
    bool any = !code_watch_is_idle();
    code_watch_stop(0, UINT64_MAX, false);
    engine_unlock();
    return any;
}

/* The lock is safe to take here: the thread was writing to guest memory, which the engine never
 * does in the middle of changing the cache. */
bool watched_pages_explain(const siginfo_t *fault, uint64_t error) {
    enum { BY_WRITE = 2 };
    GuestAddress address = (uintptr_t)fault->si_addr;
    if (fault->si_signo != SIGSEGV || fault->si_code != SEGV_ACCERR || !(error & BY_WRITE) ||
        !code_map_may_be_writable(address, address + 1))
        return false;
    engine_lock();
    bool allowed = code_map_traits(address) == (CODE_EXECUTABLE | CODE_WRITABLE);
    if (allowed)
        code_watch_note_write(address);
    engine_unlock();
    return allowed;
}
