/* Tells a right character from one that is merely special, such as a blank to scanf, or the letter
 * at which a cipher wraps around. The special one stands out at other positions too. */
#pragma once

#include "cli/solve/lead.h"

/* Drops the evidence of a sweep that other positions show as well, or that does not repeat. */
void controls_weed_out(const Lead *lead, int position, const Batch *sweep, Outliers *found);
