// Hardware exceptions reach a handler with their code, place and details, and the program goes on
// from the context that the handler leaves. With an argument, one goes unhandled.
#include "context.h"

static char *volatile origin, *volatile resume, *volatile page;
static volatile int steps;

static LONG CALLBACK report(EXCEPTION_POINTERS *exception) {
    const EXCEPTION_RECORD *record = exception->ExceptionRecord;
    CONTEXT *context = exception->ContextRecord;
    printf("  code %#lx at %d, pc %d, ax %d", record->ExceptionCode,
           (int)((char *)record->ExceptionAddress - origin), (int)((char *)PC(context) - origin),
           (int)AX(context));
    if (record->ExceptionCode == EXCEPTION_ACCESS_VIOLATION ||
        record->ExceptionCode == EXCEPTION_GUARD_PAGE)
        printf(", access %d to %d", (int)record->ExceptionInformation[0],
               (int)((char *)record->ExceptionInformation[1] - page));
    printf("\n");
    if (record->ExceptionCode == EXCEPTION_SINGLE_STEP && ++steps < 3)
        context->EFlags |= 0x100;
    else
        PC(context) = (UINT_PTR)resume;
    AX(context) += 100;
    return EXCEPTION_CONTINUE_EXECUTION;
}

#ifdef _WIN64
#define ADDRESS_OF(label) "lea " label "(%%rip), %1\n"
#else
#define ADDRESS_OF(label) "lea " label ", %1\n"
#endif

// In `code`, %4 is the page.
#define TRY(name, code)                                                                            \
    do {                                                                                           \
        UINT_PTR ax = 7, dx;                                                                       \
        puts(name);                                                                                \
        __asm__ volatile(ADDRESS_OF("1f") "mov %1, %2\n" ADDRESS_OF("2f") "mov %1, %3\n"           \
                                                                          "1:" code "\n2:"         \
                         : "+a"(ax), "=&d"(dx), "=m"(origin), "=m"(resume)                         \
                         : "c"(page)                                                               \
                         : "memory", "cc");                                                        \
        printf("  went on with %d\n", (int)ax);                                                    \
    } while (0)

static void protect(DWORD protection) {
    DWORD old;
    VirtualProtect(page, 1, protection, &old);
}

static __attribute__((noipa)) int descend(int depth) {
    volatile char frame[1000];
    frame[0] = 1;
    return depth ? descend(depth - 1) + frame[0] : 0;
}

static LONG CALLBACK end_thread(EXCEPTION_POINTERS *exception) {
    ExitThread(exception->ExceptionRecord->ExceptionCode);
}

static DWORD WINAPI overflow(void *unused) {
    return descend(1 << 30);
}

static void exhaust_a_stack(void) {
    void *handler = AddVectoredExceptionHandler(TRUE, end_thread);
    HANDLE thread = CreateThread(NULL, 0, overflow, NULL, 0, NULL);
    DWORD code = 0;
    WaitForSingleObject(thread, INFINITE);
    GetExitCodeThread(thread, &code);
    RemoveVectoredExceptionHandler(handler);
    printf("overflow: %#lx\n", code);
}

int main(int argc, char **argv) {
    if (argc > 1)
        *page = 1;
    printf("deep calls: %d\n", descend(500));
    exhaust_a_stack();
    page = VirtualAlloc(NULL, 1, MEM_COMMIT | MEM_RESERVE, PAGE_NOACCESS);
    printf("fault inside a system call: %d\n", GetThreadContext(GetCurrentThread(), (void *)page));

    void *handler = AddVectoredExceptionHandler(TRUE, report);
    TRY("read", "inc %%eax; mov 8(%4), %%eax");
    TRY("write", "inc %%eax; mov %%eax, 12(%4)");
    TRY("divide", "xor %%edx, %%edx; div %%edx");
    TRY("invalid", "nop; ud2");
    TRY("breakpoint", "nop; int3");
    TRY("privileged", "nop; hlt");
    TRY("single steps", "pushf; pop %1; or $0x100, %1; push %1; popf; nop; nop; nop; nop");
    protect(PAGE_READWRITE | PAGE_GUARD);
    TRY("guard", "mov 16(%4), %%eax");
    TRY("guard is gone", "mov 16(%4), %%eax");
    protect(PAGE_NOACCESS);
    TRY("execute", "mov %4, %2; jmp *%4");
    RemoveVectoredExceptionHandler(handler);
    return 0;
}
