// Addresses wrap at 4 GiB, the last segment prefix wins, and a changed pc thunk is noticed.
// build: bits=32
#include "check.h"

ROUTINE int read_below(int base), read_above(int base), read_far(int base), read_overruled(int *at);
ASM(R"(
read_below:
    mov eax, [ecx - 8]
    ret
read_above:
    mov eax, [ecx + 8]
    ret
read_far:
    mov eax, [ecx + 0x70000000]
    ret
read_overruled:
    .byte 0x64, 0x3e            # fs, then ds
    mov eax, [ecx]
    ret
)");

static sigjmp_buf recovery;
static uintptr_t fault_address, fault_error;

static void recover(int number, siginfo_t *info, void *context) {
    fault_address = (uintptr_t)info->si_addr;
    fault_error = GREG(context, REG_ERR);
    CHECK_EQ(((ucontext_t *)context)->uc_mcontext.cr2, fault_address);
    siglongjmp(recovery, 1);
}

static void check_wrapping(void) {
    enum { USER_READ_OF_NOTHING = 4 };
    static int word = 7;
    on_signal(SIGSEGV, recover, 0);
    CHECK(sigsetjmp(recovery, 1) || (read_below(4), 0));
    CHECK(fault_address == (uintptr_t)-4 && fault_error == USER_READ_OF_NOTHING);
    CHECK(sigsetjmp(recovery, 1) || (read_above(-4), 0));
    CHECK(fault_address == 4 && fault_error == USER_READ_OF_NOTHING);
    CHECK_EQ(read_far((int)((uintptr_t)&word - 0x70000000)), 7);
    CHECK_EQ(read_overruled(&word), 7);
}

static void check_last_pages(void) {
    void *last = (void *)0xffffe000;
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    CHECK(mmap(last, PAGE, RW, flags | MAP_FIXED, -1, 0) == MAP_FAILED && errno == ENOMEM);
    CHECK(mmap(last, PAGE, RW, flags, -1, 0) < last);
}

// Two callers, since an engine may treat the second differently, and the thunk on its own page.
static void check_thunk(void) {
    uint8_t *code = map_pages(2, RW), *thunk = code + PAGE;
    for (uint8_t *caller = code; caller < code + 32; caller += 16) {
        int distance = (int)(thunk - (caller + 5));
        caller[0] = 0xe8;
        memcpy(caller + 1, &distance, sizeof distance);
        caller[5] = 0xc3;
    }
    memcpy(thunk, (uint8_t[]){0x8b, 0x04, 0x24, 0xc3}, 4);
    CHECK_EQ(mprotect(code, 2 * PAGE, RX), 0);
    CHECK_EQ(call_code(code), code + 5);
    CHECK_EQ(call_code(code + 16), code + 21);
    protect_page(thunk, RW);
    emit_return(thunk, 9);
    protect_page(thunk, RX);
    CHECK_EQ(call_code(code + 16), 9);
}

int main(void) {
    check_last_pages();
    check_wrapping();
    check_thunk();
    return passed();
}
