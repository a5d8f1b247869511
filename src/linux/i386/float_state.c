#include "linux/i386/float_state.h"

#include <string.h>

#include "core/engine.h"
#include "x86/segments.h"

enum { TAG_VALID, TAG_ZERO, TAG_SPECIAL, TAG_EMPTY };
enum { X87_REGISTERS = 8, X87_REGISTER_BYTES = 10 };

static const uint32_t UNUSED_HALF = 0xffff0000;

static unsigned tag_of(const uint8_t *value) {
    uint64_t significand;
    uint16_t exponent;
    memcpy(&significand, value, sizeof significand);
    memcpy(&exponent, value + sizeof significand, sizeof exponent);
    exponent &= 0x7fff;
    if (!exponent)
        return significand ? TAG_SPECIAL : TAG_ZERO;
    return exponent != 0x7fff && significand >> 63 ? TAG_VALID : TAG_SPECIAL;
}

/* XSAVE keeps one bit for each physical register, and the values in the order of the stack. */
static uint32_t full_tags(const XsaveImage *image) {
    unsigned top = image->status >> 11, tags = 0;
    for (unsigned i = 0; i < X87_REGISTERS; i++)
        tags |= (image->tags >> i & 1 ? tag_of(image->x87[(i - top) % X87_REGISTERS]) : TAG_EMPTY)
                << 2 * i;
    return tags;
}

size_t float_state_describe(Thread *thread, FloatState *out) {
    size_t size = frame_image_describe(thread, &out->image, sizeof out->legacy);
    const Machine *machine = thread_machine(thread);
    const XsaveImage *image = &out->image.image;
    out->legacy = (LegacyFloats){.control = image->control | UNUSED_HALF,
                                 .status = image->status | UNUSED_HALF,
                                 .tags = full_tags(image) | UNUSED_HALF,
                                 .instruction = image->instruction,
                                 .code_selector = segments_selector(machine, X86_CS),
                                 .operand = image->operand,
                                 .data_selector = segments_selector(machine, X86_DS) | UNUSED_HALF,
                                 .status_again = image->status};
    for (int i = 0; i < X87_REGISTERS; i++)
        memcpy(out->legacy.registers[i], image->x87[i], X87_REGISTER_BYTES);
    return size;
}

/* The older part is the one that programs edit, so it wins. */
bool float_state_read(GuestAddress address, FloatState *in) {
    const LegacyFloats *legacy = &in->legacy;
    if (!guest_read(&in->legacy, address, sizeof in->legacy) ||
        !frame_image_read(address + sizeof in->legacy, &in->image))
        return false;
    XsaveImage *image = &in->image.image;
    image->control = legacy->control;
    image->status = legacy->status;
    image->instruction = legacy->instruction;
    image->operand = legacy->operand;
    image->tags = 0;
    for (int i = 0; i < X87_REGISTERS; i++) {
        image->tags |= ((legacy->tags >> 2 * i & 3) != TAG_EMPTY) << i;
        memcpy(image->x87[i], legacy->registers[i], X87_REGISTER_BYTES);
    }
    return true;
}
