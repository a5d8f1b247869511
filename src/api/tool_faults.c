/* Faults in the tool's own code. Handlers run inside a signal handler, so no lock is taken here. */
#include <stdlib.h>

#include "api/callbacks.h"
#include "api/context.h"
#include "api/registers.h"
#include "api/runtime.h"
#include "base/fail.h"

typedef struct TryHandler {
    struct TryHandler *outer;
    INTERNAL_EXCEPTION_CALLBACK function;
    void *data;
} TryHandler;

static CallbackList global_handlers;
static __thread TryHandler *innermost;

static bool on_tool_fault(const SignalReport *report, Machine *registers) {
    EXCEPTION_INFO info = exception_from_signal(report, registers);
    PHYSICAL_CONTEXT physical = {context_view(registers)};
    THREADID thread = PIN_ThreadId();
    EXCEPT_HANDLING_RESULT result = EHR_CONTINUE_SEARCH;
    for (const TryHandler *handler = innermost; handler && result == EHR_CONTINUE_SEARCH;) {
        TryHandler asked = *handler; /* it may call PIN_TryEnd */
        handler = asked.outer;
        result = asked.function(thread, &info, &physical, asked.data);
    }
    FOR_EACH_CALLBACK (entry, &global_handlers)
        if (result == EHR_CONTINUE_SEARCH)
            result = ((INTERNAL_EXCEPTION_CALLBACK)entry->function)(thread, &info, &physical,
                                                                    entry->data);
    return result == EHR_HANDLED;
}

PIN_CALLBACK PIN_AddInternalExceptionHandler(INTERNAL_EXCEPTION_CALLBACK function, VOID *data) {
    hooks.tool_fault = on_tool_fault;
    return CALLBACKS_ADD(&global_handlers, function, data);
}

VOID PIN_TryStart(THREADID caller, INTERNAL_EXCEPTION_CALLBACK function, VOID *data) {
    (void)caller;
    TOOL_CHECK(function, "PIN_TryStart: the function is null; pass the handler");
    hooks.tool_fault = on_tool_fault;
    TryHandler *handler = must_have(malloc(sizeof *handler));
    *handler = (TryHandler){innermost, function, data};
    innermost = handler;
}

VOID PIN_TryEnd(THREADID caller) {
    (void)caller;
    TryHandler *handler = innermost;
    TOOL_CHECK(handler, "PIN_TryEnd: this thread has no handler; call PIN_TryStart first");
    innermost = handler->outer;
    free(handler);
}

void try_handlers_drop(void) {
    while (innermost)
        PIN_TryEnd(PIN_ThreadId());
}

static CONTEXT *context_of(const PHYSICAL_CONTEXT *physical, const char *call) {
    TOOL_CHECK(physical, "%s: the context is null; pass the one that the handler received", call);
    return physical->_pCtxt;
}

/* These have 64 bits whatever the guest's have. */
static bool is_whole_word(REG reg) {
    return (reg >= REG_GR_BASE && reg <= REG_GR_LAST) || reg == REG_RFLAGS || reg == REG_RIP;
}

ADDRINT PIN_GetPhysicalContextReg(const PHYSICAL_CONTEXT *physical, REG reg) {
    const CONTEXT *context = context_of(physical, __func__);
    return is_whole_word(reg) ? context_word(context, register_place(reg).index, __func__)
                              : PIN_GetContextReg(context, reg);
}

VOID PIN_SetPhysicalContextReg(PHYSICAL_CONTEXT *physical, REG reg, ADDRINT value) {
    CONTEXT *context = context_of(physical, __func__);
    if (is_whole_word(reg))
        context_set_word(context, register_place(reg).index, value, __func__);
    else
        PIN_SetContextReg(context, reg, value);
}

VOID PIN_GetPhysicalContextFPState(const PHYSICAL_CONTEXT *physical, VOID *state) {
    PIN_GetContextFXSave(context_of(physical, __func__), state);
}

VOID PIN_SetPhysicalContextFPState(PHYSICAL_CONTEXT *physical, const VOID *state) {
    PIN_SetContextFXSave(context_of(physical, __func__), state);
}
