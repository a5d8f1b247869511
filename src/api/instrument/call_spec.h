/* A call as the tool asked for it: its IARG list, read once and not yet tied to an instruction. */
#pragma once

#include "hatpin.h"
#include "plan/plan.h"

typedef struct {
    IARG_TYPE type;
    uint32_t field_offset; /* in a buffer's record */
    uint64_t operand;      /* the constant, register or number that followed the type */
} Argument;

typedef struct HATPIN_IARGLIST {
    const char *call; /* the API function, for messages */
    AFUNPTR function;
    BUFFER_ID buffer; /* fills this in place of calling a function */
    Guard guard;
    bool predicated;
    bool exposes_mxcsr;
    int32_t order;
    REG result;
    PROTO proto;
    int count;
    Argument arguments[MAX_VALUES];
} CallSpec;

/* Leaves the arguments unwritten, since this runs for every instruction. */
void call_spec_start(CallSpec *spec, const char *call, AFUNPTR function);
/* Appends the list up to IARG_END. */
void call_spec_read(CallSpec *spec, va_list *list);

/* In a variadic function whose last named parameter is `last`. */
#define CALL_SPEC_READ(spec, last)                                                                 \
    do {                                                                                           \
        va_list list_;                                                                             \
        va_start(list_, last);                                                                     \
        call_spec_read(spec, &list_);                                                              \
        va_end(list_);                                                                             \
    } while (0)

/* Declares `spec` for the API function that this is in. */
#define CALL_SPEC_FROM_LIST(spec, function)                                                        \
    CallSpec spec;                                                                                 \
    call_spec_start(&spec, __func__, function);                                                    \
    CALL_SPEC_READ(&spec, function)

const char *iarg_name(IARG_TYPE type);
/* Its size in a buffer's record; 0 if it cannot go into one. */
size_t iarg_field_bytes(const Argument *argument);
