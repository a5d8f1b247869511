/* What only 32-bit code has: its encodings, stack instructions, addresses and segments. */
#include "program.inc"

    /* Encodings that 64-bit code has dropped or put to other use. */
    .irp name, eax, ecx, edx, ebx, ebp, esi, edi, esp, ax, di
    inc \name
    dec \name
    .endr
    .byte 0x82, 0xc1, 0x7f /* add cl, 0x7f */
    .byte 0x82, 0x05       /* add byte ptr [data], 3 */
    .long data
    .byte 3
    .irp operation, daa, das, aaa, aas, aam, aad
    add al, 0x79
    \operation
    .endr
    xor eax, eax
    into
    lea ebx, [data + 64]
    mov dword ptr [ebx], -1
    mov dword ptr [ebx + 4], 1
    bound eax, [ebx]
    arpl [ebx], bx

    /* The stack. */
    pusha
    mov dword ptr [esp + 12], 0 /* popa skips the stack pointer */
    popa
    pushaw
    popaw
    push 0x12345678
    push -1
    push word ptr [ebx]
    pop word ptr [esp]
    pushfw
    popfw
    .irp segment, ds, es, fs, gs
    push \segment
    pop \segment
    mov ecx, \segment
    mov [ebx], \segment
    mov \segment, [ebx]
    .endr
    push cs
    push ss
    mov ecx, cs
    mov dx, ss
    lea esp, [esp + 16]

    /* Addresses that are absolute, or wrap at 4 GiB. */
    mov eax, [data]
    mov [data + 8], al
    mov ecx, [data + 4]
    lea esi, [data + 0x70000000]
    mov edx, [esi - 0x70000000]
    mov edi, 0xc0000004
    add [esi + 4 * edi - 0x70000000], edx
    mov edi, -8
    mov edx, [esp + edi]

    /* 16-bit addresses wrap before the segment's base is added. */
    lea ecx, [data + 256]
    set_segment_base gs, ecx
    mov ebx, 0x1234fff0
    mov esi, 0x56780030
    mov eax, gs:[bx + si + 4]
    add gs:[si], ah
    lea eax, [bx + si - 0x100]
    mov ecx, 0x70002
1:  addr16 loop 1b
    jcxz 1f
    ud2
1:
    /* Finding the program counter, and far branches. */
    mov edi, 3
again:
    call own_address
    add ebx, 0x100
    call 1f
1:  pop eax
    call 0x23:far_routine
    push eax
    call 0x23:far_with_argument
    jmp 0x23:1f
    ud2
1:  mov dword ptr [data], offset 1f
    mov [data + 4], cs
    jmp fword ptr [data]
    ud2
1:  mov dword ptr [data], offset far_routine
    call fword ptr [data]
    push 0xa83
    push cs
    push offset 1f
    iret
    ud2
1:  dec edi
    jnz again
    leave_program

own_address:
    mov ebx, [esp]
    ret
far_routine:
    mov edx, [esp]
    retf
far_with_argument:
    retf 4
