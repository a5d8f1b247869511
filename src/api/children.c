/* Fork and exec: their callbacks, and the command that follows the new program. */
#include <string.h>
#include <unistd.h>

#include "api/callbacks.h"
#include "api/context.h"
#include "api/runtime.h"
#include "base/arena.h"
#include "base/fail.h"
#include "core/engine.h"

_Static_assert(FPOINT_BEFORE == (int)FORK_BEFORE && FPOINT_AFTER_IN_PARENT == (int)FORK_IN_PARENT &&
                   FPOINT_AFTER_IN_CHILD == (int)FORK_IN_CHILD,
               "a ForkPoint indexes the lists");

static CallbackList fork_callbacks[3], probed_fork_callbacks[3], follow_callbacks, exec_callbacks;

/* The words of a command that the tool supplied. They last until the next exec. */
static Arena command_words;

static UINT32 child_pid(Thread *thread, ForkPoint point) {
    if (point == FORK_IN_CHILD)
        return getpid();
    pid_t result = (pid_t)thread_machine(thread)->gpr[X86_RAX];
    return point == FORK_IN_PARENT && result > 0 ? result : 0;
}

static void on_fork(Thread *thread, ForkPoint point) {
    if (point == FORK_IN_CHILD) {
        streams_in_forked_child();
        thread_lives_after_fork();
    }
    CALLBACKS_RUN(&fork_callbacks[point], FORK_CALLBACK, thread_id(thread),
                  context_view(thread_machine(thread)));
    CALLBACKS_RUN(&probed_fork_callbacks[point], FORK_PROBE_MODE_CALLBACK,
                  child_pid(thread, point));
    if (point == FORK_BEFORE)
        streams_before_fork();
}

/* After a vfork the buffers are the parent's, and it will write them. */
static void on_exec(void) {
    if (!thread_borrows_memory(engine_thread()))
        streams_flush();
}

void children_connect(void) {
    hooks.fork = on_fork;
    hooks.before_exec = on_exec;
}

static CallbackList *list_for(CallbackList *lists, FPOINT point, const char *call) {
    TOOL_CHECK((unsigned)point <= FPOINT_AFTER_IN_CHILD,
               "%s: %d is no FPOINT; pass FPOINT_BEFORE, FPOINT_AFTER_IN_PARENT or "
               "FPOINT_AFTER_IN_CHILD",
               call, point);
    return &lists[point];
}

PIN_CALLBACK PIN_AddForkFunction(FPOINT point, FORK_CALLBACK function, VOID *data) {
    return CALLBACKS_ADD(list_for(fork_callbacks, point, __func__), function, data);
}

PIN_CALLBACK PIN_AddForkFunctionProbed(FPOINT point, FORK_PROBE_MODE_CALLBACK function,
                                       VOID *data) {
    return CALLBACKS_ADD(list_for(probed_fork_callbacks, point, __func__), function, data);
}

static void on_replacing_program(bool followed) {
    if (thread_borrows_memory(engine_thread()))
        return;
    while (!engine_stop_threads())
        continue;
    engine_lock();
    CALLBACKS_RUN(&exec_callbacks, HATPIN_EXEC_CALLBACK, followed);
    engine_unlock();
    engine_resume_threads();
}

PIN_CALLBACK HATPIN_AddExecFunction(HATPIN_EXEC_CALLBACK function, VOID *data) {
    hooks.replacing_program = on_replacing_program;
    return CALLBACKS_ADD(&exec_callbacks, function, data);
}

static ExecRequest *pending_exec;

static bool on_follow_exec(ExecRequest *request) {
    bool follow = true;
    arena_reset(&command_words);
    pending_exec = request;
    FOR_EACH_CALLBACK (entry, &follow_callbacks)
        follow &= ((FOLLOW_CHILD_PROCESS_CALLBACK)entry->function)(request, entry->data);
    pending_exec = NULL;
    return follow;
}

PIN_CALLBACK PIN_AddFollowChildProcessFunction(FOLLOW_CHILD_PROCESS_CALLBACK function, VOID *data) {
    hooks.follow_exec = on_follow_exec;
    return CALLBACKS_ADD(&follow_callbacks, function, data);
}

static ExecRequest *request_of(CHILD_PROCESS child, const char *call) {
    TOOL_CHECK(child && child == pending_exec,
               "%s: the child is invalid; use it only inside its follow-child callback", call);
    return child;
}

OS_PROCESS_ID CHILD_PROCESS_GetId(CHILD_PROCESS child) {
    request_of(child, __func__);
    return getpid();
}

VOID CHILD_PROCESS_GetCommandLine(CHILD_PROCESS child, INT *argc, const CHAR *const **argv) {
    const ExecRequest *request = request_of(child, __func__);
    int hidden = engine_loader_words(request->path, request->arguments);
    if (argc)
        *argc = request->argument_count - hidden;
    if (argv)
        *argv = (const CHAR *const *)request->arguments + hidden;
}

VOID CHILD_PROCESS_SetPinCommandLine(CHILD_PROCESS child, INT argc, const CHAR *const *argv) {
    ExecRequest *request = request_of(child, __func__);
    TOOL_CHECK(argc > 0 && argv, "%s: the command is empty; pass the words up to \"--\"", __func__);
    char **words = ARENA_NEW(&command_words, char *, argc + 2);
    /* Tools also pass the program's own words after "--", or leave that mark out. */
    int count = 0;
    for (; count < argc && argv[count] && strcmp(argv[count], "--") != 0; count++)
        words[count] = arena_copy(&command_words, argv[count], strlen(argv[count]) + 1);
    words[count++] = "--";
    request->command = words;
    request->command_count = count;
}
