/* The arguments that follow from a calling convention: a function's, or the kernel's. */
#include <string.h>

#include "api/instrument/lowering.h"
#include "x86/shape.h"

enum { SYSCALL_ARGUMENTS = 6 };

static const Signature *signature_of(const Lowering *lowering) {
    static const Signature unknown;
    return lowering->spec->proto ? lowering->spec->proto : &unknown;
}

static const Convention *convention_of(const Lowering *lowering) {
    return convention_at(lowering->site->step->address, signature_of(lowering)->standard);
}

static Home argument_home(const Lowering *lowering, bool at_entry) {
    uint64_t number = lowering->argument->operand;
    lowering_require(lowering, number < MAX_VALUES,
                     "has too high a number; follow it with the argument's, counted from 0");
    const Signature *signature = signature_of(lowering);
    Placement placement = placement_start(convention_of(lowering), signature->result, at_entry);
    Home home = {0};
    for (uint32_t i = 0; i <= number; i++)
        home = placement_next(&placement, signature->parameters[i]);
    return home;
}

/* Tools also ask for the result of a routine that has none. */
static Home returned_home(const Lowering *lowering) {
    Home home = result_home(convention_of(lowering), signature_of(lowering)->result);
    return home.kind == HOME_NOWHERE ? result_home(convention_of(lowering), (ValueType){0}) : home;
}

static Home return_address_home(const Lowering *lowering) {
    return (Home){.kind = HOME_STACK, .bytes = lowering->site->plan->word_size};
}

static Home syscall_argument_home(const Lowering *lowering) {
    static const uint8_t registers[2][SYSCALL_ARGUMENTS] = {
        [SYSCALL_ABI_64] = {X86_RDI, X86_RSI, X86_RDX, X86_R10, X86_R8, X86_R9},
        [SYSCALL_ABI_32] = {X86_RBX, X86_RCX, X86_RDX, X86_RSI, X86_RDI, X86_RBP},
    };
    const Site *site = lowering->site;
    uint64_t number = lowering->argument->operand;
    lowering_require(lowering, number < SYSCALL_ARGUMENTS,
                     "has too high a number; a system call's arguments are 0 to 5");
    bool is_32_bit = site->plan->word_size == 4 ||
                     (site->ins.index && site->step->shape->mnemonic == ZYDIS_MNEMONIC_INT);
    SyscallAbi abi = is_32_bit ? SYSCALL_ABI_32 : SYSCALL_ABI_64;
    return (Home){.kind = HOME_GPR, .index = registers[abi][number]};
}

/* Whether the tool's function takes the register or stack word as it stands. */
static bool is_plain_word(const Lowering *lowering, Home home) {
    bool needs_sign = home.type.kind == PARG_LONG && home.bytes < home.type.bytes;
    return (home.kind == HOME_GPR || home.kind == HOME_STACK) && !needs_sign &&
           home.bytes <= lowering->site->plan->word_size;
}

static Value value_at(Lowering *lowering, Home home) {
    lowering->detail->floats |= (ValueSet)type_is_float(home.type) << lowering->position;
    if (is_plain_word(lowering, home))
        return home.kind == HOME_GPR ? lower_register(lowering, register_from_gpr(home.index))
                                     : (Value){.kind = VALUE_STACK_WORD, .constant = home.offset};
    if (lowering->site->deferred) {
        Value value = {.kind = VALUE_HOME};
        memcpy(&value.constant, &home, sizeof home);
        return value;
    }
    lowering_convert(lowering, CONVERT_HOME_VALUE)->home = home;
    return value_constant(0);
}

static Value value_at_entry(Lowering *lowering, Home home) {
    lowering->detail->from_entry |= (ValueSet)1 << lowering->position;
    return value_at(lowering, home);
}

static Value reference_to(Lowering *lowering, Home home) {
    if (home.kind == HOME_VECTOR)
        return lower_reference(lowering, REG_XMM0 + home.index, CONVERT_REGISTER_REFERENCE);
    lowering_convert(lowering, CONVERT_HOME_REFERENCE)->home = home;
    return value_constant(0);
}

Value lower_convention_argument(Lowering *lowering) {
    /* By the taken edge of a call, its return address is on the stack. */
    bool has_called =
        lowering->site->point == POINT_TAKEN && (lowering->site->step->flow == FLOW_CALL ||
                                                 lowering->site->step->flow == FLOW_INDIRECT_CALL);
    switch (lowering->argument->type) {
    case IARG_SYSARG_VALUE:
        return value_at(lowering, syscall_argument_home(lowering));
    case IARG_SYSARG_REFERENCE:
        return reference_to(lowering, syscall_argument_home(lowering));
    case IARG_SYSRET_VALUE:
        lowering_convert(lowering, CONVERT_SYSCALL_RESULT);
        return value_word(X86_RAX);
    case IARG_SYSRET_ERRNO:
        lowering_convert(lowering, CONVERT_SYSCALL_ERRNO);
        return value_word(X86_RAX);
    case IARG_FUNCARG_CALLSITE_VALUE:
        return value_at(lowering, argument_home(lowering, has_called));
    case IARG_FUNCARG_CALLSITE_REFERENCE:
        return reference_to(lowering, argument_home(lowering, has_called));
    case IARG_FUNCARG_ENTRYPOINT_VALUE:
        return value_at_entry(lowering, argument_home(lowering, true));
    case IARG_FUNCARG_ENTRYPOINT_REFERENCE:
        return reference_to(lowering, argument_home(lowering, true));
    case IARG_FUNCRET_EXITPOINT_VALUE:
        return value_at(lowering, returned_home(lowering));
    case IARG_FUNCRET_EXITPOINT_REFERENCE:
        return reference_to(lowering, returned_home(lowering));
    case IARG_RETURN_IP:
        return value_at_entry(lowering, return_address_home(lowering));
    default: /* IARG_SYSCALL_NUMBER */
        return value_word(X86_RAX);
    }
}
