/* The floating-point part of a 32-bit signal frame: what fnsave would store, then an XSAVE image.
 */
#pragma once

#include "linux/x86/frame_image.h"

typedef struct {
    uint32_t control, status, tags, instruction, code_selector, operand, data_selector;
    uint8_t registers[8][10];
    uint16_t status_again, magic;
} LegacyFloats;

typedef struct {
    uint8_t padding[16];
    LegacyFloats legacy;
    FrameImage image;
} FloatState;

_Static_assert(offsetof(FloatState, image) - offsetof(FloatState, legacy) == sizeof(LegacyFloats),
               "they lie side by side");

/* Returns the size of the image. */
size_t float_state_describe(Thread *thread, FloatState *out);
bool float_state_read(GuestAddress address, FloatState *in);
