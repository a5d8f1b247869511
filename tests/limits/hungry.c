/* Takes all that it can get of threads or of memory, as its argument says. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_THREADS = 9000, STACK_BYTES = 1 << 16, CODE_BYTES = 1 << 20 };

static void *wait_for_ever(void *unused) {
    while (pause() < 0) {
    }
    return NULL;
}

static void take_threads(void) {
    int count = 1, error = 0;
    for (; count < MOST_THREADS && !error; count += !error) {
        pthread_t thread;
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, STACK_BYTES);
        pthread_attr_setguardsize(&attributes, 0);
        error = pthread_create(&thread, &attributes, wait_for_ever, NULL);
    }
    dprintf(1, "%d threads, then %s\n", count, strerrorname_np(error));
}

/* Then it runs much new code, in which each jump goes to the next, and so starts a trace. */
static void take_memory(void) {
    static const unsigned char jump[4] = {0xeb, 2}, leave[4] = {0xc3};
    char *code = mmap(NULL, CODE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code == MAP_FAILED)
        exit(1);
    for (int at = 0; at < CODE_BYTES; at += 4)
        memcpy(code + at, at + 4 < CODE_BYTES ? jump : leave, 4);
    mprotect(code, CODE_BYTES, PROT_READ | PROT_EXEC);
    for (size_t size = 1UL << 30; size >= 4096; size /= 2)
        while (mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) {
        }
    write(1, "full\n", 5);
    ((void (*)(void))code)();
}

int main(int argc, char **argv) {
    if (!strcmp(argv[1], "threads"))
        take_threads();
    else
        take_memory();
    _exit(0);
}
