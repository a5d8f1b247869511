/* The libc-free frame around generated sequences. It starts each from a seeded state, and writes
 * the state at its end to standard output, as the Outcome that trial.py reads.
 *
 * Every address is fixed at link time, so two runs must give the same bytes. */
#include <asm/ldt.h>
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>

#pragma GCC visibility push(hidden)

enum { PAGE = 4096, DATA_PAGES = 4, ARENA_PAGES = DATA_PAGES + 2, PAGE_WORDS = PAGE / 8 };
enum { TIMED_ROUNDS = 12, TIMER_MICROSECONDS = 200, BAD_SIGNAL_STATUS = 3, NO_LDT_STATUS = 4 };
enum { RSP = 4, ARITHMETIC_FLAGS = 0x8d5, DIRECTION_FLAG = 0x400, SA_HAS_RESTORER = 0x04000000 };

#ifdef __x86_64__
enum { REGISTERS = 16, HIGH_VECTORS = 16, FRAME_PC = REG_RIP, FRAME_REGISTERS = REG_RIP + 1 };
enum { FRAME_IMAGE_OFFSET = 0 };
#else
enum { REGISTERS = 8, HIGH_VECTORS = 0, FRAME_PC = REG_EIP, FRAME_REGISTERS = REG_CS + 1 };
enum { FRAME_IMAGE_OFFSET = 112 }; /* fnsave's format comes first */
#endif
enum { FAULT_FACTS = FRAME_REGISTERS + 7 };

typedef struct {
    uint16_t control, status;
    uint8_t tags, last_instruction[19];
    uint32_t mxcsr, mxcsr_mask;
    uint64_t st[8][2], xmm[REGISTERS][2];
} Legacy;

/* As xsave writes it, or fxsave where there is no xsave. */
typedef union {
    Legacy legacy;
    struct {
        char before_header[512];
        uint64_t in_use;
    };
    _Alignas(64) char bytes[PAGE];
} Image;

typedef struct {
    Legacy legacy;
    uint64_t ymm_upper[REGISTERS][2], masks[8], zmm_upper[REGISTERS][4], zmm[HIGH_VECTORS][8];
} Vectors;

typedef struct {
    uintptr_t gpr[REGISTERS], flags;
    char padding[16 - sizeof(uintptr_t)];
    Vectors vectors;
    uint64_t fault_count, fault_digest, first_fault[FAULT_FACTS], last_fault[FAULT_FACTS];
    uint64_t data_digest, stack_digest, red_zone_digest;
} Outcome;

typedef struct {
    uint64_t seed;
    uintptr_t entry;
} Sequence;

/* Shared with the generated code. */
extern const Sequence sequences[];
extern const char uses_timer;
_Alignas(PAGE) uint64_t arena[ARENA_PAGES * PAGE_WORDS];
uintptr_t resume_at; /* where to go on after an instruction that is meant to trap */
uintptr_t kept_stack_pointer;
const uint16_t bad_selector = 0x1003;

Outcome outcome;
Image image;
uint32_t components; /* that xsave is asked for; none without it */
uintptr_t entry, runner_registers[REGISTERS];
_Alignas(16) char runner_stack[PAGE];

void run_sequence(void);
void return_from_handler(void);

__asm__(".intel_syntax noprefix"
#ifdef __x86_64__
        R"(
.macro for_word_size action
    \action 8, rsp, rip+, 64, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
.endm
return_from_handler:
    mov eax, 15
    syscall
)"
#else
        R"(
.macro for_word_size action
    \action 4, esp, 0+, , eax, ecx, edx, ebx, esp, ebp, esi, edi
.endm
return_from_handler:
    mov eax, 173
    int 0x80
)"
#endif
        R"(
.macro move_vectors operation, suffix, here
    mov eax, [\here components]
    xor edx, edx
    test eax, eax
    jz 1f
    x\operation\suffix [\here image]
    jmp 2f
1:  fx\operation\suffix [\here image]
2:
.endm
.macro frame word, sp, here, suffix, registers:vararg
    .globl _start, sequence_end
_start:
    lea \sp, [\here runner_stack + 4096]
    call run_all
run_sequence:
    .set place, 0
    .irp name, \registers
    mov [\here runner_registers + place], \name
    .set place, place + \word
    .endr
    move_vectors rstor, \suffix, \here
    push [\here outcome + place]
    popf
    .set place, 0
    .irp name, \registers
    mov \name, [\here outcome + place]
    .set place, place + \word
    .endr
    jmp [\here entry]
sequence_end:
    .set place, 0
    .irp name, \registers
    mov [\here outcome + place], \name
    mov \name, [\here runner_registers + place]
    .set place, place + \word
    .endr
    pushf
    pop [\here outcome + place]
    cld
    move_vectors save, \suffix, \here
    ret
.endm
    for_word_size frame
    .att_syntax
)");

static long system_call(long number, long first, long second, long third, long fourth) {
#ifdef __x86_64__
    register long r10 __asm__("r10") = fourth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10)
                     : "rcx", "r11", "memory");
#else
    __asm__ volatile("int $0x80"
                     : "+a"(number)
                     : "b"(first), "c"(second), "d"(third), "S"(fourth)
                     : "memory");
#endif
    return number;
}

static uint64_t mix(uint64_t digest, uint64_t value) {
    digest = (digest ^ value) * 0x9e3779b97f4a7c15;
    return digest ^ digest >> 29;
}

static uint64_t digest_of(const uint64_t *start, const uint64_t *end) {
    uint64_t digest = 1;
    while (start < end)
        digest = mix(digest, *start++);
    return digest;
}

static uint64_t seed;

static uint64_t random_bits(void) {
    return mix(mix(++seed, 1), 2);
}

/* Often a value at the edge of some width, or an ordinary floating-point number. */
static uint64_t random_word(void) {
    uint64_t bits = random_bits();
    switch (bits >> 61) {
    case 0:
        return bits % 4;
    case 1:
        return (0x80ull << (bits & 0x38)) - (bits & 1);
    case 2:
        return -(bits % 64);
    case 3:
        return (bits & 0x01ffffff01ffffff) | 0x4000000040000000;
    default:
        return random_bits();
    }
}

static void fill(void *start, unsigned bytes) {
    for (unsigned i = 0; i < bytes / 8; i++)
        ((uint64_t *)start)[i] = random_word();
}

/* The parts of an image beyond the legacy one. Their offsets depend on the processor. */
static struct {
    unsigned number, field, bytes, offset;
} parts[] = {
#define PART(number, name)                                                                         \
    { number, __builtin_offsetof(Vectors, name), sizeof outcome.vectors.name, 0 }
    PART(2, ymm_upper), PART(5, masks), PART(6, zmm_upper), PART(7, zmm)};
enum { PARTS = sizeof parts / sizeof *parts, X87_AND_SSE = 3, UP_TO_AVX512 = 0xe7 };

static void find_parts(void) {
    unsigned eax, ebx, ecx, edx;
    __cpuid(1, eax, ebx, ecx, edx);
    if (!(ecx & bit_OSXSAVE))
        return;
    __asm__("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
    components = eax & UP_TO_AVX512;
    for (int i = 0; i < PARTS; i++)
        __cpuid_count(13, parts[i].number, eax, parts[i].offset, ecx, edx);
}

static void read_vectors(Vectors *vectors, const Image *from) {
    vectors->legacy = from->legacy;
    for (int i = 0; i < PARTS; i++) {
        uint64_t *to = (uint64_t *)((char *)vectors + parts[i].field);
        bool is_in_use = components && (from->in_use & components) >> parts[i].number & 1;
        for (unsigned word = 0; word < parts[i].bytes / 8; word++)
            to[word] = is_in_use ? ((const uint64_t *)(from->bytes + parts[i].offset))[word] : 0;
    }
}

static void choose_vectors(void) {
    Legacy *legacy = &image.legacy;
    fill(legacy, sizeof *legacy);
    /* Any rounding and precision and some exceptions on record, but all of them masked. */
    uint32_t controls = random_bits() & 0xe040, exceptions = random_bits() & 63;
    legacy->mxcsr = 0x1f80 | controls | (exceptions & random_bits());
    legacy->control = 0x27f | (random_bits() & 0xd00);
    legacy->status = random_bits() & 0x4700;
    legacy->tags = (uint8_t[]){0, 0, 0x0f, 0xff}[random_bits() % 4];
    /* The engine saves less while a part is unused, so each is unused now and then. */
    image.in_use = (X87_AND_SSE | random_bits()) & components;
    for (int i = 0; i < PARTS; i++)
        if (image.in_use >> parts[i].number & 1)
            fill(image.bytes + parts[i].offset, parts[i].bytes);
}

static void choose_start(void) {
    fill(arena, sizeof arena);
    fill(outcome.gpr, sizeof outcome.gpr);
    /* Close enough to the boundary of the two stack pages for a few pushes to cross it. */
    outcome.gpr[RSP] =
        (uintptr_t)&arena[(DATA_PAGES + 1) * PAGE_WORDS + (uint8_t)random_bits() % 6];
    outcome.flags = random_bits() & (ARITHMETIC_FLAGS | DIRECTION_FLAG);
    choose_vectors();
}

static void unguard(const void *start, long size) {
    system_call(SYS_mprotect, (long)start, size, PROT_READ | PROT_WRITE, 0);
}

static void note_fault(int number, const siginfo_t *info, const mcontext_t *context) {
    static Vectors vectors;
    read_vectors(&vectors, (const Image *)((const char *)context->fpregs + FRAME_IMAGE_OFFSET));
    uint64_t *facts = outcome.last_fault, *fact = facts;
    for (int i = 0; i < FRAME_REGISTERS; i++)
        *fact++ = (uintptr_t)context->gregs[i];
    *fact++ = number;
    *fact++ = info->si_code;
    *fact++ = (uintptr_t)info->si_addr;
    *fact++ = context->gregs[REG_TRAPNO];
    *fact++ = context->gregs[REG_EFL] & DIRECTION_FLAG;
    *fact++ = vectors.legacy.mxcsr;
    *fact++ = digest_of(*vectors.legacy.xmm, (const uint64_t *)(&vectors + 1));
    outcome.fault_digest = mix(outcome.fault_digest, digest_of(facts, fact));
    if (outcome.fault_count++ == 0)
        for (int i = 0; i < FAULT_FACTS; i++)
            outcome.first_fault[i] = facts[i];
}

static void on_fault(int number, siginfo_t *info, void *data) {
    mcontext_t *context = &((ucontext_t *)data)->uc_mcontext;
    uintptr_t address = (uintptr_t)info->si_addr;
    note_fault(number, info, context);
    if (number == SIGSEGV && address - (uintptr_t)arena < sizeof arena) {
        unguard((void *)(address & -PAGE), PAGE);
        return;
    }
    if (!resume_at)
        system_call(SYS_exit_group, 128 + number, 0, 0, 0);
    context->gregs[FRAME_PC] = (greg_t)resume_at;
    resume_at = 0;
    /* Under a tool, flags that the skipped instruction would have overwritten may be lost. */
    context->gregs[REG_EFL] &= ~ARITHMETIC_FLAGS;
}

/* For one signal at a time, so that slow delivery cannot starve the program. */
static void start_timer(void) {
    struct itimerval timer = {.it_value = {0, TIMER_MICROSECONDS}};
    system_call(SYS_setitimer, ITIMER_REAL, (long)&timer, 0, 0);
}

/* Changes nothing, so the outcome must not depend on where it interrupts. */
static void on_timer(int number, siginfo_t *info, void *data) {
    extern const char __executable_start[], sequences_end[];
    const char *pc = (const char *)((ucontext_t *)data)->uc_mcontext.gregs[FRAME_PC];
    if (pc < __executable_start || pc >= sequences_end)
        system_call(SYS_exit_group, BAD_SIGNAL_STATUS, 0, 0, 0);
    start_timer();
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *)) {
    long action[] = {(long)handler, SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_HAS_RESTORER,
                     (long)return_from_handler, 0, 0};
    system_call(SYS_rt_sigaction, number, (long)action, 0, 8);
}

static void handle_signals(void) {
    static char handler_stack[1 << 16];
    stack_t stack = {.ss_sp = handler_stack, .ss_size = sizeof handler_stack};
    system_call(SYS_sigaltstack, (long)&stack, 0, 0, 0);
    for (int number = SIGILL; number <= SIGSEGV; number++)
        handle(number, on_fault);
    handle(SIGALRM, on_timer);
    if (uses_timer)
        start_timer();
}

#ifdef __x86_64__
static void set_up_segments(void) {
    system_call(SYS_arch_prctl, ARCH_SET_FS, (long)&arena[PAGE_WORDS], 0, 0);
    system_call(SYS_arch_prctl, ARCH_SET_GS, (long)&arena[2 * PAGE_WORDS], 0, 0);
}
#else
#define WHOLE_SPACE .limit = 0xfffff, .limit_in_pages = 1, .seg_32bit = 1

static unsigned thread_area(const void *base) {
    struct user_desc area = {-1, (uintptr_t)base, WHOLE_SPACE};
    system_call(SYS_set_thread_area, (long)&area, 0, 0, 0);
    return area.entry_number * 8 + 3;
}

/* i386_shapes.py has the selectors of this table. */
static void set_up_segments(void) {
    uintptr_t base = (uintptr_t)&arena[PAGE_WORDS];
    const struct user_desc table[] = {
        {0, 0, WHOLE_SPACE},
        {1, 0, WHOLE_SPACE, .contents = MODIFY_LDT_CONTENTS_CODE},
        {2, base, .limit = PAGE - 1, .seg_32bit = 1},
        {3, base, WHOLE_SPACE, .read_exec_only = 1},
        {4, base, .limit = PAGE - 1, .seg_32bit = 1, .contents = MODIFY_LDT_CONTENTS_STACK},
        {5, base, WHOLE_SPACE, .seg_not_present = 1},
    };
    for (unsigned i = 0; i < sizeof table / sizeof *table; i++)
        if (system_call(SYS_modify_ldt, 1, (long)&table[i], sizeof *table, 0))
            system_call(SYS_exit_group, NO_LDT_STATUS, 0, 0, 0);
    __asm__ volatile("mov %0, %%fs" : : "r"(thread_area(&arena[PAGE_WORDS])));
    __asm__ volatile("mov %0, %%gs" : : "r"(thread_area(&arena[2 * PAGE_WORDS])));
}
#endif

_Noreturn void run_all(void) {
    const uint64_t *stack = &arena[DATA_PAGES * PAGE_WORDS];
    find_parts();
    handle_signals();
    set_up_segments();
    for (const Sequence *sequence = sequences; sequence->entry; sequence++) {
        outcome = (Outcome){0};
        seed = sequence->seed;
        entry = sequence->entry;
        choose_start();
        const uint64_t *stack_pointer = (const uint64_t *)outcome.gpr[RSP];
        for (int round = uses_timer ? TIMED_ROUNDS : 1; round > 0; round--)
            run_sequence();
        unguard(arena, sizeof arena);
        read_vectors(&outcome.vectors, &image);
        outcome.data_digest = digest_of(arena, stack);
        outcome.red_zone_digest = digest_of(stack, stack_pointer);
        outcome.stack_digest = digest_of(stack_pointer, &arena[ARENA_PAGES * PAGE_WORDS]);
        system_call(SYS_write, 1, (long)&outcome, sizeof outcome, 0);
    }
    for (;;)
        system_call(SYS_exit_group, 0, 0, 0, 0);
}
