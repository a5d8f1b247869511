/* The vDSO that a launched 32-bit program gets. Its entry has the length and the stack layout of
 * the kernel's, so that instruction counts and backtraces agree with a native run's. */
    .intel_syntax noprefix
    .text

.macro function name
    .globl \name
    .type \name, @function
\name:
.endm

.macro save register
    push \register
    .cfi_adjust_cfa_offset 4
    .cfi_rel_offset \register, 0
.endm

.macro restore register
    pop \register
    .cfi_adjust_cfa_offset -4
    .cfi_restore \register
.endm

function __kernel_vsyscall
    .cfi_startproc
    save ecx
    save edx
    save ebp
    .byte 0x0f, 0x1f, 0x40, 0 /* one nop, where the kernel prepares its faster way in */
    int 0x80
    restore ebp
    restore edx
    restore ecx
    ret
    .cfi_endproc
    .size __kernel_vsyscall, . - __kernel_vsyscall

#define DEFINE_FRAME_BY 0x0f
#define REGISTER_IS_AT 0x10
#define ESP_PLUS 0x74
#define LOAD 0x06
#define TWO_BYTE_NUMBER(value) ((value) & 0x7f) | 0x80, (value) >> 7

/* The interrupted registers lie in a sigcontext, this far above esp. */
.macro describe_context offset
    .cfi_escape DEFINE_FRAME_BY, 4, ESP_PLUS, TWO_BYTE_NUMBER(\offset + 28), LOAD
    .irp number, 0, 1, 2, 3, 5, 6, 7
    .cfi_escape REGISTER_IS_AT, \number, 3, ESP_PLUS, TWO_BYTE_NUMBER(\offset + 44 - 4 * \number)
    .endr
    .cfi_escape REGISTER_IS_AT, 8, 3, ESP_PLUS, TWO_BYTE_NUMBER(\offset + 56)
.endm

/* Unwinders look at the byte before a return address, and some know these very bytes. */
    .p2align 4
    .cfi_startproc simple
    .cfi_signal_frame
    describe_context 4
    nop
function __kernel_sigreturn
    pop eax
    describe_context 0
    mov eax, 119
    int 0x80
    .cfi_endproc
    .size __kernel_sigreturn, . - __kernel_sigreturn

    .p2align 4
    .cfi_startproc simple
    .cfi_signal_frame
    describe_context 160
    nop
function __kernel_rt_sigreturn
    mov eax, 173
    int 0x80
    .cfi_endproc
    .size __kernel_rt_sigreturn, . - __kernel_rt_sigreturn

    .section .note.GNU-stack, "", @progbits
