/* Sets itself up as its argument says, and then answers each line of input with "ok". */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile int signals_seen;

static void see_signal(int number) {
    signals_seen++;
}

/* The parent leaves the streams to the child, and ends as it does. */
static void go_on_in_child(void) {
    int status, child = fork();
    if (child)
        exit(child < 0 || waitpid(child, &status, 0) != child || status);
}

static void try_new_handlers(void) {
    signals_seen = 0;
    for (int flags = 0; flags <= SA_SIGINFO; flags += SA_SIGINFO) {
        sigaction(SIGUSR2, &(struct sigaction){.sa_handler = see_signal, .sa_flags = flags}, NULL);
        raise(SIGUSR2);
    }
    if (signals_seen != 2)
        abort();
}

static void *answer(void *unused) {
    for (char line[16]; fgets(line, sizeof line, stdin);) {
        if (!strcmp(line, "fork\n"))
            go_on_in_child();
        if (!strcmp(line, "handle\n"))
            try_new_handlers();
        if (!strcmp(line, "trap\n"))
            raise(SIGTRAP);
        puts("ok");
        fflush(stdout);
    }
    exit(ferror(stdin));
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void do_nothing(int number) {
}

static int install_filter(void) {
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow});
}

/* Leaves a hole that holds some of the engine's libraries, and room for the rest far away. */
static int scatter(void) {
    const size_t hole = 8 << 20, distance = (sizeof(void *) == 8 ? 8ull : 2ull) << 30;
    char *span =
        mmap(NULL, distance, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return span == MAP_FAILED || munmap(span + distance - 2 * hole, hole);
}

static void *wait_for_ever(void *unused) {
    pause();
    abort();
}

static int start_crowd(void) {
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes) || pthread_attr_setstacksize(&attributes, 64 << 10);
    for (int i = 1; i < 100 && !error; i++)
        error = pthread_create(&(pthread_t){0}, &attributes, wait_for_ever, NULL);
    return error;
}

static sigjmp_buf before_fault;

static void go_back(int number) {
    siglongjmp(before_fault, 1);
}

static void *fault_for_ever(void *address) {
    signal(SIGSEGV, go_back);
    sigsetjmp(before_fault, 1);
    *(volatile int *)address = 1;
    abort();
}

static int set_up(const char *how) {
    pthread_t thread;
    signal(SIGTRAP, see_signal);
    if (!strcmp(how, "crowded"))
        return start_crowd();
    if (!strcmp(how, "faulting"))
        return pthread_create(&thread, NULL, fault_for_ever, NULL);
    if (!strcmp(how, "filtered"))
        return install_filter();
    if (!strcmp(how, "scattered"))
        return scatter();
    if (!strcmp(how, "private"))
        return prctl(PR_SET_DUMPABLE, 0);
    if (!strcmp(how, "jailed"))
        return chroot(".");
    if (!strcmp(how, "full"))
        return setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3});
    if (!strcmp(how, "small"))
        return setrlimit(RLIMIT_AS, &(struct rlimit){64 << 20, 64 << 20});
    if (!strcmp(how, "ring"))
        return syscall(SYS_io_uring_setup, 1,
                       &(struct io_uring_params){.flags = IORING_SETUP_SQPOLL}) < 0;
    if (!strcmp(how, "headless") && !pthread_create(&thread, NULL, answer, NULL))
        pthread_exit(NULL);
    return strcmp(how, "plain");
}

static long make_waiting_call(const char *name) {
    const struct timespec limit = {1, 500000000};
    if (!strcmp(name, "poll"))
        return poll(NULL, 0, 1500);
    if (!strcmp(name, "clock_nanosleep"))
        return nanosleep(&limit, NULL);
    if (!strcmp(name, "nanosleep"))
        return syscall(SYS_nanosleep, &limit, NULL);
    if (!strcmp(name, "futex"))
        return syscall(SYS_futex, &signals_seen, FUTEX_WAIT_PRIVATE, 0, &limit);
    return pause();
}

/* Says "waiting", and then how the call ended. */
static void wait_once(const char *call) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    double start = now();
    dprintf(STDOUT_FILENO, "waiting\n");
    int result = (int)make_waiting_call(call);
    const char *error = result ? strerrorname_np(errno) : "-";
    dprintf(STDOUT_FILENO, "%d %s %f\n", result, error, now() - start);
}

int main(int argc, char **argv) {
    if (!strcmp(argv[1], "wait"))
        wait_once(argv[2]);
    else if (set_up(argv[1]))
        return 2;
    answer(NULL);
}
