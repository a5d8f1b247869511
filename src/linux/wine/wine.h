/* A guest that is Wine's loader. To the tool it is the Windows program that Wine runs in it. */
#pragma once

#include "linux/syscall.h"

/* Recognises the loader, from `options`. Before the first instruction. */
void wine_start(Thread *thread);
void wine_start_attached(const LoadedProgram *program);
bool wine_is_guest(void);

/* Windows has no fork. Wine's children only exec or exit, and the tool does not hear of them. */
void wine_hide_forked_child(Thread *thread);
/* Whether an exec starts one of Wine's own servers or services, which always run natively. */
bool wine_starts_service(const ExecRequest *request);

/* Keeps wineserver from learning of the process's end before the tool has reported. */
void wine_hold_server_connection(void);
/* For the calls that talk to wineserver. Null for all others, and for other guests. */
SyscallHandler *wine_syscall_handler(long number);
