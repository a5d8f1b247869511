/* A Windows program whose calls are known: into a DLL that it loads, into the API, and out of
 * functions by a hardware exception and by longjmp. Its argument is the path of the DLL,
 * which is built from tests/pe/library.c. */
#include <setjmp.h>
#include <stdio.h>
#include <windows.h>

#define SEPARATE __attribute__((noipa))

enum { THREADS = 3, CALLS_IN_THREAD = 1000, LOADS = 2 };

static int (*twice_next)(int);
static jmp_buf way_out;
static volatile int sink;

SEPARATE DWORD WINAPI call_often(void *unused) {
    for (int i = 0; i < CALLS_IN_THREAD; i++)
        twice_next(1);
    return 0;
}

SEPARATE void use_library(const char *path) {
    HMODULE library = LoadLibraryA(path);
    if (!library) {
        puts("no library");
        return;
    }
    twice_next = (void *)GetProcAddress(library, "twice_next");
    int(__stdcall * weigh)(int, int, int, int, int, int) = (void *)GetProcAddress(library, "weigh");
    double (*blend)(int, double, int, float, double, int) =
        (void *)GetProcAddress(library, "blend");
    int(__fastcall * spread)(int, int, int) = (void *)GetProcAddress(library, "spread");
    HANDLE threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = CreateThread(NULL, 0, call_often, NULL, 0, NULL);
    WaitForMultipleObjects(THREADS, threads, TRUE, INFINITE);
    printf("weigh %d\n", weigh(1, 2, 3, 4, 5, 6));
    printf("blend %.1f\n", blend(1, 2.5, 3, 4.5F, 5.5, 6));
    printf("spread %d\n", spread(1, 2, 3));
    FreeLibrary(library);
}

SEPARATE int open_missing(void) {
    HANDLE file = CreateFileW(L"missing-\u00e9\u4e16\U0001F600.txt", GENERIC_READ, FILE_SHARE_WRITE,
                              NULL, OPEN_EXISTING, FILE_ATTRIBUTE_HIDDEN, NULL);
    return file == INVALID_HANDLE_VALUE ? (int)GetLastError() : 0;
}

SEPARATE LONG WINAPI step_over(EXCEPTION_POINTERS *exception) {
    if (exception->ExceptionRecord->ExceptionCode != EXCEPTION_ILLEGAL_INSTRUCTION)
        return EXCEPTION_CONTINUE_SEARCH;
#ifdef _WIN64
    exception->ContextRecord->Rip += 2;
#else
    exception->ContextRecord->Eip += 2;
#endif
    return EXCEPTION_CONTINUE_EXECUTION;
}

SEPARATE int leaf(int value) {
    return value + 1;
}

SEPARATE int fault(int value) {
    __asm__ volatile("ud2");
    return leaf(value) + 1;
}

SEPARATE void leap(void) {
    longjmp(way_out, 1);
}

SEPARATE void descend(void) {
    leap();
    sink++;
}

SEPARATE int catch_leap(void) {
    if (!setjmp(way_out))
        descend();
    return leaf(6) + 1;
}

SEPARATE void WINAPI in_fiber(void *first) {
    for (;;)
        SwitchToFiber(first);
}

SEPARATE void visit_fiber(void) {
    SwitchToFiber(CreateFiber(0, in_fiber, ConvertThreadToFiber(NULL)));
    sink++;
}

SEPARATE void never_called(void) {
    sink--; /* missed */
}

SEPARATE void wait_for_input(void) {
    puts("waiting");
    fflush(stdout);
    leaf(getchar());
}

int main(int argc, char **argv) {
    for (int i = 0; i < LOADS; i++)
        use_library(argv[1]); /* reached */
    printf("error %d\n", open_missing());
    AddVectoredExceptionHandler(1, step_over);
    printf("fault %d\n", fault(3));
    printf("leap %d\n", catch_leap());
    if (argc > 2 && !strcmp(argv[2], "fiber"))
        visit_fiber();
    if (argc > 2 && !strcmp(argv[2], "wait"))
        wait_for_input();
    if (argc > 3)
        never_called();
    return 0;
}
