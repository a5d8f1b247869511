/* What a PROTO holds, and which types can be passed. */
#pragma once

#include "hatpin.h"
#include "plan/plan.h"

/* The type of a parameter or result. PARG_INVALID stands for a word of unknown type. */
typedef struct {
    uint8_t kind;  /* a PARG_TYPE */
    uint8_t bytes; /* in the tool */
} ValueType;

typedef struct HATPIN_PROTO {
    CALLINGSTD_TYPE standard;
    ValueType result;
    uint32_t count;
    ValueType parameters[MAX_VALUES];
} Signature;

static inline bool type_is_float(ValueType type) {
    return type.kind == PARG_FLOAT || type.kind == PARG_DOUBLE;
}

ValueType type_of_parg(PARG_T parg, const char *call);
/* Reads the type of the next parameter, and appends it. False at PIN_PARG_END(). */
bool signature_read_parameter(Signature *signature, va_list *list, const char *call);
