/* The guest's exec. To follow it, the engine execs the hatpin command instead.
 *
 * Only a call that is sure to succeed is followed. All others go to the kernel as they are, which
 * either gives its own error to an intact process, or natively runs what hatpin cannot.
 *
 * A vfork child comes here too, and whatever it allocates stays behind in its parent. */
#include "linux/exec/exec.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/options.h"
#include "core/engine.h"
#include "linux/exec/inheritance.h"
#include "linux/identity/identity.h"
#include "linux/load/executable.h"
#include "linux/signal/state.h"
#include "linux/wine/wine.h"

enum {
    EXECVE_CHECK = 0x10000, /* since Linux 6.14: makes all the checks that precede the format's */
    WORDS_ON_STACK = 1024,
    HANDOVER_OPTION_WORDS = 6,
    MAX_ARGUMENTS = 1 << 20, /* more than the kernel's 6 MiB can hold */
};

typedef struct {
    Syscall call;     /* as passed on */
    bool goes_native; /* and is expected to succeed */
    GuestAddress arguments, environment;
    int flags;
    GuestPath path;
    char name[PATH_MAX + 32];   /* what the new program is told that it is called */
    char source[PATH_MAX + 64]; /* where it can be opened now */
    Executable executable;
} Exec;

static __thread bool going_native;

/* The program's filters would refuse a call of the other architecture. */
static void return_to_i386_form(Syscall *call) {
    int path = call->number == SYS_execveat;
    const char *text = guest_pointer(call->arguments[path]);
    *call = *call->i386_form;
    call->arguments[path] = (uintptr_t)strcpy(syscall_buffer(call, NULL), text);
}

void exec_last_step(Syscall *call) {
    if (going_native) {
        bool is_filtered = thread_identity(call->thread)->seccomp_mode;
        limits_apply_for_real(call->thread);
        seccomp_install_for_real(call->thread);
        if (call->i386_form && is_filtered)
            return_to_i386_form(call);
    }
}

static long pass(Exec *exec, Syscall *call) {
    if (exec->goes_native && hooks.replacing_program)
        hooks.replacing_program(false);
    engine_lock();
    if (hooks.before_exec)
        hooks.before_exec();
    signal_state(call->thread)->is_in_exec = true;
    engine_unlock();
    going_native = exec->goes_native;
    long result = syscall_pass_exec(call);
    signal_state(call->thread)->is_in_exec = false;
    return result;
}

static bool is_relative_to_descriptor(const GuestPath *path) {
    return path->directory != AT_FDCWD && path->text[0] != '/';
}

static void spell_path(char *to, size_t size, const char *descriptors, const GuestPath *path) {
    if (is_relative_to_descriptor(path))
        snprintf(to, size, "%s/%d%s%s", descriptors, path->directory, path->text[0] ? "/" : "",
                 path->text);
    else
        snprintf(to, size, "%s", path->text);
}

/* False if the kernel is sure to refuse the call, or would not exec. */
static bool read_call(Exec *exec, const Syscall *call) {
    bool is_at = call->number == SYS_execveat;
    exec->call = *call;
    exec->goes_native = false;
    exec->arguments = call->arguments[is_at + 1];
    exec->environment = call->arguments[is_at + 2];
    exec->flags = is_at ? (int)call->arguments[4] : 0;
    GuestPath *path = &exec->path;
    if (!guest_path_read(path, is_at ? (int)call->arguments[0] : AT_FDCWD, call->arguments[is_at]))
        return false;
    spell_path(exec->name, sizeof exec->name, "/dev/fd", path);
    if (!(exec->flags & AT_SYMLINK_NOFOLLOW) && exe_link_redirect(path))
        exe_link_prefer_real_path(path);
    exec->call.arguments[is_at] = (uintptr_t)path->text;
    spell_path(exec->source, sizeof exec->source, "/proc/self/fd", path);

    struct stat status = {0};
    return !(exec->flags & ~(AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW)) &&
           !RAW_SYSCALL(SYS_newfstatat, path->directory, path->text, &status, exec->flags) &&
           S_ISREG(status.st_mode);
}

/* Finds what only the kernel knows: a file open for writing, a security module's veto. */
static bool kernel_objects(const Exec *exec) {
    long result = RAW_SYSCALL(SYS_execveat, exec->path.directory, exec->path.text, exec->arguments,
                              exec->environment, exec->flags | EXECVE_CHECK);
    return result < 0 && result != -EINVAL && result != -ENOSYS;
}

static bool kernel_may_run(ExecutableProblem problem) {
    return problem == EXECUTABLE_FINE || problem == EXECUTABLE_UNREADABLE ||
           problem == EXECUTABLE_FOREIGN || problem == EXECUTABLE_CUT ||
           problem == EXECUTABLE_TOO_MANY_SEGMENTS;
}

static bool can_follow(const Exec *exec) {
    const Executable *executable = &exec->executable;
    /* A script's interpreter could not open it afterwards. */
    bool loses_script = executable->script_count && is_relative_to_descriptor(&exec->path) &&
                        RAW_SYSCALL(SYS_fcntl, exec->path.directory, F_GETFD) & FD_CLOEXEC;
    if (loses_script)
        return false;
    /* With two sets of ids, the dynamic loader would not let the engine find its library. */
    bool has_two_ids = getuid() != geteuid() || getgid() != getegid();
    if (executable->privilege)
        warn_user("%s %s, so it runs without hatpin; to instrument it without that privilege, "
                  "start it with hatpin itself",
                  exec->name, executable->privilege);
    else if (has_two_ids)
        warn_user("%s runs without hatpin, which cannot start while the real and effective ids "
                  "differ; attach to it with --pid",
                  exec->name);
    return !executable->privilege && !has_two_ids;
}

/* -1 if the vector cannot be read. */
static long count_arguments(GuestAddress vector) {
    for (long count = 0; count < MAX_ARGUMENTS; count++) {
        GuestAddress word = 0;
        char first;
        if (vector && !guest_read(&word, vector + count * sizeof word, sizeof word))
            break;
        if (!word)
            return count;
        if (!guest_read(&first, word, sizeof first))
            break;
    }
    return -1;
}

static bool tool_agrees(ExecRequest *request) {
    engine_lock();
    bool agrees = !hooks.follow_exec || hooks.follow_exec(request);
    engine_unlock();
    return agrees;
}

static long exec_launcher(Exec *exec, const ExecRequest *request, int state) {
    size_t count = HANDOVER_OPTION_WORDS + request->command_count + request->argument_count + 1;
    const char *on_stack[WORDS_ON_STACK];
    const char **words = count <= WORDS_ON_STACK ? on_stack : malloc(count * sizeof *words);
    if (!words)
        return -ENOMEM;
    char state_text[16];
    snprintf(state_text, sizeof state_text, "%d", state);
    const char *start[1 + HANDOVER_OPTION_WORDS] = {options.launcher,
                                                    "-inherit",
                                                    state_text,
                                                    "-program",
                                                    exec->name,
                                                    "-word_size",
                                                    exec->executable.program.word_size == 4 ? "4"
                                                                                            : "8"};
    const char **next = mempcpy(words, start, sizeof start);
    next = mempcpy(next, request->command + 1, (request->command_count - 1) * sizeof *words);
    next = mempcpy(next, request->arguments, request->argument_count * sizeof *words);
    *next = NULL;

    Syscall launch = {
        .thread = exec->call.thread,
        .number = SYS_execve,
        .arguments = {(uintptr_t)options.launcher, (uintptr_t)words, exec->environment}};
    if (hooks.replacing_program)
        hooks.replacing_program(true);
    long result = pass(exec, &launch);
    if (words != on_stack)
        free(words);
    return result;
}

/* Returns 0 if the program is to run natively after all. */
static long follow(Exec *exec) {
    long count = count_arguments(exec->arguments);
    static char *no_arguments[] = {"", NULL}; /* as the kernel fills them in */
    ExecRequest request = {.path = exec->source,
                           .argument_count = count ? (int)count : 1,
                           .arguments = count ? guest_pointer(exec->arguments) : no_arguments,
                           .command_count = options.program_word,
                           .command = options.words};
    if (count < 0 || wine_starts_service(&request) || !tool_agrees(&request))
        return 0;

    const Executable *executable = &exec->executable;
    Inheritance inheritance;
    long result = -EMFILE;
    if (inheritance_prepare(&inheritance, exec->call.thread,
                            executable->script_count ? -1 : executable->program.descriptor))
        result = options.tool_file ? RAW_SYSCALL(SYS_access, options.tool_file, R_OK) : 0;
    if (result == 0)
        result = exec_launcher(exec, &request, inheritance.descriptors[INHERITED_STATE]);
    inheritance_close(&inheritance);
    if (result == SYSCALL_NOT_STARTED || result == -E2BIG || result == -EFAULT)
        return result;
    warn_user(
        "%s runs without hatpin, which cannot start here: %s; keep hatpin and the tool within "
        "the program's reach",
        exec->name, strerror((int)-result));
    return 0;
}

static bool has_virtual_state(Thread *thread) {
    VirtualLimits limits = limits_of(thread);
    return thread_identity(thread)->seccomp_mode ||
           memchr(limits.is_set, true, sizeof limits.is_set);
}

long handle_exec(Syscall *call) {
    Exec exec;
    if (!read_call(&exec, call))
        return pass(&exec, call);
    /* Limits and filters cannot be taken back, so they too need to know the outcome. */
    if ((options.follow_exec || hooks.replacing_program || has_virtual_state(call->thread)) &&
        !kernel_objects(&exec)) {
        limits_lift_for_handover(call->thread, true);
        ExecutableProblem problem = executable_open(&exec.executable, exec.source, -1);
        long result = options.follow_exec && !problem && can_follow(&exec) ? follow(&exec) : 0;
        executable_close(&exec.executable);
        limits_lift_for_handover(call->thread, false);
        if (result)
            return result;
        exec.goes_native = kernel_may_run(problem);
    }
    return pass(&exec, &exec.call);
}
