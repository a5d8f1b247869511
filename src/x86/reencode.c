#include "x86/reencode.h"

#include <string.h>

enum { REX = 0x40, REX_W = 8, REX_R = 4, REX_X = 2, REX_B = 1, VEX_2 = 0xc5, VEX_3 = 0xc4 };

static bool is_legacy(const Shape *shape) {
    return shape->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
           shape->encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW;
}

bool is_rex(uint8_t byte) {
    return (byte & 0xf0) == REX;
}

/* mov between the accumulator and an absolute address, which has no ModRM. */
static bool has_bare_address(const Shape *shape, const uint8_t *bytes) {
    return is_legacy(shape) && (bytes[shape->prefix_bytes] & 0xfc) == 0xa0;
}

/* The REX bits, wherever the encoding keeps them. A legacy instruction's REX itself is included. */
static unsigned rex_of(const Shape *shape, const uint8_t *bytes) {
    const uint8_t *first = bytes + shape->prefix_bytes;
    if (is_legacy(shape))
        return shape->prefix_bytes && is_rex(first[-1]) ? first[-1] : 0;
    return (uint8_t)~first[1] >> 5 & (first[0] == VEX_2 ? REX_R : REX_R | REX_X | REX_B);
}

static unsigned extended(unsigned field, unsigned rex, unsigned bit) {
    return (field & 7) | (rex & bit ? 8 : 0);
}

bool has_memory_operand(const Shape *shape, const uint8_t *bytes) {
    return shape->modrm_offset ? bytes[shape->modrm_offset] < 0xc0 : has_bare_address(shape, bytes);
}

static int64_t displacement_of(const Shape *shape, const uint8_t *bytes, const uint8_t *at) {
    int size = (int)(bytes + shape->operands_end - at);
    if (size == 1 && shape->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX) {
        Decoded decoded; /* Zydis knows the scale */
        decode_fully(bytes, shape->length, shape->word_size, &decoded);
        for (int i = 0; i < decoded.info.operand_count; i++)
            if (decoded.operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
                return decoded.operands[i].mem.disp.value;
    }
    if (size == 4) {
        int32_t value;
        memcpy(&value, at, sizeof value);
        return value;
    }
    int64_t value = 0;
    memcpy(&value, at, size);
    return size == 1 ? (int8_t)value : value;
}

Mem explicit_operand_of(const Shape *shape, const uint8_t *bytes, uint64_t address) {
    Mem memory = mem_absolute(0);
    memory.narrow = shape->address_bytes == 4;
    if (!shape->modrm_offset) {
        memory.displacement = displacement_of(shape, bytes, bytes + shape->prefix_bytes + 1);
        return memory;
    }
    const uint8_t *at = bytes + shape->modrm_offset;
    unsigned rex = rex_of(shape, bytes), modrm = *at++, base = modrm & 7;
    bool has_sib = base == 4;
    if (has_sib) {
        unsigned sib = *at++, index = extended(sib >> 3, rex, REX_X);
        base = sib & 7;
        if (index != X86_RSP || shape->vector_index) {
            memory.index = index;
            memory.scale = 1 << (sib >> 6);
        }
    }
    memory.displacement = displacement_of(shape, bytes, at);
    if (modrm >= 0x40 || base != 5)
        memory.base = extended(base, rex, REX_B);
    else if (!has_sib && shape->word_size == 8)
        memory.displacement += (int64_t)(address + shape->length);
    return memory;
}

Gpr register_operand_of(const Shape *shape, const uint8_t *bytes) {
    return extended(bytes[shape->modrm_offset], rex_of(shape, bytes), REX_B);
}

GprSet address_registers_for(const Shape *shape, const uint8_t *bytes) {
    bool is_system = shape->effects.reads == ANY_GPR;
    bool may_name_high_byte = !is_system && is_legacy(shape) && !rex_of(shape, bytes) &&
                              shape->operand_bytes == 1 && bytes[shape->modrm_offset] & 0x20;
    return may_name_high_byte ? 0x00ff : ANY_GPR;
}

static bool belongs_to_memory_operand(uint8_t prefix) {
    return (prefix & 0xe7) == 0x26 || (prefix & 0xfe) == PREFIX_FS || prefix == PREFIX_ADDRESS_SIZE;
}

static uint8_t *put_prefixes(uint8_t *out, const Shape *shape, const uint8_t *bytes,
                             const Mem *memory) {
    /* Of equal prefixes only the last counts, and padding could make the result too long. */
    for (int i = 0; i < shape->prefix_bytes; i++)
        if (!is_rex(bytes[i]) && !(memory && belongs_to_memory_operand(bytes[i])) &&
            !memchr(bytes + i + 1, bytes[i], shape->prefix_bytes - i - 1))
            *out++ = bytes[i];
    if (memory && memory->segment_prefix)
        *out++ = memory->segment_prefix;
    if (memory && memory->narrow)
        *out++ = PREFIX_ADDRESS_SIZE;
    return out;
}

static unsigned with_bit(unsigned rex, unsigned bit, unsigned gpr) {
    return gpr != X86_NO_REGISTER && gpr & 8 ? rex | bit : rex & ~bit;
}

/* Everything from the escape byte up to ModRM. The short form of VEX has no X and B. */
static uint8_t *put_vex(uint8_t *out, const uint8_t *from, const uint8_t *end, unsigned rex,
                        Changes changes) {
    bool is_short = *from == VEX_2;
    unsigned map = is_short ? 1 : from[1] & 0x1f, last = is_short ? from[1] & 0x7f : from[2];
    if (changes.fields & FIELD_VVVV)
        last = (last & 0x87) | (~changes.names[~last >> 3 & 15] & 15) << 3;
    *out++ = is_short ? VEX_3 : *from;
    *out++ = (~rex & 7) << 5 | map;
    *out++ = last;
    from += is_short ? 2 : 3;
    return mempcpy(out, from, end - from);
}

void reencode(Assembler *a, const Shape *shape, const uint8_t *bytes, Changes changes) {
    unsigned rex = rex_of(shape, bytes),
             modrm = shape->modrm_offset ? bytes[shape->modrm_offset] : 0;
    unsigned reg = extended(modrm >> 3, rex, REX_R), rm = extended(modrm, rex, REX_B);
    const uint8_t *opcode = bytes + shape->prefix_bytes;
    const uint8_t *opcode_end =
        bytes + (shape->modrm_offset ? shape->modrm_offset : shape->operands_end);
    const Mem *memory = changes.memory;

    uint8_t long_form;
    if (has_bare_address(shape, bytes)) {
        long_form = 0x88 | ((*opcode & 3) ^ 2);
        opcode = &long_form;
        opcode_end = opcode + 1;
        reg = X86_RAX;
    }
    if (changes.fields & FIELD_OPCODE)
        rm = extended(opcode_end[-1], rex, REX_B);
    if (changes.fields & FIELD_REG)
        reg = changes.names[reg];
    if (changes.fields & (FIELD_RM | FIELD_OPCODE))
        rm = changes.names[rm];
    rex = with_bit(rex, REX_R, reg);
    rex = memory ? with_bit(with_bit(rex, REX_X, memory->index), REX_B, memory->base)
                 : with_bit(rex, REX_B, rm);

    uint8_t head[32], *out = put_prefixes(head, shape, bytes, memory);
    if (is_legacy(shape)) {
        if (rex || changes.fields & FIELD_BYTE_SIZED)
            *out++ = REX | rex;
        out = mempcpy(out, opcode, opcode_end - opcode);
    } else {
        out = put_vex(out, opcode, opcode_end, rex, changes);
    }
    if (changes.fields & FIELD_OPCODE)
        out[-1] = (out[-1] & ~7) | (rm & 7);
    if (shape->modrm_offset && !memory)
        *out++ = 0xc0 | (reg & 7) << 3 | (rm & 7);
    emit_bytes(a, head, out - head);

    int trailing = shape->length - shape->operands_end;
    if (memory)
        emit_memory_operand(a, reg, *memory, trailing,
                            shape->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX);
    a->next = mempcpy(a->next, bytes + shape->operands_end, trailing);
}
