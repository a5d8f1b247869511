/* The memory that `hatpin solve` shares with its counting tool, one for each job. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* What is counted, from the least noisy to the most. */
typedef enum {
    SCOPE_PROGRAM,     /* instructions of the main image, and of code that it generates */
    SCOPE_LIBRARIES,   /* instructions of the other images, and of a static libc */
    SCOPE_COMPARISONS, /* bytes that matched in comparisons of many bytes at once */
    SCOPE_COUNT,
} Scope;

/* A place in the code counts into a slot that its address hashes to, so all runs agree on it
 * without a word. A scope's first slot is left free for the total. */
enum { SLOTS_PER_SCOPE = 2048, SLOT_COUNT = SCOPE_COUNT * SLOTS_PER_SCOPE };

/* Programs leave this signal alone, so it ends a run, and the tool still hands over its counts. */
enum { CUT_SIGNAL = SIGVTALRM };

enum { MAX_GUESS_ARGUMENTS = 8, MAX_ARGUMENT_BYTES = 4096 };

typedef struct {
    /* Every process of a run adds to these as it ends. */
    uint32_t counts[SLOT_COUNT];

    /* The tool takes this request down and becomes a fork server. For each byte from the pipe of
     * requests it makes a run, and writes its wait status to the pipe of replies. */
    bool wants_server;
    char request_pipe[64], reply_pipe[64];
    int child; /* the id of the run's process and of its group */

    int argument_count;
    struct {
        int index;
        char text[MAX_ARGUMENT_BYTES];
    } arguments[MAX_GUESS_ARGUMENTS];
} Exchange;
