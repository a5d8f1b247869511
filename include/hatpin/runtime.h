/* Starting and ending, threads, contexts, signals and system calls. */
#ifndef HATPIN_RUNTIME_H
#define HATPIN_RUNTIME_H

/* clang-format off */
#include "process.h"
#include "threads.h"
#include "context.h"
#include "syscalls.h"
#include "signals.h"
#include "debugger.h"
#include "fork_server.h"
/* clang-format on */

#endif
