// Segments of the LDT in DS, ES, FS and SS have their bases, limits and rights.
// build: bits=32
#include "segments.h"

ROUTINE int read_ds(int selector, int offset), read_fs(int selector, int offset);
ROUTINE int write_fs(int selector, int offset), read_fs_far(int selector);
ROUTINE int fill_es(int selector, int offset), call_on(int selector, int offset);
ROUTINE int load_pair(const void *far_pointer);
ASM(R"(
.macro with name, segment, body:vararg
\name:
    push \segment
    mov \segment, ecx
    \body
    pop \segment
    ret
.endm
with read_ds, ds, mov eax, [edx]
with read_fs, fs, mov eax, fs:[edx]
with read_fs_far, fs, mov eax, fs:[64]
with write_fs, fs, mov fs:[edx], ecx
.macro fill
    push edi
    mov edi, edx
    mov ecx, 4
    mov al, 7
    rep stosb
    mov eax, edi
    pop edi
.endm
with fill_es, es, fill

call_on:                        # returns the stack pointer that a callee sees
    push ebx
    mov ebx, esp
    mov ss, ecx
    mov esp, edx
    push 0x1234
    pushfd
    popfd
    call 1f
    mov ecx, ds
    mov ss, ecx
    mov esp, ebx
    pop ebx
    ret
1:  mov eax, esp
    ret 4

load_pair:
    push ds
    lds eax, [ecx]
    mov eax, [eax]
    pop ds
    ret
)");

static sigjmp_buf recovery;
static siginfo_t fault;
static mcontext_t at_fault;

static void recover(int number, siginfo_t *info, void *context) {
    fault = *info;
    at_fault = ((ucontext_t *)context)->uc_mcontext;
    siglongjmp(recovery, 1);
}

#define CHECK_FAULT(call, number, vector)                                                          \
    do {                                                                                           \
        CHECK(sigsetjmp(recovery, 1) || ((call), 0));                                              \
        CHECK_EQ(fault.si_signo, number);                                                          \
        CHECK_EQ(fault.si_code, SI_KERNEL);                                                        \
        CHECK_EQ(at_fault.gregs[REG_TRAPNO], vector);                                              \
    } while (0)

static int words[16] = {10, 11, 12, [15] = 25};

static void check_accesses(int selector) {
    CHECK_EQ(read_ds(selector, 8), 12);
    CHECK_EQ(read_fs(selector, 60), 25);
    CHECK_EQ(fill_es(selector, 16), 20);
    CHECK_EQ(words[4], 0x07070707);
    CHECK_EQ(load_pair((int[]){4, selector}), 11);
    CHECK_EQ(call_on(selector, 48), 40);
    CHECK_EQ(words[11], 0x1234);
}

static void check_faults(int selector) {
    enum { NOT_PRESENT = 11, PROTECTION = 13 };
    CHECK_FAULT(read_ds(selector, 61), SIGSEGV, PROTECTION);
    CHECK_EQ(at_fault.gregs[REG_DS], selector);
    CHECK_FAULT(read_fs(selector, 64), SIGSEGV, PROTECTION);
    CHECK_EQ(at_fault.gregs[REG_FS], selector);
    CHECK_FAULT(read_fs_far(selector), SIGSEGV, PROTECTION);
    CHECK_FAULT(read_ds(0, (int)words), SIGSEGV, PROTECTION);
    CHECK_FAULT(read_fs(0, (int)words), SIGSEGV, PROTECTION);
    CHECK_FAULT(read_ds(0x4007, 0), SIGSEGV, PROTECTION);
    CHECK_EQ(at_fault.gregs[REG_ERR], 0x4004);
    int absent = define_segment(1, words, 63, (struct user_desc){.seg_not_present = 1});
    CHECK_FAULT(read_fs(absent, 0), SIGBUS, NOT_PRESENT);
    int read_only = define_segment(2, words, 63, (struct user_desc){.read_exec_only = 1});
    CHECK_EQ(read_fs(read_only, 0), 10);
    CHECK_FAULT(write_fs(read_only, 0), SIGSEGV, PROTECTION);
}

int main(void) {
    static char stack[1 << 16];
    CHECK_EQ(sigaltstack(&(stack_t){stack, 0, sizeof stack}, NULL), 0);
    on_signal(SIGSEGV, recover, SA_ONSTACK);
    on_signal(SIGBUS, recover, SA_ONSTACK);
    // Without a limit, an offset wraps round at 4 GiB.
    CHECK_EQ(read_fs(data_segment(3, &words[2], UINT32_MAX), -4), 11);
    int selector = data_segment(0, words, sizeof words - 1);
    for (int round = 0; round < 3; round++) {
        check_accesses(selector);
        check_faults(selector);
    }
    return passed();
}
