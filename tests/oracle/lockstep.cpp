/* Steps a native copy of the guest beside the translated one, and stops at the first register that
 * differs.
 *
 *     hatpin -t tests/oracle/lockstep.cpp [-every block] [-skip N] -- PROGRAM
 *
 * What cannot be repeated (system calls, signals, clocks) happens only in the translated guest, and
 * a new copy is made after it. Comparing ends when the guest starts a thread or calls vfork. */
#include "pin.H"

#include "twin.h"

#include <atomic>
#include <sched.h>
#include <sys/auxv.h>

static KNOB<std::string> every(KNOB_MODE_WRITEONCE, "pintool", "every", "instruction",
                               "compare before every `instruction` or every `block`");
static KNOB<UINT64> skip(KNOB_MODE_WRITEONCE, "pintool", "skip", "0",
                         "how many instructions to run before the first comparison");

enum { DIFFERENCE_STATUS = 99, VDSO_BYTES = 1 << 14, X87_AND_SSE = 3, AVX = 4 };

using Field = unsigned long long user_regs_struct::*;
#define WORD(reg, field)                                                                           \
    { reg, &user_regs_struct::field }
static std::vector<std::pair<REG, Field>> words = {
    WORD(REG_RIP, rip),
    WORD(REG_RAX, rax),
    WORD(REG_RCX, rcx),
    WORD(REG_RDX, rdx),
    WORD(REG_RBX, rbx),
    WORD(REG_RSP, rsp),
    WORD(REG_RBP, rbp),
    WORD(REG_RSI, rsi),
    WORD(REG_RDI, rdi),
    WORD(REG_RFLAGS, eflags),
    WORD(REG_SEG_FS_BASE, fs_base),
    WORD(REG_SEG_GS_BASE, gs_base),
};

static const std::pair<REG, Field> wide_words[] = {
    WORD(REG_R8, r8),   WORD(REG_R9, r9),   WORD(REG_R10, r10), WORD(REG_R11, r11),
    WORD(REG_R12, r12), WORD(REG_R13, r13), WORD(REG_R14, r14), WORD(REG_R15, r15),
};
/* The code segment also puts the copy in 32-bit mode. */
static const std::pair<REG, Field> narrow_words[] = {
    WORD(REG_SEG_CS, cs), WORD(REG_SEG_SS, ss), WORD(REG_SEG_DS, ds),
    WORD(REG_SEG_ES, es), WORD(REG_SEG_FS, fs), WORD(REG_SEG_GS, gs),
};

static bool is_narrow() {
    return HATPIN_PointerSize() == 4;
}

static int vector_count() {
    return is_narrow() ? 8 : 16;
}

/* The instructions from one comparison up to the next. */
struct Stretch {
    UINT32 length;
    bool is_repeatable;
    std::string listing;
};

static Twin twin;
static const Stretch *last_stretch;
static UINT64 executed, compared;
static std::atomic<bool> memory_is_shared;

[[noreturn]] static void report(const std::string &name, const std::string &translated,
                                const std::string &native) {
    fprintf(stderr, "lockstep: %s differs after %lu instructions\n", name.c_str(), executed);
    fprintf(stderr, "  translated  %s\n  native      %s\nThe last to run:\n%s", translated.c_str(),
            native.c_str(), last_stretch->listing.c_str());
    twin.end();
    PIN_ExitProcess(DIFFERENCE_STATUS);
}

static std::string hexadecimal(const void *value, size_t size) {
    std::string text = "0x";
    while (size--)
        text += StringHex(static_cast<const UINT8 *>(value)[size], 2, false);
    return text;
}

static void compare(REG reg, const void *translated, const void *native, size_t size) {
    if (memcmp(translated, native, size) != 0)
        report(REG_StringShort(reg), hexadecimal(translated, size), hexadecimal(native, size));
}

static user_fpregs_struct legacy_of(const CONTEXT *context) {
    user_fpregs_struct legacy;
    FXSAVE image;
    PIN_GetContextFXSave(context, &image);
    memcpy(&legacy, &image, sizeof legacy);
    return legacy;
}

/* As a ymm register, with zeros on top where the processor has none. */
static std::vector<UINT8> vector_of(const CONTEXT *context, int number) {
    std::vector<UINT8> bytes(32);
    REG first = __builtin_cpu_supports("avx") ? REG_YMM0 : REG_XMM0;
    PIN_GetContextRegval(context, REG(first + number), bytes.data());
    return bytes;
}

static void compare_words(const CONTEXT *context) {
    user_regs_struct native = twin.registers();
    native.eflags &= ~(TRAP_FLAG | RESUME_FLAG);
    for (const auto &word : words) {
        ADDRINT translated = PIN_GetContextReg(context, word.first);
        compare(word.first, &translated, &(native.*word.second), sizeof translated);
    }
}

static void compare_vectors(const CONTEXT *context) {
    const Vectors &native = twin.vectors();
    user_fpregs_struct legacy = legacy_of(context);
    for (int n = 0; n < vector_count(); n++) {
        std::vector<UINT8> translated = vector_of(context, n);
        UINT8 whole[32];
        memcpy(whole, &native.legacy.xmm_space[4 * n], 16);
        memcpy(whole + 16, native.ymm_upper[n], 16);
        compare(REG(REG_XMM0 + n), translated.data(), whole, 16);
        compare(REG(REG_YMM0 + n), translated.data(), whole, 32);
    }
    for (int n = 0; n < 8; n++)
        compare(REG(REG_ST0 + n), &legacy.st_space[4 * n], &native.legacy.st_space[4 * n], 10);
    compare(REG_MXCSR, &legacy.mxcsr, &native.legacy.mxcsr, 4);
    compare(REG_FPCW, &legacy.cwd, &native.legacy.cwd, 2);
    compare(REG_FPSW, &legacy.swd, &native.legacy.swd, 2);
    compare(REG_FPTAG, &legacy.ftw, &native.legacy.ftw, 1);
}

static void start_twin(const CONTEXT *context) {
    twin.start();
    user_regs_struct registers = twin.registers();
    for (const auto &word : words)
        registers.*word.second = PIN_GetContextReg(context, word.first);
    registers.orig_rax = -1ull; /* not in a system call that the kernel might restart */
    twin.set_registers(registers);

    Vectors &vectors = twin.vectors();
    user_fpregs_struct legacy = legacy_of(context);
    memcpy(&vectors.legacy, &legacy, offsetof(user_fpregs_struct, padding));
    for (int n = 0; n < vector_count(); n++)
        memcpy(vectors.ymm_upper[n], &vector_of(context, n)[16], 16);
    vectors.components |= X87_AND_SSE | (__builtin_cpu_supports("avx") ? AVX : 0);
    twin.store_vectors();
}

/* Runs the copy through the last stretch, and gives the signal that stopped it, or 0. */
static int catch_up() {
    int signal = 0;
    for (UINT32 i = 0; i < last_stretch->length && !signal; i++)
        signal = twin.step();
    return signal;
}

static void compare_signals(int translated, int native) {
    if (translated != native)
        report("the signal", translated ? strsignal(translated) : "none",
               native ? strsignal(native) : "none");
}

static void checkpoint(const CONTEXT *context, const Stretch *next) {
    if (memory_is_shared)
        return;
    if (twin.exists()) {
        compare_signals(0, catch_up());
        compare_words(context);
        compare_vectors(context);
        compared += last_stretch->length;
    }
    if (!next->is_repeatable)
        twin.end();
    else if (!twin.exists() && executed >= skip.Value())
        start_twin(context);
    last_stretch = next;
    executed += next->length;
}

static bool is_repeatable(INS ins) {
    switch (INS_Opcode(ins)) {
    case XED_ICLASS_CPUID:
    case XED_ICLASS_RDTSC:
    case XED_ICLASS_RDTSCP:
    case XED_ICLASS_RDPID:
    case XED_ICLASS_RDRAND:
    case XED_ICLASS_RDSEED:
    case XED_ICLASS_LSL:
    case XED_ICLASS_XGETBV:
        return false;
    default: /* the vDSO reads the kernel's clock from memory */
        return !INS_IsSyscall(ins) && !INS_IsInterrupt(ins) &&
               INS_Address(ins) - getauxval(AT_SYSINFO_EHDR) >= VDSO_BYTES;
    }
}

static void on_trace(TRACE trace, void *) {
    for (BBL block = TRACE_BblHead(trace); BBL_Valid(block); block = BBL_Next(block)) {
        Stretch *stretch = nullptr;
        for (INS ins = BBL_InsHead(block); INS_Valid(ins); ins = INS_Next(ins)) {
            if (!stretch || every.Value() == "instruction" || INS_HasRealRep(ins) ||
                stretch->is_repeatable != is_repeatable(ins)) {
                stretch = new Stretch{0, is_repeatable(ins), ""};
                INS_InsertCall(ins, IPOINT_BEFORE, AFUNPTR(checkpoint), IARG_CONST_CONTEXT,
                               IARG_PTR, stretch, IARG_END);
            }
            stretch->length++;
            stretch->listing +=
                "  " + hexstr(INS_Address(ins)) + "  " + INS_Disassemble(ins) + "\n";
        }
    }
}

/* Flags are not compared at a fault, since those that are about to be overwritten may differ. */
static void on_context_change(THREADID, CONTEXT_CHANGE_REASON, const CONTEXT *from, CONTEXT *,
                              INT32 signal, void *) {
    if (twin.exists() && Twin::is_fault(signal) && signal != SIGTRAP) {
        /* A fault in fetching code comes after the stretch. */
        int native = catch_up();
        compare_signals(signal, native ? native : twin.step());
        ADDRINT pc = PIN_GetContextReg(from, REG_RIP), native_pc = twin.registers().rip;
        compare(REG_RIP, &pc, &native_pc, sizeof pc);
    }
    twin.end();
}

static void on_fini(INT32, void *) {
    twin.end();
    fprintf(stderr, "lockstep: no difference in %lu of %lu instructions\n", compared, executed);
}

/* The tool hears of a new thread only once it runs, which is too late for its parent. */
static void on_system_call(THREADID, CONTEXT *context, SYSCALL_STANDARD standard, void *) {
    ADDRINT number = PIN_GetSyscallNumber(context, standard);
    ADDRINT flags = PIN_GetSyscallArgument(context, standard, 0);
    enum { I386_CLONE = 120, I386_VFORK = 190 }; /* clone3 has one number for both */
    if (number == SYS_clone3)
        PIN_SafeCopy(&flags, reinterpret_cast<void *>(flags), sizeof flags);
    bool clones = number == SYS_clone3 || number == (is_narrow() ? I386_CLONE : SYS_clone);
    if (number == (is_narrow() ? I386_VFORK : SYS_vfork) || (clones && flags & CLONE_VM))
        memory_is_shared = true;
}

int main(int argc, char **argv) {
    if (PIN_Init(argc, argv) || (every.Value() != "instruction" && every.Value() != "block")) {
        fputs(KNOB_BASE::StringKnobSummary().c_str(), stderr);
        return 1;
    }
    HATPIN_ServeBothWordSizes();
    if (is_narrow())
        words.insert(words.end(), std::begin(narrow_words), std::end(narrow_words));
    else
        words.insert(words.end(), std::begin(wide_words), std::end(wide_words));
    TRACE_AddInstrumentFunction(on_trace, nullptr);
    PIN_AddSyscallEntryFunction(on_system_call, nullptr);
    PIN_AddContextChangeFunction(on_context_change, nullptr);
    PIN_AddFiniFunction(on_fini, nullptr);
    PIN_StartProgram();
}
