/* The fork server as the tool sees it. */
#include "core/fork_server.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "api/instrument/site.h"
#include "api/runtime.h"
#include "base/fail.h"

_Static_assert(HATPIN_ANY_CHILD == (int)ANY_SERVED_CHILD, "it is passed on as it is");

static INT with_errno(long result) {
    if (result >= 0)
        return (INT)result;
    errno = (int)-result;
    return -1;
}

INT HATPIN_ForkChild(const CONTEXT *context) {
    Thread *thread = program_thread(__func__);
    TOOL_CHECK(context && !thread_is_in_cache(thread) && !trace_list.plan.step_count,
               "%s: the thread's context is not at hand; call it from an analysis routine with "
               "IARG_CONTEXT, or from a thread-start or system-call-entry callback",
               __func__);
    TOOL_CHECK(!fork_server_obstacle(thread), "%s: %s", __func__, fork_server_obstacle(thread));
    if (!fork_server_is_serving())
        streams_before_fork();
    bool has_other_threads = fork_server_has_company();
    long result = fork_server_fork(thread);
    if (result == 0 && has_other_threads) {
        streams_in_forked_child();
        thread_lives_after_fork();
    }
    return with_errno(result);
}

static void check_in_child(const char *call) {
    TOOL_CHECK(fork_server_is_child() && !fork_server_is_serving(),
               "%s: this is no child of a fork server; call it where HATPIN_ForkChild gave 0",
               call);
}

BOOL HATPIN_SetChildInput(const VOID *bytes, size_t size) {
    check_in_child(__func__);
    return with_errno(fork_server_set_input(bytes, size)) >= 0;
}

/* Where the loader put each argument, since the program may reorder the pointers. */
static struct Argument {
    GuestAddress text;
    size_t capacity;
} * arguments;
static size_t argument_count;

void fork_server_note_arguments(const LoadedProgram *program) {
    if (engine_found_threads())
        return;
    const char *word = guest_pointer(program->stack_pointer);
    memcpy(&argument_count, word, program->word_size);
    arguments = must_have(calloc(argument_count + 1, sizeof *arguments));
    for (struct Argument *each = arguments; each < arguments + argument_count; each++) {
        memcpy(&each->text, word += program->word_size, program->word_size);
        each->capacity = strlen(guest_pointer(each->text)) + 1;
    }
}

BOOL HATPIN_SetChildArgument(UINT32 index, const CHAR *text) {
    check_in_child(__func__);
    TOOL_CHECK(text, "%s: the text is null; pass a string", __func__);
    size_t size = strlen(text) + 1;
    return index < argument_count && size <= arguments[index].capacity &&
           guest_write(arguments[index].text, text, size);
}

static void check_in_server(const char *call) {
    TOOL_CHECK(fork_server_is_serving(),
               "%s: this is no fork server; call it where HATPIN_ForkChild gave a process id",
               call);
}

INT HATPIN_WaitForChild(INT child, INT milliseconds, INT *status) {
    check_in_server(__func__);
    int ignored;
    return with_errno(served_children_wait(child, milliseconds, status ? status : &ignored));
}

VOID HATPIN_EndChild(INT child) {
    check_in_server(__func__);
    TOOL_CHECK(served_children_end(child),
               "%s: %d is no living child; pass an id from HATPIN_ForkChild, before a wait has "
               "reported its end",
               __func__, child);
}
