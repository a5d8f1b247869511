/* The part of a thread that translated code and the assembly files reach directly.
 *
 * It lies in the engine program's thread-local storage, at a fixed distance below FS, so each field
 * is one `fs:[constant]` operand. The Machine's registers double as spill slots: while translated
 * code borrows a register, the guest's value is where the engine would have saved it anyway. */
#pragma once

#define THREAD_STORAGE_BYTES 4608

#define CPU_FLAGS 128
#define CPU_PC 136
#define CPU_VECTORS 512
#define CPU_RESUME 3328
#define CPU_STACK_TOP 3336
#define CPU_GENERATION 3344
#define CPU_EXIT 3352
#define CPU_PLACE 3356
#define CPU_ATTENTION 3360
#define CPU_MID_TRACE 3364
#define CPU_UNRECORDED_MISSES 3366
#define CPU_RESTING_EXIT 3368
#define CPU_SIDE 3376

/* A light call leaves this much below its return address for arguments on the stack. */
#define LIGHT_FRAME_BYTES 96

#define PLACE_ENGINE 0
#define PLACE_CACHE 1  /* in translated code, or in tool code that it called lightly */
#define PLACE_HALTED 2 /* in a system call or parked: the Machine is exact and stays so */

/* Bits of Cpu.attention. */
#define ATTEND_SIGNAL 1
#define ATTEND_STOP 2
#define ATTEND_FLUSH 4
#define ATTEND_DETACH 8

/* Values of Cpu.exit that are no offset of an Exit. */
#define EXIT_TO_PC 0
#define EXIT_JUMP_MISS 1 /* pc holds the key's address and version */
#define EXIT_RETURN_MISS 2

#ifdef __ASSEMBLER__

// clang-format off
#define SLOT(offset) fs:[(offset) - THREAD_STORAGE_BYTES]
#define GPR(number) SLOT(8 * (number))
// clang-format on

#else

#include "x86/machine.h"

enum { PRIVATE_COUNTERS = 4, SLOTS_PER_COUNTER = 8 };

/* For a copy of an analysis routine that goes on in the original. */
typedef struct {
    uint64_t rax, target, epilogue;
    uint64_t flags, registers[8];
} OriginalCall;

typedef struct {
    Machine machine;
    CacheAddress resume;
    char *stack_top; /* where the engine and analysis routines run; lower in a nested activation */
    struct Generation *generation; /* kept alive for this thread */
    uint32_t exit;
    uint32_t place;
    uint32_t attention;         /* reasons to come back to the dispatcher */
    bool mid_trace;             /* `resume` is not at a guest instruction boundary */
    uint16_t unrecorded_misses; /* this many more leave the tables of indirect branches alone */
    CacheAddress resting_exit;  /* the generation's way to cache_exit from between traces */
    OriginalCall side;

    uint64_t branch_target; /* of the indirect branch whose taken edge is being instrumented */
    CacheAddress resume_with_cursor;
    uint64_t if_result;
    uint64_t renamed[X86_GPR_COUNT]; /* an inlined routine's registers, on their way to its copy */
    uint64_t *restart_word;          /* names the restartable sequence that the thread is in */
    uint64_t unregistered_restart_word;
    CacheAddress interrupted_return;
    uint32_t id;
    uint32_t gs_base;     /* for 32-bit code, where adding it has to wrap */
    uint16_t saved_flags; /* as lahf and seto leave them in ax */
    bool stepped_pushf;
    _Alignas(16) uint8_t saved_xmm[16][16];
    uint64_t counters_folded[PRIVATE_COUNTERS];
    _Alignas(64) uint64_t counters[PRIVATE_COUNTERS][SLOTS_PER_COUNTER];
} Cpu;

#define CHECK_OFFSET(field, offset)                                                                \
    _Static_assert(offsetof(Cpu, field) == (offset), "assembly uses this offset")
CHECK_OFFSET(machine.flags, CPU_FLAGS);
CHECK_OFFSET(machine.pc, CPU_PC);
CHECK_OFFSET(machine.vectors, CPU_VECTORS);
CHECK_OFFSET(resume, CPU_RESUME);
CHECK_OFFSET(stack_top, CPU_STACK_TOP);
CHECK_OFFSET(generation, CPU_GENERATION);
CHECK_OFFSET(exit, CPU_EXIT);
CHECK_OFFSET(place, CPU_PLACE);
CHECK_OFFSET(attention, CPU_ATTENTION);
CHECK_OFFSET(mid_trace, CPU_MID_TRACE);
CHECK_OFFSET(unrecorded_misses, CPU_UNRECORDED_MISSES);
CHECK_OFFSET(resting_exit, CPU_RESTING_EXIT);
CHECK_OFFSET(side, CPU_SIDE);
#undef CHECK_OFFSET

static inline Cpu *cpu_at(void *thread_pointer) {
    return (Cpu *)((char *)thread_pointer - THREAD_STORAGE_BYTES);
}

static inline Cpu *current_cpu(void) {
    return cpu_at(__builtin_thread_pointer());
}

#endif
