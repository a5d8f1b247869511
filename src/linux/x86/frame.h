/* What the frames of both word sizes have in common. */
#pragma once

#include "linux/signal/state.h"

typedef struct {
    GuestAddress top;
    bool on_alternate;
} FramePlace;

FramePlace frame_place(Thread *thread, const Action *action, size_t red_zone_bytes);
bool frame_fits(Thread *thread, FramePlace place, GuestAddress start);
void frame_restore_flags(Machine *machine, uint64_t flags);
