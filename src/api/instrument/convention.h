/* Calling conventions: where the program's functions find their arguments and leave their results.
 *
 * The tool's own functions always follow System V for x86-64; see call_frame.h. */
#pragma once

#include "api/instrument/proto.h"

enum { MOST_INTEGER_REGISTERS = 6 };

typedef struct {
    uint8_t word_size;
    uint8_t integer_count, integers[MOST_INTEGER_REGISTERS]; /* each a Gpr */
    uint8_t vector_count;                                    /* from xmm0 */
    uint8_t red_zone_bytes;
    uint8_t shadow_bytes;  /* that the caller leaves to the callee, below the stack arguments */
    bool shares_positions; /* the nth argument takes the nth register of its kind, or none */
    bool callee_pops;
    bool is_windows; /* which has rules of its own for small structures and for pairs */
} Convention;

extern const Convention system_v_convention;

/* Of the function at this address. */
const Convention *convention_at(GuestAddress address, CALLINGSTD_TYPE standard);

typedef enum {
    HOME_NOWHERE,
    HOME_GPR,
    HOME_GPR_PAIR, /* a value of two words */
    HOME_VECTOR,
    HOME_X87,       /* the top of its stack */
    HOME_STACK,     /* `offset` bytes above the stack pointer */
    HOME_BEHIND_GPR /* in the memory that the register points at */
} HomeKind;

typedef struct {
    uint8_t kind;        /* a HomeKind */
    uint8_t index, high; /* of the register, and of a pair's second one */
    uint8_t bytes;       /* in the program, where a pointer or long may be smaller */
    uint16_t offset;
    ValueType type;
} Home;

/* Hands out the homes of a call's arguments, from left to right. */
typedef struct {
    const Convention *convention;
    int integers, vectors;
    int first_offset, stack_bytes;
    Home result_pointer; /* the hidden first argument of a function that returns through memory */
} Placement;

/* `at_entry` says that the return address is on the stack. */
Placement placement_start(const Convention *convention, ValueType result, bool at_entry);
Home placement_next(Placement *placement, ValueType type);
/* What the callee takes off the stack besides its return address, once all are placed. */
int placement_popped_bytes(const Placement *placement);

/* The general register that a variadic callee would read a floating-point argument from, if any. */
Home variadic_home(const Convention *convention, Home home);

Home result_home(const Convention *convention, ValueType type);

/* Of HOME_STACK and HOME_BEHIND_GPR. */
GuestAddress home_address(Home home, const Machine *machine);
/* Before a result is written: the x87 stack grows by one. */
void home_make_room(Home home, Machine *machine);

/* Values are in the form in which the tool's functions pass them. What cannot be read is 0. */
uint64_t home_read(Home home, Machine *machine);
/* False if the home is memory that cannot be written. */
bool home_write(Home home, Machine *machine, uint64_t value);
