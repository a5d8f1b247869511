/* Shows its state to the tool state.c, and checks what that does to it. Its argument picks a part.
 */
#include <execinfo.h>
#include <sys/auxv.h>

#include "../runtime/mark.h"

/* Stores the registers in the order of REG_GR_BASE before the mark and after it. */
ROUTINE void with_registers(uintptr_t seen[2][8]);
ASM(R"(
.globl with_registers
with_registers:
    .irp name, bx, dx, si, di, bp, cx
    push x\name
    .endr
    mov xdi, xcx
    mov xax, -2
    mov ecx, 0x80000011
    mov edx, 0x2233
    mov ebx, 0x44
    mov ebp, 0x55
    mov esi, 0x66
    .macro store_all first
    .set .Lat, \first
    .irp name, di, si, bp, sp, bx, dx, cx, ax
    mov [xdi + W * .Lat], x\name
    .set .Lat, .Lat + 1
    .endr
    .endm
    store_all 0
    stc
    )" MARK_ASM(1) R"(
    store_all 8
    .irp name, cx, bp, di, si, dx, bx
    pop x\name
    .endr
    ret
)");

static void registers(void) {
    uintptr_t seen[2][8];
    with_registers(seen);
    uintptr_t expected[8] = {seen[0][0], -6, -5, seen[0][3], -4, 0x7733, 0x80000011, -3};
    for (int i = 0; i < 8; i++)
        CHECK_EQ(seen[1][i], expected[i]);
}

static __thread int own_variable = 77;

static void segments(void) {
    uintptr_t facts[] = {(uintptr_t)__builtin_thread_pointer(), (uintptr_t)&own_variable, 0, 0, 0};
    __asm__("mov %%cs, %k0; mov %%gs, %k1; mov %%ds, %k2"
            : "=r"(facts[2]), "=r"(facts[3]), "=r"(facts[4]));
    MARK(2, facts);
    CHECK_EQ(*(volatile int *)&own_variable, 77);
    MARK(3, 0);
}

/* The tool knows this call by its first argument. */
static void system_calls(void) {
    uintptr_t given[] = {SYS_close, -77, 2, -3, 4, 5, 6};
    pid_t self = getpid();
    MARK(4, given);
    CHECK_EQ(syscall(SYS_close, -77L, 2L, -3L, 4L, 5L, 6L), -1);
    CHECK_EQ(errno, ENOSPC);
    CHECK_EQ(syscall(SYS_close, -78L), self);
    MARK(5, map_pages(1, RW));
}

static int handled;

static void count_signal(int number, siginfo_t *info, void *context) {
    uintptr_t facts[] = {XREG(context, IP), XREG(context, SP), (uintptr_t)count_signal};
    MARK(6, facts);
    handled++;
}

static void signals(void) {
    on_signal(SIGUSR1, count_signal, 0);
    raise(SIGUSR1);
    CHECK_EQ(handled, 1);
    /* The tool swallows the fault, and steps over these two bytes. */
    uintptr_t address = MARK(7, map_pages(1, PROT_NONE) + 5);
    __asm__ volatile("mov %%eax, (%0)" : "+a"(address) : : "memory");
    CHECK_EQ(address, (uintptr_t)-9);
}

static NOINLINE void descend(int depth) {
    if (depth) {
        descend(depth - 1);
    } else {
        void *frames[32] = {0};
        backtrace(frames, COUNT(frames) - 1);
        MARK(8, frames);
        syscall(SYS_getppid);
    }
    __asm__ volatile("");
}

static void frames(void) {
    descend(3);
}

/* Gives 3 natively. The tool jumps over each of the increments in another way. */
ROUTINE int with_jumps(void);
ASM(R"(
.globl with_jumps
with_jumps:
    xor eax, eax
    .irp mark, 9, 10, 11
    .byte 0x0f, 0x1f, 0x80, \mark, 0, 0x7a, 0x7a
    add eax, 1
    .endr
    ret
)");

static void jumps(void) {
    CHECK_EQ(with_jumps(), 0);
}

static void accesses(void) {
    static volatile uint32_t cells[1000];
    MARK(12, cells);
    for (int i = 0; i < COUNT(cells); i++)
        cells[i] = i;
}

static void images(void) {
    uintptr_t facts[] = {(uintptr_t)images, __LINE__, getauxval(AT_ENTRY), getauxval(AT_PHENT)};
    MARK(13, facts);
}

int main(int argc, char **argv) {
    static const Case cases[] = {CASE(registers), CASE(segments), CASE(system_calls),
                                 CASE(signals),   CASE(frames),   CASE(jumps),
                                 CASE(accesses),  CASE(images),   {0}};
    run_case(cases, argv[1]);
    return passed();
}
