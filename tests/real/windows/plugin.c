// A DLL for loading.c. Each FACTOR gives other code at the same addresses.
#include <windows.h>

__declspec(dllexport) int scale(int value) {
    return value * FACTOR;
}
