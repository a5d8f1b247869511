/* fnstenv and fnsave store the address of the last x87 instruction, which is one in the cache. Code
 * that uses them to find itself has that instruction just before, where the translator sees it. */
#include "x86/emit/emitter.h"

enum { POINTER_OFFSET = 12 };

static bool is_x87(const Step *step) {
    return (step->bytes[step->shape->prefix_bytes] & 0xf8) == 0xd8;
}

/* The step that has set the pointer, or null if that is not certain. */
static const Step *last_x87_step(const Emitter *e) {
    for (int i = e->index; i > 0 && !e->is_target[i]; i--) {
        const Step *step = &e->plan->steps[i - 1];
        switch (step->shape->mnemonic) {
        case ZYDIS_MNEMONIC_FLDCW:
        case ZYDIS_MNEMONIC_FNCLEX:
        case ZYDIS_MNEMONIC_FNSTCW:
        case ZYDIS_MNEMONIC_FNSTENV:
        case ZYDIS_MNEMONIC_FNSTSW:
            break;
        case ZYDIS_MNEMONIC_FLDENV:
        case ZYDIS_MNEMONIC_FNINIT:
        case ZYDIS_MNEMONIC_FNSAVE:
        case ZYDIS_MNEMONIC_FRSTOR:
        case ZYDIS_MNEMONIC_FXRSTOR:
        case ZYDIS_MNEMONIC_FXRSTOR64:
        case ZYDIS_MNEMONIC_XRSTOR:
        case ZYDIS_MNEMONIC_XRSTOR64:
            return NULL;
        default:
            if (is_x87(step))
                return step->edit && step->edit->deleted ? NULL : step;
        }
    }
    return NULL;
}

void emit_x87_pointer(Emitter *e) {
    const Step *step = e->step, *last = last_x87_step(e);
    const Shape *shape = step->shape;
    if (!last || step->edit || shape->segment || shape->operand_bytes == 2 ||
        shape->rewrite == REWRITE_RIP_OPERAND)
        return;
    Mem pointer = explicit_operand_of(shape, step->bytes, step->address);
    pointer.displacement += POINTER_OFFSET;
    mark(e, MARK_ENGINE);
    emit_store_constant(e->a, pointer, (int32_t)last->address, 4);
}
