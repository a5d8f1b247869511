/* The steps of an attach and a detach, as the files of this folder share them. */
#pragma once

#include "cli/attach/tracing.h"
#include "cli/launch.h"

/* An engine in the target, by the addresses that it has there. */
typedef struct {
    GuestAddress control, attachment;
} Engine;

/* boot.c. Returns once the tool runs, or fails with the target as it was. */
Engine attach(Target *target, const EngineCommand *command, bool despite_seccomp);

/* load.c: what an exec would do for the engine. */

/* Free address space, which is handed out from the top. The kernel would scatter the engine's
 * libraries over the process's holes, beyond the reach of the jumps between them. */
typedef struct {
    GuestAddress bottom, top;
} Room;

Room room_find(const Maps *maps, int word_size);
/* An address to suggest to mmap, or 0 when the room is used up. */
GuestAddress room_take(Room *room, size_t size);

typedef struct {
    GuestAddress attachment, entry, stack_pointer;
} LoadedEngine;

/* Fails unless the target sees the same files under the engine's and the tool's names. */
void load_check_files(const Target *target, const EngineCommand *command);
/* Gives null, or the reason for failure. */
const char *load_engine(Halt *halt, Room *room, const EngineCommand *command, LoadedEngine *loaded);

/* detach.c */
/* The one that is active, or else one that has left its memory behind. Zero if there is none. */
Engine engine_find(const Target *target);
/* ENGINE_DETACHED also if the process has ended or exec'd. */
EngineState engine_state(const Target *target, const Engine *engine);
/* Returns once the process runs natively, and an attached engine's memory is gone. Gives the
 * exit status that the tool chose. */
int detach(Target *target, const Engine *engine);
void unmap_all(Halt *halt, Ledger *ledger);
