// Far calls reach 32-bit and 16-bit code at a base, and signals there show and restore CS.
// build: bits=32
#include "segments.h"

extern char based[], based_trap[], small[];
ROUTINE int call_far(int selector, int offset), return_by_iret(void);
ASM(R"(
call_far:
    push ecx
    push edx
    call fword ptr [esp]
    add esp, 8
    ret

return_by_iret:
    pushfd
    or dword ptr [esp], 1
    push cs
    call 1f
    mov eax, 0
    adc eax, 6
    ret
1:  iretd

based:
    call 1f                     # at 0: gives its own offset, and CS above that
1:  pop edx
    mov eax, cs
    shl eax, 16
    or eax, edx
    retf
    .org based + 32
    xor eax, eax                # at 32: the handler adds 5
based_trap:
    ud2
    retf

.code16
small:
    xor eax, eax                # sums the bytes of the table
    mov cx, 4
    push si
    mov si, 2f - small
1:  call 3f
    loop 1b
    pop si
    data32 retf
3:  add al, cs:[si]
    inc si
    ret
2:  .byte 1, 2, 4, 8
.code32
)");

static int based_selector;

static void skip(int number, siginfo_t *info, void *context) {
    CHECK_EQ(GREG(context, REG_CS), based_selector);
    CHECK_EQ(GREG(context, REG_EIP), based_trap - based);
    CHECK_EQ(info->si_addr, based_trap - based);
    GREG(context, REG_EIP) += 2;
    GREG(context, REG_EAX) += 5;
}

static void ignore(int number) {
}

int main(void) {
    based_selector = code_segment(0, based, 32);
    int small_selector = code_segment(1, small, 16);
    on_signal(SIGILL, skip, 0);
    signal(SIGALRM, ignore);
    tick_every(500);
    for (int round = 0; round < 200; round++) {
        CHECK_EQ(call_far(based_selector, 0), based_selector << 16 | 5);
        CHECK_EQ(call_far(FLAT_CODE_32, (int)based), FLAT_CODE_32 << 16 | (int)(based + 5));
        CHECK_EQ(call_far(based_selector, 32), 5);
        CHECK_EQ(call_far(small_selector, 0), 15);
        CHECK_EQ(return_by_iret(), 7);
    }
    return passed();
}
