// C++ exceptions unwind through destructors, a rethrow and a DLL's frames, on two threads.
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <windows.h>

namespace {

struct Guard {
    int &count;
    ~Guard() {
        count++;
    }
};

__attribute__((noipa)) void descend(int depth, int &destroyed) {
    Guard guard{destroyed};
    if (depth == 0)
        throw std::runtime_error("depth " + std::to_string(destroyed));
    try {
        descend(depth - 1, destroyed);
    } catch (const std::logic_error &) {
        std::abort();
    } catch (...) {
        throw;
    }
}

DWORD WINAPI throw_often(void *) {
    int destroyed = 0;
    size_t letters = 0;
    for (int i = 0; i < 200; i++) {
        try {
            descend(i % 10, destroyed);
        } catch (const std::exception &error) {
            letters += std::string(error.what()).size();
        }
    }
    return destroyed * 10000 + letters;
}

} // namespace

int main() {
    HANDLE thread = CreateThread(nullptr, 0, throw_often, nullptr, 0, nullptr);
    DWORD here = throw_often(nullptr), there = 0;
    WaitForSingleObject(thread, INFINITE);
    GetExitCodeThread(thread, &there);
    std::printf("destroyed and letters: %lu, %lu\n", here, there);
#ifdef _WIN64 // 32-bit mingw cannot unwind through code that it did not build
    try {
        int numbers[] = {2, 1};
        std::qsort(numbers, 2, sizeof *numbers, [](const void *, const void *) -> int { throw 5; });
    } catch (int thrown) {
        std::printf("through qsort: %d\n", thrown);
    }
#endif
}
