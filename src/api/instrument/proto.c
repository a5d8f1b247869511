#include "api/instrument/proto.h"

#include <stdlib.h>

#include "base/fail.h"

ValueType type_of_parg(PARG_T parg, const char *call) {
    TOOL_CHECK(parg._parg > PARG_INVALID && parg._parg <= PARG_END,
               "%s: the list holds something that is no type; write each as PIN_PARG(type), and "
               "end with PIN_PARG_END()",
               call);
    TOOL_CHECK(parg._size <= sizeof(uint64_t),
               "%s: a type of %zu bytes does not fit a register; list its words one by one", call,
               parg._size);
    return (ValueType){parg._parg, parg._size};
}

bool signature_read_parameter(Signature *signature, va_list *list, const char *call) {
    ValueType type;
    do {
        type = type_of_parg(va_arg(*list, PARG_T), call);
    } while (type.kind == PARG_VOID); /* as in `int f(void)` */
    if (type.kind == PARG_END)
        return false;
    TOOL_CHECK(signature->count < MAX_VALUES,
               "%s: there are over %d parameters; end the list with PIN_PARG_END()", call,
               MAX_VALUES);
    signature->parameters[signature->count++] = type;
    return true;
}

PROTO PROTO_Allocate(PARG_T result, CALLINGSTD_TYPE standard, const char *name, ...) {
    PROTO proto = must_have(malloc(sizeof *proto));
    *proto = (Signature){.standard = standard, .result = type_of_parg(result, __func__)};
    va_list list;
    va_start(list, name);
    while (signature_read_parameter(proto, &list, __func__))
        continue;
    va_end(list);
    return proto;
}

VOID PROTO_Free(PROTO proto) {
    free(proto);
}
