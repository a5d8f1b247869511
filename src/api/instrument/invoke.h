/* Calls whose arguments translated code cannot compute by itself.
 *
 * Their requests carry a Detail, which says how to make the missing arguments from the thread's
 * Machine. All of this runs without the engine lock, and keeps what it needs on the stack, since
 * the tool's function may never return. */
#pragma once

#include "api/instrument/call_frame.h"
#include "api/instrument/convention.h"
#include "api/instrument/elements.h"
#include "core/engine.h"

typedef enum {
    CONVERT_CONTEXT_COPY,
    CONVERT_CONTEXT_VIEW,
    CONVERT_REGISTER_VALUE,
    CONVERT_REGISTER_COPY,
    CONVERT_REGISTER_REFERENCE,
    CONVERT_HOME_VALUE,
    CONVERT_HOME_REFERENCE,
    CONVERT_TIME_STAMP,
    CONVERT_SYSCALL_RESULT, /* the value is what the kernel returned */
    CONVERT_SYSCALL_ERRNO,
    CONVERT_XSAVE_SIZE,
    CONVERT_TRANSLATED_ADDRESS, /* the value is the untranslated one */
    CONVERT_FIRST_ELEMENT,
    CONVERT_MASKED_ON,
    CONVERT_ELEMENTS,
    CONVERT_SCATTERED_REWRITE,
    CONVERT_ACCESS_LIST, /* several for one argument add to the same list */
} ConversionKind;

typedef struct {
    uint8_t kind;     /* a ConversionKind */
    uint8_t position; /* of the value that it replaces */
    union {
        REG reg;
        Home home;
        OperandLayout layout;
        PIN_MEM_TRANS_INFO translation;
        struct {
            MemoryAccess access;
            bool compact;
        } xsave;
    };
} Conversion;

typedef uint64_t ValueSet; /* a bit for each position */
_Static_assert(MAX_VALUES <= 64, "a ValueSet holds every position");

typedef struct {
    ValueSet floats;       /* passed in vector registers */
    ValueSet from_entry;   /* of an exit call: taken when the routine was entered */
    ValueSet exit_reasons; /* of an exit call */
    REG result;            /* takes the result, unless it is invalid */
    bool needs_predicate;  /* skipped when WORD_PREDICATE is 0 */
    bool exposes_mxcsr;
    uint8_t conversion_count;
    Conversion conversions[];
} Detail;

/* For Request.invoke. */
uint64_t invoke_call(Thread *thread, const Request *request, uint64_t *values);
uint64_t invoke_fill(Thread *thread, const Request *request, uint64_t *values);

/* Makes the call, and leaves its results in `frame`. */
void invoke_with_frame(Thread *thread, const Request *request, uint64_t *values, CallFrame *frame);

/* Kinds of Value that only a deferred request has. `constant` holds a REG, or a Home. */
enum { VALUE_ANY_REGISTER = 0x80, VALUE_HOME };
_Static_assert(sizeof(Home) == sizeof(uint64_t), "a Home fits a Value");

/* Computes those of a deferred request's values that are in `wanted`, from the present state. */
void deferred_values(Thread *thread, const Request *request, ValueSet wanted, uint64_t *values);
