/* Scenes for the tools that count and trace, chosen by the first argument. */
#include <alloca.h>
#include <dlfcn.h>
#include <immintrin.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define WHOLE __attribute__((noipa))
#define NO_TAIL_CALL __asm__ volatile("")

#ifdef __i386__
#define IN_REGISTER __attribute__((regparm(1)))
#define ARGUMENT "%eax"
#else
#define IN_REGISTER
#define ARGUMENT "%rdi"
#endif

/* spin(n) runs 2n + 1 instructions. load(p) runs 5, of which the third reads p. */
IN_REGISTER void spin(long rounds);
IN_REGISTER void load(const void *address);
void oddly_named(void) __asm__("\"<a>&\\\\'\033[2J;\377\"");
__asm__(".type spin, @function\n"
        "spin: dec " ARGUMENT "; jnz spin; ret\n"
        ".size spin, . - spin\n"
        ".type load, @function\n"
        "load: nop; nop; mov (" ARGUMENT "), %al; nop; ret\n"
        ".size load, . - load\n");

/* Falls through 400 functions of 100 instructions each. */
void much_code(void);
__asm__(".macro piece\n"
        ".type piece\\@, @function\n"
        "piece\\@: .rept 100; nop; .endr\n"
        ".size piece\\@, . - piece\\@\n"
        ".endm\n"
        "much_code: .rept 400; piece; .endr; ret\n");

WHOLE void oddly_named(void) {
    spin(100000);
    NO_TAIL_CALL;
}

WHOLE long add(long a, long b, long c) {
    return a + b + c;
}

WHOLE long by_tail_call(long a, long b) {
    return add(a, b, 7);
}

WHOLE long descend(long depth) {
    long sum = depth ? descend(depth - 1) : 0;
    NO_TAIL_CALL;
    return sum + 1;
}

WHOLE int compare(const void *a, const void *b) {
    return *(const char *)a - *(const char *)b;
}

WHOLE void calls(void) {
    static long (*volatile pointer)(long, long) = by_tail_call;
    char letters[] = "thequickbrownfox";
    for (long i = 1; i <= 3; i++)
        pointer(i, add(1, 2, i));
    descend(2);
    qsort(letters, strlen(letters), 1, compare);
    spin(500);
    NO_TAIL_CALL;
}

static sigjmp_buf way_out;

WHOLE void jump_out(int unused) {
    siglongjmp(way_out, 1);
}

WHOLE void fault(void) {
    load(NULL);
    NO_TAIL_CALL;
}

WHOLE void handle(int unused) {
    spin(10);
    NO_TAIL_CALL;
}

/* The handlers' stack lies above the frames that they interrupt. */
WHOLE void signals(void) {
    enum { BYTES = 1 << 16 };
    sigaltstack(&(stack_t){.ss_sp = alloca(BYTES), .ss_size = BYTES}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = jump_out, .sa_flags = SA_ONSTACK}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
    for (volatile int i = 0; i < 4; i++) {
        if (!sigsetjmp(way_out, 1))
            fault();
        raise(SIGUSR1);
        spin(100);
    }
}

static ucontext_t outer, inner;

WHOLE void coroutine(void) {
    for (;;) {
        spin(10);
        swapcontext(&inner, &outer);
    }
}

WHOLE void coroutines(void) {
    static char stack[1 << 16];
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&inner, coroutine, 0);
    for (int i = 0; i < 2000; i++)
        swapcontext(&outer, &inner);
}

WHOLE void *work(void *rounds) {
    for (int i = 0; i < 100; i++)
        spin((long)rounds);
    return NULL;
}

WHOLE void threads(long rounds) {
    pthread_t started[3];
    work((void *)rounds);
    for (int i = 0; i < 3; i++)
        pthread_create(&started[i], NULL, work, (void *)rounds);
    work((void *)rounds);
    for (int i = 0; i < 3; i++)
        pthread_join(started[i], NULL);
}

/* The child leaves the folder, and becomes `program` if there is one. */
WHOLE void forks(char **program) {
    spin(1000);
    if (fork() == 0) {
        if (chdir("/") != 0 || (*program && execv(*program, program)))
            abort();
        spin(30);
        _exit(0);
    }
    wait(NULL);
    spin(200);
    NO_TAIL_CALL;
}

WHOLE void libraries(char **paths) {
    for (; *paths; paths++) {
        void *library = dlopen(*paths, RTLD_NOW);
        ((long (*)(long))dlsym(library, "entry"))(1);
        dlclose(library);
    }
}

WHOLE __attribute__((target("avx2"))) int gather(const int *table) {
    __m128i indexes = _mm_setr_epi32(0, 1, 5, 9), mask = _mm_setr_epi32(-1, 0, -1, -1);
    return _mm_cvtsi128_si32(_mm_mask_i32gather_epi32(mask, table, indexes, mask, sizeof *table));
}

WHOLE void *briefly(void *unused) {
    return malloc(16);
}

/* A bit of everything that a tool might keep a record of, again and again. */
WHOLE void long_run(long rounds) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle}, NULL);
    for (volatile long i = 0; i < rounds; i++) {
        pthread_t thread;
        void *block = NULL;
        if (i % 4 == 0 && !pthread_create(&thread, NULL, briefly, NULL))
            pthread_join(thread, &block);
        free(realloc(block, i % 1000 + 1));
        calls();
        raise(SIGUSR1);
        if (!sigsetjmp(way_out, 0))
            jump_out(0);
    }
}

/* Says when it has begun, and never ends. */
WHOLE void endless(void) {
    if (write(STDOUT_FILENO, "\n", 1) != 1)
        abort();
    for (;;)
        work((void *)100);
}

int main(int argc, char **argv) {
    const char *scene = argc > 1 ? argv[1] : "";
    if (!strcmp(scene, "calls"))
        calls();
    else if (!strcmp(scene, "deep"))
        descend(5000);
    else if (!strcmp(scene, "signals"))
        signals();
    else if (!strcmp(scene, "crash"))
        fault();
    else if (!strcmp(scene, "late_crash"))
        much_code(), fault();
    else if (!strcmp(scene, "abort"))
        abort();
    else if (!strcmp(scene, "overflow"))
        descend(-1);
    else if (!strcmp(scene, "long"))
        long_run(strtol(argv[2], NULL, 10));
    else if (!strcmp(scene, "coroutines"))
        coroutines();
    else if (!strcmp(scene, "threads"))
        threads(strtol(argv[2], NULL, 10));
    else if (!strcmp(scene, "forks"))
        forks(argv + 2);
    else if (!strcmp(scene, "libraries"))
        libraries(argv + 2);
    else if (!strcmp(scene, "gather"))
        gather((int[10]){0});
    else if (!strcmp(scene, "endless"))
        endless();
    else if (!strcmp(scene, "names"))
        oddly_named();
    else if (!strcmp(scene, "exec") && execv("/no/such/program", argv) != 0)
        execv(argv[2], argv + 2);
    return 0;
}
