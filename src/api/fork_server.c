/* The fork server as the tool sees it. */
#include "linux/fork_server/fork_server.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "api/instrument/site.h"
#include "api/runtime.h"
#include "base/fail.h"
#include "host/host.h"
#include "linux/syscall.h"
#include "linux/wine/wine.h"

_Static_assert(HATPIN_ANY_CHILD == (int)ANY_SERVED_CHILD, "it is passed on as it is");

static INT with_errno(long result) {
    if (!syscall_failed(result))
        return (INT)result;
    errno = (int)-result;
    return -1;
}

INT HATPIN_ForkChild(const CONTEXT *context) {
    Thread *thread = program_thread(__func__);
    TOOL_CHECK(context && thread->cpu.place == PLACE_ENGINE && !trace_list.plan.step_count,
               "%s: the thread's context is not at hand; call it from an analysis routine with "
               "IARG_CONTEXT, or from a thread-start or system-call-entry callback",
               __func__);
    TOOL_CHECK(!thread->borrows_memory,
               "%s: this process shares its parent's memory, as after vfork; call it elsewhere",
               __func__);
    TOOL_CHECK(!wine_is_guest(), "%s: a Windows process cannot be forked; use a Linux program",
               __func__);
    if (!fork_server_is_serving())
        streams_before_fork();
    bool has_other_threads = threads_alive() > 1 || host_has_tool_threads();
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
    long file = RAW_SYSCALL(SYS_memfd_create, "input"), result = file;
    for (size_t done = 0; done < size && result >= 0; done += result)
        result = RAW_SYSCALL(SYS_pwrite64, file, (const char *)bytes + done, size - done, done);
    if (result >= 0)
        result = RAW_SYSCALL(SYS_dup2, file, STDIN_FILENO);
    if (file > STDIN_FILENO)
        RAW_SYSCALL(SYS_close, file);
    return with_errno(result) >= 0;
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
