/* Does what one word says, which comes as the argument or on standard input. $BEFORE says what to
 * do before `act`, where a server may fork. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static char word[64];
static unsigned char *code;
static pthread_t first_thread;
static void *first_robust_list;
static volatile int caught, spins;

static int is(const char *name) {
    return strcmp(word, name) == 0;
}

static void on_signal(int number) {
    caught = number;
}

static void *spin(void *unused) {
    for (;;)
        spins++;
    return NULL;
}

static void *signal_first_thread(void *unused) {
    pthread_kill(first_thread, SIGUSR1);
    return NULL;
}

static int compare(const void *a, const void *b) {
    return *(const char *)a - *(const char *)b;
}

static int run_code(const void *bytes, size_t size) {
    memcpy(code, bytes, size);
    return ((int (*)(void))code)();
}

static int is_blocked(int number) {
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    return sigismember(&mask, number);
}

static void *robust_list(void) {
    void *head = NULL;
    size_t size;
    syscall(SYS_get_robust_list, 0, &head, &size);
    return head;
}

static int reap(void) {
    int status = 0;
    if (!fork())
        _exit(5);
    return wait(&status) < 0 ? 6 : WEXITSTATUS(status);
}

__attribute__((noipa)) int act(const char *argument) {
    if (argument)
        strncpy(word, argument, sizeof word - 1);
    else if (read(0, word, sizeof word - 1) < 0)
        return 100;
    pthread_t thread;
    if (is("crash"))
        *(volatile int *)code = *(volatile int *)(code + 4096);
    if (is("abort"))
        abort();
    if (is("stop"))
        raise(SIGSTOP);
    if (is("term-server") || is("kill-server"))
        kill(getppid(), is("term-server") ? SIGTERM : SIGKILL);
    while (is("hang") || is("term-server") || is("kill-server"))
        spins++;
    if (is("traced"))
        return ptrace(PTRACE_TRACEME, 0, 0, 0) ? 1 : (raise(SIGUSR1), caught);
    if (is("thread")) {
        pthread_create(&thread, NULL, signal_first_thread, NULL);
        pthread_join(thread, NULL);
        return caught;
    }
    if (is("mask"))
        return is_blocked(SIGUSR2) + 2 * is_blocked(SIGCHLD);
    if (is("robust"))
        return robust_list() == first_robust_list && first_robust_list ? 0 : 1;
    if (is("reap"))
        return reap();
    if (is("code-call")) /* call next; pop eax; mov al, 8; ret */
        return run_code("\xe8\0\0\0\0\x58\xb0\x08\xc3", 9) & 0xff;
    if (is("code-kept"))
        return ((int (*)(void))code)();
    qsort(word, strlen(word), 1, compare);
    printf("%s %.1f\n", word, strlen(word) / 2.0);
    return (int)strlen(word);
}

int main(int argc, char **argv) {
    const char *before = getenv("BEFORE");
    before = before ? before : "";
    code = mmap(NULL, 8192, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(code + 4096, 4096, PROT_NONE);
    if (!strcmp(before, "code"))
        run_code("\xb8\x07\0\0\0\xc3", 6); /* mov eax, 7; ret */
    first_thread = pthread_self();
    first_robust_list = robust_list();
    signal(SIGUSR1, on_signal);
    pthread_t thread;
    if (!strcmp(before, "thread"))
        pthread_create(&thread, NULL, spin, NULL);
    if (!strcmp(before, "signals")) {
        sigset_t mask;
        sigemptyset(&mask);
        sigaddset(&mask, SIGUSR2);
        sigaddset(&mask, SIGTERM);
        sigprocmask(SIG_BLOCK, &mask, NULL);
        signal(SIGTERM, on_signal);
        signal(SIGCHLD, SIG_IGN);
    }
    return act(argv[1]);
}
