/* Keeps the write protection of core/code_watch.h from the guest's system calls and faults. */
#pragma once

#include <signal.h>

#include "linux/syscall.h"

/* Before a call: gives back the pages that the kernel may write to for it. */
void watched_pages_prepare(const Syscall *call);
/* After a call has failed with EFAULT. True if it is worth making again. */
bool watched_pages_release_all(void);
/* True if the fault was a write that the guest may make, which can now be made again. Safe in the
 * signal handler. */
bool watched_pages_explain(const siginfo_t *fault, uint64_t error);
