/* Where an indirect branch or a return goes when the table names no entry, or the wrong one. The
 * directory is searched without leaving the cache. See switch.h for the entries. */
#include "core/key.h"
#include "x86/cpu.h"
#include "x86/label.inc"

    .intel_syntax noprefix
    .text

/* Looks up the target in r11, puts its entry into the table, and leaves the entry in rax, or 0.
 * The guest's flags wait in rbx. Changes rcx, rdx and rsi. */
.macro look_up kind, table
    .irp number_and_register, "0, rax", "2, rdx", "3, rbx", "6, rsi"
    store_numbered \number_and_register
    .endr
    lahf
    seto al
    mov ebx, eax
    mov rax, r11
    shr rax, KEY_KIND_SHIFT
    jnz 2f
    mov rdx, \kind << KEY_KIND_SHIFT
    or rdx, r11
    mov rcx, KEY_HASH_FACTOR
    imul rcx, rdx
    shr rcx, 32
    mov rsi, SLOT(CPU_GENERATION)
    mov rsi, [rsi]
1:  and rcx, [rsi]
    lea rax, [rcx + rcx]
    inc rcx
    cmp rdx, [rsi + 32 + 8 * rax]
    je 3f
    cmp qword ptr [rsi + 32 + 8 * rax], 0
    jne 1b
2:  xor eax, eax
    jmp 4f
3:  mov eax, [rsi + 32 + 8 * rax + 8]
    test eax, eax
    jz 4f
    mov rsi, SLOT(CPU_GENERATION)
    lea rax, [rsi + rax - GENERATION_OFFSET]
    cmp word ptr SLOT(CPU_UNRECORDED_MISSES), 0
    je 5f
    dec word ptr SLOT(CPU_UNRECORDED_MISSES)
    jmp 4f
5:  movzx ecx, r11w
    mov [rsi + 8 * rcx + \table - GENERATION_OFFSET], rax
4:  mov rcx, rax
    mov SLOT(CPU_RESUME), rax
    mov eax, ebx
    add al, 0x7f
    sahf
    mov rax, GPR(0)
    mov rdx, GPR(2)
    mov rbx, GPR(3)
    mov rsi, GPR(6)
.endm
.macro store_numbered number, register
    mov GPR(\number), \register
.endm

.macro leave_for_engine reason
    mov SLOT(CPU_PC), r11
    mov rcx, GPR(1)
    mov dword ptr SLOT(CPU_EXIT), \reason
    jmp SLOT(CPU_RESTING_EXIT)
.endm

/* rcx is saved, and r11 is the target. */
    .p2align 6
label cache_miss
label jump_miss
    look_up ENTRY_CHECKED, JUMP_TABLE_OFFSET
    jrcxz .Ljump_unknown
    jmp rcx
.Ljump_unknown:
    leave_for_engine EXIT_JUMP_MISS

/* r11 is the guest's stack pointer before the return. */
label return_table_miss
    lea rsp, [r11 + 8]
    mov r11, rcx
/* r11 is the guest's rcx, and the target lies just below the stack pointer. */
label return_miss
    mov GPR(1), r11
    mov r11, [rsp - 8]
    look_up ENTRY_RETURN, RETURN_TABLE_OFFSET
    jrcxz .Lreturn_unknown
    mov rcx, GPR(1)
    lea r11, [rsp - 8]
    jmp SLOT(CPU_RESUME)
.Lreturn_unknown:
    leave_for_engine EXIT_RETURN_MISS

/* For 32-bit code. r11 is the target, and behind an entry r9 is the guest's rcx. */
.macro narrow_miss name, kind, table, reason
label narrow_\name\()_table_miss
    mov r9, rcx
label narrow_\name\()_miss
    mov GPR(1), r9
    look_up \kind, \table
    jrcxz 5f
    mov rcx, r9
    jmp SLOT(CPU_RESUME)
5:  .ifc \name, return
    mov rsp, r8
    .endif
    leave_for_engine \reason
.endm

narrow_miss jump, ENTRY_CHECKED, JUMP_TABLE_OFFSET, EXIT_JUMP_MISS
narrow_miss return, ENTRY_RETURN, RETURN_TABLE_OFFSET, EXIT_RETURN_MISS
label cache_miss_end

    .section .note.GNU-stack, "", @progbits
