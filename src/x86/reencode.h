/* Writes an instruction again with another memory operand or other general registers. */
#pragma once

#include "x86/assembler.h"
#include "x86/shape.h"

/* The fields of an encoding that name general registers. */
enum { FIELD_REG = 1, FIELD_RM = 2, FIELD_OPCODE = 4, FIELD_VVVV = 8, FIELD_BYTE_SIZED = 16 };

typedef struct {
    const Mem *memory;    /* null to keep the operand that is there */
    const uint8_t *names; /* the new Gpr for each Gpr in `fields`, or null */
    unsigned fields;
} Changes;

bool is_rex(uint8_t byte);
bool has_memory_operand(const Shape *shape, const uint8_t *bytes);
/* The explicit memory operand of the instruction at `address`, without its segment. The index of a
 * gather is a vector register's number. */
Mem explicit_operand_of(const Shape *shape, const uint8_t *bytes, uint64_t address);
Gpr register_operand_of(const Shape *shape, const uint8_t *bytes); /* if there is none */
/* The registers that a new memory operand may use: ah to bh rule out those that need REX. */
GprSet address_registers_for(const Shape *shape, const uint8_t *bytes);

void reencode(Assembler *a, const Shape *shape, const uint8_t *bytes, Changes changes);
