// What a Pintool for i386 takes for granted, built with -m32.
#include "pin.H"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/vm86.h>
#include <unistd.h>

#include <thread>

#include "../../support/expect.h"

#if !defined TARGET_IA32 || !defined HOST_IA32 || defined TARGET_IA32E
#error "these macros choose a tool's code for i386"
#endif

static_assert(sizeof(ADDRINT) == 4 && sizeof(USIZE) == 4 && sizeof(ADDRDELTA) == 4, "");
static_assert(REG_EDI == 3 && REG_EAX == 10 && REG_SEG_CS == 11 && REG_EFLAGS == 17, "");
static_assert(REG_EIP == 18 && REG_AL == 19 && REG_BP == 31 && REG_MM0 == 37, "");
static_assert(REG_XMM0 == 45 && REG_YMM0 == 53 && REG_GAX == REG_EAX && REG_GR_LAST == REG_EAX, "");
static_assert(SYS_exit == 1 && __NR_read == 3 && SYS_socketcall == 102 && SYS_mmap2 == 192, "");
static_assert(sizeof(vm86_struct) > 0 && PROT_SEM == 8 && MAP_HUGE_2MB == 0x54000000, "");
static_assert(sizeof(FXSAVE) == 512 && offsetof(FXSAVE, _ds) == 20, "");

static KNOB<ADDRINT> start(KNOB_MODE_WRITEONCE, "pintool", "start", "0xfffffff0", "an address");

static bool survives(const void *pointer) {
    return (void *)(ADDRINT)pointer == pointer;
}

static void check_memory() {
    int local = 0;
    static int global;
    EXPECT(survives(&local) && survives(&global) && survives("text"));
    EXPECT(survives((void *)check_memory) && survives(string(100, 'x').c_str()));
    // Two blocks that the kernel's own low range cannot hold, and one that has to move.
    char *large[] = {(char *)malloc(700 << 20), (char *)malloc(700 << 20), (char *)malloc(1 << 20)};
    large[2][5] = 5;
    large[2] = (char *)realloc(large[2], 64 << 20);
    EXPECT(large[2][5] == 5);
    for (char *block : large) {
        EXPECT(block && survives(block));
        free(block);
    }
    void *page = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(survives(page) && munmap(page, 4096) == 0);
}

static void check_registers() {
    string names;
    for (REG reg = REG_GR_BASE; reg <= REG_X87; ++reg)
        if (reg <= REG_AX || reg == REG_XMM7 || reg == REG_ZMM7 || reg == REG_ORIG_EAX ||
            reg == REG_CR4 || reg == REG_TSSR || reg == REG_INST_G29 || reg == REG_X87)
            names += REG_StringShort(reg) + " ";
    EXPECT(names == "edi esi ebp esp ebx edx ecx eax cs ss ds es fs gs eflags eip al ah ax xmm7 "
                    "zmm7 orig_eax cr4 tssr inst_g29 x87 ");
    EXPECT(REG_FullRegName(REG_AH) == REG_EAX && REG_FullRegName(REG_IP) == REG_EIP);
    EXPECT(REG_is_gr32(REG_EAX) && !REG_is_gr64(REG_EAX) && REG_is_flags(REG_EFLAGS));
    EXPECT(REG_Width(REG_ESP) == REGWIDTH_NATIVE && REG_LastSupportedXmm() == REG_XMM7);
    EXPECT(PIN_ClaimToolRegister() == REG_INST_G0 && REG_Size(REG_INST_G0) == 4);
    EXPECT(INS_XedExactMapToPinReg(XED_REG_ECX) == REG_ECX);
    EXPECT(INS_XedExactMapFromPinReg(REG_EFLAGS) == XED_REG_EFLAGS);
    REGSET set;
    REGSET_AddAll(set);
    for (REG reg = REG_GR_BASE; reg <= REG_X87; ++reg)
        EXPECT(REGSET_PopNext(set) == reg);
    EXPECT(REGSET_PopCountIsZero(set));
}

static void check_utilities() {
    EXPECT(start.Value() == 0xfffffff0 && StringFromAddrint(0xabc) == "0x00000abc");
    EXPECT(syscall(SYS_getpid) == getpid() && syscall(SYS_getuid32) == getuid());
    USIZE sizes[3] = {0, 0, 1};
    CHAR **words;
    OS_GetPageSize(NATIVE_PID_CURRENT, &sizes[1]);
    EXPECT(sizes[1] == 4096 && sizes[2] == 1);
    OS_GetCommandLine(NATIVE_PID_CURRENT, &sizes[0], &words, &sizes[1]);
    EXPECT(sizes[0] == 1 && sizes[2] == 1);
}

static ADDRINT original_malloc, last_block;

static ADDRINT replaced_malloc(USIZE size) {
    return last_block = ((ADDRINT(*)(USIZE))original_malloc)(size);
}

// The program is given a pointer to the tool's stack.
static void call_puts(const CONTEXT *context, THREADID thread, ADDRINT function, ADDRINT text) {
    check_memory();
    char line[32];
    snprintf(line, sizeof line, "from %s", (char *)text);
    PIN_CallApplicationFunction(context, thread, CALLINGSTD_CDECL, (AFUNPTR)function, nullptr,
                                PIN_PARG(void), PIN_PARG(char *), line, PIN_PARG_END());
    EXPECT(strncmp((char *)last_block, line, strlen(line)) == 0); // the buffer of its stdout
}

static void on_image(IMG image, void *) {
    RTN exit = RTN_FindByName(image, "exit");
    if (!RTN_Valid(exit))
        return;
    original_malloc =
        (ADDRINT)RTN_ReplaceProbed(RTN_FindByName(image, "malloc"), (AFUNPTR)replaced_malloc);
    RTN_Open(exit);
    RTN_InsertCall(exit, IPOINT_BEFORE, (AFUNPTR)call_puts, IARG_CONST_CONTEXT, IARG_THREAD_ID,
                   IARG_ADDRINT, RTN_Address(RTN_FindByName(image, "puts")), IARG_ADDRINT,
                   (ADDRINT) "the tool", IARG_END);
    RTN_Close(exit);
}

int main(int argc, char **argv) {
    PIN_InitSymbols();
    if (PIN_Init(argc, argv))
        return fputs(KNOB_BASE::StringKnobSummary().c_str(), stderr) < 0;
    check_memory();
    std::thread(check_memory).join();
    check_registers();
    check_utilities();
    IMG_AddInstrumentFunction(on_image, nullptr);
    PIN_StartProgram();
}
