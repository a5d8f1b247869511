// Maps over the ranges that Wine's preloader reserves, without asking whether they are free.
// build: bits=32 -static -Wl,-Ttext-segment=0x7d400000
#include "check.h"

static void reserve(uintptr_t start, uintptr_t end) {
    int flags = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    CHECK_EQ(mmap((void *)start, end - start, PROT_NONE, flags, -1, 0), start);
}

int main(void) {
    reserve(0x110000, 0x68000000);
    reserve(0x7ffe0000, 0x82000000);
    run_new_code(1);
    return passed();
}
