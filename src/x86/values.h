/* Values after lowering, which settles all that depends on the instruction and the point. Inlined
 * code and full calls both start from these, so they cannot disagree about a value's meaning. */
#pragma once

#include "x86/shape.h"

enum {
    VALUE_CONDITION = VALUE_THREAD_ID + 1, /* `index` is a condition, `bytes` the width of rcx */
    VALUE_LOAD,                            /* the guest word at `access` */
    VALUE_SAVED_TARGET,                    /* Cpu.branch_target */
};

/* Conditions beyond the processor's sixteen. */
enum { IF_COUNT_ZERO = 16, IF_COUNT_NOT_ZERO, IF_LOOP, IF_LOOP_EQUAL, IF_LOOP_NOT_EQUAL };

Value lower_value(const Plan *plan, const Step *step, Point point, Value value);
/* A constant or a condition. */
Value predicate_of(const Plan *plan, const Step *step);
/* Where an indirect branch or a return will go. */
Value target_of(const Plan *plan, const Step *step);

/* Whether translated code can compute it without the engine. */
bool value_is_simple(const Plan *plan, const Value *value);
bool value_reads_flags(const Value *value);

static inline Value constant_value(uint64_t constant) {
    return (Value){.kind = VALUE_CONSTANT, .constant = constant};
}
