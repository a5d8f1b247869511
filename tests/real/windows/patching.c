// Changes code that has already run, in each way that Windows offers.
#include <stdio.h>
#include <windows.h>

typedef int Function(void);

// mov eax, 1; ret
static const unsigned char returns_one[] = {0xb8, 1, 0, 0, 0, 0xc3};

static void show(const char *way, unsigned char *code) {
    __asm__ volatile("" : "+r"(code) : : "memory");
    printf("%s: %d\n", way, ((Function *)code)());
}

int main(void) {
    unsigned char *code = VirtualAlloc(NULL, 1, MEM_COMMIT | MEM_RESERVE, PAGE_EXECUTE_READWRITE);
    memcpy(code, returns_one, sizeof returns_one);
    show("new", code);
    code[1] = 2;
    show("plain store", code);
    WriteProcessMemory(GetCurrentProcess(), code + 1, "\3", 1, NULL);
    show("WriteProcessMemory, writable", code);

    DWORD old;
    VirtualProtect(code, 1, PAGE_READWRITE, &old);
    code[1] = 4;
    VirtualProtect(code, 1, PAGE_EXECUTE_READ, &old);
    show("VirtualProtect", code);
    HANDLE self = OpenProcess(PROCESS_ALL_ACCESS, FALSE, GetCurrentProcessId());
    WriteProcessMemory(self, code + 1, "\5", 1, NULL);
    show("WriteProcessMemory, read-only", code);

    HANDLE section =
        CreateFileMappingA(INVALID_HANDLE_VALUE, NULL, PAGE_EXECUTE_READWRITE, 0, 4096, NULL);
    unsigned char *data = MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, 0);
    code = MapViewOfFile(section, FILE_MAP_READ | FILE_MAP_EXECUTE, 0, 0, 0);
    memcpy(data, returns_one, sizeof returns_one);
    show("section", code);
    data[1] = 6;
    show("second view", code);
    return 0;
}
