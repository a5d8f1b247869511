/* A direct encoder for the few instruction forms that the translator writes all the time.
 *
 * One call is one instruction, with its operands in Intel's order. None changes the flags unless
 * the instruction's name says so. */
#pragma once

#include "x86/cpu.h"

/* Running out of room is remembered, and writing starts over, so callers test only at the end. */
typedef struct {
    CacheAddress start, next, limit;
    bool overflowed;
} Assembler;

enum { PREFIX_FS = 0x64, PREFIX_GS = 0x65, PREFIX_LOCK = 0xf0, PREFIX_ADDRESS_SIZE = 0x67 };

/* With neither base nor index, the displacement is an absolute address, which has to be one that
 * can_address accepts. */
typedef struct {
    int64_t displacement;
    uint8_t base, index, scale;
    uint8_t segment_prefix; /* or 0 */
    bool narrow;            /* 32-bit address arithmetic */
} Mem;

static inline Mem mem_at(Gpr base, int64_t displacement) {
    return (Mem){displacement, base, X86_NO_REGISTER, 1, 0, false};
}

static inline Mem mem_indexed(Gpr base, Gpr index, int scale) {
    return (Mem){0, base, index, scale, 0, false};
}

static inline Mem mem_absolute(uint64_t address) {
    return mem_at(X86_NO_REGISTER, (int64_t)address);
}

static inline Mem mem_thread(int64_t offset) {
    return (Mem){offset, X86_NO_REGISTER, X86_NO_REGISTER, 1, PREFIX_FS, false};
}

#define CPU_SLOT(field) mem_thread((int64_t)offsetof(Cpu, field) - THREAD_STORAGE_BYTES)
#define WORD_SLOT(number) mem_thread(8 * (int64_t)(number)-THREAD_STORAGE_BYTES)

/* The processor's condition codes, of which each odd one is the opposite of the one before. */
typedef enum { IF_OVERFLOW, IF_EQUAL = 4, IF_NOT_EQUAL, ALWAYS = 16 } Condition;

typedef enum { ALU_ADD = 0, ALU_CMP = 7 } AluOperation;

/* The end of a branch whose target comes later. */
typedef struct {
    CacheAddress end;
    bool is_short;
} Label;

Assembler assembler_for(CacheAddress start, CacheAddress end);
bool can_address(const Assembler *a, uint64_t address);

void emit_bytes(Assembler *a, const void *bytes, size_t size); /* of one instruction */
void emit_block(Assembler *a, const void *bytes, size_t size); /* of any number */
#define EMIT(a, ...)                                                                               \
    emit_bytes(a, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

/* For re-encoding: ModRM and all up to the immediate, which has `trailing` bytes. `wide_only`
 * avoids one-byte displacements, which EVEX scales. */
void emit_memory_operand(Assembler *a, unsigned reg, Mem memory, int trailing, bool wide_only);

void emit_move(Assembler *a, Gpr to, Gpr from);
void emit_constant(Assembler *a, Gpr to, uint64_t value);
void emit_wide_constant(Assembler *a, Gpr to, uint64_t value); /* always eight bytes */
void emit_extend(Assembler *a, Gpr to, Gpr from, int bytes);   /* zero-extends the low bytes */
void emit_merge_16(Assembler *a, Gpr to, Gpr from);
void emit_load(Assembler *a, Gpr to, Mem from);
void emit_load_extended(Assembler *a, Gpr to, Mem from, int bytes);
void emit_load_merge_16(Assembler *a, Gpr to, Mem from);
void emit_store(Assembler *a, Mem to, Gpr from);
void emit_store_part(Assembler *a, Mem to, Gpr from, int bytes);
void emit_store_constant(Assembler *a, Mem to, int32_t value, int bytes);
void emit_lea(Assembler *a, Gpr to, Mem address);
void emit_lea_32(Assembler *a, Gpr to, Mem address);
/* Always with four bytes of displacement, for a result of 4 or 8 bytes. */
void emit_lea_wide(Assembler *a, Gpr to, Gpr base, int32_t displacement, int bytes);
void emit_exchange(Assembler *a, Gpr first, Gpr second);
void emit_exchange_memory(Assembler *a, Mem memory, Gpr gpr);
void emit_byte_swap(Assembler *a, Gpr gpr);
void emit_not(Assembler *a, Gpr gpr);
void emit_push(Assembler *a, Gpr gpr);
void emit_push_constant(Assembler *a, int32_t value);
void emit_pop(Assembler *a, Gpr gpr);
void emit_set_if(Assembler *a, Condition condition, Gpr low_byte);
void emit_read_gs_base(Assembler *a, Gpr to);
void emit_load_xmm(Assembler *a, int to, Mem from);
void emit_store_xmm(Assembler *a, Mem to, int from);
void emit_lahf(Assembler *a);
void emit_sahf(Assembler *a);

/* These change the flags. */
void emit_alu_constant(Assembler *a, AluOperation operation, Mem to, int32_t value, int bytes);
void emit_alu(Assembler *a, AluOperation operation, Mem to, Gpr from, int bytes);
void emit_compare_constant_32(Assembler *a, Gpr gpr, int32_t value);
void emit_add_al(Assembler *a, uint8_t value);
void emit_test(Assembler *a, Gpr gpr);
void emit_multiply(Assembler *a, Gpr to, Gpr from, int32_t factor);

/* Branches with four bytes of displacement, which backend_patch may change at any time. A null
 * target is left for bind_here. */
Label emit_jump_if(Assembler *a, Condition condition, CacheAddress target);
Label emit_jump(Assembler *a, CacheAddress target);
Label emit_call(Assembler *a, CacheAddress target);
Label emit_xbegin(Assembler *a);
/* loop, loope, loopne or jrcxz, by opcode. */
enum { OPCODE_LOOP = 0xe2, OPCODE_JRCXZ = 0xe3 };
Label emit_counted_jump(Assembler *a, uint8_t opcode, bool narrow);
Label emit_jump_if_rcx_is_zero(Assembler *a, bool narrow); /* of any reach */
void bind_here(Assembler *a, Label label);
void bind_to(Assembler *a, Label label, CacheAddress target);

void emit_jump_through(Assembler *a, Mem target);
void emit_jump_anywhere(Assembler *a, const void *target);
void emit_halt(Assembler *a);
enum { OPCODE_RET = 0xc3 };
void emit_return(Assembler *a);
enum { JUMP_BYTES = 5 };
void emit_fixed_jump(Assembler *a, CacheAddress target); /* of just that many bytes */
