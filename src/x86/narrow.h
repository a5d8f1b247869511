/* What 32-bit instructions need in order to run as 64-bit code. */
#pragma once

#include "x86/shape.h"

/* Corrects the flow and the rewrite of a shape that was described as if it were 64-bit code. */
void narrow_adjust(Shape *shape, const Decoded *decoded, const uint8_t *bytes);
/* Whether it is one for REWRITE_EMULATE, and so not for the processor. */
bool narrow_is_emulated(const Decoded *decoded);
