/* The afl tool. main.c brings the program to the point where runs begin. */
#pragma once

#include <stdio.h>

#include "common/tool.h"

/* protocol.c: talking to AFL++. */
/* Takes AFL++'s pipes out of the program's sight. False if AFL++ did not start this process. */
bool protocol_connect(void);
/* The shared map, or one of our own without AFL++. May lower the size to what there is. */
UINT8 *protocol_attach_map(UINT32 *size);
/* Returns in each child. If no fork server is wanted, it returns at once, with false. */
bool protocol_serve(const CONTEXT *context, UINT8 *map, UINT32 size);
/* In a child that can take another input: returns once there is one. */
void protocol_await_input(void);

/* edges.c: the coverage. */
void edges_watch(IMG image);
/* A size of map that suits the images so far. */
UINT32 edges_fitting_size(void);
void edges_start(UINT8 *map, UINT32 size);
void edges_instrument(INS instruction);
UINT32 edges_count(void);
/* As afl-showmap -r does. */
void edges_write(FILE *out);

/* find_main.c. `found` runs once, before the program's first system call of its own, with main's
 * address or with 0. */
typedef void (*MainFound)(const CONTEXT *context, ADDRINT address);
void find_main(IMG image, MainFound found);
void find_main_instrument(INS instruction);

/* persistent.c: many runs of one function in each child. */
/* At the function's first instruction, before the server starts. */
void persistent_prepare(const CONTEXT *context, UINT64 rounds, bool in_memory);
/* At the same point in a child, or in a run without a server. */
void persistent_begin(CONTEXT *context, bool is_served);
void persistent_instrument(INS instruction);
