#include "x86/shape.h"

#include <string.h>

#include "base/stats.h"
#include "base/table.h"
#include "core/backend.h"
#include "x86/narrow.h"

/* A form is the bytes before the displacement and the immediates. It fixes the length, so no form
 * is a prefix of another, and with its length it fits one key unless it has many prefixes. */
enum { LONGEST_FORM = 7 };

static Arena arena;
static Table by_form[3]; /* by a quarter of the word size */
/* By the first two bytes: bit n says that some form of n bytes starts so. */
static uint8_t lengths_seen[1 << 16];

static uint64_t form_key(uint64_t bytes, int length) {
    return (bytes << (64 - 8 * length)) | length;
}

/* Forms of one byte are few and very common, and what follows them says nothing. */
static const Shape *by_only_byte[3][256];

static Flow flow_of(const Decoded *decoded) {
    bool far = decoded->info.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
    bool direct = decoded->info.raw.imm[0].is_relative;
    switch (decoded->info.mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
        return far ? FLOW_FAR : direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return far ? FLOW_FAR : direct ? FLOW_CALL : FLOW_INDIRECT_CALL;
    case ZYDIS_MNEMONIC_RET:
        return far ? FLOW_FAR : FLOW_RETURN;
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
        return FLOW_FAR;
    case ZYDIS_MNEMONIC_SYSCALL:
        return FLOW_SYSCALL;
    case ZYDIS_MNEMONIC_INT:
        return decoded->info.raw.imm[0].value.u == 0x80 ? FLOW_SYSCALL : FLOW_TRAP;
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_SYSEXIT:
    case ZYDIS_MNEMONIC_SYSRET:
        return FLOW_TRAP;
    case ZYDIS_MNEMONIC_CPUID:
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFD:
    case ZYDIS_MNEMONIC_POPFQ:
        return FLOW_SERIAL;
    default:
        return direct ? FLOW_BRANCH : repeats(decoded) ? FLOW_REPEAT : FLOW_NEXT;
    }
}

static Rewrite rewrite_of(const Decoded *decoded, Shape *shape) {
    Rewrite rewrite = REWRITE_NONE;
    for (int i = 0; i < decoded->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        bool is_access = operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN &&
                         decoded->info.mnemonic != ZYDIS_MNEMONIC_NOP;
        if (is_access && operand->mem.segment == ZYDIS_REGISTER_FS)
            shape->segment = SEGMENT_FS;
        if (is_access && operand->mem.segment == ZYDIS_REGISTER_GS)
            shape->segment = SEGMENT_GS;
        if (operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_EIP)
            rewrite = REWRITE_RIP_OPERAND;
        shape->vector_index |= operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB;
    }
    if (shape->flow == FLOW_SERIAL || shape->flow == FLOW_FAR ||
        writes_register(decoded, ZYDIS_REGISTER_FS))
        return REWRITE_EMULATE;
    if (decoded->info.mnemonic == ZYDIS_MNEMONIC_RDFSBASE)
        return REWRITE_READ_FS_BASE;
    if (decoded->info.mnemonic == ZYDIS_MNEMONIC_WRFSBASE)
        return REWRITE_EMULATE;
    return shape->segment == SEGMENT_FS ? REWRITE_FS_OPERAND : rewrite;
}

static const Shape *describe(const Decoded *decoded, const uint8_t *bytes, int word_size) {
    const ZydisDecodedInstruction *info = &decoded->info;
    Shape *shape = ARENA_NEW(&arena, Shape, 1);
    *shape = (Shape){
        .effects = effects_of(decoded),
        .mnemonic = info->mnemonic,
        .length = info->length,
        .flow = flow_of(decoded),
        .encoding = info->encoding,
        .prefix_bytes = info->raw.prefix_count,
        .modrm_offset = info->attributes & ZYDIS_ATTRIB_HAS_MODRM ? info->raw.modrm.offset : 0,
        .operands_end = info->raw.imm[0].size ? info->raw.imm[0].offset : info->length,
        .operand_bytes = info->operand_width / 8,
        .address_bytes = info->address_width / 8,
        .word_size = word_size,
    };
    if (info->encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW)
        shape->operands_end--; /* its opcode comes last */
    shape->rewrite = rewrite_of(decoded, shape);
    if (word_size < 8)
        narrow_adjust(shape, decoded, bytes);
    stats.shapes++;
    return shape;
}

static int form_length(const ZydisDecodedInstruction *info) {
    /* In these the last byte says what the instruction does. */
    if (info->mnemonic == ZYDIS_MNEMONIC_INT || info->encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW)
        return info->length;
    if (info->raw.disp.size)
        return info->raw.disp.offset;
    return info->raw.imm[0].size ? info->raw.imm[0].offset : info->length;
}

const Shape *shape_of(const uint8_t *bytes, size_t available, int word_size, bool *cut_short) {
    uint64_t first = 0;
    if (available >= sizeof first)
        memcpy(&first, bytes, sizeof first);
    else
        memcpy(&first, bytes, available);
    Table *known = &by_form[word_size / 4];
    const Shape **only = &by_only_byte[word_size / 4][(uint8_t)first];
    if (*only && (*only)->length <= available)
        return *only;
    uint8_t *seen = &lengths_seen[(uint16_t)first];
    for (unsigned lengths = *seen; lengths; lengths &= lengths - 1) {
        const Shape *shape = table_get(known, form_key(first, __builtin_ctz(lengths)));
        if (shape && shape->length <= available)
            return shape;
    }

    Decoded decoded;
    ZyanStatus status = decode_fully(bytes, available, word_size, &decoded);
    *cut_short = status == ZYDIS_STATUS_NO_MORE_DATA || !available;
    if (!ZYAN_SUCCESS(status))
        return NULL;
    int length = form_length(&decoded.info);
    const Shape *shape = describe(&decoded, bytes, word_size);
    if (length == 1) {
        *only = shape;
    } else if (length <= LONGEST_FORM) {
        *seen |= 1 << length;
        table_set(known, form_key(first, length), (void *)shape);
    }
    return shape;
}

int64_t shape_immediate(const Shape *shape, const uint8_t *bytes) {
    const uint8_t *at = bytes + shape->operands_end;
    int size = shape->length - shape->operands_end;
    int64_t value = 0;
    if (size == 1)
        return (int8_t)*at;
    if (size == 4) {
        int32_t word;
        memcpy(&word, at, sizeof word);
        return word;
    }
    memcpy(&value, at, size);
    return size == 2 ? (int16_t)value : value;
}

static DecodeResult why_undecodable(const uint8_t *bytes, size_t available, int word_size) {
    Decoded decoded;
    ZyanStatus status = decode_fully(bytes, available, word_size, &decoded);
    return status == ZYDIS_STATUS_INSTRUCTION_TOO_LONG ? DECODE_TOO_LONG : DECODE_INVALID;
}

DecodeResult backend_decode(Step *step, GuestAddress address, const uint8_t *bytes,
                            size_t available, int word_size) {
    bool cut_short = false;
    const Shape *shape = shape_of(bytes, available, word_size, &cut_short);
    if (!shape)
        return cut_short ? DECODE_CUT_SHORT : why_undecodable(bytes, available, word_size);
    *step = (Step){.address = address,
                   .bytes = bytes,
                   .shape = shape,
                   .length = shape->length,
                   .flow = shape->flow};
    if (shape->flow == FLOW_BRANCH || shape->flow == FLOW_JUMP || shape->flow == FLOW_CALL) {
        step->target = address + shape->length + shape_immediate(shape, bytes);
        if (word_size < 8)
            step->target = (uint32_t)step->target;
    }
    return DECODE_DONE;
}

bool step_decode(Step *step, GuestAddress address, const uint8_t *bytes, size_t available,
                 int word_size) {
    return backend_decode(step, address, bytes, available, word_size) == DECODE_DONE;
}
