/* Calls that look a path up. Only a few names in /proc need care, and the last component rules
 * nearly all paths out without a system call. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>

#include "core/engine.h"
#include "host/host.h"
#include "linux/identity/identity.h"

bool guest_path_read(GuestPath *path, int directory, GuestAddress address) {
    long length = guest_read_string(path->text, address, PATH_MAX);
    if (length < 0)
        return false;
    char *slash = memrchr(path->text, '/', length);
    path->name = slash ? slash + 1 : path->text;
    path->directory = directory;
    return true;
}

static bool opens(long number) {
    return number == SYS_open || number == SYS_openat || number == SYS_openat2;
}

static bool examines_link_itself(const Syscall *call) {
    return call->number == SYS_lstat ||
           (call->number == SYS_newfstatat && call->arguments[3] & AT_SYMLINK_NOFOLLOW) ||
           (call->number == SYS_statx && call->arguments[2] & AT_SYMLINK_NOFOLLOW);
}

static long look_up(Syscall *call, int directory, uint64_t *address) {
    GuestPath path;
    if (!guest_path_read(&path, directory, *address))
        return syscall_pass(call);
    if (path.text[0] != '/' && host_descriptor_is_private(directory))
        return -EBADF;
    /* ../fd serves for both fd and fdinfo. */
    if (names_private_descriptor(path.name) && exe_link_is_among(&path, "../fd"))
        return -ENOENT;

    uint64_t given = *address;
    if (!examines_link_itself(call) && exe_link_redirect(&path))
        *address =
            (uintptr_t)memmove(syscall_buffer(call, path.text), path.text, strlen(path.text) + 1);
    long result = syscall_pass(call);
    *address = given;
    if (result >= 0 && opens(call->number) && proc_file_may_differ(path.name))
        proc_file_correct(call->thread, &path, (int)result);
    return result;
}

long handle_path(Syscall *call) {
    return look_up(call, AT_FDCWD, &call->arguments[0]);
}

long handle_path_at(Syscall *call) {
    return look_up(call, (int)call->arguments[0], &call->arguments[1]);
}
