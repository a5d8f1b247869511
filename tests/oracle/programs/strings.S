/* String instructions: plain and repeated, for each size, direction and way of ending. */
#include "program.inc"

#ifdef __x86_64__
#define SIZES b, w, d, q
#else
#define SIZES b, w, d
#endif

.macro string count, instruction:vararg
    lea xsi, AT(data + 256)
    lea xdi, AT(data + 512)
    mov xcx, \count
    \instruction
.endm

.macro all_forms
    .irp size, SIZES
    string 2, movs\size
    string 2, stos\size
    string 2, lods\size
    string 2, cmps\size
    string 2, scas\size
    .irp count, 0, 1, 3
    string \count, rep stos\size
    string \count, repe scas\size  /* all equal, so the count ends it */
    string \count, repne scas\size /* the first element ends it */
    string \count, repne cmps\size
    string \count, rep movs\size
    string 4+\count, repe cmps\size
    string \count, rep lods\size
    .endr
    .endr
.endm

    all_forms
    std
    all_forms
    cld

    /* A zero count leaves the flags alone, and touches nothing. */
    xor ecx, ecx
    xor esi, esi
    xor edi, edi
    set_flags 0xad7
    repe cmpsb
    rep movsd

    /* strlen, overlapping copies, two in a row, and one as a branch target. */
    mov byte ptr AT(data + 512 + 9), 0
    xor eax, eax
    string -1, repne scasb
    lea xsi, AT(data)
    lea xdi, [xsi + 1]
    mov ecx, 70
    rep movsb
    rep stosb
    mov edx, 3
    mov ecx, 2
1:  rep stosw
    mov ecx, edx
    dec edx
    jns 1b

    /* repne repeats a move just as rep does. */
    string 3, .byte 0xf2, 0xa4

    /* The source may have a segment. */
    lea xbx, AT(data)
    set_segment_base fs, xbx
    lea xbx, AT(data + 128)
    set_segment_base gs, xbx
    .irp segment, fs, gs
    mov esi, 16
    lea xdi, AT(data + 512)
    mov ecx, 3
    rep movs dword ptr es:[xdi], dword ptr \segment:[xsi]
    lods xword ptr \segment:[xsi]
    movs byte ptr es:[xdi], byte ptr \segment:[xsi]
    mov ecx, 3
    repne cmps byte ptr \segment:[xsi], byte ptr es:[xdi]
    .endr

#if defined __x86_64__ && !defined __PIE__
    /* With 32-bit addresses the count is ecx. */
    mov esi, offset data
    mov edi, offset data + 512
    movabs rcx, 0x500000003
    addr32 rep movsb
    addr32 rep stosb
#endif
    leave_program
