/* What the core needs to know and do about an x86 thread's state. */
#include "x86/state.h"
#include "core/backend.h"
#include "core/thread.h"

enum { LAHF_FLAGS = ARITHMETIC_FLAGS & 0xff };

uint16_t flags_as_saved(uint64_t flags) {
    return (flags & LAHF_FLAGS) << 8 | !!(flags & FLAG_OF);
}

uint64_t with_saved_flags(uint64_t flags, uint16_t saved) {
    return (flags & ~(uint64_t)ARITHMETIC_FLAGS) | (saved >> 8 & LAHF_FLAGS) |
           (saved & 1 ? FLAG_OF : 0);
}

bool backend_is_stepping(const Machine *machine) {
    return machine->flags & FLAG_TF;
}

unsigned backend_mode(const Machine *machine) {
    return machine->segments.mode;
}

int backend_word_size(unsigned mode) {
    if (mode >= MODE_SEGMENTED)
        return mode == MODE_SEGMENTED ? 4 : 2;
    return (engine_word_size() == 8) == (mode == MODE_OWN) ? 8 : 4;
}

int machine_word_size(const Machine *machine) {
    return backend_word_size(machine->segments.mode);
}

GuestAddress backend_stack_pointer(const Machine *machine) {
    return machine->gpr[X86_RSP];
}

bool backend_set_return_address(Machine *state, GuestAddress address) {
    return guest_write(state->gpr[X86_RSP], &address, machine_word_size(state));
}
