/* The host gate's parts. Chosen system call sites in the engine's libc and dynamic loader jump to
 * the gate, which either serves the call itself or lets it go on to the kernel. */
#pragma once

#include "host/host.h"
#include "host/kernel.h"

/* As entry.S pushes it. */
typedef struct {
    long number; /* becomes the result */
    long arguments[6];
    const uint8_t *resume; /* the site's own syscall instruction */
} GateCall;

enum { GATE_PASS = -515 /* from a server: the site makes the call, with any changed arguments */ };
typedef long GateServer(GateCall *call);

/* gate.c */
void host_gate_entry(void);
void host_gate(GateCall *call);
bool gate_wants(long number);
GateServer *gate_usual_server(long number); /* null if there is none */
long gate_call_kernel(const GateCall *call);
extern __thread bool host_thread_runs_guest;

/* sites.c: redirects the sites of the library that holds this address. */
void gate_redirect_library(const void *address);

/* descriptors.c */
GateServer gate_open, gate_open_pair, gate_fcntl, gate_replace, gate_close, gate_limit;
void descriptors_prepare_tool_child(bool shares_memory);
void descriptors_after_fork(void);

/* low_memory.c */
GateServer gate_map, gate_remap;

/* signals.c */
GateServer gate_sigaction, gate_sigprocmask;
void signals_prepare_tool_child(void);

/* children.c */
GateServer gate_clone, gate_set_robust_list;
/* Whether the caller is a process that the tool started, where the gate lets everything pass. */
bool gate_in_tool_child(void);

/* visit.c: its servers come before the usual ones. */
GateServer *visit_server(long number);
void visit_prepare_tool_child(void);
void visit_after_fork(void);

/* thread_block.c: where pthread_create's clone leaves its arguments. Null outside that call. */
extern __thread HostThreadBlock *host_block_being_made;
void thread_blocks_note_engine_modules(void);
