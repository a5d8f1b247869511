/* The arguments and results of one call, laid out by the System V convention for x86-64. It lets
 * C make or receive a call whose signature is only known at run time. */
#pragma once

#define FRAME_VECTORS 48
#define FRAME_VECTOR_COUNT 176
#define FRAME_STACK_COUNT 184
#define FRAME_STACK 200
#define FRAME_BYTES 712
#define THUNK_COUNT 4096
#define THUNK_BYTES 6

#ifndef __ASSEMBLER__
#include "hatpin.h"
#include "plan/plan.h"

enum { INTEGER_ARGUMENTS = 6, VECTOR_ARGUMENTS = 8 };

/* After the call the first two integers and the first two vectors are its results. */
typedef struct {
    uint64_t integers[INTEGER_ARGUMENTS];
    uint64_t vectors[VECTOR_ARGUMENTS][2];
    uint64_t vector_count, stack_count, integer_count;
    uint64_t stack[MAX_VALUES];
} CallFrame;

_Static_assert(offsetof(CallFrame, vectors) == FRAME_VECTORS &&
                   offsetof(CallFrame, vector_count) == FRAME_VECTOR_COUNT &&
                   offsetof(CallFrame, stack_count) == FRAME_STACK_COUNT &&
                   offsetof(CallFrame, stack) == FRAME_STACK && sizeof(CallFrame) == FRAME_BYTES,
               "call_frame.S uses these offsets");

static inline void call_frame_start(CallFrame *frame) {
    frame->vector_count = frame->stack_count = frame->integer_count = 0;
}

/* At most MAX_VALUES times. */
static inline void call_frame_push(CallFrame *frame, uint64_t value, bool is_float) {
    if (is_float && frame->vector_count < VECTOR_ARGUMENTS) {
        frame->vectors[frame->vector_count][1] = 0;
        frame->vectors[frame->vector_count++][0] = value;
    } else if (!is_float && frame->integer_count < INTEGER_ARGUMENTS) {
        frame->integers[frame->integer_count++] = value;
    } else {
        frame->stack[frame->stack_count++] = value;
    }
}

void call_frame_call(AFUNPTR function, CallFrame *frame);

/* Functions of any signature. Each passes its own address, its register arguments and the place of
 * its stack arguments to thunk_entered, and returns the results that this leaves in the frame.
 * They run from a copy, at any address. */
typedef struct {
    uint8_t thunks[THUNK_COUNT][THUNK_BYTES];
    void (*target)(void);
} ThunkCode;

extern const ThunkCode call_frame_thunks;
void thunk_entered(const uint8_t *thunk, CallFrame *frame, const void *stack_arguments);
#endif
