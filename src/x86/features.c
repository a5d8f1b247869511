#include "x86/features.h"

#include <cpuid.h>
#include <string.h>

#include "base/fail.h"

enum { XSAVE_BASE_BYTES = 576, COMPONENT_AVX = 2, COMPONENT_PKRU = 9, XSAVE_LEAF = 0xd };

Features features;

_Static_assert(offsetof(Features, tracks_vector_use) == 4 && offsetof(Features, has_avx) == 5 &&
                   offsetof(Features, moved_components) == 6 &&
                   offsetof(Features, component_offset) == 8,
               "switch.S uses these offsets");

typedef struct {
    uint32_t eax, ebx, ecx, edx;
} Leaf;

static Leaf read_leaf(uint32_t number, uint32_t subleaf) {
    Leaf leaf;
    __cpuid_count(number, subleaf, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
    return leaf;
}

static uint32_t read_mxcsr_mask(void) {
    _Alignas(16) uint32_t image[128];
    __asm__ volatile("fxsave %0" : "=m"(image));
    return image[7] ? image[7] : 0xffbf;
}

static void detect_layout(uint32_t enabled) {
    features.vector_components = enabled & VECTOR_COMPONENTS;
    features.frame_components = enabled & (VECTOR_COMPONENTS | 1 << COMPONENT_PKRU);
    features.frame_bytes = XSAVE_BASE_BYTES;
    for (int component = COMPONENT_AVX; component <= COMPONENT_PKRU; component++) {
        if (!(features.frame_components >> component & 1))
            continue;
        Leaf leaf = read_leaf(XSAVE_LEAF, component);
        if (leaf.ebx + leaf.eax > features.frame_bytes)
            features.frame_bytes = leaf.ebx + leaf.eax;
        if (component == COMPONENT_PKRU) {
            features.pkru_offset = leaf.ebx;
            continue;
        }
        ENGINE_CHECK(leaf.ebx + leaf.eax <= VECTOR_STATE_BYTES, "XSAVE component %d ends at %u",
                     component, leaf.ebx + leaf.eax);
        features.component_offset[component] = leaf.ebx;
        features.component_bytes[component] = leaf.eax;
    }
}

/* glibc's string functions leave these in use for good. Intel's processors before AVX-VNNI lower
 * their clock for 512-bit moves. */
static uint8_t components_to_move(Leaf extensions, bool is_amd) {
    enum { MASKS_AND_HIGH_REGISTERS = 1 << 5 | 1 << 7, AVX_VNNI = 1 << 4 };
    bool is_possible =
        features.vector_components & MASKS_AND_HIGH_REGISTERS && extensions.ebx & bit_AVX512BW;
    return is_possible && (is_amd || read_leaf(7, 1).eax & AVX_VNNI) ? MASKS_AND_HIGH_REGISTERS : 0;
}

void features_detect(bool has_base_instructions) {
    enum { UMIP = 1 << 2 };
    if (!(read_leaf(1, 0).ecx & bit_OSXSAVE))
        fail(EXIT_HATPIN_FAILED, "this processor has no XSAVE; use one made after 2011");
    uint32_t enabled, high;
    __asm__("xgetbv" : "=a"(enabled), "=d"(high) : "c"(0));
    detect_layout(enabled);
    features.has_avx = enabled >> COMPONENT_AVX & 1;
    features.tracks_vector_use = features.has_avx && read_leaf(XSAVE_LEAF, 1).eax & 4;
    features.has_base_instructions = has_base_instructions;
    bool is_amd = read_leaf(0, 0).ebx == signature_AMD_ebx;
    features.has_narrow_syscall = features.loop_is_fast = is_amd;
    Leaf extensions = read_leaf(7, 0);
    features.moved_components = components_to_move(extensions, is_amd);
    features.has_umip = extensions.ecx & UMIP;
    features.mxcsr_mask = read_mxcsr_mask();
}

void features_guest_cpuid(Machine *machine) {
    enum {
        SHA512 = 1 << 0,
        SM3 = 1 << 1,
        SM4 = 1 << 2,
        RAO_INT = 1 << 3,
        CMPCCXADD = 1 << 7,
        AMX_FP16 = 1 << 21,
        AVX_IFMA = 1 << 23,
        MOVRS = 1u << 31,
        AVX_VNNI_INT8 = 1 << 4,
        AVX_NE_CONVERT = 1 << 5,
        AMX_COMPLEX = 1 << 8,
        AVX_VNNI_INT16 = 1 << 10,
        AVX10 = 1 << 19,
        APX = 1 << 21,
    };
    uint32_t number = machine->gpr[X86_RAX], subleaf = machine->gpr[X86_RCX];
    Leaf leaf = read_leaf(number, subleaf);
    if (number == 7 && subleaf == 1) {
        leaf.eax &= ~(SHA512 | SM3 | SM4 | RAO_INT | CMPCCXADD | AMX_FP16 | AVX_IFMA | MOVRS);
        leaf.edx &= ~(AVX_VNNI_INT8 | AVX_NE_CONVERT | AMX_COMPLEX | AVX_VNNI_INT16 | AVX10 | APX);
    }
    machine->gpr[X86_RAX] = leaf.eax;
    machine->gpr[X86_RBX] = leaf.ebx;
    machine->gpr[X86_RCX] = leaf.ecx;
    machine->gpr[X86_RDX] = leaf.edx;
}
