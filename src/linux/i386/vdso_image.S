/* The file that vdso/ builds, as data. */
#include "x86/label.inc"

    .section .rodata
label i386_vdso_image
    .incbin I386_VDSO_FILE
label i386_vdso_image_end

    .section .note.GNU-stack, "", @progbits
