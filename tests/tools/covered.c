/* Lines that run and lines that do not, in a hot loop, a thread, a child and around a crash. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int total, *volatile nowhere;

void never_called(void) {
    total = -1;
}

static void *in_thread(void *unused) {
    total += 2;
    return NULL;
}

static void leave(int unused) {
    _exit(0);
}

static void hot_loop(void) {
    for (int i = 0; i < 100000; i++) {
        if (i == 99990)
            total += 3; /* long after the loop first ran */
        if (i < 0)
            total += 4;
        switch (i % 3) {
        case 0:
            total++;
            break;
        case 7:
            total--;
            break;
        default:
            total += 5;
        }
    }
}

int main(int argc, char **argv) {
    const char *scene = argc > 1 ? argv[1] : "";
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    hot_loop();
    if (!strcmp(scene, "handled"))
        signal(SIGSEGV, leave);
    if (!strcmp(scene, "overrun")) {
        for (volatile char *next = sbrk(64);; next++) {
            *next = 0;
            total++; /* behind the store */
        }
    }
    if (!strcmp(scene, "crash") || !strcmp(scene, "handled")) {
        total = 6;        /* before the crash */
        total = *nowhere; /* the crash */
        total = 7;        /* after the crash */
    }
    if (!strcmp(scene, "fork")) {
        if (fork() == 0)
            total = 8; /* in the child */
        else
            wait(NULL); /* in the parent */
    }
    if (!strcmp(scene, "exec"))
        execl("/bin/true", "true", NULL); /* the exec */
    printf("%d\n", total);
    return 0;
}
