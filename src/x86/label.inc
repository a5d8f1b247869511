/* For assembly files: a label that the engine's C code can name. */
.macro label name
    .globl \name
    .hidden \name
\name:
.endm

.macro function name
    .type \name, @function
    label \name
.endm
