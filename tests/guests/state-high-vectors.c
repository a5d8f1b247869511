// The masks and zmm16 to zmm31 survive when nothing else beyond SSE is in use, as behind strlen.
// build: bits=64 needs=avx512bw -mgeneral-regs-only
#include "check.h"

struct State {
    uint8_t masks[8][8], vectors[16][64];
};

ROUTINE void round_trip(const struct State *before, struct State *after);
ASM(R"(
round_trip:
    vzeroupper
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
    kmovq k\n, [rcx + 8 * \n]
.endr
.irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    vmovdqu64 zmm\n, [rcx + 64 * (\n - 15)]
.endr
    push rdx
    push rbx
    xor eax, eax
    cpuid
    pop rbx
    pop rdx
    int3
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
    kmovq [rdx + 8 * \n], k\n
.endr
.irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    vmovdqu64 [rdx + 64 * (\n - 15)], zmm\n
.endr
    ret
)");

static uint64_t seen_by_handler;

static void clobber(int number, siginfo_t *info, void *context) {
    __asm__ volatile("kmovq %%k3, %%rax; or %%rax, %0; vmovq %%xmm31, %%rax; or %%rax, %0;"
                     "kxnorq %%k3, %%k3, %%k3; vpternlogd $0xff, %%zmm31, %%zmm31, %%zmm31"
                     : "+m"(seen_by_handler)
                     :
                     : "rax");
}

int main(void) {
    on_signal(SIGTRAP, clobber, 0);
    for (int round = 0; round < 100; round++) {
        struct State before, after;
        for (size_t i = 0; i < sizeof before; i++)
            ((uint8_t *)&before)[i] = i * 7 + i / 256 + round;
        round_trip(&before, &after);
        CHECK_EQ(memcmp(&after, &before, sizeof before), 0);
    }
    CHECK_EQ(seen_by_handler, 0);
    return passed();
}
