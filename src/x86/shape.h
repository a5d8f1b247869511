/* What the translator needs to know about an instruction, remembered by its leading bytes.
 *
 * Programs use few distinct forms: all that differs between most instructions is the displacement
 * and the immediate. So Zydis decodes each form once, and later instructions cost a hash probe.
 * Shapes are never freed. Needs the engine lock. */
#pragma once

#include "plan/plan.h"

/* Why an instruction that is not control flow cannot simply be copied. */
typedef enum {
    REWRITE_NONE,
    REWRITE_RIP_OPERAND,
    REWRITE_FS_OPERAND,
    REWRITE_EMULATE, /* the engine does it: cpuid, popf, far branches, and all that sets FS */
    REWRITE_READ_FS_BASE,
    /* The rest are for 32-bit code. */
    REWRITE_ADDRESS_SIZE,    /* only needs that prefix */
    REWRITE_ABSOLUTE,        /* an address without registers, which would count from rip */
    REWRITE_OPCODE,          /* has another one in 64-bit code */
    REWRITE_STACK,           /* push, pop and their kin, which would move 8 bytes */
    REWRITE_SEGMENT_OPERAND, /* through FS or GS */
    REWRITE_READ_SELECTOR,   /* of a register that the processor does not hold for the guest */
    REWRITE_BY_PROCESSOR,    /* has no counterpart: see segments_run_natively */
} Rewrite;

struct Shape {
    Effects effects;
    uint16_t mnemonic; /* a ZydisMnemonic */
    uint8_t length;
    uint8_t flow;          /* a Flow */
    uint8_t rewrite;       /* a Rewrite */
    uint8_t encoding;      /* a ZydisInstructionEncoding */
    uint8_t prefix_bytes;  /* legacy prefixes and REX */
    uint8_t modrm_offset;  /* 0 if there is none */
    uint8_t operands_end;  /* offset of the first immediate byte, or the length */
    uint8_t operand_bytes; /* the effective operand size */
    uint8_t address_bytes;
    uint8_t word_size; /* of the code that it is part of */
    uint8_t segment;   /* a Segment */
    bool vector_index; /* a gather or scatter */
};

/* Null if the bytes are no instruction; `cut_short` then says whether more bytes might help. */
const Shape *shape_of(const uint8_t *bytes, size_t available, int word_size, bool *cut_short);

/* Whether a FLOW_BRANCH is a jcc, rather than loop, jrcxz or xbegin; and if so, its condition. */
static inline bool tests_flags(const Shape *branch, const uint8_t *bytes) {
    return bytes[branch->prefix_bytes] < 0x80;
}

static inline int condition_of_branch(const Shape *branch, const uint8_t *bytes) {
    return bytes[branch->operands_end - 1] & 15;
}

/* The one immediate of an instruction that has this shape, sign-extended. */
int64_t shape_immediate(const Shape *shape, const uint8_t *bytes);
