/* Call stacks. Frames and stacks are made once and never freed, so pointers can be compared. */
#pragma once

#include "common/tool.h"

enum { MAX_DEPTH = 256, STACK_ID_BITS = 20, PAGE_BYTES = 4096 };

/* A function, and the line at which it makes a call. That is 0, and the file "", if unknown. */
typedef struct Caller {
    const char *function, *file;
    INT32 line;
    struct Caller *inlined_in;
} Caller;

/* A place that a call returns to. */
typedef struct Frame {
    ADDRINT address;
    struct Frame *same_hash;
    HATPIN_FRAME_RULE rule;
    bool has_rule;
    bool is_watched; /* an allocator returns here */
    IMG image;
    Caller *innermost; /* null until frame_callers is asked */
} Frame;

typedef struct {
    const char *allocator; /* the function that the first frame called */
    UINT64 hash;
    UINT32 depth;
    Frame *frames[];
} Stack;

typedef UINT32 StackId;
enum { STACK_BEFORE_ATTACH = 1 }; /* has no Stack, and neither has 0 */

void stacks_start(unsigned depth);
/* Before memory is unmapped, since it may have been a stack. */
void stacks_forget_memory(void);
/* Warns if there were too many to keep. */
void stacks_check_count(void);

/* The first gives null for an address that no stack has held. */
Frame *frame_known(ADDRINT address);
Frame *frame_at(ADDRINT address);
const Caller *frame_callers(Frame *frame);
#define FOR_EACH_CALLER(caller, frame)                                                             \
    for (const Caller *caller = frame_callers(frame); caller; caller = caller->inlined_in)

/* What one thread knows to be readable of its stack. It starts out zeroed. */
typedef struct {
    ADDRINT start, size;
    UINT64 unmappings; /* by then */
} Readable;

/* A way up a stack, a frame at a time. */
typedef struct {
    Frame *frame;
    ADDRINT stack_pointer, frame_pointer;
    Readable *readable;
} Walk;
/* The first frame's address is one past that of the instruction. */
Walk walk_from(const CONTEXT *context, Readable *readable);
/* False at the end. */
bool walk_to_caller(Walk *walk);

/* The stack of a thread that is about to return to the walk's frame with its registers. */
StackId stack_from(const char *allocator, Walk start);
const Stack *stack_by_id(StackId id);
/* Its depth without the start-up code that calls main. */
unsigned stack_shown_depth(const Stack *stack);

extern unsigned word_size;

static inline ADDRINT page_end(ADDRINT address) {
    return (address + PAGE_BYTES - 1) & -(ADDRINT)PAGE_BYTES;
}

/* The address must be readable. */
static inline ADDRINT word_at(ADDRINT address) {
    return word_size == 8 ? *(const UINT64 *)address : *(const UINT32 *)address;
}
