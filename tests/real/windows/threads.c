// Threads with their own blocks, and what one thread can do to another: queue a call, read and set
// its registers, and end it. Exits while threads are still running.
#include "context.h"

enum { WORKERS = 8, ROUNDS = 20000, SUSPENSIONS = 200 };

static CRITICAL_SECTION lock;
static DWORD slot;
static long long total;

static DWORD WINAPI work(void *number) {
    TlsSetValue(slot, number);
    SetLastError((DWORD)(UINT_PTR)number);
    for (int i = 0; i < ROUNDS; i++) {
        DWORD error = GetLastError();
        EnterCriticalSection(&lock);
        total += (UINT_PTR)TlsGetValue(slot) + error;
        LeaveCriticalSection(&lock);
        SetLastError(error);
    }
    NT_TIB *block = (NT_TIB *)NtCurrentTeb();
    return block->StackLimit < (void *)&number && (void *)&number < block->StackBase;
}

static HANDLE start(LPTHREAD_START_ROUTINE body, UINT_PTR argument) {
    return CreateThread(NULL, 0, body, (void *)argument, 0, NULL);
}

static DWORD result_of(HANDLE thread) {
    DWORD result = 0;
    WaitForSingleObject(thread, INFINITE);
    GetExitCodeThread(thread, &result);
    return result;
}

static volatile LONG is_running;
LABEL(spin_start);
LABEL(spin_end);

// Only a new context gets the thread out.
static __attribute__((noipa)) DWORD WINAPI spin(void *unused) {
    DWORD result;
    __asm__ volatile("mov $5, %%eax\n spin_start: movl $1, %1\n nop\n jmp spin_start\n spin_end:"
                     : "=&a"(result), "=m"(is_running));
    return result;
}

static HANDLE start_running(LPTHREAD_START_ROUTINE body) {
    is_running = 0;
    HANDLE thread = start(body, 0);
    while (!is_running)
        Sleep(1);
    return thread;
}

static void steer(void) {
    HANDLE thread = start_running(spin);
    int exact = 0;
    for (int i = 1; i <= SUSPENSIONS; i++) {
        CONTEXT context = {.ContextFlags = CONTEXT_FULL};
        SuspendThread(thread);
        GetThreadContext(thread, &context);
        exact += PC(&context) >= (UINT_PTR)spin_start && PC(&context) < (UINT_PTR)spin_end &&
                 AX(&context) == 5;
        if (i == SUSPENSIONS) {
            PC(&context) = (UINT_PTR)spin_end;
            AX(&context) = 77;
            SetThreadContext(thread, &context);
        }
        is_running = 0;
        ResumeThread(thread);
        while (!is_running && i < SUSPENSIONS)
            Sleep(0);
    }
    printf("exact contexts: %d, steered to: %lu\n", exact, result_of(thread));
}

static void CALLBACK queued(ULONG_PTR value) {
    printf("queued call: %d\n", (int)value);
}

static DWORD WINAPI wait_for_call(void *unused) {
    is_running = 1;
    return SleepEx(INFINITE, TRUE);
}

static void CALLBACK count_in_fiber(void *caller) {
    for (total = 1;; total++)
        SwitchToFiber(caller);
}

int main(void) {
    InitializeCriticalSection(&lock);
    slot = TlsAlloc();
    HANDLE workers[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        workers[i] = start(work, i + 1);
    DWORD own_stacks = 0;
    for (int i = 0; i < WORKERS; i++)
        own_stacks += result_of(workers[i]);
    printf("total: %d, own stacks: %lu\n", (int)total, own_stacks);

    steer();

    HANDLE victim = start_running(spin);
    TerminateThread(victim, 9);
    printf("terminated with: %lu\n", result_of(victim));

    HANDLE sleeper = start_running(wait_for_call);
    QueueUserAPC(queued, sleeper, 3);
    printf("woken by: %#lx\n", result_of(sleeper));

    void *fiber = CreateFiber(0, count_in_fiber, ConvertThreadToFiber(NULL));
    for (int i = 0; i < 1000; i++)
        SwitchToFiber(fiber);
    printf("fiber turns: %d\n", (int)total);

    start_running(wait_for_call);
    start_running(spin);
    return 0;
}
