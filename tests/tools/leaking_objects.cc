/* Loses objects from each form of new. Build it optimised and without frame pointers. */
#include <new>

// NOLINTBEGIN(clang-analyzer-*)
static void *volatile sink;
static volatile unsigned long too_much = ~0UL - 4096, few = 10;

struct alignas(128) Wide {
    char bytes[256];
};

namespace shop {
__attribute__((noinline)) void lose(int) {
    sink = new long long;
    sink = new char[33];
    sink = new (std::nothrow) char[34];
    sink = new Wide;
    sink = nullptr;
}

/* A realigned stack and an array of variable length need the least usual unwind rule. */
__attribute__((noinline)) void realign(unsigned long size) {
    alignas(64) char aligned[64];
    sink = aligned;
    sink = __builtin_alloca(size);
    lose(0);
    sink = nullptr;
}
} // namespace shop

int main() {
    try {
        sink = new char[too_much];
    } catch (const std::bad_alloc &) {
        sink = new int;
        delete static_cast<int *>(sink);
    }
    shop::realign(few);
    return sink != nullptr;
}
// NOLINTEND(clang-analyzer-*)
