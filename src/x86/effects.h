/* What an instruction reads and writes: Zydis's answer, corrected where it is wrong. */
#pragma once

#include <Zydis/Zydis.h>

#include "x86/machine.h"

typedef struct {
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Decoded;

/* Full decode for a guest whose words have 2, 4 or 8 bytes. Gives Zydis's status. */
ZyanStatus decode_fully(const uint8_t *bytes, size_t available, int word_size, Decoded *decoded);

/* The general register that `reg` is a part of, or X86_NO_REGISTER. */
Gpr gpr_of(ZydisRegister reg);

bool writes_register(const Decoded *decoded, ZydisRegister reg);

/* Has a rep prefix that makes it a loop. */
static inline bool repeats(const Decoded *decoded) {
    return decoded->info.attributes &
           (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
}

/* Holds for every value of the displacement and the immediates, so that instructions which differ
 * only in those can share one answer. Liveness relies on it: when in doubt, `reads` and `writes`
 * say more and `kills` less. */
typedef struct {
    GprSet reads;  /* including registers that form an address or are only sometimes written */
    GprSet writes; /* may change, wholly or in part */
    GprSet kills;  /* all 64 bits are always overwritten */
    uint16_t flags_read, flags_written, flags_killed; /* within ARITHMETIC_FLAGS */
    bool reads_memory, writes_memory;
    bool uses_vector_state; /* x87, MMX, vector, mask or tile registers, or MXCSR */
} Effects;

Effects effects_of(const Decoded *decoded);

typedef enum { SEGMENT_FLAT, SEGMENT_FS, SEGMENT_GS } Segment;

typedef enum {
    ACCESS_PLAIN,      /* base + index * scale + displacement */
    ACCESS_BIT_STRING, /* bt and its kin: also (signed `extra` register of `size` bytes) / 8,
                          rounded down to a multiple of `size` */
    ACCESS_TABLE,      /* xlat: also al */
    ACCESS_VECTOR,     /* gather or scatter: base + displacement stands for the elements */
} AccessForm;

/* One memory operand. The address is that of the lowest byte touched, from the registers before
 * the instruction runs: push gives rsp - 8, and `pop [rsp]` writes to rsp + 8. A rip-relative
 * operand has no base and its absolute address as displacement. */
typedef struct {
    int64_t displacement;
    uint32_t size;         /* bytes; one element for a string instruction */
    uint8_t base, index;   /* a Gpr, or X86_NO_REGISTER */
    uint8_t scale;         /* 1, 2, 4 or 8 */
    uint8_t address_bytes; /* the sum wraps at this width before the segment base is added */
    uint8_t segment;       /* a Segment */
    uint8_t form;          /* an AccessForm */
    uint8_t extra;         /* a Gpr, for ACCESS_BIT_STRING */
    uint8_t operand;       /* index into Decoded.operands */
    uint8_t flat_register; /* the SegmentRegister behind SEGMENT_FLAT, for MODE_SEGMENTED */
    bool read : 1, written : 1;
    bool wraps : 1; /* at 4 GiB, after the segment base is added */
} MemoryAccess;

enum { MAX_MEMORY_ACCESSES = 4 };

/* Any operand in brackets, even one that touches no memory. */
MemoryAccess memory_operand_of(const Decoded *decoded, int index, GuestAddress address);

/* Whether operand `index` is one of those below. */
bool is_memory_access(const Decoded *decoded, int index);

/* The memory operands of the instruction at `address`, implicit ones too, in Pin's order. lea and
 * the multi-byte nop have none. Returns how many. */
int memory_accesses_of(const Decoded *decoded, GuestAddress address,
                       MemoryAccess accesses[MAX_MEMORY_ACCESSES]);

/* The address for this state, on the thread that owns it. */
GuestAddress memory_access_address(const MemoryAccess *access, const Machine *machine);
/* Whether it raises a stack fault, where one through another register raises a protection fault. */
bool memory_access_breaks_stack(const MemoryAccess *access, const Machine *machine);
