// fnstenv gives the address of the last x87 instruction, which is how some code finds itself.
#include "check.h"

extern char last_x87[];
ROUTINE uint32_t find_self(void);
ASM(R"(
find_self:
    sub xsp, 32
    fldz
last_x87:
    fstp st(0)
    mov eax, 1
    fnstcw [xsp]
    fnstenv [xsp]
    fldenv [xsp]
    mov eax, [xsp + 12]
    add xsp, 32
    ret
)");

int main(void) {
    // Some processors forget the address when the kernel switches tasks.
    int right = 0;
    for (int round = 0; round < 1000; round++)
        right += find_self() == (uint32_t)(uintptr_t)last_x87;
    CHECK(right > 900);
    return passed();
}
