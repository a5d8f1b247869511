// Routines to replace, to call and to leave in every way. The argument chooses a scene.
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define ROUTINE extern "C" __attribute__((noipa))

static __thread long own_bonus = 0;

ROUTINE long twice(long value) {
    return 2 * value + own_bonus;
}

ROUTINE double mixed(int a, double b, long c, float d, long e, long f, long g, long h, long i,
                     char j) {
    return a + b + c + d + e + f + g + h + 100 * i + 1000 * j;
}

ROUTINE float halve(float value) {
    return value / 2;
}

ROUTINE double nine_doubles(double a, double b, double c, double d, double e, double f, double g,
                            double h, double i) {
    return a + b + c + d + e + f + g + h + twice(i);
}

ROUTINE long jump_to_twice(long value) {
    return twice(value + 1);
}

static void call_all() {
    own_bonus = 1;
    printf("%ld %.2f %.2f\n", twice(20), mixed(1, 0.5, 2, 0.25F, 3, 4, 5, 6, 7, 8), halve(5));
    printf("%ld\n", jump_to_twice(1));
}

static sigjmp_buf landing;
static ucontext_t first, second;
static volatile long sink;

enum Way { RETURN, THROW, JUMP, SIGNAL, SWITCH, END_THREAD, END_PROCESS };

ROUTINE long descend(long depth, Way way) {
    if (depth)
        return (sink = descend(depth - 1, way)) + 1;
    if (way == THROW)
        throw 1;
    if (way == JUMP)
        siglongjmp(landing, 1);
    if (way == SIGNAL)
        raise(SIGUSR1);
    if (way == SWITCH)
        swapcontext(&second, &first);
    if (way == END_THREAD)
        syscall(SYS_exit, 0);
    if (way == END_PROCESS)
        _exit(0);
    return 50;
}

#ifdef __i386__
#define COUNT_DOWN "decl 4(%esp)"
#else
#define COUNT_DOWN "dec %rdi"
#endif
asm(".globl spin\n.type spin, @function\nspin: " COUNT_DOWN "\njnz spin\nmov $9, %eax\nret $0\n"
    ".size spin, . - spin");
extern "C" long spin(long turns);

static void leave_in_every_way() {
    jump_to_twice(3);
    descend(1, RETURN);
    try {
        descend(1, THROW);
    } catch (int) {
        twice(10);
    }
    if (!sigsetjmp(landing, 1))
        descend(1, JUMP);
    twice(11);

    char higher[1 << 16]; // a stack above the frames that it interrupts
    stack_t alternate = {higher, 0, sizeof higher};
    struct sigaction action = {};
    action.sa_handler = [](int) { sink = twice(12); };
    action.sa_flags = SA_ONSTACK;
    sigaltstack(&alternate, nullptr);
    sigaction(SIGUSR1, &action, nullptr);
    descend(0, SIGNAL);

    static char lower[1 << 16];
    getcontext(&second);
    second.uc_stack = {lower, 0, sizeof lower};
    second.uc_link = &first;
    makecontext(
        &second, [] { descend(0, SWITCH); }, 0);
    swapcontext(&first, &second);
    if (!sigsetjmp(landing, 1)) // which leaves the other stack's entry alone
        descend(0, JUMP);
    twice(13);
    swapcontext(&first, &second);

    spin(2);
    pthread_t thread;
    pthread_create(
        &thread, nullptr, [](void *) { return (void *)descend(0, END_THREAD); }, nullptr);
    pthread_join(thread, nullptr);
    descend(0, END_PROCESS);
}

static void load_twice(const char *path) {
    for (int i = 0; i < 2; i++) {
        void *library = dlopen(path, RTLD_NOW);
        printf("%d\n", ((int (*)(int))dlsym(library, "in_library"))(i));
        dlclose(library);
    }
}

static void change_code() {
    void *wanted = (void *)0x70000000;
    auto *code = (unsigned char *)mmap(wanted, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    memcpy(code, "\xb8\x01\x00\x00\x00\xc3", 7); // mov eax, 1; ret
    printf("%d\n", ((int (*)())code)());
    code[1] = 2;
    printf("%d\n", ((int (*)())code)());
}

int main(int argc, char **argv) { // NOLINT(bugprone-exception-escape): only THROW throws
    if (argc == 1)
        call_all();
    else if (strcmp(argv[1], "leave") == 0)
        leave_in_every_way();
    else if (strcmp(argv[1], "change") == 0)
        change_code();
    else
        load_twice(argv[1]);
}
