/* Runs code twice, and tells the tool edits.c to change it for the second time. */
#include "../runtime/mark.h"

enum { AREA_BYTES = 512 };

/* Touches its area in every way there is, with the stack at the top of it. */
ROUTINE uintptr_t use_area(uint8_t *area);
ASM(R"(
.globl use_area
use_area:
    .irp name, bx, si, di, bp, cx, dx
    push x\name
    .endr
    mov xdx, xsp
    mov xbx, xcx
    lea xsp, [xcx + 512]
    mov dword ptr [xbx], 0x04030201
    add dword ptr [xbx], 0x10
    mov xsi, xbx
    lea xdi, [xbx + 16]
    mov ecx, 3
    rep movsb
    mov eax, 2
    xlatb
    stosb
    mov eax, 70
    bts [xbx], eax
    mov ebp, 5
    push xsp
    push [xsp]
    pop [xbx + 32]
    enter 16, 0
    address_of xax, .Lleaf
    mov [xbx + 48], xax
    call [xbx + 48]
    leave
.if W == 4
    pushad
    xor ebp, ebp
    popad
    mov dword ptr [esp - 12], 0 # edx, which holds the caller's stack pointer
.endif
    pop xax
    sub xax, xsp
    add xax, [xbx + 16]
    add xax, xbp
    mov xsp, xdx
    .irp name, dx, cx, bp, di, si, bx
    pop x\name
    .endr
    ret
.Lleaf:
    ret
)");

static void moved(void) {
    uint8_t *area = map_pages(1, RW), expected[2 * AREA_BYTES] = {0};
    uintptr_t result = use_area(area);
    memcpy(expected + AREA_BYTES, area, AREA_BYTES);
    memset(area, 0, AREA_BYTES);
    MARK(1, area);
    uintptr_t moved_result = use_area(area);
    MARK(1, 0);
    CHECK_EQ(moved_result, result);
    CHECK(memcmp(area, expected, sizeof expected) == 0);
}

/* The tool keeps the area in its own memory. */
static void shadowed(void) {
    static volatile uint32_t area[AREA_BYTES / 4];
    MARK(1, area);
    area[3] = 5;
    __atomic_fetch_add(&area[3], 2, __ATOMIC_SEQ_CST);
    uint32_t value = area[3];
    MARK(1, 0);
    CHECK(value == 7 && area[3] == 0);
}

/* The tool deletes the instruction after mark 2, and has the one after mark 3 read edx. */
static void changed(void) {
    int sum = 1;
    __asm__(MARK_ASM(2) "inc %0\n" MARK_ASM(3) "add %%ecx, %0" : "+a"(sum) : "c"(10), "d"(100));
    CHECK_EQ(sum, 101);
}

/* The tool moves each element by one cell. */
__attribute__((target("avx2"))) static void gathered(void) {
    static const int cells[] = {10, 11, 12, 13, 14, 15}, indexes[] = {-2, 1, 0, -1};
    int got[4];
    __asm__("vmovdqu (%2), %%xmm1\n vpcmpeqd %%xmm2, %%xmm2, %%xmm2\n"
            "vpgatherdd %%xmm2, (%1, %%xmm1, 4), %%xmm0\n vmovdqu %%xmm0, %0"
            : "=m"(got)
            : "r"(cells + 2), "r"(indexes), "m"(cells), "m"(indexes)
            : "xmm0", "xmm1", "xmm2");
    CHECK(got[0] == 11 && got[1] == 14 && got[2] == 13 && got[3] == 12);
}

int main(int argc, char **argv) {
    static const Case cases[] = {CASE(moved), CASE(shadowed), CASE(changed), CASE(gathered), {0}};
    run_case(cases, argv[1]);
    return passed();
}
