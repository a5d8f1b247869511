/* To the guest, the descriptors of engine and tool are not open. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "host/host.h"
#include "linux/identity/identity.h"

bool names_private_descriptor(const char *name) {
    int number = 0;
    for (const char *at = name; *at; at++) {
        if (*at < '0' || *at > '9' || number > INT_MAX / 100)
            return false;
        number = 10 * number + *at - '0';
    }
    return *name && host_descriptor_is_private(number);
}

long handle_descriptor(Syscall *call) {
    return host_descriptor_is_private((int)call->arguments[0]) ? -EBADF : syscall_pass(call);
}

static bool is_below_limit(int descriptor) {
    struct rlimit limit = {0};
    RAW_SYSCALL(SYS_getrlimit, RLIMIT_NOFILE, &limit);
    return (rlim_t)descriptor < limit.rlim_cur;
}

long handle_dup_onto(Syscall *call) {
    int target = (int)call->arguments[1];
    /* A vfork child has its own table, but would move its parent's record of the number. */
    if (host_descriptor_is_private(target) &&
        (!is_below_limit(target) || thread_borrows_memory(call->thread) ||
         !host_descriptor_vacate(target)))
        return -EBADF;
    return handle_descriptor(call);
}

long handle_close_range(Syscall *call) {
    unsigned first = call->arguments[0], last = call->arguments[1], flags = call->arguments[2];
    /* An empty range has the kernel check the flags, and unshare the table if asked to. */
    long result = first > last ? -EINVAL : RAW_SYSCALL(SYS_close_range, ~0u, ~0u, flags);
    while (result == 0) {
        unsigned kept = host_descriptor_next_private(first);
        if (kept == ~0u || kept > last)
            return RAW_SYSCALL(SYS_close_range, first, last, flags);
        if (kept > first)
            result = RAW_SYSCALL(SYS_close_range, first, kept - 1, flags);
        if (kept == last)
            break;
        first = kept + 1;
    }
    return result;
}

static bool lists_own_descriptors(int directory) {
    GuestPath path = {.directory = directory, .name = path.text};
    return exe_link_is_among(&path, "../fd");
}

/* Returns the new size. The old kind of entry starts with two words, and has no type before its
 * name. */
static size_t drop_private_entries(const Syscall *call, size_t size) {
    int directory = (int)call->arguments[0];
    char *entries = guest_pointer(call->arguments[1]);
    bool is_old_kind = call->number == SYS_getdents;
    size_t length_at =
        is_old_kind ? 2 * syscall_word_bytes(call) : offsetof(struct dirent64, d_reclen);
    size_t name_at = length_at + sizeof(uint16_t) + !is_old_kind;
    for (size_t at = 0; at < size;) {
        char *entry = entries + at;
        uint16_t length;
        memcpy(&length, entry + length_at, sizeof length);
        if (length == 0 || length > size - at) /* another thread is writing to the buffer */
            break;
        if (!names_private_descriptor(entry + name_at)) {
            at += length;
        } else if (lists_own_descriptors(directory)) {
            size -= length;
            memmove(entry, entry + length, size - at);
        } else {
            break;
        }
    }
    return size;
}

long handle_getdents(Syscall *call) {
    for (;;) {
        long size = handle_descriptor(call);
        if (size <= 0)
            return size;
        size = (long)drop_private_entries(call, size);
        if (size) /* 0 would end the listing */
            return size;
    }
}
