// A far call switches between 32-bit and 64-bit code, in which the same bytes mean other things.
// build: -no-pie
#include "check.h"

extern char either[], keep_r12[], give_r12[], trap[];
ROUTINE int call_far(int selector, const void *code);
ASM(R"(
.if W == 8
call_far:                       # on a low stack, and with the data segments of 32-bit code
    push rbx
    push rsi
    mov [rip + high_stack], rsp
    lea rsp, [rip + low_stack]
    mov eax, ss
    mov ds, eax
    mov es, eax
    mov [rsp], edx
    mov [rsp + 4], ecx
    mov r8, 0x1122334455667788
    call fword ptr [rsp]
    mov rcx, 0x1122334455667788
    cmp r8, rcx
    cmovne eax, ecx
    mov rsp, [rip + high_stack]
    pop rsi
    pop rbx
    ret
.bss
high_stack: .zero 65536
low_stack: .zero 8
.text
.else
call_far:
    push ecx
    push edx
    call fword ptr [esp]
    add esp, 8
    ret
.endif

.code32
either:                         # gives 1 as 32-bit code, and 0 as 64-bit code
    call 1f
    retf
1:  xor eax, eax
    inc eax
    nop
    ret
trap:
    xor eax, eax
    ud2
    retf
.code64
keep_r12:
    movabs r12, 0x2a00000000
    retf
give_r12:
    mov rax, r12
    shr rax, 32
    retf
.if W == 4
.code32
.endif
)");

enum { CODE_32 = 0x23, CODE_64 = 0x33 };

static void skip(int number, siginfo_t *info, void *context) {
#ifdef __x86_64__
    XREG(context, AX) = (uint16_t)GREG(context, REG_CSGSFS);
#else
    XREG(context, AX) = GREG(context, REG_CS);
#endif
    XREG(context, IP) += 2;
}

int main(void) {
    on_signal(SIGILL, skip, 0);
    for (int round = 0; round < 100; round++) {
        CHECK_EQ(call_far(CODE_32, either), 1);
        CHECK_EQ(call_far(CODE_64, either), 0);
        CHECK_EQ(call_far(CODE_32, trap), CODE_32);
        CHECK_EQ(call_far(CODE_64, trap), CODE_64);
        if (sizeof(void *) == 4) {
            call_far(CODE_64, keep_r12);
            CHECK_EQ(call_far(CODE_32, either), 1);
            CHECK_EQ(call_far(CODE_64, give_r12), 0x2a);
        }
    }
    return passed();
}
