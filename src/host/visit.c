/* What the gate does besides in a process that hatpin has attached to. There the tool works for
 * someone outside, whose directory and streams it uses, and all memory has to be given back. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/gate.h"

static Ledger *ledger; /* null unless attached */
static atomic_flag ledger_lock;
static int directory = -1;
static char directory_link[48];

void host_begin_visit(int visitor_directory, Ledger *memory) {
    directory = visitor_directory;
    ledger = memory;
    snprintf(directory_link, sizeof directory_link, "/proc/thread-self/fd/%d", directory);
    host_gate_install();
}

static void lock_ledger(void) {
    while (atomic_flag_test_and_set(&ledger_lock))
        RAW_SYSCALL(SYS_sched_yield);
}

void visit_after_fork(void) {
    atomic_flag_clear(&ledger_lock);
}

void visit_prepare_tool_child(void) {
    if (ledger)
        RAW_SYSCALL(SYS_fchdir, directory);
}

static void edit_ledger(void (*edit)(Ledger *, uint64_t, uint64_t), uint64_t start, size_t size) {
    if (!ledger)
        return;
    lock_ledger();
    edit(ledger, start, align_up(start + size, PAGE_BYTES));
    atomic_flag_clear(&ledger_lock);
}

void host_memory_note(uint64_t start, size_t size) {
    edit_ledger(ledger_add, start, size);
}

void host_memory_forget(uint64_t start, size_t size) {
    edit_ledger(ledger_remove, start, size);
}

bool host_memory_is_noted(uint64_t address) {
    lock_ledger();
    bool is_noted = ledger_holds(ledger, address);
    atomic_flag_clear(&ledger_lock);
    return is_noted;
}

/* A fixed mapping replaces memory that has an owner already. */
static long serve_mmap(GateCall *call) {
    long start = gate_map(call);
    if (!syscall_failed(start) && !(call->arguments[3] & MAP_FIXED))
        host_memory_note(start, call->arguments[1]);
    return start;
}

static long serve_munmap(GateCall *call) {
    host_memory_forget(call->arguments[0], call->arguments[1]);
    return GATE_PASS;
}

static long serve_mremap(GateCall *call) {
    if (!host_memory_is_noted(call->arguments[0]))
        return GATE_PASS;
    host_memory_forget(call->arguments[0], call->arguments[1]);
    long start = gate_remap(call);
    bool failed = syscall_failed(start);
    host_memory_note(failed ? call->arguments[0] : start, call->arguments[failed ? 1 : 2]);
    return start;
}

/* Whoever attached may stop reading the tool's output, and the program must not die of that. */
static long serve_write(GateCall *original) {
    GateCall call = *original;
    int descriptor = (int)call.arguments[0];
    if (descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO)
        call.arguments[0] = (descriptor == STDOUT_FILENO ? stdout : stderr)->_fileno;
    const uint64_t broken_pipe = 1ul << (SIGPIPE - 1);
    uint64_t mask = 0, pending = 0;
    RAW_SYSCALL(SYS_rt_sigprocmask, SIG_BLOCK, &broken_pipe, &mask, sizeof mask);
    if (mask & broken_pipe)
        RAW_SYSCALL(SYS_rt_sigpending, &pending, sizeof pending);
    long result = gate_call_kernel(&call);
    /* A write that the reader leaves halfway raises the signal too, and gives a short count. */
    bool may_have_raised =
        result == -EPIPE || (call.number == SYS_write && result < call.arguments[2]);
    if (may_have_raised && !(pending & broken_pipe))
        RAW_SYSCALL(SYS_rt_sigtimedwait, &broken_pipe, NULL, &(struct timespec){0}, sizeof mask);
    if (!(mask & broken_pipe))
        RAW_SYSCALL(SYS_rt_sigprocmask, SIG_UNBLOCK, &broken_pipe, NULL, sizeof mask);
    return result;
}

static long serve_getcwd(GateCall *call) {
    char *path = guest_pointer(call->arguments[0]);
    long length = RAW_SYSCALL(SYS_readlink, directory_link, path, call->arguments[1]);
    if (length < 0 || length == call->arguments[1])
        return length < 0 ? length : -ERANGE;
    path[length] = 0;
    return length + 1;
}

static long serve_chdir(GateCall *call) {
    bool by_path = call->number == SYS_chdir;
    long opened =
        RAW_SYSCALL(SYS_openat, by_path ? directory : call->arguments[0],
                    by_path ? call->arguments[0] : (long)".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (opened < 0)
        return opened;
    long result = gate_replace(&(GateCall){SYS_dup3, {opened, directory, O_CLOEXEC}, NULL});
    RAW_SYSCALL(SYS_close, opened);
    return result < 0 ? result : 0;
}

/* A bit for each argument that is a path, and one for each that is the directory of a path. */
#define PATH(index) (1u << (index))
#define BASE(index) (0x100u << (index))

static unsigned path_arguments(long number) {
    switch (number) {
    case SYS_open:
    case SYS_creat:
    case SYS_stat:
    case SYS_lstat:
    case SYS_statfs:
    case SYS_access:
    case SYS_readlink:
    case SYS_mkdir:
    case SYS_rmdir:
    case SYS_unlink:
    case SYS_chmod:
    case SYS_chown:
    case SYS_truncate:
        return PATH(0);
    case SYS_symlink:
        return PATH(1);
    case SYS_rename:
    case SYS_link:
        return PATH(0) | PATH(1);
    case SYS_openat:
    case SYS_openat2:
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_faccessat:
    case SYS_faccessat2:
    case SYS_readlinkat:
    case SYS_mkdirat:
    case SYS_mknodat:
    case SYS_unlinkat:
    case SYS_fchmodat:
    case SYS_fchownat:
    case SYS_utimensat:
        return BASE(0);
    case SYS_symlinkat:
        return BASE(1);
    case SYS_renameat:
    case SYS_renameat2:
    case SYS_linkat:
        return BASE(0) | BASE(2);
    default:
        return 0;
    }
}

/* Works on a copy, since libc expects its registers back unchanged. */
static long serve_paths(GateCall *original) {
    GateCall call = *original;
    unsigned kinds = path_arguments(call.number);
    char rooted[2][sizeof directory_link + PATH_MAX];
    for (int i = 0; i < 3; i++) {
        const char *path = guest_pointer(call.arguments[i]);
        if (kinds & BASE(i) && (int)call.arguments[i] == AT_FDCWD)
            call.arguments[i] = directory;
        if (!(kinds & PATH(i)) || !path || !*path || *path == '/' || strlen(path) >= PATH_MAX)
            continue;
        stpcpy(stpcpy(stpcpy(rooted[i], directory_link), "/"), path);
        call.arguments[i] = (long)rooted[i];
    }
    GateServer *server = gate_usual_server(call.number);
    return server ? server(&call) : gate_call_kernel(&call);
}

GateServer *visit_server(long number) {
    if (!ledger)
        return NULL;
    switch (number) {
    case SYS_mmap:
        return serve_mmap;
    case SYS_munmap:
        return serve_munmap;
    case SYS_mremap:
        return serve_mremap;
    case SYS_write:
    case SYS_writev:
        return serve_write;
    case SYS_getcwd:
        return serve_getcwd;
    case SYS_chdir:
    case SYS_fchdir:
        return serve_chdir;
    default:
        return path_arguments(number) ? serve_paths : NULL;
    }
}
