#include "api/instrument/guest_call.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "api/context.h"
#include "api/instrument/site.h"
#include "api/runtime.h"
#include "api/view.h"
#include "base/fail.h"
#include "core/engine.h"
#include "x86/xsave.h"

enum { STACK_ALIGNMENT = 16, RESULT_REGISTERS = 2 };

static const char blame[] = "a call between the tool and the program";
static const ValueType unknown_type;

static void read_vectors(CallFrame *frame, int count, Machine *machine) {
    for (int i = 0; i < count; i++)
        context_read(context_view(machine), REG_XMM0 + i, frame->vectors[i], blame);
}

static void write_vectors(const CallFrame *frame, int count, Machine *machine) {
    for (int i = 0; i < count; i++)
        context_write(context_view(machine), REG_XMM0 + i, frame->vectors[i], blame);
}

/* From the program to the tool. */

void call_frame_from_guest(CallFrame *frame, const Convention *convention, Machine *machine) {
    Placement placement = placement_start(convention, unknown_type, true);
    call_frame_start(frame);
    while (frame->stack_count < UNKNOWN_STACK_WORDS)
        call_frame_push(frame, home_read(placement_next(&placement, unknown_type), machine), false);
    frame->vector_count = convention->vector_count;
    read_vectors(frame, convention->vector_count, machine);
}

static void return_unknown(const CallFrame *frame, const Convention *convention, Machine *machine) {
    machine->gpr[X86_RAX] = guest_word(frame->integers[0]);
    machine->gpr[X86_RDX] =
        convention->word_size == 4 ? frame->integers[0] >> 32 : frame->integers[1];
    if (convention->vector_count)
        write_vectors(frame, RESULT_REGISTERS, machine);
}

/* Where the type is known only its register changes, since a compiler that sees the callee may
 * keep values in the others. */
int call_frame_return_to_guest(const CallFrame *frame, const Convention *convention,
                               const Signature *signature, Machine *machine) {
    if (!signature) {
        return_unknown(frame, convention, machine);
        return 0;
    }
    Placement placement = placement_start(convention, signature->result, true);
    for (uint32_t i = 0; i < signature->count; i++)
        placement_next(&placement, signature->parameters[i]);
    Home home = result_home(convention, signature->result);
    if (home.kind == HOME_BEHIND_GPR)
        machine->gpr[home.index] = home_read(placement.result_pointer, machine);
    home_make_room(home, machine);
    if (!home_write(home, machine,
                    type_is_float(home.type) ? frame->vectors[0][0] : frame->integers[0])) {
        SignalReport fault = guest_copy_fault();
        engine_raise(machine, &fault);
    }
    return placement_popped_bytes(&placement);
}

/* From the tool to the program. */

typedef struct {
    const char *call;
    GuestAddress entry;
    const Convention *convention;
    Signature signature;
    uint64_t values[MAX_VALUES];
    Machine state;
} GuestCall;

static void pass_argument(GuestCall *call, Home home, uint64_t value) {
    /* A 32-bit value that came through "..." may have been sign-extended. */
    TOOL_CHECK(home.type.kind != PARG_POINTER || guest_word(value) == value ||
                   fits_int32((int64_t)value),
               "%s: a 32-bit program cannot reach %#lx; build the tool with -m32, which keeps its "
               "memory low",
               call->call, value);
    TOOL_CHECK(home_write(home, &call->state, value),
               "%s: the stack at %#lx cannot be written; pass the context that the call received",
               call->call, call->state.gpr[X86_RSP] + home.offset);
}

static void pass_arguments(GuestCall *call) {
    const Convention *convention = call->convention;
    const Signature *signature = &call->signature;
    Placement placement = placement_start(convention, signature->result, true);
    Home homes[MAX_VALUES];
    uint32_t count = signature->count;
    for (uint32_t i = 0; i < count; i++)
        homes[i] = placement_next(&placement, signature->parameters[i]);

    Machine *state = &call->state;
    GuestAddress result = state->gpr[X86_RSP] - convention->red_zone_bytes - sizeof(uint64_t);
    state->gpr[X86_RSP] =
        align_down(result - placement.stack_bytes, STACK_ALIGNMENT) - convention->word_size;
    state->gpr[X86_RAX] = placement.vectors; /* for a variadic function */
    state->flags &= ~FLAG_DF;
    xsave_image(state)->tags = 0; /* a callee counts on an empty x87 stack */
    pass_argument(call, placement.result_pointer, result);
    for (uint32_t i = 0; i < count; i++) {
        pass_argument(call, homes[i], call->values[i]);
        pass_argument(call, variadic_home(convention, homes[i]), call->values[i]);
    }
}

static void prepare_call(GuestCall *call, const CONTEXT *context) {
    Machine *own = thread_machine(program_thread(call->call));
    context_enter(&call->state, context ? context : context_view(own), call->call);
    pass_arguments(call);
    call->state.pc = call->entry;
}

static uint64_t make_call(GuestCall *call, bool instrumented) {
    engine_call_guest(&call->state, instrumented);
    /* Records were appended and routines entered meanwhile. */
    Machine *own = thread_machine(engine_thread());
    for (int word = WORD_FIRST_CURSOR; word <= WORD_LOWEST_FRAME; word++)
        own->word[word] = call->state.word[word];
    return home_read(result_home(call->convention, call->signature.result), &call->state);
}

/* As the caller's compiler passed it, and as the callee expects it. */
static uint64_t read_value(va_list *list, ValueType type) {
    union {
        float single;
        double twice;
        uint64_t bits;
    } value = {.bits = 0};
    if (type.kind == PARG_FLOAT)
        value.single = (float)va_arg(*list, double);
    else if (type.kind == PARG_DOUBLE)
        value.twice = va_arg(*list, double);
    else if (type.bytes <= sizeof(uint32_t))
        value.bits = va_arg(*list, uint32_t);
    else
        value.bits = va_arg(*list, uint64_t);
    return value.bits;
}

typedef struct {
    GuestAddress entry;
    const Signature *signature; /* or null */
} Thunk;

static Thunk thunks[THUNK_COUNT];
static size_t thunk_count;

static const ThunkCode *thunk_code;

/* A tool for i386 may keep a thunk's address in an ADDRINT, and libc's memory is low for it. */
static const ThunkCode *copy_thunk_code(const char *call) {
    ThunkCode *copy =
        mmap(NULL, sizeof *copy, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    TOOL_CHECK(copy != MAP_FAILED, "%s: no memory is left; raise the limit or use less", call);
    *copy = call_frame_thunks;
    if (mprotect(copy, sizeof *copy, PROT_READ | PROT_EXEC))
        fail(EXIT_HATPIN_FAILED, "%s: cannot make memory executable: %s", call, strerror(errno));
    return copy;
}

/* Null for any other function. */
static const Thunk *thunk_at(const void *function) {
    size_t number = ((uintptr_t)function - (uintptr_t)thunk_code) / THUNK_BYTES;
    return number < thunk_count ? &thunks[number] : NULL;
}

VOID PIN_CallApplicationFunction(const CONTEXT *context, THREADID thread, CALLINGSTD_TYPE standard,
                                 AFUNPTR function, CALL_APPLICATION_FUNCTION_PARAM *options, ...) {
    (void)thread;
    TOOL_CHECK(context, "%s: the context is null; pass one from IARG_CONST_CONTEXT", __func__);
    TOOL_CHECK(function, "%s: the function is null; pass its address in the program", __func__);
    GuestCall call; /* too large to clear */
    call.call = __func__;
    /* A tool may pass what a probed replacement gave it. */
    call.entry = thunk_at(function) ? thunk_at(function)->entry : (uintptr_t)function;
    call.convention = convention_at(call.entry, standard);

    va_list list;
    va_start(list, options);
    ValueType result = type_of_parg(va_arg(list, PARG_T), __func__);
    call.signature = (Signature){.result = result};
    bool is_empty = result.kind == PARG_END;
    void *destination = is_empty || result.kind == PARG_VOID ? NULL : va_arg(list, void *);
    for (int i = 0; !is_empty && signature_read_parameter(&call.signature, &list, __func__); i++)
        call.values[i] = read_value(&list, call.signature.parameters[i]);
    va_end(list);

    prepare_call(&call, context);
    uint64_t value = make_call(&call, !options || !options->native);
    if (destination)
        memcpy(destination, &value, result.bytes);
}

AFUNPTR guest_function_thunk(GuestAddress entry, const Signature *signature, const char *call) {
    size_t number = 0;
    while (number < thunk_count && thunks[number].entry != entry)
        number++;
    TOOL_CHECK(number < THUNK_COUNT,
               "%s: over %d routines are replaced this way; use RTN_ReplaceSignature for the rest",
               call, THUNK_COUNT);
    if (!thunk_code)
        thunk_code = copy_thunk_code(call);
    thunk_count += number == thunk_count;
    thunks[number] = (Thunk){entry, signature};
    return (AFUNPTR)thunk_code->thunks[number];
}

/* Those past the known parameters are passed on as words, since the function may be variadic. */
static void take_arguments(GuestCall *call, const CallFrame *frame, const void *stack_arguments) {
    uint64_t stack[MAX_VALUES] = {0};
    guest_copy(stack, stack_arguments, sizeof stack);
    Signature *signature = &call->signature;
    if (signature->count < INTEGER_ARGUMENTS + UNKNOWN_STACK_WORDS)
        signature->count = INTEGER_ARGUMENTS + UNKNOWN_STACK_WORDS;
    for (uint32_t i = 0, integers = 0, vectors = 0, words = 0; i < signature->count; i++) {
        bool is_float = type_is_float(signature->parameters[i]);
        if (is_float && vectors < VECTOR_ARGUMENTS)
            call->values[i] = frame->vectors[vectors++][0];
        else if (!is_float && integers < INTEGER_ARGUMENTS)
            call->values[i] = frame->integers[integers++];
        else
            call->values[i] = stack[words++];
    }
}

void thunk_entered(const uint8_t *thunk, CallFrame *frame, const void *stack_arguments) {
    const Signature *signature = thunk_at(thunk)->signature;
    GuestCall call;
    call.call = "the result of RTN_ReplaceProbed";
    call.entry = thunk_at(thunk)->entry;
    call.signature = signature ? *signature : (Signature){0};
    call.convention = convention_at(call.entry, call.signature.standard);
    take_arguments(&call, frame, stack_arguments);
    prepare_call(&call, NULL);

    /* Whatever else the registers hold for a callee that expects them where the tool put them. */
    bool passes_vectors =
        call.convention == &system_v_convention || (!signature && call.convention->vector_count);
    if (passes_vectors) {
        write_vectors(frame, call.convention->vector_count, &call.state);
        call.state.gpr[X86_RAX] = call.convention->vector_count;
    }
    frame->integers[0] = frame->vectors[0][0] = make_call(&call, true);
    frame->integers[1] = call.state.gpr[X86_RDX];
    if (passes_vectors)
        read_vectors(frame, RESULT_REGISTERS, &call.state);
}
