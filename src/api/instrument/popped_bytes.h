/* Finds out from a function's code whether it takes its arguments off the stack. */
#pragma once

#include "base/address.h"

/* The operand of the first return that the 32-bit function at `entry` has, or leads to by a last
 * jump; 0 if none is found. Needs the engine lock. */
int popped_bytes_of(GuestAddress entry);
