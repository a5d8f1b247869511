/* What this processor can do. */
#pragma once

#include "x86/machine.h"

typedef struct {
    /* switch.S reads these five. */
    uint32_t vector_components; /* those of VECTOR_COMPONENTS that are enabled */
    bool tracks_vector_use;     /* xgetbv says which components are in use */
    bool has_avx;
    uint8_t moved_components; /* the masks and zmm16 to zmm31, if moves save them best; else 0 */
    uint16_t component_offset[8];

    uint16_t component_bytes[8];
    bool has_base_instructions; /* rdgsbase and its kin */
    bool loop_is_fast;          /* the loop instruction is one operation, as on AMD's */
    bool has_narrow_syscall;    /* 32-bit code has syscall, as on AMD's, and not sysenter */
    bool has_umip;              /* sgdt and its kin trap, and the kernel runs them */
    uint32_t mxcsr_mask;
    uint32_t frame_components, frame_bytes; /* of the XSAVE image in a signal frame */
    uint32_t pkru_offset;                   /* in that image; 0 without protection keys */
} Features;

extern Features features;

/* `has_base_instructions` is the operating system's to say. */
void features_detect(bool has_base_instructions);

/* cpuid as the guest sees it: without the extensions that the decoder does not know. */
void features_guest_cpuid(Machine *machine);
