/* wineserver acts on the process from outside: it kills one that lingers, and writes its memory. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/options.h"
#include "core/code_map.h"
#include "core/engine.h"
#include "host/host.h"
#include "linux/wine/wine.h"

/* A process that Wine starts is given its connection. The first one makes its own, before any other
 * socket, and what it inherited cannot be close-on-exec. */
static int find_connection(void) {
    enum { SEARCHED_DESCRIPTORS = 1024 };
    static const char given[] = "WINESERVERSOCKET=";
    for (char **variable = options.environment; *variable; variable++)
        if (!strncmp(*variable, given, strlen(given)))
            return (int)strtol(*variable + strlen(given), NULL, 10);
    for (int descriptor = 0; descriptor < SEARCHED_DESCRIPTORS; descriptor++) {
        struct stat status = {0};
        if (!RAW_SYSCALL(SYS_fstat, descriptor, &status) && S_ISSOCK(status.st_mode) &&
            RAW_SYSCALL(SYS_fcntl, descriptor, F_GETFD) == FD_CLOEXEC &&
            !host_descriptor_is_private(descriptor))
            return descriptor;
    }
    return -1;
}

/* Wine closes the connection just before it exits, and half a second later the server sends
 * SIGKILL. A report may take longer. */
void wine_hold_server_connection(void) {
    host_descriptor_hide((int)RAW_SYSCALL(SYS_fcntl, find_connection(), F_DUPFD_CLOEXEC, 0));
}

/* WriteProcessMemory goes through the server even for the caller's own code, and the server's
 * ptrace ignores protection. The request's number changes with each release, but not its shape, and
 * mistaking another request for it only costs a translation. */
typedef struct {
    uint32_t number, data_bytes, reply_bytes, process;
    uint64_t address;
    uint8_t padding[40];
} WriteRequest;

static __thread Range requested_write;

static uint64_t vector_word(const Syscall *call, int index) {
    uint64_t word = 0;
    size_t bytes = syscall_word_bytes(call);
    return guest_read(&word, call->arguments[1] + index * bytes, bytes) ? word : 0;
}

static long handle_request(Syscall *call) {
    enum { REQUEST, REQUEST_BYTES, DATA, DATA_BYTES, VECTOR_COUNT = 2 };
    WriteRequest request;
    if (call->arguments[2] == VECTOR_COUNT && vector_word(call, REQUEST_BYTES) == sizeof request &&
        guest_read(&request, vector_word(call, REQUEST), sizeof request) &&
        request.data_bytes == vector_word(call, DATA_BYTES) &&
        request.address < UINT64_MAX - request.data_bytes)
        requested_write = (Range){request.address, request.address + request.data_bytes, true};
    return syscall_pass(call);
}

static long handle_reply(Syscall *call) {
    long result = syscall_pass(call);
    if (requested_write.value && result > 0) {
        requested_write.value = false;
        engine_lock();
        code_map_changed(requested_write.start, requested_write.end);
        engine_unlock();
    }
    return result;
}

SyscallHandler *wine_syscall_handler(long number) {
    if (!wine_is_guest())
        return NULL;
    return number == SYS_writev ? handle_request : number == SYS_read ? handle_reply : NULL;
}
