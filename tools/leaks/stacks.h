/* Call stacks. Frames and stacks are made once and never freed, so pointers can be compared. */
#pragma once

#include "common/tool.h"

enum { MAX_DEPTH = 256 };

/* A place that a call returns to. */
typedef struct Frame {
    ADDRINT address;
    struct Frame *same_hash;
    HATPIN_FRAME_RULE rule;
    bool has_rule;
    bool is_gone;    /* its image was unloaded */
    bool is_watched; /* an allocator returns here */
    IMG image;
    const char *function, *file; /* from frame_named; the file is "" if unknown */
    INT32 line;
} Frame;

typedef struct Stack {
    struct Stack *same_hash;
    const char *allocator; /* the function that the first frame called */
    UINT32 depth;
    Frame *frames[];
} Stack;

void stacks_start(unsigned depth);

/* The first gives null for an address that no stack has held. */
Frame *frame_known(ADDRINT address);
Frame *frame_at(ADDRINT address);
const Frame *frame_named(Frame *frame);

/* A way up a stack, a frame at a time. The first frame's address is one past the instruction's. */
typedef struct {
    Frame *frame;
    ADDRINT stack_pointer, frame_pointer, readable_page;
} Walk;
Walk walk_from(const CONTEXT *context);
/* False at the end. */
bool walk_to_caller(Walk *walk);

/* The stack of a thread that is about to return to `first` with these registers. */
const Stack *stack_from(const char *allocator, Frame *first, ADDRINT stack_pointer,
                        ADDRINT frame_pointer);
/* Its depth without the start-up code that calls main. */
unsigned stack_shown_depth(const Stack *stack);

extern unsigned word_size;

/* The address must be readable. */
static inline ADDRINT word_at(ADDRINT address) {
    return word_size == 8 ? *(const UINT64 *)address : *(const UINT32 *)address;
}
