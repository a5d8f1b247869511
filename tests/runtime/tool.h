/* What the tools here share. The variable CASE picks what a tool does. */
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "hatpin.h"

#include "mark.h"

static inline bool is_case(const char *name) {
    const char *chosen = getenv("CASE");
    return chosen && strcmp(chosen, name) == 0;
}

/* 0 for any other instruction. */
static inline int mark_number(INS ins) {
    const uint8_t *bytes = (const uint8_t *)INS_Address(ins);
    bool is_mark = INS_Size(ins) == MARK_BYTES && memcmp(bytes, "\x0f\x1f\x80", 3) == 0 &&
                   memcmp(bytes + 4, "\0\x7a\x7a", 3) == 0;
    return is_mark ? bytes[3] : 0;
}

typedef void MarkFunction(CONTEXT *context, THREADID thread, ADDRINT value);

static inline void instrument_mark(INS ins, VOID *functions) {
    int number = mark_number(ins);
    if (number)
        INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)((MarkFunction **)functions)[number],
                       IARG_CONTEXT, IARG_THREAD_ID, IARG_REG_VALUE, REG_GDI, IARG_END);
}

/* Mark N calls functions[N]. */
static inline void on_marks(MarkFunction **functions) {
    INS_AddInstrumentFunction(instrument_mark, (VOID *)functions);
}

static inline CONTEXT *past_mark(CONTEXT *context) {
    PIN_SetContextReg(context, REG_INST_PTR, PIN_GetContextReg(context, REG_INST_PTR) + MARK_BYTES);
    return context;
}
