/* The arguments that describe an instruction's memory operands. */
#include "api/instrument/lowering.h"
#include "api/instrument/xsave_size.h"

typedef struct {
    const Decoded *decoded;
    GuestAddress address;
    int count;
    MemoryAccess all[MAX_MEMORY_ACCESSES];
} Accesses;

enum { NONE = -1 };

static void find_accesses(Accesses *accesses, INS ins, const char *call) {
    accesses->decoded = ins_decoded(ins, call);
    accesses->address = ins_step(ins, call)->address;
    accesses->count = memory_accesses_of(accesses->decoded, accesses->address, accesses->all);
}

static int nth_access(const Accesses *accesses, bool written, int skipped) {
    for (int i = 0; i < accesses->count; i++)
        if ((written ? accesses->all[i].written : accesses->all[i].read) && skipped-- == 0)
            return i;
    return NONE;
}

/* Which memory operand the argument is about. */
static int choose_access(const Accesses *accesses, IARG_TYPE type, uint64_t number) {
    switch (type) {
    case IARG_MEMORYREAD_EA:
    case IARG_MEMORYREAD_SIZE:
    case IARG_MEMORYREAD_PTR:
        return nth_access(accesses, false, 0);
    case IARG_MEMORYREAD2_EA:
    case IARG_MEMORYREAD2_PTR:
        return nth_access(accesses, false, 1);
    case IARG_MEMORYWRITE_EA:
    case IARG_MEMORYWRITE_SIZE:
    case IARG_MEMORYWRITE_PTR:
        return nth_access(accesses, true, 0);
    case IARG_REWRITE_SCATTERED_MEMOP:
        return number == 0 && accesses->count && accesses->all->form == ACCESS_VECTOR ? 0 : NONE;
    default:
        return number < (uint64_t)accesses->count ? (int)number : NONE;
    }
}

/* The operand in brackets, whether or not memory is touched there. */
static bool find_explicit(const Accesses *accesses, MemoryAccess *access) {
    const Decoded *decoded = accesses->decoded;
    for (int i = 0; i < decoded->info.operand_count_visible; i++) {
        if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY) {
            *access = memory_operand_of(decoded, i, accesses->address);
            return true;
        }
    }
    return false;
}

bool has_memory_argument(INS ins, IARG_TYPE type) {
    Accesses accesses;
    find_accesses(&accesses, ins, "INS_IsValidForIarg");
    if (type == IARG_EXPLICIT_MEMORY_EA)
        return find_explicit(&accesses, &(MemoryAccess){0});
    if (type != IARG_MULTI_ELEMENT_OPERAND)
        return choose_access(&accesses, type, 0) != NONE;
    for (int i = 0; i < accesses.decoded->info.operand_count_visible; i++)
        if (INS_OperandHasElements(ins, i))
            return true;
    return false;
}

static void require_before(const Lowering *lowering) {
    lowering_require(lowering, lowering->site->point == POINT_BEFORE,
                     "exists only at IPOINT_BEFORE; save it there, or use IARG_MEMORYOP_EA");
}

static Value from_layout(Lowering *lowering, ConversionKind kind, OperandLayout layout) {
    require_before(lowering);
    lowering_convert(lowering, kind)->layout = layout;
    return value_constant(0);
}

static OperandLayout layout_of(const Lowering *lowering, const MemoryAccess *access) {
    return layout_of_operand(lowering->site->ins, access->operand, lowering->site->call);
}

static Value lower_address(Lowering *lowering, const MemoryAccess *access) {
    if (access->form == ACCESS_VECTOR)
        return from_layout(lowering, CONVERT_FIRST_ELEMENT, layout_of(lowering, access));
    require_before(lowering);
    bool is_fixed = access->base == X86_NO_REGISTER && access->index == X86_NO_REGISTER &&
                    access->segment == SEGMENT_FLAT && access->form == ACCESS_PLAIN;
    uint64_t kept_bits =
        access->address_bytes < 8 ? (1UL << 8 * access->address_bytes) - 1 : UINT64_MAX;
    return is_fixed ? value_constant(access->displacement & kept_bits) : value_address(access);
}

static Value lower_size(Lowering *lowering, const Decoded *decoded, const MemoryAccess *access) {
    bool compact;
    if (xsave_size_varies(decoded, &compact)) {
        Conversion *conversion = lowering_convert(lowering, CONVERT_XSAVE_SIZE);
        conversion->xsave.access = *access;
        conversion->xsave.compact = compact;
    }
    return value_constant(access->size);
}

static void translate_address(Lowering *lowering, const MemoryAccess *access) {
    IARG_TYPE type = lowering->argument->type;
    INS ins = lowering->site->ins;
    bool stores = type == IARG_MEMORYOP_PTR ? access->written : type == IARG_MEMORYWRITE_PTR;
    lowering_convert(lowering, CONVERT_TRANSLATED_ADDRESS)->translation =
        (PIN_MEM_TRANS_INFO){.bytes = access->size,
                             .memOpType = stores ? PIN_MEMOP_STORE : PIN_MEMOP_LOAD,
                             .ip = lowering->site->step->address,
                             .flags.bits = {.isAtomic = INS_IsAtomicUpdate(ins),
                                            .isRmw = access->read && access->written,
                                            .isPrefetch = INS_IsPrefetch(ins)}};
}

/* After the instruction the address comes from its slot, which a rewrite may have changed. */
static Value lower_address_anywhere(Lowering *lowering, const MemoryAccess *access, int number) {
    const Site *site = lowering->site;
    Value value = value_word(WORD_FIRST_ADDRESS + number);
    if (site->point == POINT_BEFORE || access->form == ACCESS_VECTOR || number >= ADDRESS_SLOTS)
        value = lower_address(lowering, access);
    else
        site_carry(site, ORDER_CARRY, value_address(access), value.index);
    return value;
}

static Value lower_pointer(Lowering *lowering, const MemoryAccess *access, int number) {
    Value value = lower_address_anywhere(lowering, access, number);
    if (PIN_GetMemoryAddressTransFunction())
        translate_address(lowering, access);
    return value;
}

static Value lower_masked_on(Lowering *lowering, const MemoryAccess *access) {
    OperandLayout layout = layout_of(lowering, access);
    return layout.mask_register == REG_INVALID_ ? value_constant(true)
                                                : from_layout(lowering, CONVERT_MASKED_ON, layout);
}

Value lower_memory_argument(Lowering *lowering) {
    const Site *site = lowering->site;
    const Argument *argument = lowering->argument;
    if (argument->type == IARG_MULTI_ELEMENT_OPERAND)
        return from_layout(lowering, CONVERT_ELEMENTS,
                           layout_of_operand(site->ins, argument->operand, site->call));
    Accesses accesses;
    find_accesses(&accesses, site->ins, site->call);
    if (argument->type == IARG_EXPLICIT_MEMORY_EA) {
        MemoryAccess access = {0};
        lowering_require(lowering, find_explicit(&accesses, &access),
                         "finds no such operand; check INS_HasExplicitMemoryReference first");
        return lower_address(lowering, &access);
    }

    int number = choose_access(&accesses, argument->type, argument->operand);
    /* Tools copy the call for reads to make the one for writes, and leave the size as it was. */
    if (number == NONE && accesses.count &&
        (argument->type == IARG_MEMORYREAD_SIZE || argument->type == IARG_MEMORYWRITE_SIZE))
        number = 0;
    lowering_require(lowering, number != NONE,
                     "finds no such memory operand; check INS_IsMemoryRead, INS_IsMemoryWrite or "
                     "INS_MemoryOperandCount first");
    const MemoryAccess *access = &accesses.all[number];
    switch (argument->type) {
    case IARG_MEMORYREAD_SIZE:
    case IARG_MEMORYWRITE_SIZE:
    case IARG_MEMORYOP_SIZE:
        return lower_size(lowering, accesses.decoded, access);
    case IARG_MEMORYREAD_PTR:
    case IARG_MEMORYREAD2_PTR:
    case IARG_MEMORYWRITE_PTR:
    case IARG_MEMORYOP_PTR:
        return lower_pointer(lowering, access, number);
    case IARG_MEMORYOP_EA:
        return lower_address_anywhere(lowering, access, number);
    case IARG_MEMORYOP_MASKED_ON:
        return lower_masked_on(lowering, access);
    case IARG_REWRITE_SCATTERED_MEMOP:
        return from_layout(lowering, CONVERT_SCATTERED_REWRITE, layout_of(lowering, access));
    case IARG_MULTI_MEMORYACCESS_EA:
        for (int i = 0; i < accesses.count; i++)
            from_layout(lowering, CONVERT_ACCESS_LIST, layout_of(lowering, &accesses.all[i]));
        return value_constant(0);
    default:
        return lower_address(lowering, access);
    }
}
