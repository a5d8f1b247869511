// Loads, calls and frees each DLL that is named, three times over.
#include <stdio.h>
#include <windows.h>

int main(int argc, char **argv) {
    for (int round = 0; round < 3; round++) {
        for (int i = 1; i < argc; i++) {
            HMODULE library = LoadLibraryA(argv[i]);
            int (*scale)(int) = (void *)GetProcAddress(library, "scale"), sum = 0;
            for (int value = 0; value < 100; value++)
                sum += scale(value);
            printf("%p: %d\n", (void *)scale, sum);
            FreeLibrary(library);
        }
    }
    return 0;
}
