/* From a signal's context to the dispatcher. These run in the engine's signal handler. */
#pragma once

#include "core/thread.h"
#include "core/translation.h"
#include "linux/x86/context.h"

/* Sees to it that the thread soon acts on its attention word. */
void steer_to_dispatcher(Thread *thread, KernelContext *context);
/* True if the trap was one that steering had set up; it then goes on. */
bool steer_on_trap(Thread *thread, const siginfo_t *info, KernelContext *context);
/* Lets the instruction at pc run, and then leaves the cache. */
void steer_after_write(Thread *thread, KernelContext *context);
/* Leaves the cache here and now, for a fault at this origin. */
void steer_out_at_fault(Thread *thread, KernelContext *context, Origin origin);
/* Before steer_to_dispatcher: the instruction that has set off a watchpoint and may be half done,
 * or 0. */
void steer_note_watchpoint(GuestAddress access);
