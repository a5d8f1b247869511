#include "cli/solve/processes.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/fail.h"
#include "cli/solve/settings.h"

static int signal_descriptor;

static double seconds_on(clockid_t clock) {
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

double seconds_now(void) {
    return seconds_on(CLOCK_MONOTONIC);
}

int processes_begin(void) {
    static const int wanted[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    sigset_t signals;
    sigemptyset(&signals);
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
        struct sigaction action;
        sigaction(wanted[i], NULL, &action);
        if (wanted[i] != SIGHUP || action.sa_handler != SIG_IGN) /* as under nohup */
            sigaddset(&signals, wanted[i]);
    }
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal_descriptor = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signal_descriptor < 0)
        fail(EXIT_HATPIN_FAILED, "cannot watch for signals: %m; raise ulimit -n");
    /* Orphans of a run become children of ours. Not so Wine's server, which other programs may
     * have joined, and which ends by itself. */
    prctl(PR_SET_CHILD_SUBREAPER, !settings.is_windows_program);
    return signal_descriptor;
}

int processes_read_signals(void) {
    struct signalfd_siginfo signal;
    while (read(signal_descriptor, &signal, sizeof signal) == sizeof signal)
        if (signal.ssi_signo != SIGCHLD)
            return (int)signal.ssi_signo;
    return 0;
}

pid_t process_start(const char *file, char **arguments, int input, int output) {
    pid_t parent = getpid(), child = fork();
    if (child)
        return child;
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_HATPIN_FAILED);
    /* Alignment steers libc's string functions, so all jobs should have one layout. */
    personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execv(file, arguments);
    fail(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE,
         "cannot run %s: %m; check that it runs by itself", file);
}

pid_t processes_reap(int *status) {
    pid_t child;
    /* A native run that calls PTRACE_TRACEME has made us its debugger. */
    while ((child = waitpid(-1, status, WNOHANG | __WALL)) > 0 && WIFSTOPPED(*status))
        ptrace(PTRACE_CONT, child, NULL, (void *)(long)WSTOPSIG(*status));
    return child > 0 ? child : 0;
}

typedef struct {
    char state;
    pid_t parent;
} Status;

static Status status_of(pid_t process) {
    char text[512] = "";
    snprintf(text, sizeof text, "/proc/%d/stat", process);
    FILE *file = fopen(text, "re");
    if (!file)
        return (Status){0};
    text[fread(text, 1, sizeof text - 1, file)] = 0;
    fclose(file);
    const char *after_name = strrchr(text, ')');
    return after_name ? (Status){after_name[2], (pid_t)strtol(after_name + 3, NULL, 10)}
                      : (Status){0};
}

double process_seconds(pid_t process) {
    clockid_t clock;
    return clock_getcpuclockid(process, &clock) ? 0 : seconds_on(clock);
}

bool process_is_idle(pid_t process) {
    char state = status_of(process).state;
    return state == 'S' || state == 'T' || state == 't';
}

/* An id stays its child's until we reap it, so no stranger can be hit. */
static void kill_children(void) {
    DIR *all = opendir("/proc");
    for (struct dirent *entry; all && (entry = readdir(all));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process > 0 && status_of(process).parent == getpid()) {
            kill(-process, SIGKILL);
            kill(process, SIGKILL);
        }
    }
    if (all)
        closedir(all);
}

void processes_end_all(void) {
    do {
        kill_children();
    } while (waitpid(-1, NULL, __WALL) > 0);
}
