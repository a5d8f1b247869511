/* Beats on its first and its last thread, with as many idle ones as the argument asks for. Each
 * line of input is answered with the longest silence of either since the last, in milliseconds. */
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { STACK_BYTES = 64 << 10, BEAT_MS = 1 };

static atomic_int longest_us;

static long long microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

static void beat(long long *last) {
    long long now = microseconds();
    int silence = (int)(now - *last), longest = longest_us;
    while (silence > longest && !atomic_compare_exchange_weak(&longest_us, &longest, silence))
        continue;
    *last = now;
}

static void *idle(void *unused) {
    pause();
    return NULL;
}

static void *keep_beating(void *unused) {
    for (long long last = microseconds(); !poll(NULL, 0, BEAT_MS);)
        beat(&last);
    abort();
}

int main(int argc, char **argv) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) - 1 : 0; left > 0; left--)
        if (pthread_create(&(pthread_t){0}, &attributes, left > 1 ? idle : keep_beating, NULL))
            return 1;
    for (long long last = microseconds();;) {
        int is_asked = poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, BEAT_MS);
        beat(&last);
        if (is_asked && read(STDIN_FILENO, &(char){0}, 1) != 1)
            return 0;
        if (is_asked)
            dprintf(STDOUT_FILENO, "%.1f\n", atomic_exchange(&longest_us, 0) / 1000.0);
    }
}
