/* Runs the cases on standard input, each some random bytes as code, and writes how each ended.
 *
 * A case starts from a signal frame and ends in one, at the latest at the int3 behind its bytes.
 * There is no libc, so the only memory within its reach is the same in every run. A seccomp filter
 * leaves it no system call that could do harm. */
#include <asm/ldt.h>
#include <asm/prctl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "random_code.h"

#ifdef __x86_64__
#define WIDE(wide, narrow) wide
static const int slots[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                            REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
#else
#define WIDE(wide, narrow) narrow
static const int slots[] = {REG_EAX, REG_ECX, REG_EDX, REG_EBX, REG_ESP, REG_EBP, REG_ESI, REG_EDI};
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define TEXT(number) TEXT_OF(number)
#define TEXT_OF(number) #number

enum { PC = WIDE(REG_RIP, REG_EIP), DATA_WORDS = DATA_BYTES / 4, RESTORER = 0x04000000 };
enum { CODE_32_SELECTOR = 0x23 };

typedef struct {
    uint8_t bytes[CASE_BYTES];
    uint64_t registers[16], flags, microseconds;
} Case;

typedef struct {
    uint64_t signal, code, address, pc, flags, memory, vectors, registers[16];
} Outcome;

static struct {
    uint32_t data[DATA_WORDS];
    Case cases[MOST_CASES];
} input;
static size_t count, started;
static ucontext_t first;
static _Alignas(64) char signal_stack[1 << 16];
__attribute__((used)) static _Alignas(16) uint32_t first_vectors[128];
__attribute__((used)) static uintptr_t entry;

void enter(void), restore(void);
__asm__("enter: fxrstor first_vectors\n jmp *entry\n"
        "restore: mov $" TEXT(SYS_rt_sigreturn) ", %eax\n" WIDE("syscall", "int $0x80"));

static long call(long number, long a, long b, long c, long d, long e) {
#ifdef __x86_64__
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = 0;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
#else
    __asm__ volatile("int $0x80"
                     : "+a"(number)
                     : "b"(a), "c"(b), "d"(c), "S"(d), "D"(e)
                     : "memory");
#endif
    if (number < 0)
        __asm__ volatile(WIDE("syscall", "int $0x80") : : "a"(SYS_exit_group), "D"(2), "b"(2));
    return number;
}

static uint64_t hash(uint64_t sum, const void *words, size_t bytes) {
    for (size_t i = 0; i < bytes / 4; i++)
        sum = (sum ^ sum >> 32 ^ ((const uint32_t *)words)[i]) * 0x9e3779b97f4a7c15;
    return sum;
}

/* All of the x87 and SSE state but the last instruction and its operand. */
static uint64_t hash_vectors(const ucontext_t *context) {
    const char *area = (const char *)context->uc_mcontext.fpregs + WIDE(0, 112);
    uint64_t sum = hash(hash(*(const uint8_t *)&area[4], area, 4), area + 24, 4);
    return hash(sum, area + 32, 128 + WIDE(256, 128));
}

static void report(int signal, const siginfo_t *info, const ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    static Outcome outcome;
    outcome.signal = signal;
    outcome.code = info->si_code;
    outcome.address = (uintptr_t)info->si_addr;
    outcome.pc = (uintptr_t)registers[PC];
    outcome.flags = (uintptr_t)registers[REG_EFL];
    outcome.memory = hash(0, (void *)DATA_ADDRESS, DATA_BYTES);
    outcome.vectors = hash_vectors(context);
    /* A far branch may reach 32-bit code, in which the upper halves are undefined. */
    bool is_narrow = WIDE((uint16_t)registers[REG_CSGSFS] == CODE_32_SELECTOR, true);
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        outcome.registers[i] = registers[slots[i]] & (is_narrow && i < 8 ? UINT32_MAX : UINT64_MAX);
    call(SYS_write, 1, (long)&outcome, sizeof outcome, 0, 0);
}

/* With bases of their own, an access through the wrong segment shows. */
static void set_bases(void) {
#ifdef __x86_64__
    call(SYS_arch_prctl, ARCH_SET_FS, 16, 0, 0, 0);
    call(SYS_arch_prctl, ARCH_SET_GS, 32, 0, 0, 0);
#endif
}

static void prepare(const Case *next, ucontext_t *context) {
    greg_t *registers = context->uc_mcontext.gregs;
    for (size_t i = 0; i < NGREG; i++)
        registers[i] = first.uc_mcontext.gregs[i];
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        registers[slots[i]] = (greg_t)next->registers[i];
    registers[REG_EFL] = (greg_t)next->flags;
    registers[PC] = (greg_t)enter;
    context->uc_mcontext.fpregs = NULL;
    set_bases();
    entry = CODE_ADDRESS + (next - input.cases) * CASE_DISTANCE + CASE_DISTANCE / 2;
    for (size_t i = 0; i < DATA_WORDS; i++)
        ((uint32_t *)DATA_ADDRESS)[i] = input.data[i];
    struct itimerval limit = {.it_value = {(uint32_t)next->microseconds / 1000000,
                                           (uint32_t)next->microseconds % 1000000}};
    call(SYS_setitimer, ITIMER_VIRTUAL, (long)&limit, 0, 0, 0);
}

static void on_signal(int signal, siginfo_t *info, void *frame) {
    ucontext_t *context = frame;
    __asm__ volatile(WIDE("pushq", "pushl") " $2\n popf"); /* no alignment checks */
    if (signal == SIGVTALRM && context->uc_mcontext.gregs[PC] == (greg_t)enter) {
        prepare(&input.cases[started - 1], context); /* it was meant for the case before */
        return;
    }
    if (started)
        report(signal, info, context);
    for (size_t i = 0; !started && i < NGREG; i++)
        first.uc_mcontext.gregs[i] = context->uc_mcontext.gregs[i];
    if (started == count)
        call(SYS_exit_group, 0, 0, 0, 0, 0);
    prepare(&input.cases[started++], context);
}

static void catch_signals(void) {
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGVTALRM};
    static const struct {
        void (*handler)(int, siginfo_t *, void *);
        unsigned long flags;
        void (*restorer)(void);
        uint64_t mask;
    } action = {on_signal, SA_SIGINFO | SA_ONSTACK | RESTORER, restore, 1 << (SIGVTALRM - 1)};
    static const stack_t stack = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack};
    call(SYS_sigaltstack, (long)&stack, 0, 0, 0, 0);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        call(SYS_rt_sigaction, signals[i], (long)&action, 0, sizeof action.mask, 0);
}

#define ALLOW(number)                                                                              \
    BPF_JUMP(BPF_JMP | BPF_JEQ, number, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)

static void give_up_system_calls(void) {
    static struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, WIDE(AUDIT_ARCH_X86_64, AUDIT_ARCH_I386), 1, 0),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_LD | BPF_ABS, offsetof(struct seccomp_data, nr)),
        ALLOW(SYS_write),
        ALLOW(SYS_setitimer),
        ALLOW(SYS_arch_prctl),
        ALLOW(SYS_rt_sigreturn),
        ALLOW(SYS_exit_group),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
    };
    static const struct sock_fprog filter = {COUNT_OF(rules), rules};
    call(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    call(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, (long)&filter, 0, 0);
}

/* A 32-bit signal frame holds the selectors, so this lasts. */
static void set_segments(void) {
#ifdef __i386__
    static struct user_desc area = {.limit = 0xfffff, .seg_32bit = 1, .limit_in_pages = 1};
    int selectors[2];
    for (int i = 0; i < 2; i++) {
        area.entry_number = -1;
        area.base_addr += 16;
        call(SYS_set_thread_area, (long)&area, 0, 0, 0, 0);
        selectors[i] = (int)area.entry_number * 8 + 3;
    }
    __asm__ volatile("mov %0, %%fs\n mov %1, %%gs" : : "r"(selectors[0]), "r"(selectors[1]));
#endif
}

static void map(long address, long size) {
    call(WIDE(SYS_mmap, SYS_mmap2), address, size, PROT_READ | PROT_WRITE,
         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1);
}

static void place_code(void) {
    uint8_t *code = (uint8_t *)CODE_ADDRESS;
    long size = (long)count * CASE_DISTANCE;
    map(CODE_ADDRESS, size);
    for (long at = 0; at < size; at++) {
        size_t index = at % CASE_DISTANCE - CASE_DISTANCE / 2;
        code[at] = index < CASE_BYTES ? input.cases[at / CASE_DISTANCE].bytes[index] : 0xcc;
    }
    call(SYS_mprotect, CODE_ADDRESS, size, PROT_READ | PROT_EXEC, 0, 0);
}

__attribute__((force_align_arg_pointer)) void _start(void) {
    count = (call(SYS_read, 0, (long)&input, sizeof input, 0, 0) - DATA_BYTES) / sizeof(Case);
    map(DATA_ADDRESS, DATA_BYTES);
    place_code();
    __asm__ volatile("fld1\n fldpi\n fldl2t\n fldz\n fxsave %0" : "=m"(first_vectors));
    for (size_t i = 40; i < 104; i++)
        first_vectors[i] = input.data[i];
    set_segments();
    catch_signals();
    give_up_system_calls();
    __builtin_trap();
}
