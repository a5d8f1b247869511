/* Which of libc's system calls the gate serves. It runs in the middle of libc, with any of its
 * locks held, so the servers use raw system calls only. */
#include "host/gate.h"

#include <gnu/libc-version.h>
#include <link.h>
#include <malloc.h>
#include <sys/syscall.h>

enum { MALLOC_ARENAS = 4, SYSCALL_INSTRUCTION_BYTES = 2 };

_Static_assert(sizeof(GateCall) == 8 * 8, "entry.S pushes eight words");

__thread bool host_thread_runs_guest;

extern void *__curbrk; /* NOLINT: libc's idea of the break */

void host_start(void) {
    /* sbrk now finds that any growth would overflow, without asking the kernel, and malloc turns
     * to mmap. */
    __curbrk = guest_pointer(UINT64_MAX);
    mallopt(M_ARENA_MAX, MALLOC_ARENAS); /* each reserves 64 MiB of the guest's address space */
    host_thread_runs_guest = true;
}

static long refuse_brk(GateCall *call) {
    (void)call;
    return (long)__curbrk;
}

/* For calls that need only to be seen, because a vfork child may make them first. */
static long pass(GateCall *call) {
    (void)call;
    return GATE_PASS;
}

GateServer *gate_usual_server(long number) {
    switch (number) {
    case SYS_open:
    case SYS_openat:
    case SYS_openat2:
    case SYS_creat:
    case SYS_dup:
    case SYS_socket:
    case SYS_accept:
    case SYS_accept4:
    case SYS_epoll_create:
    case SYS_epoll_create1:
    case SYS_eventfd2:
    case SYS_timerfd_create:
    case SYS_inotify_init:
    case SYS_inotify_init1:
    case SYS_memfd_create:
    case SYS_pidfd_open:
    case SYS_perf_event_open:
        return gate_open;
    case SYS_pipe:
    case SYS_pipe2:
    case SYS_socketpair:
        return gate_open_pair;
    case SYS_fcntl:
        return gate_fcntl;
    case SYS_dup2:
    case SYS_dup3:
        return gate_replace;
    case SYS_close:
        return gate_close;
    case SYS_prlimit64:
        return gate_limit;
    case SYS_rt_sigaction:
        return gate_sigaction;
    case SYS_rt_sigprocmask:
        return gate_sigprocmask;
    case SYS_clone:
    case SYS_clone3:
    case SYS_fork:
    case SYS_vfork:
        return gate_clone;
    case SYS_set_robust_list:
        return gate_set_robust_list;
    case SYS_execve:
    case SYS_execveat:
        return pass;
    case SYS_mmap:
        return host_keeps_memory_low() ? gate_map : NULL;
    case SYS_mremap:
        return host_keeps_memory_low() ? gate_remap : NULL;
    case SYS_brk:
        return refuse_brk;
    default:
        return NULL;
    }
}

static GateServer *server_for(long number) {
    GateServer *server = visit_server(number);
    return server ? server : gate_usual_server(number);
}

bool gate_wants(long number) {
    return server_for(number);
}

long gate_call_kernel(const GateCall *call) {
    const long *argument = call->arguments;
    return raw_syscall6(call->number, argument[0], argument[1], argument[2], argument[3],
                        argument[4], argument[5]);
}

void host_gate(GateCall *call) {
    GateServer *server = server_for(call->number);
    if (!server || (gate_in_tool_child() && server != refuse_brk))
        return;
    long result = server(call);
    if (result == GATE_PASS)
        return;
    call->number = result;
    call->resume += SYSCALL_INSTRUCTION_BYTES;
}

void host_gate_install(void) {
    static bool installed;
    if (installed)
        return;
    installed = true;
    thread_blocks_note_engine_modules();
    gate_redirect_library(gnu_get_libc_version()); /* a string that no one interposes */
    gate_redirect_library(guest_pointer(_r_debug.r_brk));
}
