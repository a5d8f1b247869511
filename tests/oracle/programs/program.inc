/* The frame of a libc-free program whose every register is the same in each run, apart from the
 * image's own addresses and the first stack pointer.
 *
 * xax to xsp and xword have the program's word size, which is W. AT(label) is rip-relative where
 * that exists. */
    .intel_syntax noprefix
#include <asm/prctl.h>
#include <asm/unistd.h>

#ifdef __x86_64__
#define W 8
#define SIZED(name) r##name
#define xword qword
#define AT(label) [rip + label]
#define MORE_REGISTERS , r8, r9, r10, r11, r12, r13, r14, r15

.macro system_call number, first=0, second=0
    mov eax, \number
    mov rdi, \first
    mov rsi, \second
    syscall
.endm

.macro set_segment_base segment, base
    .ifc \segment, fs
    system_call __NR_arch_prctl, ARCH_SET_FS, \base
    .else
    system_call __NR_arch_prctl, ARCH_SET_GS, \base
    .endif
.endm
#else
#define W 4
#define SIZED(name) e##name
#define xword dword
#define AT(label) [label]
#define MORE_REGISTERS

.macro system_call number, first=0, second=0
    mov eax, \number
    mov ebx, \first
    mov ecx, \second
    int 0x80
.endm

.macro set_segment_base segment, base
    .ifc \segment, fs
    .set area_number, 12
    .else
    .set area_number, 13
    .endif
    push 0x51 /* a user_desc, for 32 bits and a limit in pages */
    push 0xfffff
    push \base
    push area_number
    system_call __NR_set_thread_area, esp
    lea esp, [esp + 16]
    mov eax, area_number * 8 + 3
    mov \segment, eax
.endm
#endif

#define xax SIZED(ax)
#define xbx SIZED(bx)
#define xcx SIZED(cx)
#define xdx SIZED(dx)
#define xsi SIZED(si)
#define xdi SIZED(di)
#define xbp SIZED(bp)
#define xsp SIZED(sp)
#define ALL_REGISTERS xax, xcx, xdx, xbx, xbp, xsi, xdi MORE_REGISTERS

.macro set_flags value
    push \value
    popf
.endm

.macro leave_program
    system_call __NR_exit_group
.endm

    .section .note.GNU-stack, "", @progbits
    .data
    .balign 64
data:
    .set byte_number, 0
    .rept 1024
    .byte (byte_number * 37 + 11) & 0xff
    .set byte_number, byte_number + 1
    .endr
    .skip 1024
stack:
    .skip 64

    .text
    .globl _start
_start:
    lea xsp, AT(stack)
    /* Distinct values, so that one register cannot pass for another. */
    .set pattern, 0x0123456789abcdef
    .irp name, ALL_REGISTERS
    mov \name, pattern >> (64 - 8 * W)
    .set pattern, pattern * 5 + 0x1111111111111111
    .endr
