/* The XSAVE image in a signal frame of either word size. */
#pragma once

#include "core/hooks.h"
#include "x86/xsave.h"

typedef union {
    XsaveImage image;
    _Alignas(64) uint8_t bytes[VECTOR_STATE_BYTES + 64];
} FrameImage;

/* Returns its size. The image also counts the older format that a 32-bit frame has before it. */
size_t frame_image_describe(Thread *thread, FrameImage *out, size_t bytes_before);
bool frame_image_read(GuestAddress address, FrameImage *in);
void frame_image_load(Thread *thread, const FrameImage *in);
/* The state in which a handler starts. */
void frame_image_reset(Machine *machine);
