#include "api/instrument/popped_bytes.h"

#include <string.h>

#include "core/engine.h"
#include "hatpin.h"
#include "plan/plan.h"
#include "x86/shape.h"

enum { MOST_JUMPS = 8, WORD_BYTES = 4, JUMP_THROUGH_ADDRESS = 0x25ff };

/* 0 if it is not known before the jump runs. */
static GuestAddress target_of_jump(const Step *step) {
    struct __attribute__((packed)) {
        uint16_t opcode;
        uint32_t slot;
    } jump = {0};
    uint32_t target = 0;
    if (step->flow == FLOW_JUMP)
        return step->target;
    if (step->length == sizeof jump)
        memcpy(&jump, step->bytes, sizeof jump);
    if (jump.opcode == JUMP_THROUGH_ADDRESS)
        guest_read(&target, jump.slot, sizeof target);
    return target;
}

/* True if the function has a return. If not, `*pc` becomes where it jumps out to, or 0. */
static bool find_return(GuestAddress *pc, uint16_t *popped) {
    ADDRINT start = 0;
    USIZE size = 0;
    HATPIN_FindFunctionRange(*pc, &start, &size);
    GuestAddress at = *pc;
    *pc = 0;
    for (Step step = {0}; at - start < size; at += step.length) {
        uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
        step = (Step){0};
        if (!step_decode(&step, at, bytes, guest_copy(bytes, guest_pointer(at), sizeof bytes),
                         WORD_BYTES))
            break;
        if (step.flow == FLOW_RETURN) {
            if (step.shape->operands_end < step.length)
                memcpy(popped, bytes + step.shape->operands_end, sizeof *popped);
            return true;
        }
        bool jumps = step.flow == FLOW_JUMP || step.flow == FLOW_INDIRECT_JUMP;
        GuestAddress target = jumps ? target_of_jump(&step) : 0;
        /* Code behind it may be another function, if the file names only its exports. */
        if (target && target - start >= size) {
            *pc = target;
            break;
        }
    }
    return false;
}

int popped_bytes_of(GuestAddress entry) {
    uint16_t popped = 0;
    for (int jumps = 0; entry && jumps < MOST_JUMPS; jumps++)
        if (find_return(&entry, &popped))
            break;
    return popped;
}
