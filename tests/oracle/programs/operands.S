/* Memory operands: each addressing form, rip-relative, fs and gs, and the implicit ones. */
#include "program.inc"

/* Instructions that differ in their immediates, implicit registers and encodings. */
.macro accesses place:vararg
    mov xbp, \place
    mov \place, edx
    mov ah, \place
    add \place, bh
    mov word ptr \place, 0x1234
    imul xdx, \place, 0x12345
    cmp byte ptr \place, 5
    adc xword ptr \place, 0x7654321
    mul xword ptr \place
    shl dword ptr \place, cl
    lock cmpxchg \place, xbx
#ifdef __x86_64__
    lock cmpxchg16b \place
    imul r11, \place, 7
    xchg \place, r13
#else
    lock cmpxchg8b \place
#endif
    xchg \place, xcx
    movups xmm1, \place
    pshufd xmm2, \place, 0x1b
    movq \place, xmm2
    fild dword ptr \place
    fstp tbyte ptr \place
    push xword ptr \place
    pop xword ptr \place
    mov xbp, \place
.endm

    accesses AT(data + 32)
    lea xsi, AT(data + 256)
    mov xdi, -4
    accesses [xsi]
    accesses [xsi + 8 * xdi + 0x100]
    accesses [xsp - 64]
    .irp name, ALL_REGISTERS
    lea \name, AT(data)
    mov xdx, [\name]
    mov \name, AT(data + 8)
    movzx edx, byte ptr AT(data + 3)
    .endr
    mov ebx, 7 /* no address may go into the arithmetic below */
    mov eax, 0
    nop dword ptr [xax + xax]

    lea xdx, AT(data + 512)
    set_segment_base fs, xdx
    lea xdx, AT(data + 256)
    set_segment_base gs, xdx
    .irp segment, fs, gs
    mov xsi, -64
    mov ecx, 5
    mov edx, 6
    mov edi, 4
    accesses \segment:[16]
    accesses \segment:[-32]
    accesses \segment:[xsi]
    accesses \segment:[xsi + 4 * xdi + 0x80]
    accesses \segment:[8 * xdi]
    accesses \segment:[esi + 0x50] /* wraps at 32 bits before the base is added */
#ifdef __x86_64__
    movabs rax, \segment:[24]
#endif
    mov xax, \segment:[24]
    lea xax, \segment:[xsi + 8] /* takes no notice of the segment */
    lea xax, AT(leaf)
    mov \segment:[8], xax
    call \segment:[8]
    lea xax, AT(1f)
    mov \segment:[xsi], xax
    jmp \segment:[xsi]
1:  mov ebx, 8
    mov eax, 0x1f0
    xlat byte ptr \segment:[xbx]
    .endr

    /* With a zero base the operand is the address itself. */
    set_segment_base fs, 0
    mov ecx, 5
    accesses fs:AT(data)
    accesses fs:[xsp - 64]

#if defined __x86_64__ && !defined __PIE__
    accesses [data + 48]
    accesses [eip + data]
    lea rax, [eip + 0]
    movabs rsi, offset data + 0x700000000
    accesses [esi + 16]
    movabs rax, [data]
    movabs [data + 8], al
#endif

    /* The stack. */
    push xsp
    pop xsp
    push 1
    push 2
    push xword ptr [xsp + W]
    pop xword ptr [xsp + W]
    pop xword ptr [xsp]
    pop xax
    push ax
    pop bx
    pushf
    pop xcx
    enter 24, 0
    leave

    /* Bit offsets reach beyond the operand, in both directions. No address is stored there, since
     * its bits would differ from run to run. */
    lea xbx, AT(data + 880)
    .irp offset, 3, 64, 1000, -1, -1000
    mov xcx, \offset
    bt [xbx], xcx
    bts [xbx + 4], ecx
    btc AT(data + 880), cx
    .endr
    btr xword ptr [xbx], 200
    lea xbx, AT(data + 512)
    mov eax, 0x1f0
    xlat
    leave_program

leaf:
    ret
