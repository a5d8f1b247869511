/* A thread spins inside a restartable sequence, which only an abort may leave. Each line of input
 * is answered with "ok" after the next abort. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/rseq.h>
#include <unistd.h>

#ifdef __i386__
#define ADDRESS(label) ".long " label ", 0\n"
#else
#define ADDRESS(label) ".quad " label "\n"
#endif

extern const struct rseq_cs descriptor;
static volatile int aborts;

/* The kernel clears the descriptor's address whenever it finds the thread elsewhere. */
static __attribute__((noipa)) int is_aborted(void *current) {
    int aborted;
    __asm__ volatile(
        ".pushsection __rseq_cs, \"aw\"\n"
        ".balign 32\n"
        "descriptor: .long 0, 0\n" ADDRESS("1f") ADDRESS("2f - 1f")
            ADDRESS("3f") ".popsection\n"
                          "mov %[descriptor], (%[current])\n"
                          "1: cmpl $0, (%[current])\n"
                          "jne 1b\n"
                          "xor %[aborted], %[aborted]\n"
                          "2: jmp 4f\n"
                          ".long %c[signature]\n"
                          "3: mov $1, %[aborted]\n"
                          "4:"
        : [aborted] "=&r"(aborted)
        : [descriptor] "r"(&descriptor), [current] "r"(current), [signature] "i"(RSEQ_SIG)
        : "memory", "cc");
    return aborted;
}

static void *spin(void *unused) {
    struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    while (is_aborted(&area->rseq_cs))
        aborts++;
    abort();
}

static void do_nothing(int number) {
}

int main(void) {
    pthread_t thread;
    signal(SIGUSR1, do_nothing);
    if (__rseq_size && pthread_create(&thread, NULL, spin, NULL))
        return 1;
    for (char line[16]; fgets(line, sizeof line, stdin);) {
        for (int before = aborts; __rseq_size && aborts == before; usleep(1000))
            pthread_kill(thread, SIGUSR1);
        puts("ok");
        fflush(stdout);
    }
    return 0;
}
