/* The signal handler's half of segments_run_natively. */
#pragma once

#include "linux/x86/context.h"

/* Call before anything that needs FS. True if the signal was the end of a step. */
bool native_step_catch(const siginfo_t *info, KernelContext *context);
