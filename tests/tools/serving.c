/* A process to attach to. It does what the first letter of each line says, and answers "ok". Build
 * it without optimisation. */
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// NOLINTBEGIN(clang-analyzer-*)
static void *volatile sink;
static void **small_holder, **large_holder, *to_free, *to_resize, *to_free_twice;
static sem_t asked, answered;
static void *_Atomic exchanged[4];

static void drop(void *block) {
    sink = block;
    sink = NULL;
}

/* The frames of later calls would hold old copies of lost pointers. */
static void wipe_stack(void) {
    char below[1 << 14];
    explicit_bzero(below, sizeof below);
}

/* Keeps blocks on its stack, and in a block of its own arena. */
static void *helper(void *unused) {
    void **holder = calloc(1, 64);
    for (void *volatile held __attribute__((unused));;) {
        sem_post(&answered);
        sem_wait(&asked);
        held = malloc(2001);
        *holder = malloc(2002);
        drop(malloc(2003));
        wipe_stack();
    }
}

/* Frees what other threads have allocated. */
static void *trade(void *unused) {
    for (unsigned i = 0;; i++)
        free(atomic_exchange(&exchanged[i % 4], malloc(i % 3 ? 40 : 2000)));
}

/* Keeps moving a block that holds the only pointers to others. */
static void *resize(void *unused) {
    void **holder = calloc(1, 1 << 18);
    for (unsigned i = 0;; i++) {
        char *behind = (char *)holder + malloc_usable_size(holder);
        void *wall = mmap(behind, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        holder = realloc(realloc(holder, 1 << 20), 1 << 18);
        munmap(wall, 1);
        free(holder[i % 64]);
        holder[i % 64] = malloc(4001);
    }
}

static void prepare(void) {
    pthread_t thread;
    small_holder = calloc(1, 32);
    large_holder = calloc(1, 1 << 20);
    to_free = malloc(100);
    to_resize = malloc(101);
    to_free_twice = malloc(102);
    drop(malloc(103));
    sem_init(&asked, 0, 0);
    sem_init(&answered, 0, 0);
    pthread_create(&thread, NULL, helper, NULL);
    sem_wait(&answered);
}

void keep_and_lose(int tag) {
    small_holder[0] = malloc(1001);
    large_holder[1000] = malloc(1002);
    free(to_free);
    drop(realloc(to_resize, 5003));
    void **freed_holder = malloc(600);
    freed_holder[50] = malloc(1004);
    drop(malloc(1005)); /* the plain leak */
    free(freed_holder);
    sem_post(&asked);
    sem_wait(&answered);
}

static void free_badly(void) {
    char *whole = malloc(3000);
    void *volatile inside = whole + 16;
    free(to_free_twice);
    free(to_free_twice);
    free(inside);
    free(whole);
}

int main(void) {
    pthread_t thread;
    prepare(); /* before the attach */
    for (char line[16]; fgets(line, sizeof line, stdin);) {
        if (*line == 'l')
            keep_and_lose(77);
        if (*line == 'f')
            free_badly(); /* asked for bad frees */
        for (int i = 0; *line == 't' && i < 3; i++)
            pthread_create(&thread, NULL, trade, NULL);
        if (*line == 'r')
            pthread_create(&thread, NULL, resize, NULL);
        wipe_stack();
        puts("ok");
        fflush(stdout);
    }
    return 0;
}
// NOLINTEND(clang-analyzer-*)
