/* Every page that a child touches costs it a fault, and every page that the server writes between
 * two forks costs another. So all that can be is done once, when the process becomes a server. */
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fail.h"
#include "core/process.h"
#include "core/warming.h"
#include "linux/fork_server/fork_server.h"
#include "linux/thread/thread.h"
#include "linux/wine/wine.h"

enum {
    MISS_PIPE_BYTES = 1 << 20,
    MISSES_AT_ONCE = 128,
    /* Branch targets that share a table slot take turns in it, and in a child each first write to a
     * page is a fault. Until it has lost as much time without the table, it does not write. */
    UNRECORDED_LOOKUPS = 1 << 14,
};

static bool is_serving, is_child;
static bool is_alone;    /* no other thread of the guest's can hold a lock of libc's */
static bool is_warmed;   /* the tables have all that is translated */
static int miss_pipe[2]; /* not shared memory, which a guest's wild write could reach */

bool fork_server_is_serving(void) {
    return is_serving;
}

bool fork_server_is_child(void) {
    return is_child;
}

bool fork_server_has_company(void) {
    return threads_alive() > 1 || host_has_tool_threads();
}

const char *fork_server_obstacle(const Thread *thread) {
    if (thread_borrows_memory(thread))
        return "this process shares its parent's memory, as after vfork; call it elsewhere";
    return wine_is_guest() ? "a Windows process cannot be forked; use a Linux program" : NULL;
}

long fork_server_set_input(const void *bytes, size_t size) {
    long file = RAW_SYSCALL(SYS_memfd_create, "input"), result = file;
    for (size_t done = 0; done < size && result >= 0; done += result)
        result = RAW_SYSCALL(SYS_pwrite64, file, (const char *)bytes + done, size - done, done);
    if (result >= 0)
        result = RAW_SYSCALL(SYS_dup2, file, STDIN_FILENO);
    if (file > STDIN_FILENO)
        RAW_SYSCALL(SYS_close, file);
    return result;
}

bool fork_server_survives(siginfo_t *info, void *context) {
    void (*tool_handler)(int, void *, void *) = host_tool_handler(info->si_signo);
    if (tool_handler)
        tool_handler(info->si_signo, info, context);
    return tool_handler || !signal_ends_process(info->si_signo);
}

/* A full pipe drops the report, and the next child makes it again. */
static void send_miss(const Miss *miss) {
    RAW_SYSCALL(SYS_write, miss_pipe[1], miss, sizeof *miss);
}

static void open_miss_pipe(void) {
    int ends[2] = {-1, -1};
    long result = RAW_SYSCALL(SYS_pipe2, ends, O_NONBLOCK | O_CLOEXEC);
    if (result)
        fail(EXIT_HATPIN_FAILED, "the fork server cannot open a pipe; raise ulimit -n");
    RAW_SYSCALL(SYS_fcntl, ends[0], F_SETPIPE_SZ, MISS_PIPE_BYTES);
    for (int i = 0; i < 2; i++) {
        miss_pipe[i] = host_descriptor_hide(ends[i]);
        host_descriptor_hold(&miss_pipe[i]);
    }
}

static void warm_cache(Thread *thread) {
    Miss misses[MISSES_AT_ONCE];
    for (long size; (size = RAW_SYSCALL(SYS_read, miss_pipe[0], misses, sizeof misses)) > 0;) {
        engine_lock();
        warming_translate(thread, misses, size / sizeof *misses);
        engine_unlock();
        is_warmed = false;
    }
    if (!is_warmed) {
        engine_lock();
        warming_fill_tables();
        slim_cache();
        engine_unlock();
        is_warmed = true;
    }
}

/* SIGCHLD stays pending, for a wait with a time limit. */
static void take_signals(Thread *thread) {
    SignalState *state = signal_state(thread);
    signals_block_all_now();
    is_serving = true;
    signals_hand_actions_to_kernel(&(Actions){0}, SIGNAL_BIT(SIGCHLD));
    signals_requeue_all(state);
    thread_take_attention(thread, ATTEND_SIGNAL);
    signals_set_real_mask(SIGNAL_BIT(SIGCHLD));
}

static void give_signals_back(Thread *thread) {
    const Actions *actions = signal_state(thread)->actions;
    if (actions->of[SIGCHLD].handler || actions->of[SIGCHLD].flags || signal_is_watched(SIGCHLD))
        signals_take_actions_back(actions, SIGNAL_BIT(SIGCHLD));
    signals_set_real_mask(signal_state(thread)->mask & ~signals_never_blocked());
}

static void become_server(Thread *thread) {
    int depth = engine_unlock_all();
    threads_stop_patiently();
    engine_relock(depth + 1);
    is_alone = threads_alive() == 1 && !attachment;
    is_warmed = false;
    served_children_forget();
    warming_report_to(NULL);
    warming_start();
    engine_unlock();
    open_miss_pipe();
    slim_for_forks();
    take_signals(thread);
    guest_libc_survey(thread);
}

/* All that thread_survive_fork has to do where the thread had no company. */
static void take_new_ids(Thread *thread) {
    thread->parent_system_id = thread->system_id;
    thread->system_id = thread->process_id = (int)RAW_SYSCALL(SYS_getpid);
    process_note_system_id(thread->process_id);
    threads_forget_stop();
}

static void become_child(Thread *thread, bool was_alone) {
    int parent = thread->process_id;
    if (was_alone)
        take_new_ids(thread);
    else
        thread_survive_fork(thread);
    RAW_SYSCALL(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    if (RAW_SYSCALL(SYS_getppid) != parent)
        RAW_SYSCALL(SYS_kill, thread->process_id, SIGKILL);
    guest_libc_after_fork(thread);
    is_serving = false;
    is_child = true;
    thread->cpu.unrecorded_misses = UNRECORDED_LOOKUPS;
    warming_report_to(send_miss);
    give_signals_back(thread);
}

long fork_server_fork(Thread *thread) {
    enum { FLAGS = SIGCHLD | CLONE_CHILD_CLEARTID };
    if (!is_serving)
        become_server(thread);
    warm_cache(thread);
    bool needs_locks = !is_alone || host_has_tool_threads();
    if (needs_locks)
        engine_lock();
    long result = needs_locks ? host_fork(FLAGS, NULL, guest_libc_clear_tid())
                              : RAW_SYSCALL(SYS_clone, FLAGS, 0, NULL, guest_libc_clear_tid());
    if (result == 0)
        become_child(thread, !needs_locks);
    else if (result > 0)
        served_children_add((int)result);
    if (needs_locks)
        engine_unlock();
    return result;
}
