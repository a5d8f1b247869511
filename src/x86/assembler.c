#include "x86/assembler.h"

#include <string.h>

#include "base/fail.h"
#include "x86/patch.h"

enum {
    LONGEST_WRITE = 32,
    PREFIX_IGNORED = 0x2e,
    PREFIX_OPERAND_SIZE = 0x66,
    REX = 0x40,
    REX_W = 8,
    REX_R = 4,
    REX_X = 2,
    REX_B = 1,
    SIB_FOLLOWS = 4,
    NO_BASE = 5,
    NO_INDEX = 4,
};

Assembler assembler_for(CacheAddress start, CacheAddress end) {
    return (Assembler){start, start, end - LONGEST_WRITE, false};
}

static bool is_near(const Assembler *a, uint64_t address) {
    int64_t distance = (int64_t)(address - (uintptr_t)a->next);
    return fits_int32(distance + LONGEST_WRITE) && fits_int32(distance - LONGEST_WRITE);
}

bool can_address(const Assembler *a, uint64_t address) {
    return fits_int32((int64_t)address) || is_near(a, address);
}

static void begin(Assembler *a) {
    if (__builtin_expect(a->next > a->limit, 0)) {
        a->next = a->start;
        a->overflowed = true;
    }
}

static void put_8(Assembler *a, unsigned byte) {
    *a->next++ = byte;
}

static void put_sized(Assembler *a, uint64_t value, int bytes) {
    memcpy(a->next, &value, sizeof value);
    a->next += bytes;
}

static void put_32(Assembler *a, uint32_t value) {
    memcpy(a->next, &value, sizeof value);
    a->next += sizeof value;
}

static void put_modrm(Assembler *a, unsigned mod, unsigned reg, unsigned rm) {
    put_8(a, mod << 6 | (reg & 7) << 3 | (rm & 7));
}

void emit_bytes(Assembler *a, const void *bytes, size_t size) {
    begin(a);
    memcpy(a->next, bytes, size);
    a->next += size;
}

void emit_block(Assembler *a, const void *bytes, size_t size) {
    if (a->next + size <= a->limit)
        a->next = mempcpy(a->next, bytes, size);
    else
        a->overflowed = true;
}

void emit_memory_operand(Assembler *a, unsigned reg, Mem m, int trailing, bool wide_only) {
    bool has_index = m.index != X86_NO_REGISTER;
    unsigned scale = __builtin_ctz(m.scale), index = has_index ? m.index : NO_INDEX;
    if (m.base == X86_NO_REGISTER) {
        if (has_index || m.narrow || fits_int32(m.displacement)) {
            put_modrm(a, 0, reg, SIB_FOLLOWS);
            put_modrm(a, scale, index, NO_BASE);
            put_32(a, m.displacement);
        } else {
            put_modrm(a, 0, reg, NO_BASE);
            put_32(a, m.displacement - (intptr_t)(a->next + 4 + trailing));
        }
        return;
    }
    unsigned mod = !wide_only && fits_int8(m.displacement) ? 1 : 2;
    if (mod == 1 && !m.displacement && (m.base & 7) != NO_BASE)
        mod = 0;
    if (has_index || (m.base & 7) == SIB_FOLLOWS) {
        put_modrm(a, mod, reg, SIB_FOLLOWS);
        put_modrm(a, scale, index, m.base);
    } else {
        put_modrm(a, mod, reg, m.base);
    }
    if (mod == 1)
        put_8(a, m.displacement);
    else if (mod == 2)
        put_32(a, m.displacement);
}

static unsigned high_bit(unsigned gpr, unsigned rex_bit) {
    return gpr != X86_NO_REGISTER && gpr & 8 ? rex_bit : 0;
}

/* Without REX, byte registers 4 to 7 would be ah to bh. */
static unsigned rex_for_byte(unsigned gpr) {
    return gpr >= X86_RSP ? REX : 0;
}

static void put_opcode(Assembler *a, int bytes, unsigned rex, unsigned opcode) {
    if (bytes == 2)
        put_8(a, PREFIX_OPERAND_SIZE);
    rex |= bytes == 8 ? REX_W : 0;
    if (rex)
        put_8(a, REX | rex);
    if (opcode > 0xff)
        put_8(a, opcode >> 8);
    put_8(a, opcode);
}

static void with_memory(Assembler *a, int bytes, unsigned opcode, unsigned reg, Mem m,
                        int trailing) {
    begin(a);
    if (m.segment_prefix)
        put_8(a, m.segment_prefix);
    if (m.narrow)
        put_8(a, PREFIX_ADDRESS_SIZE);
    unsigned rex = high_bit(reg, REX_R) | high_bit(m.index, REX_X) | high_bit(m.base, REX_B);
    put_opcode(a, bytes, bytes == 1 ? rex | rex_for_byte(reg) : rex, opcode);
    emit_memory_operand(a, reg, m, trailing, false);
}

static void with_register(Assembler *a, int bytes, unsigned opcode, unsigned reg, unsigned rm) {
    begin(a);
    unsigned rex = high_bit(reg, REX_R) | high_bit(rm, REX_B);
    put_opcode(a, bytes, bytes == 1 ? rex | rex_for_byte(rm) : rex, opcode);
    put_modrm(a, 3, reg, rm);
}

static void with_register_in_opcode(Assembler *a, int bytes, unsigned opcode, Gpr gpr) {
    begin(a);
    put_opcode(a, bytes, high_bit(gpr, REX_B), opcode | (gpr & 7));
}

void emit_move(Assembler *a, Gpr to, Gpr from) {
    if (to != from)
        with_register(a, 8, 0x8b, to, from);
}

void emit_wide_constant(Assembler *a, Gpr to, uint64_t value) {
    with_register_in_opcode(a, 8, 0xb8, to);
    put_sized(a, value, 8);
}

void emit_constant(Assembler *a, Gpr to, uint64_t value) {
    if (value == (uint32_t)value) {
        with_register_in_opcode(a, 4, 0xb8, to);
        put_32(a, value);
    } else if (fits_int32((int64_t)value)) {
        with_register(a, 8, 0xc7, 0, to);
        put_32(a, value);
    } else if (is_near(a, value)) {
        emit_lea(a, to, mem_absolute(value));
    } else {
        emit_wide_constant(a, to, value);
    }
}

void emit_extend(Assembler *a, Gpr to, Gpr from, int bytes) {
    if (bytes == 8)
        emit_move(a, to, from);
    else if (bytes == 1)
        with_register(a, 1, 0x0fb6, to, from);
    else
        with_register(a, 4, bytes == 2 ? 0x0fb7 : 0x8b, to, from);
}

void emit_merge_16(Assembler *a, Gpr to, Gpr from) {
    with_register(a, 2, 0x8b, to, from);
}

void emit_load(Assembler *a, Gpr to, Mem from) {
    with_memory(a, 8, 0x8b, to, from, 0);
}

void emit_load_extended(Assembler *a, Gpr to, Mem from, int bytes) {
    unsigned opcode = bytes == 1 ? 0x0fb6 : bytes == 2 ? 0x0fb7 : 0x8b;
    with_memory(a, bytes == 8 ? 8 : 4, opcode, to, from, 0);
}

void emit_load_merge_16(Assembler *a, Gpr to, Mem from) {
    with_memory(a, 2, 0x8b, to, from, 0);
}

void emit_store(Assembler *a, Mem to, Gpr from) {
    with_memory(a, 8, 0x89, from, to, 0);
}

void emit_store_part(Assembler *a, Mem to, Gpr from, int bytes) {
    with_memory(a, bytes, bytes == 1 ? 0x88 : 0x89, from, to, 0);
}

void emit_store_constant(Assembler *a, Mem to, int32_t value, int bytes) {
    int trailing = bytes < 4 ? bytes : 4;
    with_memory(a, bytes, bytes == 1 ? 0xc6 : 0xc7, 0, to, trailing);
    put_sized(a, value, trailing);
}

void emit_lea(Assembler *a, Gpr to, Mem address) {
    with_memory(a, 8, 0x8d, to, address, 0);
}

void emit_lea_32(Assembler *a, Gpr to, Mem address) {
    with_memory(a, 4, 0x8d, to, address, 0);
}

void emit_lea_wide(Assembler *a, Gpr to, Gpr base, int32_t displacement, int bytes) {
    begin(a);
    put_opcode(a, bytes, high_bit(to, REX_R) | high_bit(base, REX_B), 0x8d);
    emit_memory_operand(a, to, mem_at(base, displacement), 0, true);
}

void emit_exchange(Assembler *a, Gpr first, Gpr second) {
    with_register(a, 8, 0x87, second, first);
}

void emit_exchange_memory(Assembler *a, Mem memory, Gpr gpr) {
    with_memory(a, 8, 0x87, gpr, memory, 0);
}

void emit_byte_swap(Assembler *a, Gpr gpr) {
    with_register_in_opcode(a, 8, 0x0fc8, gpr);
}

void emit_not(Assembler *a, Gpr gpr) {
    with_register(a, 8, 0xf7, 2, gpr);
}

void emit_push(Assembler *a, Gpr gpr) {
    with_register_in_opcode(a, 4, 0x50, gpr);
}

void emit_push_constant(Assembler *a, int32_t value) {
    EMIT(a, 0x68);
    put_32(a, value);
}

void emit_pop(Assembler *a, Gpr gpr) {
    with_register_in_opcode(a, 4, 0x58, gpr);
}

void emit_set_if(Assembler *a, Condition condition, Gpr low_byte) {
    with_register(a, 1, 0x0f90 | condition, 0, low_byte);
}

void emit_read_gs_base(Assembler *a, Gpr to) {
    EMIT(a, 0xf3);
    with_register(a, 8, 0x0fae, 1, to);
}

void emit_load_xmm(Assembler *a, int to, Mem from) {
    with_memory(a, 4, 0x0f28, to, from, 0);
}

void emit_store_xmm(Assembler *a, Mem to, int from) {
    with_memory(a, 4, 0x0f29, from, to, 0);
}

void emit_lahf(Assembler *a) {
    EMIT(a, 0x9f);
}

void emit_sahf(Assembler *a) {
    EMIT(a, 0x9e);
}

void emit_alu_constant(Assembler *a, AluOperation operation, Mem to, int32_t value, int bytes) {
    int trailing = fits_int8(value) ? 1 : 4;
    with_memory(a, bytes, trailing == 1 ? 0x83 : 0x81, operation, to, trailing);
    put_sized(a, value, trailing);
}

void emit_alu(Assembler *a, AluOperation operation, Mem to, Gpr from, int bytes) {
    with_memory(a, bytes, operation << 3 | (bytes > 1), from, to, 0);
}

void emit_compare_constant_32(Assembler *a, Gpr gpr, int32_t value) {
    with_register(a, 4, 0x81, ALU_CMP, gpr);
    put_32(a, value);
}

void emit_add_al(Assembler *a, uint8_t value) {
    EMIT(a, 0x04, value);
}

void emit_test(Assembler *a, Gpr gpr) {
    with_register(a, 8, 0x85, gpr, gpr);
}

void emit_multiply(Assembler *a, Gpr to, Gpr from, int32_t factor) {
    with_register(a, 8, 0x69, to, from);
    put_32(a, factor);
}

/* Prefixes push the bytes that may be patched into one block, at no cost in instructions. */
static Label branch(Assembler *a, unsigned opcode, int patched_bytes, CacheAddress target) {
    begin(a);
    int length = opcode > 0xff ? 6 : 5;
    while (((uintptr_t)a->next + length - patched_bytes) % PATCH_BLOCK >
           (uintptr_t)(PATCH_BLOCK - patched_bytes))
        put_8(a, PREFIX_IGNORED);
    put_opcode(a, 4, 0, opcode);
    put_32(a, target ? target - (a->next + 4) : 0);
    return (Label){a->next, false};
}

Label emit_jump_if(Assembler *a, Condition condition, CacheAddress target) {
    return condition == ALWAYS ? emit_jump(a, target) : branch(a, 0x0f80 | condition, 4, target);
}

Label emit_jump(Assembler *a, CacheAddress target) {
    return branch(a, 0xe9, 5, target);
}

Label emit_call(Assembler *a, CacheAddress target) {
    return branch(a, 0xe8, 4, target);
}

Label emit_xbegin(Assembler *a) {
    return branch(a, 0xc7f8, 4, NULL);
}

Label emit_counted_jump(Assembler *a, uint8_t opcode, bool narrow) {
    if (narrow)
        EMIT(a, PREFIX_ADDRESS_SIZE, opcode, 0);
    else
        EMIT(a, opcode, 0);
    return (Label){a->next, true};
}

Label emit_jump_if_rcx_is_zero(Assembler *a, bool narrow) {
    Label zero = emit_counted_jump(a, OPCODE_JRCXZ, narrow);
    Label not_zero = emit_jump(a, NULL);
    bind_here(a, zero);
    Label far = emit_jump(a, NULL);
    bind_here(a, not_zero);
    return far;
}

void bind_to(Assembler *a, Label label, CacheAddress target) {
    int32_t distance = (int32_t)(target - label.end);
    if (!label.is_short) {
        memcpy(label.end - sizeof distance, &distance, sizeof distance);
        return;
    }
    ENGINE_CHECK(fits_int8(distance) || a->overflowed, "a short branch has to go %d bytes",
                 distance);
    label.end[-1] = distance;
}

void bind_here(Assembler *a, Label label) {
    bind_to(a, label, a->next);
}

void emit_jump_through(Assembler *a, Mem target) {
    with_memory(a, 4, 0xff, 4, target, 0);
}

void emit_jump_anywhere(Assembler *a, const void *target) {
    if (is_near(a, (uintptr_t)target)) {
        emit_jump(a, (CacheAddress)target);
    } else {
        EMIT(a, 0xff, 0x25, 0, 0, 0, 0);
        put_sized(a, (uintptr_t)target, 8);
    }
}

void emit_halt(Assembler *a) {
    EMIT(a, 0xf4);
}

void emit_return(Assembler *a) {
    EMIT(a, OPCODE_RET);
}

void emit_fixed_jump(Assembler *a, CacheAddress target) {
    EMIT(a, 0xe9);
    put_32(a, target - (a->next + 4));
}
