/* AFL++ shares a map of counters, and talks through two pipes in words of 32 bits. After the
 * server's hello, each run is: a word from AFL++ that says whether it has killed the last child,
 * then the child's process id and its wait status from the server.
 *
 * The hello is the one that all releases take. Those from 4.20 on have another, which older ones
 * would misread, and nothing tells a server which release it faces. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#include "afl/afl.h"

#define MAP_VARIABLE "__AFL_SHM_ID"
#define HELLO_WITH_MAP_SIZE 0xc0000001u

enum { COMMAND_DESCRIPTOR = 198, REPLY_DESCRIPTOR = 199 };
enum { SMALL_MAP_BYTES = 8 << 10, LARGE_MAP_BYTES = 256 << 10 };

static int commands = -1, replies = -1;

static int take_descriptor(int number) {
    int copy = fcntl(number, F_DUPFD_CLOEXEC, 0);
    if (copy >= 0)
        close(number);
    return copy;
}

bool protocol_connect(void) {
    if (!getenv(MAP_VARIABLE))
        return false;
    commands = take_descriptor(COMMAND_DESCRIPTOR);
    replies = take_descriptor(REPLY_DESCRIPTOR);
    return true;
}

UINT8 *protocol_attach_map(UINT32 *size) {
    const char *text = getenv(MAP_VARIABLE);
    if (!text)
        return allocate(*size, 1);
    char *end;
    int id = (int)strtol(text, &end, 10);
    struct shmid_ds segment;
    if (end == text || *end || shmctl(id, IPC_STAT, &segment) || segment.shm_segsz < 2)
        tool_fail("%s=%s names no shared memory; leave that variable to AFL++", MAP_VARIABLE, text);
    UINT8 *map = shmat(id, NULL, 0);
    if ((intptr_t)map == -1)
        tool_fail("cannot map AFL++'s counters: %s; raise the limit of its -m", strerror(errno));
    if (*size > segment.shm_segsz)
        *size = segment.shm_segsz;
    return map;
}

/* A closed pipe is how AFL++ says that it is done. */
static void reply(UINT32 word) {
    if (TEMP_FAILURE_RETRY(write(replies, &word, sizeof word)) != sizeof word)
        PIN_ExitProcess(0);
}

static UINT32 next_command(void) {
    UINT32 word;
    if (TEMP_FAILURE_RETRY(read(commands, &word, sizeof word)) != sizeof word)
        PIN_ExitProcess(0);
    return word;
}

bool protocol_serve(const CONTEXT *context, UINT8 *map, UINT32 size) {
    map[0] = 1; /* tells AFL++ that the target is instrumented, even if it takes no edge */
    if (commands < 0 || replies < 0)
        return false;
    reply(HELLO_WITH_MAP_SIZE | (size - 1) << 1);
    for (INT child = 0, status = 0;;) {
        bool was_killed = next_command();
        /* A child may stop for its next input just as AFL++ loses patience. */
        bool is_waiting = child && WIFSTOPPED(status);
        if (is_waiting && was_killed)
            HATPIN_EndChild(child);
        map[0] = 1;
        if (is_waiting && !was_killed)
            kill(child, SIGCONT);
        else if ((child = HATPIN_ForkChild(context)) == 0)
            break;
        if (child < 0)
            tool_fail("cannot fork: %s; raise the limit on processes or memory", strerror(errno));
        reply(child);
        HATPIN_WaitForChild(child, HATPIN_NO_TIME_LIMIT, &status);
        reply(status);
    }
    /* A child would take a fault for each page. Of a tiny or a huge map it touches too few. */
    if (size > SMALL_MAP_BYTES && size <= LARGE_MAP_BYTES)
        madvise(map, size, MADV_POPULATE_WRITE);
    return true;
}

void protocol_await_input(void) {
    kill(PIN_GetPid(), SIGSTOP);
}
