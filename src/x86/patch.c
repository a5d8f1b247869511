#include "x86/patch.h"

typedef uint32_t __attribute__((aligned(1), may_alias)) Unaligned32;
typedef uint64_t __attribute__((aligned(1), may_alias)) Unaligned64;

void patch_branch(CacheAddress end, CacheAddress target) {
    *(volatile Unaligned32 *)(end - 4) = target - end;
}

bool can_patch_jump_at(CacheAddress start) {
    return (uintptr_t)start % PATCH_BLOCK <= PATCH_BLOCK - JUMP_BYTES;
}

void patch_five_bytes(CacheAddress end, uint64_t bytes) {
    const uint64_t mask = 0xffffffffff;
    int before = (uintptr_t)(end - JUMP_BYTES) % PATCH_BLOCK > PATCH_BLOCK - 8 ? 3 : 0;
    volatile Unaligned64 *word = (Unaligned64 *)(end - JUMP_BYTES - before);
    *word = (*word & ~(mask << 8 * before)) | bytes << 8 * before;
}

void patch_jump(CacheAddress end, CacheAddress target) {
    patch_five_bytes(end, 0xe9 | (uint64_t)(uint32_t)(target - end) << 8);
}

/* The longer nop takes the next jump's five bytes for its SIB byte and displacement. */
void patch_to_nop(CacheAddress end, bool over_next_jump) {
    patch_five_bytes(end, over_next_jump ? 0x841f0f2e66 : 0x0000441f0f);
}
