/* Every kind of near control flow. */
#include "program.inc"

    /* Each condition under flags that take it and flags that do not, short and near. */
    lea xbx, AT(flag_values)
next_flags:
    set_flags [xbx]
    .irp condition, o, no, b, ae, e, ne, be, a, s, ns, p, np, l, ge, le, g
    j\condition 1f
    lea xbp, [xbp + 1]
1:  {disp32} j\condition 2f
    lea xsi, [xsi + 1]
2:  cmov\condition xdx, AT(data)
    .endr
    je 1f /* taken or not, it arrives at the same place */
1:  lea xbx, [xbx + W]
    cmp xword ptr [xbx], 0
    jne next_flags

    /* Branches on the count register, which have only a short form. */
    mov ecx, 3
1:  loop 1b
    mov ecx, 5
1:  cmp ecx, 3
    loopne 1b
    mov ecx, 4
1:  xor eax, eax
    loope 1b
#ifdef __x86_64__
    movabs rcx, 0x700000002
1:  addr32 loop 1b
    .irp count, 0, 1, 0x100000000
    movabs rcx, \count
    jrcxz 1f
    inc xbp
1:  jecxz 2f
    inc xsi
2:
    .endr
#else
    .irp count, 0, 1, 0x10000
    mov ecx, \count
    jecxz 1f
    inc ebp
1:
    .endr
#endif

    /* Direct jumps, and a jump into the middle of a block that has already run. */
    jmp 1f
    ud2
1:  {disp32} jmp 2f
    ud2
2:  mov edx, 3
    add xbp, xsi
3:  add xsi, xbp
    dec edx
    jnz 3b

    /* Indirect jumps and calls through each register, with the flags live across them. */
    .irp name, ALL_REGISTERS
    stc
    lea \name, AT(1f)
    jmp \name
    ud2
1:  lea \name, AT(leaf)
    call \name
    .endr

    /* Through memory: rip-relative, the stack, and a table with a changing target. */
    lea xax, AT(leaf)
    mov AT(data), xax
    call AT(data)
    push xax
    call [xsp]
    pop xax
    call [xsp - W] /* the call overwrites its own operand */
    lea xax, AT(1f)
    mov AT(data), xax
    jmp AT(data)
1:  lea xbx, AT(data)
    .irp way, 0, 1, 2
    lea xax, AT(way\way)
    mov [xbx + W * \way], xax
    .endr
    mov esi, 2
    mov edi, 3
switch:
    jmp [xbx + W * xsi]
way0:
    mov esi, 3
    dec edi
    jz 1f
way1:
    inc xbp
way2:
    dec esi
    jmp switch
1:
    /* Returns: deep, popping arguments, without a call, to another place, and never. */
    mov edi, 40
    call recurse
    push 1
    push 2
    call pop_arguments
    lea xax, AT(1f)
    push xax
    ret
1:  call skip_two_bytes
    ud2
    call 1f
1:  pop xax
    mov xbp, xsp
    call unwind
unwound:
    call leaf

    /* Prefixes that change nothing. */
    xor eax, eax
    .byte 0x3e
    jz 1f
    ud2
1:  .byte 0x2e
    jnz 1b
    bnd jz 1f
    ud2
1:  bnd call prefixed_return
    lea xax, AT(1f)
    notrack jmp xax
1:  endbr64
    lea xax, AT(leaf)
    bnd notrack call xax
    bnd jmp 1f
    ud2
1:
    /* Instructions that end a trace without branching, and a block longer than any trace. */
    pushf
    popf
    mov eax, 0x80000000
    cpuid
    mov ebp, 1
    mov esi, 12345
    .rept 300
    adc xbp, xsi
    .endr
    leave_program

leaf:
    adc xword ptr AT(data + 64), 0
    ret
recurse:
    dec edi
    jz 1f
    call recurse
1:  ret
pop_arguments:
    ret 2 * W
skip_two_bytes:
    pop xax
    lea xax, [xax + 2]
    push xax
    ret
unwind:
    call 1f
    ud2
1:  mov xsp, xbp
    jmp unwound
prefixed_return:
    call 1f
    bnd ret
1:  rep ret

    .data
flag_values:
    .dc.a 0x202, 0x203, 0x206, 0x242, 0x282, 0xa02, 0xa82, 0xad7, 0
