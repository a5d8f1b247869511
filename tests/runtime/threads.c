/* Counts, stops, starts and ends the threads of thread_guest.c, and runs two of its own. */
#include "tool.h"

typedef struct {
    UINT64 marks;
    bool saw_fini;
} Counter;

static TLS_KEY counter_key, plain_key;
static UINT64 locked_total;
static PIN_THREAD_UID last_uid = INVALID_PIN_THREAD_UID, worker_uid;
static _Atomic bool exiting, stop_wanted, spawned;

static void report(VOID *data) {
    Counter *counter = data;
    CHECK(counter->saw_fini);
    if (counter->marks)
        fprintf(stderr, "%lu marks\n", counter->marks);
    free(counter);
}

static void thread_start(THREADID thread, CONTEXT *context, INT32 flags, VOID *unused) {
    CHECK(thread == PIN_ThreadId() && PIN_IsApplicationThread());
    CHECK_EQ(thread == 0, gettid() == getpid());
    CHECK_EQ(PIN_GetParentTid(), thread ? (OS_THREAD_ID)getpid() : INVALID_OS_THREAD_ID);
    CHECK(PIN_ThreadUid() != last_uid && PIN_ThreadUid() != worker_uid);
    last_uid = PIN_ThreadUid();
    CHECK_EQ(PIN_GetThreadData(plain_key, thread), thread ? NULL : &plain_key);
    CHECK(PIN_SetThreadData(plain_key, &plain_key, thread));
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the key's destructor frees it */
    CHECK(PIN_SetThreadData(counter_key, calloc(1, sizeof(Counter)), thread));
    if (thread && is_case("spawn")) {
        PIN_SetContextReg(context, REG_RDI, PIN_GetContextReg(context, REG_RDI) + 0x73);
        spawned = true;
    } else {
        CHECK_EQ(!!(flags & CLONE_THREAD), thread != 0);
    }
}

static void thread_fini(THREADID thread, const CONTEXT *context, INT32 status, VOID *unused) {
    ((Counter *)PIN_GetThreadData(counter_key, thread))->saw_fini = true;
    CHECK_EQ(status, thread && is_case("spawn") ? 12 : 0);
}

static void check_ids(CONTEXT *context, THREADID thread, ADDRINT system_id) {
    CHECK_EQ(PIN_ThreadId(), thread);
    CHECK_EQ(PIN_GetTid(), system_id);
    CHECK(thread < 6); /* four of the program's and two of ours */
}

static void count(CONTEXT *context, THREADID thread, ADDRINT value) {
    ((Counter *)PIN_GetThreadData(counter_key, thread))->marks++;
    PIN_LockClient();
    GetVmLock();
    UINT64 before = locked_total;
    if (before % 500 == 0)
        PIN_Yield();
    ReleaseVmLock();
    locked_total = before + 1;
    PIN_UnlockClient();
}

static void free_spinners(THREADID caller, UINT32 expected) {
    CHECK_EQ(PIN_GetStoppedThreadCount(), 0);
    CHECK(PIN_StopApplicationThreads(caller));
    CHECK_EQ(PIN_GetStoppedThreadCount(), expected);
    CHECK_EQ(PIN_GetStoppedThreadId(expected), INVALID_THREADID);
    CHECK_EQ(PIN_GetStoppedThreadContext(caller), NULL);
    for (UINT32 i = 0; i < expected; i++) {
        THREADID thread = PIN_GetStoppedThreadId(i);
        CONTEXT copy;
        PIN_SaveContext(PIN_GetStoppedThreadContext(thread), &copy);
        if (PIN_GetContextReg(&copy, REG_RBX) == 0x5151) {
            PIN_SetContextReg(&copy, REG_RBX, 0x6262);
            PIN_SaveContext(&copy, PIN_GetStoppedThreadWriteableContext(thread));
        }
    }
    PIN_ResumeApplicationThreads(caller);
    CHECK_EQ(PIN_GetStoppedThreadCount(), 0);
}

static void stop_others(CONTEXT *context, THREADID thread, ADDRINT value) {
    if (is_case("from_inside"))
        stop_wanted = true;
    else
        free_spinners(thread, 3);
}

static void spawn(CONTEXT *context, THREADID thread, ADDRINT function) {
    static _Alignas(16) char stack[1 << 14];
    INT32 status;
    PIN_SetContextReg(context, REG_INST_PTR, function);
    PIN_SetContextReg(context, REG_STACK_PTR, (ADDRINT)stack + sizeof stack - 8);
    PIN_SetContextReg(context, REG_RDI, 0x7300);
    CHECK(PIN_SpawnApplicationThread(context));
    while (!spawned)
        PIN_Yield();
    CHECK(PIN_WaitForThreadTermination(last_uid, PIN_INFINITE_TIMEOUT, &status));
    CHECK_EQ(status, 12);
}

static void end_thread(CONTEXT *context, THREADID thread, ADDRINT value) {
    PIN_ExitThread(12);
}

static void wait_for_action(CONTEXT *context, THREADID thread, ADDRINT value) {
    static bool was_here; /* the signal's handler may return to the mark */
    if (was_here)
        return;
    was_here = true;
    CHECK(!PIN_IsActionPending(thread));
    syscall(SYS_tgkill, getpid(), gettid(), SIGUSR1);
    while (!PIN_IsActionPending(thread))
        PIN_Yield();
}

static ROOT_THREAD_FUNC helper, worker;

static void helper(VOID *parent) {
    CHECK_EQ(PIN_GetParentTid(), parent);
    PIN_ExitThread(21);
}

static void worker(VOID *argument) {
    PIN_THREAD_UID helper_uid;
    INT32 status;
    CHECK(!PIN_IsApplicationThread() && PIN_ThreadId() != 0 && argument == &worker_uid);
    CHECK(PIN_ThreadUid() == worker_uid && PIN_GetTid() == (OS_THREAD_ID)gettid());
    CHECK_EQ(PIN_SafeCopy(&status, NULL, 1), 0);
    CHECK(PIN_SpawnInternalThread(helper, (VOID *)(ADDRINT)gettid(), 4096, &helper_uid) !=
          INVALID_THREADID);
    CHECK(PIN_WaitForThreadTermination(helper_uid, PIN_INFINITE_TIMEOUT, &status));
    CHECK_EQ(status, 21);
    for (; !exiting; PIN_Sleep(1)) {
        if (stop_wanted) {
            stop_wanted = false;
            free_spinners(PIN_ThreadId(), 4);
        }
    }
    PIN_LockClient();
    fprintf(stderr, "%lu in all\n", locked_total);
    PIN_UnlockClient();
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void prepare(VOID *unused) {
    double start = seconds();
    CHECK(!PIN_WaitForThreadTermination(worker_uid, 5, NULL));
    PIN_Sleep(5);
    CHECK(seconds() - start >= 0.01);
    CHECK(!PIN_WaitForThreadTermination(PIN_ThreadUid(), PIN_INFINITE_TIMEOUT, NULL));
    CHECK(!PIN_WaitForThreadTermination(INVALID_PIN_THREAD_UID, PIN_INFINITE_TIMEOUT, NULL));
    exiting = true;
    CHECK(PIN_WaitForThreadTermination(worker_uid, PIN_INFINITE_TIMEOUT, NULL));
}

static void fini(INT32 status, VOID *unused) {
    CHECK_EQ(PIN_GetThreadData(plain_key, 0), &plain_key);
    CHECK_EQ(PIN_GetThreadData(counter_key, 0), NULL);
}

static void *check_unknown_thread(void *unused) {
    CHECK(PIN_ThreadId() == INVALID_THREADID && PIN_ThreadUid() == INVALID_PIN_THREAD_UID);
    CHECK(!PIN_IsApplicationThread());
    return NULL;
}

static void create_keys(void) {
    for (TLS_KEY key = 0; key < (TLS_KEY)MAX_CLIENT_TLS_KEYS; key++)
        CHECK(PIN_CreateThreadDataKey(NULL) == key && PIN_SetThreadData(key, "stale", 0));
    CHECK(PIN_DeleteThreadDataKey(9) && PIN_DeleteThreadDataKey(63) && !PIN_DeleteThreadDataKey(9));
    CHECK(!PIN_SetThreadData(9, "", 0) && !PIN_SetThreadData(0, "", PIN_MAX_THREADS));
    counter_key = PIN_CreateThreadDataKey(report);
    plain_key = PIN_CreateThreadDataKey(NULL);
    CHECK_EQ(PIN_GetThreadData(counter_key, 0), NULL);
    CHECK(PIN_SetThreadData(plain_key, &plain_key, PIN_ThreadId()));
}

int main(int argc, char **argv) {
    static MarkFunction *marked[] = {NULL,  check_ids,  count,          stop_others,
                                     spawn, end_thread, wait_for_action};
    CHECK(!PIN_Init(argc, argv));
    create_keys();
    join_thread(start_thread(check_unknown_thread, NULL));
    CHECK(PIN_SpawnInternalThread(worker, &worker_uid, 0, &worker_uid) != INVALID_THREADID);
    PIN_AddThreadStartFunction(thread_start, NULL);
    PIN_AddThreadFiniFunction(thread_fini, NULL);
    PIN_AddPrepareForFiniFunction(prepare, NULL);
    PIN_AddFiniFunction(fini, NULL);
    on_marks(marked);
    PIN_StartProgram();
}
