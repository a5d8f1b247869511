// A 32-bit frame shows the x87 stack in the old format and SSE behind it, and takes edits to both.
// build: bits=32
#include "check.h"

ROUTINE int sum_after_trap(void);
ASM(R"(
sum_after_trap:                 # 3 + 0 on the x87 stack, and 5 in xmm1
    push 3
    fild dword ptr [esp]
    fldz
    mov eax, 5
    movd xmm1, eax
    ud2
    faddp
    fistp dword ptr [esp]
    pop eax
    movd ecx, xmm1
    add eax, ecx
    ret
)");

static void edit(int number, siginfo_t *info, void *context) {
    enum { XMM1_AT = 112 + 160 + 16 };
    struct _libc_fpstate *state = ((ucontext_t *)context)->uc_mcontext.fpregs;
    long double value = 0;
    memcpy(&value, &state->_st[1], sizeof state->_st[1]);
    CHECK_EQ((int)value, 3);
    CHECK_EQ(state->tag, 0xffff1fff); // valid, zero, and six empty
    CHECK_EQ(state->cw, 0xffff037f);
    CHECK_EQ((uintptr_t)state % 64, 16);
    CHECK_EQ((uintptr_t)info % 16, 12);
    value = 30;
    memcpy(&state->_st[0], &value, sizeof state->_st[0]);
    *(int *)((char *)state + XMM1_AT) *= 100;
    GREG(context, REG_EIP) += 2;
}

int main(void) {
    on_signal(SIGILL, edit, 0);
    for (int round = 0; round < 10; round++)
        CHECK_EQ(sum_after_trap(), 533);
    return passed();
}
