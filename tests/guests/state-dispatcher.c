// A call gate like Wine's, under a storm of signals: each thread finds its block through GS, moves
// to another stack, saves its vectors, changes the FS base, and comes back with iretq.
// build: bits=64 needs=fsgsbase,xsave
#include "check.h"
#include <asm/prctl.h>

enum { THREADS = 3, CALLS = 3000, INNER_STACK_BYTES = 64 << 10 };

typedef struct {
    uintptr_t outer_fs, inner_fs, inner_stack, outer_stack;
    _Alignas(64) uint8_t vectors[1024];
} Block;

// Runs the function on the inner side. On the outer side FS points at a number, which is added to
// the function's result, as is the argument, by way of xmm3.
ROUTINE uintptr_t through_gate(uintptr_t (*function)(void), uintptr_t argument);
ASM(R"(
through_gate:
    push rsi
    push rdi
    movq xmm3, rdx
    mov rax, gs:[0]
    wrfsbase rax
    call .Lgate
    add rax, fs:[0]
    movq rdx, xmm3
    add rax, rdx
    mov rdx, gs:[8]
    wrfsbase rdx
    pop rdi
    pop rsi
    ret
.Lgate:
    mov gs:[24], rsp
    mov rsp, gs:[16]
    mov eax, 3
    xor edx, edx
    xsave64 gs:[64]
    pxor xmm3, xmm3
    mov rax, gs:[8]
    wrfsbase rax
    call rcx
    mov rcx, rax
    mov eax, 3
    xor edx, edx
    xrstor64 gs:[64]
    mov rax, gs:[0]
    wrfsbase rax
    mov rdx, gs:[24]
    mov eax, ss
    push rax
    lea rax, [rdx + 8]
    push rax
    pushfq
    mov eax, cs
    push rax
    push [rdx]
    mov rax, rcx
    iretq
)");

static __thread uintptr_t calls;
static Block blocks[THREADS];

static uintptr_t count_call(void) {
    return ++calls;
}

// May run on either side, so it leaves FS alone.
static void on_tick(int number, siginfo_t *info, void *context) {
}

static void *use_gate(void *argument) {
    Block *block = argument;
    uintptr_t number = 1000 * (block - blocks);
    block->outer_fs = (uintptr_t)&number;
    block->inner_fs = (uintptr_t)__builtin_thread_pointer();
    block->inner_stack = (uintptr_t)map_pages(INNER_STACK_BYTES / PAGE, RW) + INNER_STACK_BYTES;
    CHECK_EQ(syscall(SYS_arch_prctl, ARCH_SET_GS, block), 0);
    mask_signal(SIG_UNBLOCK, SIGALRM);
    for (uintptr_t call = 1; call <= CALLS; call++)
        CHECK_EQ(through_gate(count_call, 7 * call), 8 * call + number);
    return NULL;
}

int main(void) {
    on_signal(SIGALRM, on_tick, SA_RESTART);
    mask_signal(SIG_BLOCK, SIGALRM);
    tick_every(200);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(use_gate, &blocks[i]);
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    return passed();
}
