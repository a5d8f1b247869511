/* Checks what a tool can ask about the process against what the guest says of itself. */
#include "tool.h"

#include <elf.h>

static void check_facts(CONTEXT *context, THREADID thread, ADDRINT value) {
    const ADDRINT *facts = (const ADDRINT *)value;
    BOOL found = false;
    CHECK_EQ(PIN_GetPid(), facts[0]);
    CHECK_EQ(HATPIN_PointerSize(), sizeof(void *));
    CHECK_EQ(PIN_GetAuxVectorValue(AT_ENTRY, &found), facts[1]);
    CHECK(found);
    CHECK_EQ(PIN_GetAuxVectorValue(AT_PHDR, NULL), facts[2]);
    PIN_GetAuxVectorValue(9999, &found);
    CHECK(!found);
    CHECK(!PIN_IsAttaching());
    CHECK_EQ(PIN_GetInitialThreadCount(), 1);
    printf("%s\n%s\n", PIN_VmFullPath(), PIN_ToolFullPath());
}

static void check_fault(const EXCEPTION_INFO *fault, EXCEPTION_CODE code, FAULTY_ACCESS_TYPE type,
                        const char *address) {
    ADDRINT faulty = 0;
    CHECK_EQ(PIN_GetExceptionCode(fault), code);
    CHECK_EQ(PIN_GetFaultyAccessType(fault), type);
    CHECK_EQ(PIN_GetExceptionAddress(fault), 0);
    CHECK(PIN_GetFaultyAccessAddress(fault, &faulty));
    CHECK_EQ(faulty, address);
}

static void check_copies(CONTEXT *context, THREADID thread, ADDRINT pages) {
    char *writable = (char *)pages, *readable = writable + PAGE, *forbidden = readable + PAGE;
    char *absent = forbidden + PAGE, copy[16] = "";
    CHECK_EQ(PIN_SafeCopy(copy, forbidden - 5, 12), 5);
    CHECK(strcmp(copy, "xxxxx") == 0);
    CHECK_EQ(PIN_SafeCopy(readable - 3, "abcdef", 6), 3);
    CHECK_EQ(PIN_SafeCopy(copy, NULL, 1), 0);
    CHECK_EQ(PIN_SafeCopy(copy, (void *)0xdead000000000000, 1), 0);

    EXCEPTION_INFO fault;
    CHECK_EQ(PIN_SafeCopyEx(copy, absent + 8, 4, &fault), 0);
    check_fault(&fault, EXCEPTCODE_ACCESS_INVALID_ADDRESS, FAULTY_ACCESS_READ, absent + 8);
    CHECK_EQ(PIN_SafeCopyEx(readable - 1, "cd", 2, &fault), 1);
    check_fault(&fault, EXCEPTCODE_ACCESS_DENIED, FAULTY_ACCESS_WRITE, readable);

    CHECK(PIN_CheckReadAccess(writable) && PIN_CheckWriteAccess(readable - 1));
    CHECK(PIN_CheckReadAccess(forbidden - 1) && !PIN_CheckWriteAccess(readable));
    CHECK(!PIN_CheckReadAccess(forbidden) && !PIN_CheckWriteAccess(forbidden));
    CHECK(!PIN_CheckReadAccess(absent) && !PIN_CheckWriteAccess(absent));
    puts("copies");
}

/* The guest's list is from libc's backtrace, in a signal handler beneath qsort. */
static void check_frames(CONTEXT *context, THREADID thread, ADDRINT value) {
    void **expected = (void **)value, *frames[32] = {0};
    CHECK_EQ(PIN_Backtrace(context, frames, 2), 2);
    CHECK_EQ(frames[2], NULL);
    int count = PIN_Backtrace(context, frames, COUNT(frames));
    CHECK_EQ(frames[0], PIN_GetContextReg(context, REG_INST_PTR));
    for (int i = 1; i <= count; i++)
        CHECK_EQ(frames[i], expected[i]);
    CHECK(count >= 7);
    puts("frames");
}

int main(int argc, char **argv) {
    static MarkFunction *marked[] = {[4] = check_facts, check_copies, check_frames};
    BOOL found;
    CHECK(!PIN_Init(argc, argv));
    CHECK_EQ(PIN_GetAuxVectorValue(AT_PAGESZ, &found), PAGE);
    PIN_GetAuxVectorValue(AT_ENTRY, &found);
    CHECK(!found);
    CHECK(!PIN_CheckReadAccess(NULL) && PIN_CheckWriteAccess(&found));
    HATPIN_ServeBothWordSizes();
    on_marks(marked);
    PIN_StartProgram();
}
