#include "api/instrument/invoke.h"

#include <alloca.h>
#include <string.h>
#include <x86intrin.h>

#include "api/context.h"
#include "api/instrument/buffers.h"
#include "api/instrument/site.h"
#include "api/instrument/xsave_size.h"
#include "api/view.h"
#include "base/fail.h"

/* Tools lay a union of this size over the copy of any register. */
enum { SMALLEST_REGISTER_COPY = 64, LARGEST_ERRNO = 4095 };

static const char blame[] = "an IARG list";

static MEMORY_ADDR_TRANS_CALLBACK translate_address;
static void *translate_address_data;

VOID PIN_AddMemoryAddressTransFunction(MEMORY_ADDR_TRANS_CALLBACK function, VOID *data) {
    TOOL_CHECK(function, "%s: the function is null; pass the callback", __func__);
    translate_address_data = data;
    translate_address = function;
}

MEMORY_ADDR_TRANS_CALLBACK PIN_GetMemoryAddressTransFunction(void) {
    return translate_address;
}

static uint64_t low_word_of(Machine *machine, REG reg) {
    uint64_t words[SMALLEST_REGISTER_COPY / sizeof(uint64_t)] = {0};
    context_read(context_view(machine), reg, words, blame);
    return words[0];
}

static bool is_in_words(REG reg) {
    return register_place(reg).kind == PLACE_WORD;
}

static size_t register_copy_bytes(REG reg) {
    return align_up(register_place(reg).bytes, SMALLEST_REGISTER_COPY);
}

typedef struct {
    uint64_t value, original;
} HomeCopy;

/* How much memory the converted argument points at. */
static size_t space_for(const Conversion *conversion) {
    switch (conversion->kind) {
    case CONVERT_CONTEXT_COPY:
        return sizeof(Machine);
    case CONVERT_REGISTER_COPY:
        return register_copy_bytes(conversion->reg);
    case CONVERT_REGISTER_REFERENCE: /* a second copy tells whether the first was changed */
        return 2 * register_copy_bytes(conversion->reg);
    case CONVERT_HOME_REFERENCE:
        return sizeof(HomeCopy);
    case CONVERT_ELEMENTS:
        return sizeof(HATPIN_ELEMENTS);
    case CONVERT_ACCESS_LIST:
        return sizeof(PIN_MULTI_MEM_ACCESS_INFO);
    default:
        return 0;
    }
}

static void *copy_register(Machine *machine, REG reg, void *space) {
    memset(space, 0, register_copy_bytes(reg));
    context_read(context_view(machine), reg, space, blame);
    return space;
}

static void *refer_to_register(Machine *machine, REG reg, uint8_t *space) {
    RegisterPlace place = register_place(reg);
    if (is_in_words(reg))
        return (uint8_t *)&machine->word[place.index] + place.shift / 8;
    size_t bytes = register_copy_bytes(reg);
    return memcpy(space, copy_register(machine, reg, space + bytes), bytes);
}

static void write_back(Machine *machine, REG reg, const uint8_t *copy) {
    size_t bytes = register_copy_bytes(reg);
    RegisterPlace place = register_place(reg);
    if (is_in_words(reg) && place.index < WORD_TOOL) /* the tool may have written 8 bytes */
        machine->word[place.index] = guest_word(machine->word[place.index]);
    if (!is_in_words(reg) && memcmp(copy, copy + bytes, bytes) != 0)
        context_write(context_view(machine), reg, copy, blame);
}

/* A tool that writes a 64-bit ADDRINT there must not reach the next slot, nor the upper half of an
 * i386 register. */
static bool is_shown_as_copy(Home home) {
    if (home.kind == HOME_STACK || home.kind == HOME_BEHIND_GPR)
        return engine_word_size() == 4 && !view_is_i386() && home.bytes < sizeof(uint64_t);
    return home.kind != HOME_GPR || engine_word_size() == 4;
}

static uint64_t refer_to_home(Machine *machine, Home home, HomeCopy *copy) {
    if (is_shown_as_copy(home)) {
        copy->value = copy->original = home_read(home, machine);
        return (uintptr_t)copy;
    }
    return home.kind == HOME_GPR ? (uintptr_t)&machine->gpr[home.index]
                                 : home_address(home, machine);
}

static void write_back_to_home(Machine *machine, Home home, const HomeCopy *copy) {
    if (is_shown_as_copy(home) && copy->value != copy->original)
        home_write(home, machine, copy->value);
}

static uint64_t translated_address(Thread *thread, PIN_MEM_TRANS_INFO info, uint64_t address) {
    info.threadIndex = thread_id(thread);
    info.addr = address;
    return view_addrint(translate_address(&info, translate_address_data));
}

static uint64_t syscall_errno(uint64_t result) {
    return guest_word(-result) <= LARGEST_ERRNO ? guest_word(-result) : 0;
}

static uint64_t convert(Thread *thread, const Conversion *conversion, uint64_t value, void *space) {
    Machine *machine = thread_machine(thread);
    const OperandLayout *layout = &conversion->layout;
    switch ((ConversionKind)conversion->kind) {
    case CONVERT_CONTEXT_COPY:
        PIN_SaveContext(context_view(machine), space);
        return (uintptr_t)space;
    case CONVERT_CONTEXT_VIEW:
        return (uintptr_t)context_view(machine);
    case CONVERT_REGISTER_VALUE:
        return low_word_of(machine, conversion->reg);
    case CONVERT_REGISTER_COPY:
        return (uintptr_t)copy_register(machine, conversion->reg, space);
    case CONVERT_REGISTER_REFERENCE:
        return (uintptr_t)refer_to_register(machine, conversion->reg, space);
    case CONVERT_HOME_VALUE:
        return home_read(conversion->home, machine);
    case CONVERT_HOME_REFERENCE:
        return refer_to_home(machine, conversion->home, space);
    case CONVERT_TIME_STAMP:
        return __rdtsc();
    case CONVERT_SYSCALL_RESULT:
        return syscall_errno(value) ? (uint64_t)-1 : value;
    case CONVERT_SYSCALL_ERRNO:
        return syscall_errno(value);
    case CONVERT_XSAVE_SIZE:
        return xsave_size(&conversion->xsave.access, conversion->xsave.compact, machine);
    case CONVERT_TRANSLATED_ADDRESS:
        return translated_address(thread, conversion->translation, value);
    case CONVERT_FIRST_ELEMENT:
        return elements_first_address(layout, machine);
    case CONVERT_MASKED_ON:
        return elements_mask(layout, machine) != 0;
    case CONVERT_ELEMENTS:
        return (uintptr_t)elements_describe(layout, machine, space);
    case CONVERT_SCATTERED_REWRITE:
        return (uintptr_t)elements_offer_rewrite(layout, machine);
    case CONVERT_ACCESS_LIST:
        if (!value)
            value = (uintptr_t)memset(space, 0, sizeof(PIN_MULTI_MEM_ACCESS_INFO));
        elements_list_accesses(layout, machine, guest_pointer(value));
        return value;
    }
    __builtin_unreachable();
}

static void convert_all(Thread *thread, const Detail *detail, uint64_t *values, char *space) {
    for (int i = 0; i < detail->conversion_count; i++) {
        const Conversion *conversion = &detail->conversions[i];
        uint64_t *value = &values[conversion->position];
        *value = convert(thread, conversion, *value, space);
        space += align_up(space_for(conversion), _Alignof(Machine));
    }
}

static void call_with_guest_mxcsr(Machine *machine, AFUNPTR function, CallFrame *frame) {
    uint32_t own = _mm_getcsr();
    _mm_setcsr(low_word_of(machine, REG_MXCSR));
    call_frame_call(function, frame);
    uint32_t changed = _mm_getcsr();
    _mm_setcsr(own);
    context_write(context_view(machine), REG_MXCSR, &changed, blame);
}

void invoke_with_frame(Thread *thread, const Request *request, uint64_t *values, CallFrame *frame) {
    const Detail *detail = request->detail;
    Machine *machine = thread_machine(thread);
    size_t space = _Alignof(Machine);
    for (int i = 0; i < detail->conversion_count; i++)
        space += align_up(space_for(&detail->conversions[i]), _Alignof(Machine));
    uintptr_t unaligned = (uintptr_t)alloca(space);
    convert_all(thread, detail, values, guest_pointer(align_up(unaligned, _Alignof(Machine))));

    call_frame_start(frame);
    for (int i = 0; i < request->value_count; i++)
        call_frame_push(frame, values[i], detail->floats >> i & 1);
    if (detail->exposes_mxcsr)
        call_with_guest_mxcsr(machine, request->function, frame);
    else
        call_frame_call(request->function, frame);

    for (int i = 0; i < detail->conversion_count; i++) {
        const Conversion *conversion = &detail->conversions[i];
        if (conversion->kind == CONVERT_REGISTER_REFERENCE)
            write_back(machine, conversion->reg, guest_pointer(values[conversion->position]));
        if (conversion->kind == CONVERT_HOME_REFERENCE)
            write_back_to_home(machine, conversion->home,
                               guest_pointer(values[conversion->position]));
    }
    if (detail->result != REG_INVALID_)
        context_write(context_view(machine), detail->result, &frame->integers[0], blame);
}

static bool is_skipped(Thread *thread, const Detail *detail) {
    return detail->needs_predicate && !(uint8_t)thread_machine(thread)->word[WORD_PREDICATE];
}

uint64_t invoke_call(Thread *thread, const Request *request, uint64_t *values) {
    if (is_skipped(thread, request->detail))
        return 0;
    CallFrame frame;
    invoke_with_frame(thread, request, values, &frame);
    return frame.integers[0];
}

uint64_t invoke_fill(Thread *thread, const Request *request, uint64_t *values) {
    if (is_skipped(thread, request->detail))
        return 0;
    char no_space; /* no field of a record is a pointer to something converted */
    convert_all(thread, request->detail, values, &no_space);
    buffer_append(thread, request, values);
    return 0;
}

static uint64_t present_value(Thread *thread, const Value *value) {
    Machine *machine = thread_machine(thread);
    uint64_t word = 0;
    Home home;
    switch (value->kind) {
    case VALUE_WORD:
        return machine->word[value->index] >> value->shift & UINT64_MAX >> (64 - 8 * value->bytes);
    case VALUE_STACK_WORD:
        guest_read(&word, machine->gpr[X86_RSP] + value->constant, engine_word_size());
        return word;
    case VALUE_THREAD_ID:
        return thread_id(thread);
    case VALUE_ANY_REGISTER:
        return low_word_of(machine, value->constant);
    case VALUE_HOME:
        memcpy(&home, &value->constant, sizeof home);
        return home_read(home, machine);
    default:
        return value->constant;
    }
}

void deferred_values(Thread *thread, const Request *request, ValueSet wanted, uint64_t *values) {
    for (int i = 0; i < request->value_count; i++)
        if (wanted >> i & 1)
            values[i] = present_value(thread, &request->values[i]);
}
