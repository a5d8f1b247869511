#include "api/instrument/call_spec.h"

#include <stdlib.h>

#include "api/view.h"
#include "base/fail.h"

/* What follows a type in the list. */
typedef enum { NOTHING, AN_INT, A_REG, AN_ADDRINT, A_WORD, TWO_WORDS } Follower;

enum { WORD = 0xff }; /* the size of an ADDRINT */

/* clang-format off */
#define IARG_TYPES(TYPE) \
    /*   name                               followed by  bytes in a record */ \
    TYPE(IARG_ADDRINT,                      AN_ADDRINT,  WORD) \
    TYPE(IARG_PTR,                          A_WORD,      8) \
    TYPE(IARG_BOOL,                         AN_INT,      1) \
    TYPE(IARG_UINT32,                       AN_INT,      4) \
    TYPE(IARG_UINT64,                       A_WORD,      8) \
    TYPE(IARG_INST_PTR,                     NOTHING,     WORD) \
    TYPE(IARG_THREAD_ID,                    NOTHING,     4) \
    TYPE(IARG_TSC,                          NOTHING,     8) \
    TYPE(IARG_REG_VALUE,                    A_REG,       WORD) \
    TYPE(IARG_REG_REFERENCE,                A_REG,       0) \
    TYPE(IARG_REG_CONST_REFERENCE,          A_REG,       0) \
    TYPE(IARG_CONTEXT,                      NOTHING,     0) \
    TYPE(IARG_CONST_CONTEXT,                NOTHING,     0) \
    TYPE(IARG_PARTIAL_CONTEXT,              TWO_WORDS,   0) \
    TYPE(IARG_MEMORYREAD_EA,                NOTHING,     WORD) \
    TYPE(IARG_MEMORYREAD2_EA,               NOTHING,     WORD) \
    TYPE(IARG_MEMORYWRITE_EA,               NOTHING,     WORD) \
    TYPE(IARG_MEMORYOP_EA,                  AN_INT,      WORD) \
    TYPE(IARG_EXPLICIT_MEMORY_EA,           NOTHING,     WORD) \
    TYPE(IARG_MEMORYOP_MASKED_ON,           AN_INT,      1) \
    TYPE(IARG_MULTI_MEMORYACCESS_EA,        NOTHING,     0) \
    TYPE(IARG_MULTI_ELEMENT_OPERAND,        AN_INT,      0) \
    TYPE(IARG_REWRITE_SCATTERED_MEMOP,      AN_INT,      0) \
    TYPE(IARG_MEMORYREAD_SIZE,              NOTHING,     4) \
    TYPE(IARG_MEMORYWRITE_SIZE,             NOTHING,     4) \
    TYPE(IARG_MEMORYOP_SIZE,                AN_INT,      4) \
    TYPE(IARG_MEMORYREAD_PTR,               NOTHING,     WORD) \
    TYPE(IARG_MEMORYREAD2_PTR,              NOTHING,     WORD) \
    TYPE(IARG_MEMORYWRITE_PTR,              NOTHING,     WORD) \
    TYPE(IARG_MEMORYOP_PTR,                 AN_INT,      WORD) \
    TYPE(IARG_BRANCH_TAKEN,                 NOTHING,     1) \
    TYPE(IARG_BRANCH_TARGET_ADDR,           NOTHING,     WORD) \
    TYPE(IARG_FALLTHROUGH_ADDR,             NOTHING,     WORD) \
    TYPE(IARG_EXECUTING,                    NOTHING,     1) \
    TYPE(IARG_FIRST_REP_ITERATION,          NOTHING,     1) \
    TYPE(IARG_SYSCALL_NUMBER,               NOTHING,     WORD) \
    TYPE(IARG_SYSARG_VALUE,                 AN_INT,      WORD) \
    TYPE(IARG_SYSARG_REFERENCE,             AN_INT,      0) \
    TYPE(IARG_SYSRET_VALUE,                 NOTHING,     WORD) \
    TYPE(IARG_SYSRET_ERRNO,                 NOTHING,     4) \
    TYPE(IARG_FUNCARG_CALLSITE_VALUE,       AN_INT,      WORD) \
    TYPE(IARG_FUNCARG_CALLSITE_REFERENCE,   AN_INT,      0) \
    TYPE(IARG_FUNCARG_ENTRYPOINT_VALUE,     AN_INT,      WORD) \
    TYPE(IARG_FUNCARG_ENTRYPOINT_REFERENCE, AN_INT,      0) \
    TYPE(IARG_FUNCRET_EXITPOINT_VALUE,      NOTHING,     WORD) \
    TYPE(IARG_FUNCRET_EXITPOINT_REFERENCE,  NOTHING,     0) \
    TYPE(IARG_RETURN_IP,                    NOTHING,     WORD) \
    TYPE(IARG_ORIG_FUNCPTR,                 NOTHING,     0) \
    TYPE(HATPIN_IARG_EXIT_REASON,           NOTHING,     0) \
    TYPE(IARG_IARGLIST,                     A_WORD,      0) \
    TYPE(IARG_PROTOTYPE,                    A_WORD,      0) \
    TYPE(IARG_RETURN_REGS,                  A_REG,       0) \
    TYPE(IARG_CALL_ORDER,                   AN_INT,      0) \
    TYPE(IARG_EXPOSE,                       A_WORD,      0) \
    TYPE(IARG_PRESERVE,                     A_WORD,      0) \
    TYPE(IARG_CHECK_INLINE,                 NOTHING,     0) \
    TYPE(IARG_FAST_ANALYSIS_CALL,           NOTHING,     0)
/* clang-format on */

static const struct {
    char name[38];
    uint8_t follower, field_bytes;
} types[IARG_END - IARG_ADDRINT] = {
#define DESCRIBE(type, follower, bytes) [type - IARG_ADDRINT] = {#type, follower, bytes},
    IARG_TYPES(DESCRIBE)
#undef DESCRIBE
};

const char *iarg_name(IARG_TYPE type) {
    return types[type - IARG_ADDRINT].name;
}

/* With TARGET_IA32 the field for a pointer may be an ADDRINT, and a wider one starts as zeros. */
size_t iarg_field_bytes(const Argument *argument) {
    size_t bytes = types[argument->type - IARG_ADDRINT].field_bytes;
    bool is_low_pointer = argument->type == IARG_PTR && argument->operand <= UINT32_MAX;
    return bytes == WORD || is_low_pointer ? view_addrint_bytes() : bytes;
}

void call_spec_start(CallSpec *spec, const char *call, AFUNPTR function) {
    spec->call = call;
    spec->function = function;
    spec->buffer = BUFFER_ID_INVALID;
    spec->guard = GUARD_NONE;
    spec->predicated = spec->exposes_mxcsr = false;
    spec->order = CALL_ORDER_DEFAULT;
    spec->result = REG_INVALID_;
    spec->proto = NULL;
    spec->count = 0;
}

/* The removed names come in three runs of six, and have the number in the name. */
static Argument old_argument(const CallSpec *spec, IARG_TYPE type) {
    static const IARG_TYPE runs[] = {IARG_SYSARG_VALUE, IARG_FUNCARG_ENTRYPOINT_VALUE,
                                     IARG_FUNCARG_CALLSITE_VALUE};
    TOOL_CHECK(type >= IARG_SYSCALL_ARG0 && type <= IARG_G_ARG5_CALLER,
               "%s: %#x after %d arguments is no IARG type; end the list with IARG_END, and check "
               "that each type is followed by the values it needs",
               spec->call, type, spec->count);
    int position = type - IARG_SYSCALL_ARG0;
    return (Argument){.type = runs[position / 6], .operand = position % 6};
}

static Argument read_argument(const CallSpec *spec, IARG_TYPE type, va_list *list) {
    if (type < IARG_ADDRINT || type > IARG_END)
        return old_argument(spec, type);
    Argument argument = {.type = type};
    Follower follower = types[type - IARG_ADDRINT].follower;
    if (follower == AN_INT)
        argument.operand = va_arg(*list, uint32_t);
    else if (follower == A_REG)
        argument.operand = view_register(va_arg(*list, uint32_t));
    else if (follower == AN_ADDRINT)
        argument.operand = view_addrint(va_arg(*list, uint64_t));
    else if (follower != NOTHING)
        argument.operand = va_arg(*list, uint64_t);
    if (follower == TWO_WORDS)
        (void)va_arg(*list, uint64_t);
    return argument;
}

static void append(CallSpec *spec, Argument argument) {
    TOOL_CHECK(spec->count < MAX_VALUES, "%s: there are over %d arguments; pass some in a struct",
               spec->call, MAX_VALUES);
    spec->arguments[spec->count++] = argument;
}

static void append_list(CallSpec *spec, const CallSpec *list) {
    TOOL_CHECK(list, "%s: IARG_IARGLIST needs a list from IARGLIST_Alloc", spec->call);
    TOOL_CHECK(!spec->buffer, "%s: an IARGLIST has no field offsets; write the arguments out",
               spec->call);
    for (int i = 0, count = list->count; i < count; i++)
        append(spec, list->arguments[i]);
    spec->exposes_mxcsr |= list->exposes_mxcsr;
    if (list->order != CALL_ORDER_DEFAULT)
        spec->order = list->order;
    if (list->result != REG_INVALID_)
        spec->result = list->result;
    if (list->proto)
        spec->proto = list->proto;
}

static void take_setting(CallSpec *spec, Argument setting) {
    void *pointer = guest_pointer(setting.operand);
    switch (setting.type) {
    case IARG_IARGLIST:
        append_list(spec, pointer);
        break;
    case IARG_PROTOTYPE:
        spec->proto = pointer;
        break;
    case IARG_RETURN_REGS:
        TOOL_CHECK(setting.operand != REG_INVALID_,
                   "%s: IARG_RETURN_REGS got an invalid register; check what "
                   "PIN_ClaimToolRegister returned",
                   spec->call);
        spec->result = setting.operand;
        break;
    case IARG_CALL_ORDER:
        spec->order = (int32_t)setting.operand;
        break;
    case IARG_EXPOSE:
        spec->exposes_mxcsr = true;
        break;
    default:
        break;
    }
}

void call_spec_read(CallSpec *spec, va_list *list) {
    for (IARG_TYPE type; (type = va_arg(*list, int)) != IARG_END;) {
        Argument argument = read_argument(spec, type, list);
        if (argument.type >= IARG_IARGLIST) {
            take_setting(spec, argument);
            continue;
        }
        if (spec->buffer)
            argument.field_offset = va_arg(*list, uint32_t);
        append(spec, argument);
    }
}

IARGLIST IARGLIST_Alloc(void) {
    CallSpec *list = must_have(malloc(sizeof *list));
    call_spec_start(list, "IARGLIST_AddArguments", NULL);
    return list;
}

VOID IARGLIST_AddArguments(IARGLIST list, ...) {
    TOOL_CHECK(list, "IARGLIST_AddArguments: the list is null; get one from IARGLIST_Alloc");
    CALL_SPEC_READ(list, list);
}

VOID IARGLIST_Free(IARGLIST list) {
    free(list);
}
