/* The guest's processor state, as the engine and the tool API see it. */
#pragma once

#include "base/address.h"

/* In the processor's order. The prefix keeps them apart from the tool API's and libc's names. */
typedef enum {
    X86_RAX,
    X86_RCX,
    X86_RDX,
    X86_RBX,
    X86_RSP,
    X86_RBP,
    X86_RSI,
    X86_RDI,
    X86_R8,
    X86_R9,
    X86_R10,
    X86_R11,
    X86_R12,
    X86_R13,
    X86_R14,
    X86_R15,
    X86_GPR_COUNT,
    X86_NO_REGISTER = 0xff,
} Gpr;

typedef uint16_t GprSet;
enum { ANY_GPR = 0xffff };
#define GPR_BIT(gpr) ((GprSet)(1u << (gpr)))
#define FOR_EACH_GPR(gpr, set)                                                                     \
    for (unsigned gpr##_rest = (set), gpr;                                                         \
         gpr##_rest && ((gpr) = __builtin_ctz(gpr##_rest), true); gpr##_rest &= gpr##_rest - 1)

enum {
    FLAG_CF = 1 << 0,
    FLAG_PF = 1 << 2,
    FLAG_AF = 1 << 4,
    FLAG_ZF = 1 << 6,
    FLAG_SF = 1 << 7,
    FLAG_TF = 1 << 8,
    FLAG_DF = 1 << 10,
    FLAG_OF = 1 << 11,
    FLAG_RF = 1 << 16,
    FLAG_AC = 1 << 18,
    ARITHMETIC_FLAGS = FLAG_CF | FLAG_PF | FLAG_AF | FLAG_ZF | FLAG_SF | FLAG_OF,
};

enum { SYSCALL_BYTES = 2 };

static inline bool is_canonical(GuestAddress address) {
    return (int64_t)(address << 16) >> 16 == (int64_t)address;
}

/* Everything that a Machine holds in 64-bit words, general registers first. */
enum {
    WORD_FLAGS = X86_GPR_COUNT,
    WORD_PC,
    WORD_FS_BASE, /* a variable: the real FS is the engine's */
    WORD_TOOL,    /* words that belong to the tool: its registers and its buffer cursors */
    TOOL_WORD_COUNT = 45,
    WORD_COUNT = WORD_TOOL + TOOL_WORD_COUNT,
};

/* The XSAVE components that the engine keeps: x87, SSE, AVX and AVX-512. */
enum { VECTOR_STATE_BYTES = 2688, VECTOR_COMPONENTS = 0xe7 };

/* How the processor runs code. Linux programs stay in the first. */
typedef enum {
    MODE_OWN,          /* flat, with the word size of the program */
    MODE_OTHER,        /* flat, with the other word size */
    MODE_SEGMENTED,    /* 32-bit code, and CS, DS, ES or SS is not the usual segment */
    MODE_SEGMENTED_16, /* the same for 16-bit code */
} Mode;

/* In the processor's order. */
typedef enum { X86_ES, X86_CS, X86_SS, X86_DS, X86_FS, X86_GS } SegmentRegister;

/* Zeroed, it describes a program that has left its segments alone. The selectors in DS, ES and GS
 * stay in the processor, as does the one in FS for 64-bit code. See segments.h. */
typedef struct {
    uint64_t parked[8];    /* r8 to r15, while the code has no such registers */
    uint32_t base[X86_FS]; /* Machine.pc includes that of CS */
    uint16_t cs, ss, fs;   /* the first two only outside MODE_OWN */
    uint8_t mode;          /* a Mode */
    bool has_16_bit_stack;
} Segments;

/* 32-bit code has its registers zero-extended, and r8 to r15 mean nothing.
 * GS is missing because it stays in the processor: see machine_gs_base. */
typedef struct Machine {
    union {
        uint64_t word[WORD_COUNT];
        struct {
            uint64_t gpr[X86_GPR_COUNT];
            uint64_t flags;
            GuestAddress pc;
            uint64_t fs_base;
            uint64_t tool[TOOL_WORD_COUNT];
        };
    };
    /* An XSAVE image in the standard layout. Parts in their initial state are not filled in. */
    _Alignas(64) uint8_t vectors[VECTOR_STATE_BYTES];
    Segments segments;
} Machine;

/* Call before reading `vectors`: writes out the parts that are in their initial state. */
void machine_expand_vectors(Machine *machine);
/* Call after writing to expanded `vectors`, so that the processor takes the new values. */
void machine_vectors_changed(Machine *machine);
/* The state in which a program or a signal handler starts. */
void machine_reset_vectors(Machine *machine);
/* Where XSAVE component 2, 5, 6 or 7 lies in `vectors`; 0 if this processor lacks it. */
size_t machine_vector_offset(int component);

/* Of the calling thread. */
uint64_t machine_gs_base(void);
void machine_set_gs_base(uint64_t base);
