/* One long block, and an exit. */
    .globl _start
_start:
    .rept 100
    inc %rbx
    .endr
    mov $231, %eax
    xor %edi, %edi
    syscall
    .section .note.GNU-stack, "", @progbits
