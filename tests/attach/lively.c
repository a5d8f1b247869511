/* Keeps doing what its argument says, and aborts if that ever goes wrong. Meanwhile it answers each
 * line of input with "ok". */
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static void start(void *(*work)(void *)) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, NULL) || pthread_detach(thread))
        abort();
}

static void *spawn_for_ever(void *unused) {
    for (int child, status;;)
        if (posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){"true", NULL}, NULL) ||
            waitpid(child, &status, 0) != child || status)
            abort();
}

static void *read_any_signal(void *unused) {
    sigset_t all;
    struct signalfd_siginfo info;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    exit(2 + (read(signalfd(-1, &all, 0), &info, sizeof info) < 0));
}

static pthread_t receiver;
static atomic_int received;

static void receive(int number, siginfo_t *info, void *context) {
    if (info->si_value.sival_int != received++)
        abort();
    for (volatile int i = 0; i < 20000; i++) /* so that the queue is seldom empty */
        continue;
}

/* Each thread queues some numbered signals, and then hands over to a new one. */
static void *queue_signals(void *unused) {
    enum { PER_THREAD = 20, MOST_PENDING = 200 };
    static int sent;
    for (int i = 0; i < PER_THREAD && sent - received < MOST_PENDING; i++)
        sent += !pthread_sigqueue(receiver, SIGRTMIN, (union sigval){.sival_int = sent});
    usleep(300);
    start(queue_signals);
    return NULL;
}

int main(int argc, char **argv) {
    receiver = pthread_self();
    sigaction(SIGRTMIN,
              &(struct sigaction){.sa_sigaction = receive, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    start(!strcmp(argv[1], "spawning")  ? spawn_for_ever
          : !strcmp(argv[1], "reading") ? read_any_signal
                                        : queue_signals);
    for (char line[16]; fgets(line, sizeof line, stdin);)
        dprintf(STDOUT_FILENO, "ok\n");
    return ferror(stdin);
}
