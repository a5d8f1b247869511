/* Making and receiving calls through a CallFrame. */
#include "api/instrument/call_frame.h"

        .intel_syntax noprefix
        .text

        .globl  call_frame_call
        .hidden call_frame_call
        .type   call_frame_call, @function
call_frame_call:
        .cfi_startproc
        push    rbp
        .cfi_def_cfa_offset 16
        .cfi_offset rbp, -16
        mov     rbp, rsp
        .cfi_def_cfa_register rbp
        push    rsi
        mov     r11, rdi
        mov     r10, rsi

        mov     rcx, [r10 + FRAME_STACK_COUNT]
        lea     rax, [rcx * 8]
        sub     rsp, rax
        and     rsp, -16
1:      sub     rcx, 1
        jb      2f
        mov     rax, [r10 + FRAME_STACK + rcx * 8]
        mov     [rsp + rcx * 8], rax
        jmp     1b

2:      .irp    n, 0, 1, 2, 3, 4, 5, 6, 7
        movups  xmm\n, [r10 + FRAME_VECTORS + 16 * \n]
        .endr
        mov     rdi, [r10]
        mov     rsi, [r10 + 8]
        mov     rdx, [r10 + 16]
        mov     rcx, [r10 + 24]
        mov     r8, [r10 + 32]
        mov     r9, [r10 + 40]
        mov     rax, [r10 + FRAME_VECTOR_COUNT]
        call    r11

        mov     r10, [rbp - 8]
        mov     [r10], rax
        mov     [r10 + 8], rdx
        movups  [r10 + FRAME_VECTORS], xmm0
        movups  [r10 + FRAME_VECTORS + 16], xmm1
        leave
        .cfi_def_cfa rsp, 8
        ret
        .cfi_endproc
        .size   call_frame_call, . - call_frame_call

/* A thunk is one call, whose return address tells which thunk it was. */
        .section .data.rel.ro, "aw"
        .balign 8
        .globl  call_frame_thunks
        .hidden call_frame_thunks
call_frame_thunks:
        .rept   THUNK_COUNT
        call    [rip + thunk_target]
        .endr
thunk_target:
        .quad   enter_thunk
        .size   call_frame_thunks, . - call_frame_thunks

        .text
        .type   enter_thunk, @function
enter_thunk:
        .cfi_startproc
        .cfi_def_cfa_offset 16
        pop     r11
        .cfi_def_cfa_offset 8
        sub     rsp, FRAME_BYTES /* which also aligns the stack */
        .cfi_def_cfa_offset FRAME_BYTES + 8
        mov     [rsp], rdi
        mov     [rsp + 8], rsi
        mov     [rsp + 16], rdx
        mov     [rsp + 24], rcx
        mov     [rsp + 32], r8
        mov     [rsp + 40], r9
        .irp    n, 0, 1, 2, 3, 4, 5, 6, 7
        movups  [rsp + FRAME_VECTORS + 16 * \n], xmm\n
        .endr

        lea     rdi, [r11 - THUNK_BYTES]
        mov     rsi, rsp
        lea     rdx, [rsp + FRAME_BYTES + 8]
        call    thunk_entered

        mov     rax, [rsp]
        mov     rdx, [rsp + 8]
        movups  xmm0, [rsp + FRAME_VECTORS]
        movups  xmm1, [rsp + FRAME_VECTORS + 16]
        add     rsp, FRAME_BYTES
        .cfi_def_cfa_offset 8
        ret
        .cfi_endproc
        .size   enter_thunk, . - enter_thunk

        .section .note.GNU-stack, "", @progbits
