/* Stops threads, and lets them go so that they notice nothing. */
#include <errno.h>
#include <linux/rseq.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#include "base/fail.h"
#include "cli/attach/ptrace.h"
#include "cli/attach/restarted.h"

volatile int user_interrupted;

static sigset_t only_signal(int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

/* A thread that execs waits until we have reaped the others, those taken off our list included. */
static void reap_ended(const Halt *halt) {
    Numbers ids = target_threads(halt->target);
    for (size_t i = 0; i < ids.count; i++)
        if (thread_has_ended(ids.items[i]))
            waitpid(ids.items[i], NULL, __WALL | WNOHANG);
    free(ids.items);
}

int await_stop(const Halt *halt, int thread, bool may_be_interrupted) {
    const struct timespec patience = {.tv_nsec = 20000000};
    const sigset_t children = only_signal(SIGCHLD);
    const double eager_until = clock_seconds() + 0.0002;
    for (int status;;) {
        int found = waitpid(thread, &status, __WALL | WNOHANG);
        if (found)
            return found > 0 && WIFSTOPPED(status) ? status : WAIT_ENDED;
        if (may_be_interrupted && user_interrupted)
            return WAIT_INTERRUPTED;
        /* Most stops come sooner than a sleeper could be woken. */
        if (clock_seconds() < eager_until && !sched_yield())
            continue;
        if (sigtimedwait(&children, NULL, &patience) >= 0)
            continue;
        bool has_ended = thread_has_ended(thread);
        reap_ended(halt);
        if (has_ended)
            return WAIT_ENDED;
    }
}

int await_interrupt(const Halt *halt, int thread, bool may_be_interrupted) {
    int status;
    while ((status = await_stop(halt, thread, may_be_interrupted)) > 0 && !is_event_stop(status)) {
        trace(PTRACE_INTERRUPT, thread, 0, 0);
        trace(PTRACE_CONT, thread, 0, WSTOPSIG(status) == SYSCALL_STOP ? 0 : WSTOPSIG(status));
    }
    return status;
}

static bool has_pending_fault(int thread) {
    siginfo_t queued[16] = {0};
    struct __ptrace_peeksiginfo_args range = {.nr = COUNT_OF(queued)};
    for (long count;
         (count = trace(PTRACE_PEEKSIGINFO, thread, (uintptr_t)&range, (uintptr_t)queued)) > 0;
         range.off += count)
        for (const siginfo_t *info = queued; info < queued + count; info++)
            if (is_fault(info) && !(get_mask(thread) & SIGNAL_BIT(info->si_signo)))
                return true;
    return false;
}

/* A stop overtakes the signal of a fault that came just before it. Left pending, that would hit
 * whatever code the thread is given next, so the thread first goes on into its handler. */
static int await_clean_stop(const Halt *halt, int thread) {
    for (;;) {
        int status = await_interrupt(halt, thread, !halt->first_is_borrowed);
        if (status <= 0 || WSTOPSIG(status) != SIGTRAP || !has_pending_fault(thread))
            return status;
        trace(PTRACE_CONT, thread, 0, 0);
    }
}

/* The kernel would abort a restartable sequence only if the thread resumed inside it. */
static void abort_sequence(const Target *target, Tracee *tracee) {
    struct __ptrace_rseq_configuration configuration = {0};
    struct rseq_cs section;
    GuestAddress current = 0;
    trace(PTRACE_GET_RSEQ_CONFIGURATION, tracee->id, sizeof configuration,
          (uintptr_t)&configuration);
    tracee->rseq_area = configuration.rseq_abi_pointer;
    if (tracee->rseq_area &&
        target_read(target, &current, tracee->rseq_area + offsetof(struct rseq, rseq_cs),
                    sizeof current) &&
        current && target_read(target, &section, current, sizeof section) &&
        tracee->registers.rip - section.start_ip < section.post_commit_offset)
        tracee->registers.rip = section.abort_ip;
}

static bool is_held(const Halt *halt, int id) {
    for (size_t i = 0; i < halt->count; i++)
        if (halt->threads[i].id == id)
            return true;
    return false;
}

/* A thread may take any time to stop, as in vfork. Ctrl-C ends that wait as long as nothing is
 * borrowed, since the kernel then lets all threads go as they are. */
static void settle(Halt *halt, size_t from) {
    size_t kept = from;
    bool gives_up = false;
    for (size_t i = from; i < halt->count; i++) {
        Tracee tracee = halt->threads[i];
        int status = await_clean_stop(halt, tracee.id);
        gives_up |= status == WAIT_INTERRUPTED;
        if (status <= 0 || trace(PTRACE_GETREGS, tracee.id, 0, (uintptr_t)&tracee.registers))
            continue;
        halt->job_is_stopped |= WSTOPSIG(status) != SIGTRAP;
        tracee.mask = get_mask(tracee.id);
        undo_interruption(halt->target, &tracee.registers);
        abort_sequence(halt->target, &tracee);
        trace(PTRACE_SETREGS, tracee.id, 0, (uintptr_t)&tracee.registers);
        halt->threads[kept++] = tracee;
    }
    halt->count = kept;
    if (gives_up)
        fail(EXIT_HATPIN_FAILED, "interrupted while waiting for process %d to stop; it runs on",
             halt->target->id);
}

/* Set only while we are inside PTRACE_SEIZE, so the handler may call anything. */
static const Halt *volatile seizing;

static void reap_while_seizing(int number) {
    (void)number;
    if (seizing)
        reap_ended(seizing);
}

/* PTRACE_SEIZE waits for an exec that is under way, and that exec for us to reap the threads that
 * we hold. The kernel restarts the call after any signal, so only a handler can break the circle.
 */
static void reap_periodically(bool is_on) {
    const struct timeval period = {.tv_usec = is_on ? 20000 : 0};
    const sigset_t alarm = only_signal(SIGALRM);
    sigaction(SIGALRM,
              &(struct sigaction){.sa_handler = reap_while_seizing, .sa_flags = SA_RESTART}, NULL);
    sigprocmask(SIG_UNBLOCK, &alarm, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

/* A first thread that another's exec has ended refuses too, and its id then passes to that other.
 * So one refusal proves nothing. */
static long seize_in_turn(const Halt *halt, int id) {
    const double patience_seconds = 2, poll_seconds = 0.002;
    double deadline = halt->waits_its_turn ? clock_seconds() + patience_seconds : 0;
    for (bool is_retry = false;; is_retry = true, nap(poll_seconds)) {
        seizing = halt;
        long result = trace(PTRACE_SEIZE, id, 0, PTRACE_O_TRACESYSGOOD);
        seizing = NULL;
        if (result != -EPERM || (is_retry && clock_seconds() > deadline) || thread_has_ended(id))
            return result;
    }
}

static void seize(Halt *halt, int id, size_t first_unsettled) {
    const sigset_t children = only_signal(SIGCHLD);
    if (!halt->count) {
        signal(SIGCHLD, SIG_DFL);
        sigprocmask(SIG_BLOCK, &children, NULL);
    }
    long result = seize_in_turn(halt, id);
    if (result && (result == -ESRCH || thread_has_ended(id)))
        return;
    if (result) {
        settle(halt, first_unsettled);
        halt_release(halt);
        target_refuse(halt->target, id, (int)-result);
    }
    trace(PTRACE_INTERRUPT, id, 0, 0);
    halt->threads = must_have(reallocarray(halt->threads, halt->count + 1, sizeof(Tracee)));
    halt->threads[halt->count++] = (Tracee){.id = id};
}

bool halt_thread(Halt *halt, int id) {
    size_t before = halt->count;
    seize(halt, id, before);
    settle(halt, before);
    return halt->count > before;
}

/* Threads that still run may start others, so the list is read until it has nothing new. */
void halt_all(Halt *halt) {
    for (bool found_new = true; found_new;) {
        size_t before = halt->count;
        Numbers ids = target_threads(halt->target);
        size_t left_alone = 0, wanted = 0;
        /* /proc is slow, so it is read before any of these stands still. */
        for (size_t i = 0; i < ids.count; i++) {
            if (is_held(halt, ids.items[i]))
                continue;
            if (thread_is_kernels(ids.items[i]))
                left_alone++;
            else
                ids.items[wanted++] = ids.items[i];
        }
        reap_periodically(true);
        for (size_t i = 0; i < wanted; i++)
            seize(halt, ids.items[i], before);
        reap_periodically(false);
        free(ids.items);
        found_new = halt->count > before;
        settle(halt, before);
        /* The kernel's listing stops short at a thread that ends meanwhile. */
        found_new |= status_number(halt->target->id, "Threads", 10) >
                     halt->count + left_alone + !is_held(halt, halt->target->id);
    }
    /* An exec that was under way has killed those that had stopped, and may not be over yet. */
    if (halt->count && trace(PTRACE_GETREGS, halt->threads[0].id, 0, (uintptr_t) & (Registers){0}))
        halt->count = 0;
    if (halt->count)
        halt->target->thread = halt->threads[0].id;
}

/* The first goes last, so a tracer that waits for it finds all threads free. */
void halt_let_go(Halt *halt) {
    for (size_t i = halt->count; i--;)
        trace(PTRACE_DETACH, halt->threads[i].id, 0, 0);
}

void halt_release(Halt *halt) {
    if (halt->first_is_borrowed)
        restore_borrowed(halt);
    halt_let_go(halt);
    for (size_t i = 0; i < halt->count; i++)
        free(halt->threads[i].vectors);
    free(halt->threads);
    *halt = (Halt){.target = halt->target};
}
