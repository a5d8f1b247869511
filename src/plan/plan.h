/* A decoded trace and what the tool asks for in it.
 *
 * The engine fills in the steps, the tool API adds requests, and the back end turns both into code.
 * A plan lives for one translation, under the engine lock. */
#pragma once

#include "base/arena.h"
#include "x86/effects.h"

typedef struct Thread Thread;
typedef struct Request Request;
typedef struct Shape Shape;

typedef enum {
    FLOW_NEXT,
    FLOW_BRANCH, /* conditional and direct; ends a block but not the trace */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_INDIRECT_JUMP,
    FLOW_INDIRECT_CALL,
    FLOW_RETURN,
    FLOW_SYSCALL,
    FLOW_REPEAT, /* a string instruction with a rep prefix */
    FLOW_SERIAL, /* goes on to the next instruction, but ends the trace: cpuid, popf */
    FLOW_FAR,    /* far jump, call or return, and iret */
    FLOW_TRAP,   /* always raises a signal: ud2, int3, hlt */
} Flow;

typedef enum { POINT_BEFORE, POINT_AFTER, POINT_TAKEN, POINT_COUNT } Point;

typedef enum {
    VALUE_CONSTANT,
    VALUE_WORD,            /* part of Machine.word[index], zero-extended; never WORD_PC */
    VALUE_STACK_WORD,      /* the guest word at the stack pointer + `constant`, which must exist */
    VALUE_ADDRESS,         /* of `access`; at POINT_BEFORE only */
    VALUE_BRANCH_TAKEN,    /* at any point; 1 for unconditional control flow, 0 for none */
    VALUE_BRANCH_TARGET,   /* of control flow, at POINT_BEFORE or POINT_TAKEN */
    VALUE_EXECUTING,       /* the predicate of cmov, fcmov and rep, else 1; at POINT_BEFORE only */
    VALUE_FIRST_ITERATION, /* of rep; 0 for a zero count; at POINT_BEFORE only */
    VALUE_THREAD_ID,
} ValueKind;

/* Something that translated code can compute by itself. */
typedef struct {
    uint8_t kind;          /* a ValueKind */
    uint8_t index;         /* VALUE_WORD: which word, ... */
    uint8_t bytes, shift;  /* ... and its low 1, 2, 4 or 8 bytes after a right shift by 0 or 8 */
    uint8_t field_bytes;   /* REQUEST_FILL: the size of the field ... */
    uint32_t field_offset; /* ... and its place in the record */
    union {
        uint64_t constant;
        MemoryAccess access;
    };
} Value;

typedef enum {
    REQUEST_CALL,
    REQUEST_FILL,         /* append the values to a buffer as one record */
    REQUEST_VERSION_CASE, /* if the low 32 bits of values[0] equal values[1], go on at this
                             instruction in version values[2] */
} RequestKind;

typedef enum {
    GUARD_NONE,
    GUARD_IF, /* its result decides whether the next GUARD_THEN request at this point runs */
    GUARD_THEN,
} Guard;

enum { MAX_VALUES = 64, NO_RESULT = 0xff };

struct Request {
    Request *next;
    uint8_t kind;        /* a RequestKind */
    uint8_t guard;       /* a Guard */
    bool predicated;     /* skipped when VALUE_EXECUTING is 0; at POINT_BEFORE only */
    uint8_t result_word; /* REQUEST_CALL: the Machine word that takes the result, or NO_RESULT */
    uint8_t cursor_word; /* REQUEST_FILL: the Machine word that points at the next record */
    uint8_t value_count;
    int32_t order; /* lower runs first; equal ones run in the order they were added */
    uint32_t record_bytes;
    void (*function)(void);

    /* For a call that needs more than Values can say. Runs in place of `function`, with the exact
     * guest state in the thread's Machine (pc is the next instruction to run, so at POINT_AFTER
     * and POINT_TAKEN the successor). Changes to the Machine other than pc take effect. */
    uint64_t (*invoke)(Thread *thread, const Request *request, uint64_t *values);

    /* REQUEST_FILL: the byte after a buffer's last record lies in an inaccessible page. This runs
     * when a record may not fit, with the exact guest state, and leaves the cursor with room. */
    void (*make_room)(Thread *thread, const Request *request);

    /* For `invoke` and `make_room`. The engine keeps a copy of these bytes with the translation. */
    const void *detail;
    uint32_t detail_bytes;

    const struct Counting *counting; /* the back end's: set if the call only updates counters */

    Value values[];
};

enum { NO_REWRITE = 0xff };

/* Changes to the instruction itself. Requests still see the original. */
typedef struct {
    bool deleted;
    /* The explicit memory operand takes its address from this Machine word, or NO_REWRITE. For
     * an indirect jump or call the word holds the target itself. */
    uint8_t address_word;
    /* After the requests at POINT_BEFORE or POINT_AFTER, leave for jump[point]. */
    const Value *jump[POINT_TAKEN];
    /* Other bytes to run in its place; neither they nor the original may be control flow. A
     * rip-relative operand counts from the end of the original. */
    const uint8_t *replacement;
    uint8_t replacement_length;
} Edit;

/* Runs under the engine lock when the translation first reaches its step, before any request. */
typedef struct {
    void (*function)(void *data); /* null if there is no such call */
    void *data;
} FirstRunCall;

typedef struct {
    GuestAddress address;
    GuestAddress target; /* of FLOW_BRANCH, FLOW_JUMP and FLOW_CALL */
    const uint8_t *bytes;
    const Shape *shape;
    Request *requests[POINT_COUNT];
    FirstRunCall first_run;
    Edit *edit;              /* usually null */
    uint16_t target_version; /* of the traces this step leaves for; starts as the plan's own */
    uint8_t length;
    uint8_t flow; /* a Flow */
    bool starts_block;
} Step;

/* Code in the version after the last is neither shown to the tool nor intercepted. */
enum { MAX_STEPS = 128, MAX_VERSION = 0x3fd, VERSION_UNINSTRUMENTED };

typedef struct Plan {
    Step *steps; /* contiguous in the guest; never empty */
    int step_count;
    uint16_t version;
    uint8_t word_size; /* 8, or 4 for i386 code; 2 in a 16-bit segment */
    uint8_t mode;      /* as in a Key */
    bool repeating;    /* the one step is a rep instruction past its first iteration */
    Arena *arena;      /* freed with the plan */
} Plan;

/* A blank call with room for its values. */
Request *plan_new_request(Plan *plan, int value_count);
/* Adds a copy, so the same request may be added to many steps and plans. */
void plan_add(Plan *plan, Step *step, Point point, const Request *request);
Edit *plan_edit(Plan *plan, Step *step);
bool plan_has_insertions(const Plan *plan); /* other than first-run calls */
size_t request_bytes(const Request *request);

/* Decodes the one instruction in `bytes`, which must stay valid, outside any trace. False if it is
 * cut short or invalid. Needs the engine lock. */
bool step_decode(Step *step, GuestAddress address, const uint8_t *bytes, size_t available,
                 int word_size);

/* Calls `function` with any number of integer arguments, up to MAX_VALUES. */
uint64_t call_with_values(void (*function)(void), const uint64_t *values, int count);
