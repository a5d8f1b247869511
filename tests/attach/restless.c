/* Says "ok" when it is first started, and execs itself from the last of many threads until the file
 * "stop" exists. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *wait_for_ever(void *unused) {
    pause();
    abort();
}

static void *start_over(void *program) {
    usleep(1000);
    execl(program, program, "again", NULL);
    abort();
}

int main(int argc, char **argv) {
    if (argc == 1)
        dprintf(STDOUT_FILENO, "ok\n");
    if (!access("stop", F_OK))
        return 0;
    for (int i = 0; i < 30; i++)
        pthread_create(&(pthread_t){0}, NULL, wait_for_ever, NULL);
    pthread_create(&(pthread_t){0}, NULL, start_over, argv[0]);
    wait_for_ever(NULL);
}
