/* The routines and labels of switch.S and misses.S. */
#pragma once

/* In r14 while native_step runs. */
#define NATIVE_STEP_MARK 0x7374657068617470

#ifndef __ASSEMBLER__

#include <stdint.h>

/* Translated code jumps here with all guest registers in place and Cpu.exit set. */
extern uint8_t cache_exit[], cache_exit_end[];
/* Loads the Machine and jumps to Cpu.resume. It may be started over from anywhere inside. */
extern uint8_t cache_resume[], cache_resume_end[];
/* The table named no entry, or the wrong one. These lie between cache_miss and cache_miss_end. */
extern uint8_t cache_miss[], jump_miss[], return_table_miss[], return_miss[], cache_miss_end[];
extern uint8_t narrow_jump_table_miss[], narrow_jump_miss[];
extern uint8_t narrow_return_table_miss[], narrow_return_miss[];
/* Goes on in the original of a copied analysis routine, as Cpu.side says. */
extern uint8_t run_original[];
/* Takes the place of a light call's return address, to bring the thread to the signal handler. */
extern uint8_t return_trap[], return_trap_end[];

/* As iretq takes it. */
typedef struct {
    uint64_t offset, cs, flags, stack_pointer, ss;
} InterruptFrame;

/* Loads the Machine's first eight registers, its vectors and this FS, and returns through the
 * frame. Meanwhile r15 has the engine's FS base. Saves the vectors at native_step_done. */
void native_step(const InterruptFrame *frame, uint16_t fs);
extern uint8_t native_step_done[];

#endif
