/* Threads that compute, sit in a signal handler, come and go, and block in every kind of call, all
 * under a fast timer and checking their own state. Each line of input is answered with "ok" once
 * the busy ones have advanced. At the end of input all threads are released and joined. */
#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("line %d: %s, errno %d\n", __LINE__, #condition, errno);                        \
            fflush(stdout);                                                                        \
            _exit(1);                                                                              \
        }                                                                                          \
    } while (0)

#ifdef __i386__
#define LAST_VECTOR "xmm7"
#else
#define LAST_VECTOR "xmm15"
#endif

enum { STACK_BYTES = 64 << 10, OWN_SIGNAL = 40 };

static atomic_bool ending;
static atomic_long rounds, rounds_in_handler, births, ticks;
static atomic_int threads_ready;
static atomic_int futex_word;
static int release[2]; /* readable at the end */
static __thread long own_number;

static void tick(int number) {
    ticks++;
}

/* Tools look for this one. */
__attribute__((noipa)) long landmark(long value) {
    return value + 1;
}

/* Keeps values in general, vector and x87 registers and in the carry flag through a long loop. */
static void hold_registers(uintptr_t seed) {
    uintptr_t count = 20000, kept = seed, from_vector, carry = 0;
    uint64_t from_x87 = seed;
    __asm__ volatile("movd %[kept], %%" LAST_VECTOR "; fildq %[x87]; stc\n"
                     "1: dec %[count]; jnz 1b\n"
                     "adc $0, %[carry]; movd %%" LAST_VECTOR ", %[vector]; fistpq %[x87]"
                     : [count] "+r"(count), [kept] "+r"(kept), [vector] "=r"(from_vector),
                       [x87] "+m"(from_x87), [carry] "+r"(carry)
                     :
                     : LAST_VECTOR, "cc");
    CHECK(kept == seed && from_vector == seed && from_x87 == seed && carry == 1);
}

static void compute(void) {
    const unsigned round_down = 0x3f80;
    __builtin_ia32_ldmxcsr(round_down);
    sigset_t timer;
    sigemptyset(&timer);
    sigaddset(&timer, SIGALRM);
    pthread_sigmask(SIG_UNBLOCK, &timer, NULL);
    for (long round = 0; !ending; rounds = round = landmark(round)) {
        hold_registers(round * 77 + 5);
        CHECK(__builtin_ia32_stmxcsr() == round_down);
        if (round % 8 == 0)
            usleep(300);
    }
    pthread_sigmask(SIG_BLOCK, &timer, NULL);
}

static void linger(int number) {
    for (stack_t stack; !ending; rounds_in_handler++) {
        CHECK(!sigaltstack(NULL, &stack) && stack.ss_flags == SS_ONSTACK);
        CHECK(!usleep(2000));
    }
}

static void stay_in_handler(void) {
    sigset_t set, old;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    pthread_sigmask(SIG_UNBLOCK, &set, &old);
    raise(SIGUSR1);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
}

static void *live_briefly(void *argument) {
    return argument;
}

static void breed(void) {
    for (pthread_t child; !ending; births++) {
        void *result;
        CHECK(!pthread_create(&child, NULL, live_briefly, release));
        CHECK(!pthread_join(child, &result) && result == release);
        CHECK(!usleep(2000));
    }
}

static void in_read(void) {
    char byte;
    CHECK(read(release[0], &byte, 1) == 0);
}

static void in_poll(void) {
    CHECK(poll(&(struct pollfd){release[0], POLLIN, 0}, 1, 1000000) == 1);
}

/* Through syscall(), whose code does not show the number. */
static void in_timed_futex(void) {
    CHECK(!syscall(SYS_futex, &futex_word, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){1000, 0}) ||
          errno == EAGAIN);
}

static int epoll;

static void in_epoll(void) {
    struct epoll_event event;
    CHECK(epoll_wait(epoll, &event, 1, -1) == 1);
}

static void in_pselect_with_all_blocked(void) {
    sigset_t all;
    fd_set readable;
    sigfillset(&all);
    FD_ZERO(&readable);
    FD_SET(release[0], &readable);
    CHECK(pselect(release[0] + 1, &readable, NULL, NULL, NULL, &all) == 1);
}

static void in_wait_for_any_signal(void) {
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGALRM);
    CHECK(sigwaitinfo(&all, NULL) == SIGUSR2);
}

static void (*const jobs[])(void) = {
    in_wait_for_any_signal,      compute,        stay_in_handler, breed, in_read, in_poll, in_epoll,
    in_pselect_with_all_blocked, in_timed_futex,
};
enum { JOBS = sizeof jobs / sizeof *jobs };

/* What the kernel keeps for a thread. */
typedef struct {
    sigset_t mask;
    stack_t stack;
    void *robust_list;
    uint64_t tid_address; /* the kernel writes a word of its own size */
    size_t robust_bytes;
} KernelState;

static KernelState kernel_state(void) {
    KernelState state;
    memset(&state, 0, sizeof state);
    pthread_sigmask(SIG_BLOCK, NULL, &state.mask);
    sigaltstack(NULL, &state.stack);
    syscall(SYS_get_robust_list, 0, &state.robust_list, &state.robust_bytes);
    prctl(PR_GET_TID_ADDRESS, &state.tid_address);
    return state;
}

static KernelState take_own_state(long number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, OWN_SIGNAL + (int)number);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    CHECK(!sigaltstack(&(stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES}, NULL));
    own_number = number;
    return kernel_state();
}

static void check_own_state(long number, const KernelState *before) {
    KernelState now = kernel_state();
    CHECK(own_number == number && !memcmp(&now.mask, &before->mask, sizeof(uint64_t)));
    CHECK(now.stack.ss_sp == before->stack.ss_sp && now.stack.ss_size == before->stack.ss_size);
    CHECK(now.robust_list == before->robust_list && now.tid_address == before->tid_address);
}

static void *run_job(void *number) {
    KernelState before = take_own_state((long)number);
    threads_ready++;
    jobs[(long)number]();
    CHECK(ending);
    check_own_state((long)number, &before);
    return NULL;
}

static void await_progress(atomic_long *counter) {
    for (long start = *counter; *counter < start + 2;)
        CHECK(!usleep(500));
}

static bool has_handler(int number, void (*handler)(int)) {
    struct sigaction action;
    return !sigaction(number, NULL, &action) && action.sa_handler == handler;
}

int main(void) {
    pthread_t threads[JOBS];
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGALRM);
    sigaddset(&blocked, SIGUSR1);
    sigaddset(&blocked, SIGUSR2);
    sigaddset(&blocked, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    signal(SIGALRM, tick);
    signal(SIGILL, tick);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = linger, .sa_flags = SA_ONSTACK}, NULL);
    epoll = epoll_create1(0);
    CHECK(!pipe(release));
    CHECK(!epoll_ctl(epoll, EPOLL_CTL_ADD, release[0], &(struct epoll_event){.events = EPOLLIN}));
    for (long i = 0; i < JOBS; i++)
        CHECK(!pthread_create(&threads[i], NULL, run_job, (void *)i));
    KernelState before = take_own_state(JOBS);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    while (threads_ready < JOBS)
        usleep(500);

    for (char line[16]; fgets(line, sizeof line, stdin);) {
        await_progress(&rounds);
        await_progress(&rounds_in_handler);
        await_progress(&births);
        await_progress(&ticks);
        check_own_state(JOBS, &before);
        CHECK(has_handler(SIGALRM, tick) && has_handler(SIGILL, tick));
        CHECK(has_handler(SIGSEGV, SIG_DFL) && has_handler(SIGTERM, SIG_DFL));
        puts("ok");
        fflush(stdout);
    }
    CHECK(!ferror(stdin));
    ending = true;
    close(release[1]);
    futex_word = 1;
    syscall(SYS_futex, &futex_word, FUTEX_WAKE_PRIVATE, 1);
    pthread_kill(threads[0], SIGUSR2);
    for (int i = 0; i < JOBS; i++)
        CHECK(!pthread_join(threads[i], NULL));
    return 0;
}
