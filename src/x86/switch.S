/* The ways between translated code and the engine. See cpu.h for the slots and switch.h for the
 * entries. Nothing here touches the guest's stack. */
#include "x86/cpu.h"
#include "x86/label.inc"
#include "x86/switch.h"

    .intel_syntax noprefix
    .text

#define MXCSR SLOT(CPU_VECTORS + 24)
#define XMM(number) SLOT(CPU_VECTORS + 160 + 16 * (number))
#define IN_USE SLOT(CPU_VECTORS + 512)
#define SIDE(number) SLOT(CPU_SIDE + 8 * (number))

#define TRAP_FLAG 0x100
#define FLAGS_THAT_C_NEEDS_CLEAR 0x40400 /* DF and AC */
#define SSE 2
#define BEYOND_SSE 0xe5

#define ENABLED_COMPONENTS dword ptr [rip + features]
#define TRACKS_VECTOR_USE byte ptr [rip + features + 4]
#define HAS_AVX byte ptr [rip + features + 5]
#define MOVED_COMPONENTS byte ptr [rip + features + 6]
#define OFFSET_OF_COMPONENT(number) word ptr [rip + features + 8 + 2 * (number)]

.macro for_each_gpr action
    .set number, 0
    .irp register, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    .ifnc \register, rsp
    \action \register
    .endif
    .set number, number + 1
    .endr
.endm
.macro store_gpr register
    mov GPR(number), \register
.endm
.macro load_gpr register
    mov \register, GPR(number)
.endm

/* The mask registers and zmm16 to zmm31. Changes rcx. */
.macro for_each_high_register action
    movzx ecx, OFFSET_OF_COMPONENT(5)
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    \action kmovq, k\n, (8 * \n)
    .endr
    movzx ecx, OFFSET_OF_COMPONENT(7)
    .irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    \action vmovdqa64, zmm\n, (64 * (\n - 16))
    .endr
.endm
.macro store_high move, register, offset
    \move SLOT(rcx + CPU_VECTORS + \offset), \register
.endm
.macro load_high move, register, offset
    \move \register, SLOT(rcx + CPU_VECTORS + \offset)
.endm

/* Saves the vector state and gives C code the one it expects, but leaves the xmm registers as they
 * are. XSAVE with XRSTOR costs several times more than the moves, so it is kept for a guest that
 * has more in use than SSE and the high registers. Changes rax, rcx and rdx. */
.macro save_vectors
    cmp TRACKS_VECTOR_USE, 0
    je 1f
    mov ecx, 1
    xgetbv
    and eax, BEYOND_SSE
    jz 4f
    cmp al, MOVED_COMPONENTS
    jne 1f
    for_each_high_register store_high
4:
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movaps XMM(\n), xmm\n
    .endr
    stmxcsr MXCSR
    or eax, SSE
    mov IN_USE, rax
    jmp 3f
1:  mov eax, ENABLED_COMPONENTS
    xor edx, edx
    xsave64 SLOT(CPU_VECTORS)
    test byte ptr IN_USE, 1
    jz 2f
    fninit
2:  cmp HAS_AVX, 0
    je 3f
    vzeroupper
3:  ldmxcsr [rip + initial_mxcsr]
.endm

/* Only XRSTOR can clear a component that the guest does not use and the engine has. */
.macro load_vectors
    cmp TRACKS_VECTOR_USE, 0
    je 1f
    mov eax, IN_USE
    xor eax, SSE
    jz 3f
    cmp al, MOVED_COMPONENTS
    jne 1f
3:  vzeroupper
    mov ecx, 1
    xgetbv
    mov ecx, IN_USE
    not ecx
    and eax, ecx
    test al, BEYOND_SSE
    jnz 1f
    cmp ecx, ~SSE
    je 4f
    for_each_high_register load_high
4:
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movaps xmm\n, XMM(\n)
    .endr
    ldmxcsr MXCSR
    jmp 2f
1:  mov eax, ENABLED_COMPONENTS
    xor edx, edx
    xrstor64 SLOT(CPU_VECTORS)
2:
.endm

    .p2align 6
function cache_exit
    .cfi_startproc
    .cfi_undefined rip
    mov dword ptr SLOT(CPU_PLACE), PLACE_ENGINE
label cache_exit_end
    for_each_gpr store_gpr
    mov GPR(4), rsp
    mov rsp, SLOT(CPU_STACK_TOP)
    pushf
    pop rax
    /* The guest's own trap flag lives only in the Machine. */
    and qword ptr SLOT(CPU_FLAGS), TRAP_FLAG
    or SLOT(CPU_FLAGS), rax
    test eax, FLAGS_THAT_C_NEEDS_CLEAR
    jz .Lflags_clear
    push 2
    popf
.Lflags_clear:
    save_vectors
.Ldispatch:
    mov rdi, fs:[0]
    sub rdi, THREAD_STORAGE_BYTES
    xor ebp, ebp
    call dispatch

/* A signal that lands in here sends the thread back to the start, so it cannot slip in behind the
 * test of the attention word. The xchg orders that test against another thread's interrupt. */
label cache_resume
    mov eax, PLACE_CACHE
    xchg SLOT(CPU_PLACE), eax
    mov rbx, SLOT(CPU_FLAGS)
    and rbx, ~TRAP_FLAG
    cmp dword ptr SLOT(CPU_ATTENTION), 0
    je .Lload_guest
    cmp byte ptr SLOT(CPU_MID_TRACE), 0
    je backend_enter_dispatcher
    or rbx, TRAP_FLAG /* step on to the next boundary */
.Lload_guest:
    push rbx
    load_vectors
    for_each_gpr load_gpr
    popf
    mov rsp, GPR(4)
    jmp SLOT(CPU_RESUME)

label backend_enter_dispatcher
    mov dword ptr SLOT(CPU_PLACE), PLACE_ENGINE
label cache_resume_end
    mov rsp, SLOT(CPU_STACK_TOP)
    mov dword ptr SLOT(CPU_EXIT), EXIT_TO_PC
    push 2
    popf
    mov eax, ENABLED_COMPONENTS
    xor edx, edx
    xrstor64 [rip + initial_vectors]
    jmp .Ldispatch
    .cfi_endproc
    .size cache_exit, . - cache_exit

.macro load_numbered number, register
    mov \register, GPR(\number)
.endm

.macro for_each_side_register action
    .set number, 4
    .irp register, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    \action \register
    .set number, number + 1
    .endr
.endm
.macro store_side register
    mov SIDE(number), \register
.endm
.macro load_side register
    mov \register, SIDE(number)
.endm

/* The copy has kept the stack exactly as the original would have, so the original can take over at
 * any instruction, once all that it might change is saved and its return leads back here. */
function run_original
    .cfi_startproc
    .cfi_undefined rip
    for_each_side_register store_side
    lea rsp, [rsp - 128] /* the routine's red zone */
    pushf
    mov rax, [rsp]
    mov SIDE(3), rax
    and qword ptr [rsp], ~FLAGS_THAT_C_NEEDS_CLEAR
    save_vectors
    mov rax, SLOT(CPU_STACK_TOP)
    call .Lenter_original /* a real call, so that the processor predicts the return */
    mov SIDE(0), rax
    load_vectors
    test dword ptr SIDE(3), FLAGS_THAT_C_NEEDS_CLEAR
    jz .Lflags_back
    push SIDE(3)
    popf
.Lflags_back:
    for_each_side_register load_side
    mov rax, SIDE(0)
    lea rsp, [rsp + LIGHT_FRAME_BYTES - 8]
    jmp SIDE(2)
.Lenter_original:
    pop [rax - 8 - LIGHT_FRAME_BYTES]
    popf
    lea rsp, [rsp + 128]
    mov rax, SIDE(0)
    mov rcx, SIDE(4)
    mov rdx, SIDE(5)
    jmp SIDE(1)
    .cfi_endproc
    .size run_original, . - run_original

/* The processor runs one instruction of the guest's and traps, and the signal handler sends the
 * thread to native_step_done. 32-bit code cannot name r13 to r15, so they tell the handler. */
function native_step
    .cfi_startproc
    .cfi_undefined rip
    .irp register, rbx, rbp, r12, r13, r14, r15
    push \register
    .endr
    mov r13, rsp
    mov r15, fs:[0]
    mov r12, rdi
    mov r11d, esi
    load_vectors
    .irp number_and_register, "0, rax", "1, rcx", "2, rdx", "3, rbx", "5, rbp", "6, rsi", "7, rdi"
    load_numbered \number_and_register
    .endr
    push 0 /* the guest may have left the nested-task flag set, and iretq would fault */
    popf
    mov r14, NATIVE_STEP_MARK
    mov rsp, r12
    mov fs, r11d
    iretq
label native_step_done
    mov rsp, r13
    save_vectors
    .irp register, r15, r14, r13, r12, rbp, rbx
    pop \register
    .endr
    ret
    .cfi_endproc

label return_trap
    int3
label return_trap_end
    ud2

function backend_switch_stack
    .cfi_startproc
    .cfi_undefined rip
    mov rsp, rdx
    xchg rdi, rsi
    xor ebp, ebp
    call rsi
    ud2
    .cfi_endproc
    .size backend_switch_stack, . - backend_switch_stack

    .section .rodata
    .p2align 6
/* XRSTOR may touch the whole image even where it loads nothing. */
initial_vectors:
    .zero 24
initial_mxcsr:
    .long 0x1f80
    .zero 2688 - 28

    .section .note.GNU-stack, "", @progbits
