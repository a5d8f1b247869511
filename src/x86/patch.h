/* Changes to code that other threads may be running. */
#pragma once

#include "x86/assembler.h"

/* A store within an aligned block of this size reaches instruction fetch all at once. */
enum { PATCH_BLOCK = 32 };

/* Each changes a branch in one store, so that other threads see the old or the new one. */
void patch_branch(CacheAddress end, CacheAddress target);
/* These are for emit_jump's. The nop may reach over a fixed jump behind it, which stays usable. */
void patch_jump(CacheAddress end, CacheAddress target);
void patch_to_nop(CacheAddress end, bool over_next_jump);
/* Whether a jump there could be patched, as emit_jump's can, and a patch to any other bytes. */
bool can_patch_jump_at(CacheAddress start);
void patch_five_bytes(CacheAddress end, uint64_t bytes);
