/* Where the engine meets the kernel in ways that C cannot say. See gate.h. */
#include <asm/prctl.h>
#include <sys/syscall.h>

#include "linux/syscall.h"
#include "x86/cpu.h"
#include "x86/label.inc"

    .intel_syntax noprefix
    .text

#define ATTENTION SLOT(CPU_ATTENTION)

.macro load_arguments
    mov rax, rdi
    mov rdi, [rsi]
    mov rdx, [rsi + 16]
    mov r10, [rsi + 24]
    mov r8, [rsi + 32]
    mov r9, [rsi + 40]
    mov rsi, [rsi + 8]
.endm

/* A signal between the test and the call would wait behind a call that may never return. Nothing
 * has happened in that window yet, so the handler backs the thread out. The kernel restarts an
 * interrupted call by moving back into the same window. */
function gate_syscall
    .cfi_startproc
    load_arguments
label gate_syscall_test
    test dword ptr ATTENTION, ATTEND_SIGNAL | ATTEND_DETACH
    jnz gate_back_out
    syscall
label gate_syscall_done
    ret
label gate_back_out
    mov rax, SYSCALL_NOT_STARTED
    ret
    .cfi_endproc

function gate_int80
    .cfi_startproc
    .cfi_undefined rip
    push rbx
    push rbp
    mov eax, edi
    mov ebx, [rsi]
    mov ecx, [rsi + 8]
    mov edx, [rsi + 16]
    mov edi, [rsi + 32]
    mov ebp, [rsi + 40]
    mov esi, [rsi + 24]
    call gate_int80_test
    pop rbp
    pop rbx
    ret
label gate_int80_test
    test dword ptr ATTENTION, ATTEND_SIGNAL | ATTEND_DETACH
    jnz gate_back_out
    int 0x80
label gate_int80_done
    ret
    .cfi_endproc

function copy_bytes
    .cfi_startproc
    mov rcx, rdx
label copy_access
    rep movsb
label copy_done
    mov rax, rcx
    ret
    .cfi_endproc

function load_fs_selector
    .cfi_startproc
    rdfsbase rdx
    mov rcx, [rsi]
    wrfsbase rcx /* some processors keep the base when the selector is null */
label fs_load
    mov fs, di
    rdfsbase rcx
    mov [rsi], rcx
    wrfsbase rdx
    mov eax, 1
    ret
label fs_load_failed
    wrfsbase rdx
    xor eax, eax
    ret
    .cfi_endproc

function gate_start_child
    .cfi_startproc
    .cfi_undefined rip
    push rbx
    mov rbx, rdx
    load_arguments
    syscall
    test rax, rax
    jz 1f
    pop rbx
    ret
1:  xor ebp, ebp
    call rbx
    ud2
    .cfi_endproc

function gate_exit_thread
    mov dword ptr [rdi], 0
    mov edi, esi
    mov eax, SYS_exit
    syscall
    ud2

function gate_go_native
    mov rsp, rdi
    mov edi, ARCH_SET_FS
    mov eax, SYS_arch_prctl
    syscall
    jmp gate_return_from_handler

function gate_go_native_32
    mov rsp, rdi
    mov edx, esi
    mov edi, ARCH_SET_FS
    xor esi, esi
    mov eax, SYS_arch_prctl
    syscall
    mov eax, edx
    int 0x80
    ud2

/* Unwinders know a signal frame by these very bytes, and look at the byte before them. */
    nop
function gate_return_from_handler
    mov rax, SYS_rt_sigreturn
    syscall
    ud2

    .section .note.GNU-stack, "", @progbits
