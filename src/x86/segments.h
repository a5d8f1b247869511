/* Segment registers, which need the operating system's help. */
#pragma once

#include "core/hooks.h"

/* Loads the real FS selector but keeps the engine's base, and gives the base that the guest would
 * have got. False if the processor would refuse the selector. */
bool segments_load_fs(uint16_t selector, uint64_t *base);

/* Of the calling thread. */
uint16_t segments_selector(const Machine *machine, SegmentRegister reg);
/* Whether user code may load this selector into this register. */
bool segments_accept(SegmentRegister reg, uint16_t selector);
/* Loads any of ES, DS, FS and GS for 32-bit code. One that is not accepted loads as null. Follow
 * ES and DS with segments_enter. */
void segments_load(Machine *machine, SegmentRegister reg, uint16_t selector);
/* Sets CS and SS, which have been accepted, and with them the mode. pc is `offset` within CS. */
void segments_enter(Machine *machine, uint16_t cs, uint16_t ss, uint64_t offset);
/* After a descriptor has changed, or a register behind the engine's back. */
void segments_review(Machine *machine);

/* Within CS, which is how the kernel reports the place of an instruction. */
static inline uint64_t segments_offset_of(const Machine *machine, GuestAddress code) {
    uint32_t base = machine->segments.base[X86_CS];
    return base ? (uint32_t)(code - base) : code;
}

static inline uint64_t segments_code_offset(const Machine *machine) {
    return segments_offset_of(machine, machine->pc);
}

/* How many bytes, from offset 0, any segment that 32-bit code has had in FS or GS can read and
 * write. Translated code checks nothing, so the cache is flushed when this shrinks. Needs the
 * engine lock. */
uint64_t segments_safe_bytes(SegmentRegister reg);

/* Where the kernel sends 32-bit code that has run sysenter or syscall; 0 if there is nowhere. */
GuestAddress segments_fast_call_target(void);

/* Has the processor itself run the one instruction at pc, which is not 64-bit code, with the
 * calling thread's Machine. False if it raised an exception; the Machine then has the state that a
 * handler should see. */
bool segments_run_natively(Machine *machine, const Decoded *decoded, SignalReport *fault);
