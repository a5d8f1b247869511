/* The code cache, which all threads share.
 *
 * Code and its records live in a generation: one mapping that only grows. A flush starts a new
 * one, and the old one is unmapped once no thread is in it. Code never leads from one generation to
 * another, so nobody has to wait for a thread that lags behind. Changes need the engine lock. */
#pragma once

#include "base/table.h"
#include "core/key.h"

typedef uint32_t CacheOffset; /* from the start of the generation's mapping; 0 is none */
typedef struct Directory Directory;

enum { UNIT_BYTES = 8 << 10, LANE_COUNT = 24 };

typedef enum { UNIT_DATA, UNIT_TRACES, UNIT_ROUTINES } UnitKind;

typedef struct {
    CacheOffset newest_map; /* of the code in this block of units; set in its first unit */
    uint32_t first : 24, kind : 8;
} Unit;

/* A place where code is appended. */
typedef struct {
    CacheAddress next, end;
    uint64_t held_since; /* while it waits for the trace that continues its last one, else 0 */
} Lane;

typedef struct Generation {
    Directory *directory; /* first, for the back end */
    struct Generation *older;
    size_t reserved, used;
    Unit *units;
    Lane lanes[LANE_COUNT], aside, stubs, routines, data;
    int lane_count;
    uint64_t lane_clock;
    Table pages;          /* guest page number -> the translations that depend on it */
    Table routine_copies; /* Routine -> its copy */
    int activations;      /* suspended callers of guest code that will come back here */
    bool has_versions;    /* the tool has sent a branch to a version other than 0 */
    uint8_t cursor_word;  /* the Machine word that translated code keeps in a register, or 0 */
    /* The back end's. */
    CacheAddress exit_gate, resting_exit_gate, called_exit_gate, jump_miss, return_miss;
    CacheAddress cursor_loaders[16];
} Generation;

static inline uint8_t *cache_base(const Generation *generation) {
    return (uint8_t *)generation - GENERATION_OFFSET;
}

static inline void *cache_at(const Generation *generation, CacheOffset offset) {
    return cache_base(generation) + offset;
}

static inline CacheOffset cache_offset(const Generation *generation, const void *pointer) {
    return (const uint8_t *)pointer - cache_base(generation);
}

/* Makes the calling thread a user of the newest generation, and returns it. Needs no lock. */
Generation *cache_join(void);
void cache_leave(void);
Generation *cache_newest(void);
/* Flushes if the newest generation has reached the limit. */
void cache_make_room(void);
void cache_flush(const char *reason);
/* Gives the first buffer that is filled a register for its cursor. May flush. */
void cache_favour_cursor(uint8_t word);

/* Zeroed and aligned to 8 bytes. */
void *cache_take_data(Generation *generation, size_t size);
/* Moves the lane to fresh units if it has less room than this. */
void cache_ensure_room(Generation *generation, Lane *lane, UnitKind kind, size_t size);

/* Traces are translated as they first run, so a callee comes between a call and the code after it.
 * To keep those two together, a lane whose last trace goes on elsewhere is held for its
 * continuation while other traces use other lanes. `after` is the end of the jump that leads to the
 * new trace, or null. */
Lane *cache_pick_lane(Generation *generation, CacheAddress after);
void cache_hold_lane(Generation *generation, Lane *lane, bool held);

/* The first unit of the block that holds `address`, or null. Safe in a signal handler. */
Unit *cache_unit_of(const Generation *generation, const void *address);
