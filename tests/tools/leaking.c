/* Each scene loses or keeps blocks of telling sizes. Build it without optimisation. */
#include <alloca.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTBEGIN(clang-analyzer-*)
/* Larger blocks would now and then be hit by a random word of a 32-bit program. */
enum { MAPPED_FROM = 4096 };

static void *volatile sink;
static void *kept[5];
static __thread void *kept_by_thread;
static sem_t ready;

static void drop(void *block) {
    sink = block;
    sink = NULL;
}

static void *chain(size_t size, void *next) {
    void **node = malloc(size);
    *node = next;
    return node;
}

static void lose_each_kind(void) {
    void *aligned;
    drop(malloc(24));
    drop(calloc(3, 34));
    drop(realloc(malloc(8), 103));
    drop(realloc(sink, 104));
    drop(reallocarray(NULL, 5, 21));
    drop(memalign(64, 106));
    drop(aligned_alloc(64, 128));
    drop(valloc(108));
    drop(posix_memalign(&aligned, 32, 109) ? NULL : aligned);
    drop(strdup("eleven byte"));
    drop(malloc(3 * MAPPED_FROM));
    drop(malloc(0));
    for (int i = 0; i < 5; i++)
        drop(malloc(40));
    drop(chain(200, chain(201, chain(202, NULL))));
    void **ring = chain(300, NULL);
    *ring = chain(300, ring);
    free(chain(48, malloc(400)));
    drop(malloc(56)); /* the free space after it starts in its last word */
}

static void keep_each_way(void) {
    volatile size_t too_much = SIZE_MAX / 2 + 1;
    kept[0] = chain(500, chain(501, NULL));
    char *entered = malloc(502);
    kept[1] = entered + 100;
    kept[2] = malloc(503);
    drop(realloc(kept[2], too_much));
    drop(realloc(malloc(504), 0));
    kept_by_thread = malloc(505);
    void **mapped = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mapped = mremap(mapped, 4096, 1 << 20, MREMAP_MAYMOVE);
    mapped[100000] = malloc(506);
    int segment = shmget(IPC_PRIVATE, 4096, 0600);
    *(void **)shmat(segment, NULL, 0) = malloc(508);
    shmctl(segment, IPC_RMID, NULL);
    void **sparse = kept[4] = calloc(1 << 20, 64);
    sparse[1 << 20] = malloc(509);
    void **roomy = kept[3] = malloc(9);
    roomy[malloc_usable_size(roomy) / sizeof *roomy - 1] = malloc(507);
}

static void *churn(void *unused) {
    for (int i = 0; i < 20000; i++)
        free(realloc(malloc(i % 300), i % 500 + 1));
    drop(malloc(600));
    return NULL;
}

static void *hold(void *unused) {
    void *volatile held = malloc(601);
    sem_post(&ready);
    pause();
    return held;
}

static void threads(void) {
    pthread_t workers[4], holder;
    sem_init(&ready, 0, 0);
    pthread_create(&holder, NULL, hold, NULL);
    sem_wait(&ready);
    for (int i = 0; i < 4; i++)
        pthread_create(&workers[i], NULL, churn, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(workers[i], NULL);
}

static void free_badly(void) {
    void *volatile twice = malloc(700), *volatile whole = malloc(701), *volatile global = kept;
    void *volatile inside = (char *)whole + 16;
    free(twice); /* first free */
    free(twice); /* second free */
    free(inside);
    for (int i = 0; i < 3; i++)
        free(global);
    free(whole);
    puts("survived");
}

void *from_library(void) {
    return malloc(800); /* in the library */
}

static void use_library(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    drop(((void *(*)(void))dlsym(library, "from_library"))());
    dlclose(library);
}

static void fork_and_lose(void) {
    if (fork() == 0) {
        drop(malloc(900));
        return;
    }
    wait(NULL);
}

/* Copies of the pointer stay below the frame of the crash. */
static void lose_deep_down(void) {
    volatile char gap[256] = {0};
    drop(malloc(1000 + gap[0]));
}

static void crash(void) {
    void *volatile held = malloc(1001);
    free(chain(48, NULL));
    *(void *volatile *)sink = held;
}

static void leave(int unused) {
    exit(0);
}

/* The handler's stack lies above the frame that holds the block. */
static void exit_in_handler(stack_t stack) {
    void *volatile held = malloc(1200);
    sigaltstack(&stack, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = leave, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    free(held);
}

static void reuse_place_of_pointer(void) {
    void **node = malloc(64);
    node[5] = malloc(1300);
    free(node);
    kept[0] = realloc(sink, 64);
}

static void fan_out(int depth) {
    if (depth) {
        fan_out(depth - 1);
        fan_out(depth - 1);
    } else {
        free(malloc(1));
    }
}

int main(int argc, char **argv) {
    mallopt(M_TOP_PAD, 0);
    mallopt(M_MMAP_THRESHOLD, MAPPED_FROM);
    if (!strcmp(argv[1], "kinds"))
        keep_each_way(), lose_each_kind();
    if (!strcmp(argv[1], "threads"))
        threads();
    if (!strcmp(argv[1], "frees"))
        free_badly();
    if (!strcmp(argv[1], "library"))
        use_library(argv[2]);
    for (int i = 0; !strcmp(argv[1], "reload") && i < 3; i++)
        use_library(argv[2]);
    if (!strcmp(argv[1], "handler"))
        exit_in_handler((stack_t){.ss_sp = alloca(1 << 16), .ss_size = 1 << 16});
    if (!strcmp(argv[1], "reuse"))
        reuse_place_of_pointer();
    if (!strcmp(argv[1], "fork"))
        fork_and_lose();
    if (!strcmp(argv[1], "crash"))
        lose_deep_down(), crash();
    if (!strcmp(argv[1], "many_stacks"))
        fan_out(20), drop(malloc(1100));
    return 0;
}
// NOLINTEND(clang-analyzer-*)
