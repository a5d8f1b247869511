// Prints where every Windows process begins.
#include <stdio.h>
#include <windows.h>

int main(void) {
    FARPROC entry = GetProcAddress(GetModuleHandleA("ntdll.dll"), "LdrInitializeThunk");
    printf("%#llx", (unsigned long long)(UINT_PTR)entry);
    return 0;
}
