/* The REG_ functions. Most are a range test on Pin's numbering. */
#include <string.h>
#include <sys/user.h>

#include "api/registers.h"
#include "api/text.h"
#include "base/fail.h"
#include "core/engine.h"

static bool within(REG reg, REG first, REG last) {
    return reg >= first && reg <= last;
}

static bool is_in_word(RegisterPlace place) {
    return place.kind == PLACE_WORD || place.kind == PLACE_ABSENT;
}

static bool is_part_of_gpr(REG reg, int bytes) {
    RegisterPlace place = register_place(reg);
    return is_in_word(place) && place.index < X86_GPR_COUNT && place.bytes == bytes;
}

#define PREDICATE(name, condition)                                                                 \
    BOOL name(REG reg) {                                                                           \
        reg = register_usual_name(reg);                                                            \
        return condition;                                                                          \
    }

/* clang-format off */
PREDICATE(REG_valid, reg != REG_INVALID_)
PREDICATE(REG_is_reg, within(reg, REG_RBASE, REG_LAST - 1))
PREDICATE(REG_is_machine, within(reg, REG_MACHINE_BASE, REG_MACHINE_LAST))
PREDICATE(REG_is_application,
          within(reg, REG_APPLICATION_BASE, REG_APPLICATION_LAST) || reg == REG_X87)
PREDICATE(REG_is_br, ((void)reg, false))
PREDICATE(REG_is_pin, within(reg, REG_TOOL_BASE, REG_TOOL_LAST))
PREDICATE(REG_is_pin_gr, within(reg, REG_TOOL_BASE, REG_BUF_LAST))
PREDICATE(REG_is_inst_scratch, within(reg, REG_INST_SCRATCH_BASE, REG_INST_SCRATCH_LAST))
PREDICATE(REG_is_buffer, within(reg, REG_BUF_BASE0, REG_BUF_LAST))

PREDICATE(REG_is_gr, within(reg, REG_GR_BASE, REG_GR_LAST))
PREDICATE(REG_is_gr_type, REG_is_gr(reg) || REG_is_pin_gr(reg))
PREDICATE(REG_is_gr64, is_part_of_gpr(reg, 8))
PREDICATE(REG_is_gr32, is_part_of_gpr(reg, 4))
PREDICATE(REG_is_gr16, is_part_of_gpr(reg, 2))
PREDICATE(REG_is_gr8, is_part_of_gpr(reg, 1))
PREDICATE(REG_is_Any8, REG_is_gr8(reg))
PREDICATE(REG_is_Upper8, register_place(reg).shift != 0)
PREDICATE(REG_is_Lower8, REG_is_gr8(reg) && !REG_is_Upper8(reg))
PREDICATE(REG_is_Half16, REG_is_partialreg(reg) && register_place(reg).bytes == 2)
PREDICATE(REG_is_Half32, register_place(reg).bytes == 4)
PREDICATE(REG_is_partialreg, is_in_word(register_place(reg)) && REG_FullRegName(reg) != reg)
PREDICATE(REG_is_stackptr_type, reg == REG_STACK_PTR)

PREDICATE(REG_is_seg, within(reg, REG_SEG_BASE, REG_SEG_LAST))
PREDICATE(REG_is_gs_or_fs, reg == REG_SEG_FS || reg == REG_SEG_GS)
PREDICATE(REG_is_seg_base, reg == REG_SEG_FS_BASE || reg == REG_SEG_GS_BASE)

PREDICATE(REG_is_flags, reg == REG_GFLAGS)
PREDICATE(REG_is_flags_type, REG_is_flags(reg))
PREDICATE(REG_is_flags_any_size_type, REG_FullRegName(reg) == REG_GFLAGS)
PREDICATE(REG_is_status_flags, reg == REG_STATUS_FLAGS)
PREDICATE(REG_is_status_flags_type, REG_is_status_flags(reg))
PREDICATE(REG_is_app_status_flags_type, REG_is_status_flags(reg))
PREDICATE(REG_is_df_flag, reg == REG_DF_FLAG)
PREDICATE(REG_is_df_flag_type, REG_is_df_flag(reg))
PREDICATE(REG_is_app_df_flag_type, REG_is_df_flag(reg))
PREDICATE(REG_is_any_app_flags, REG_is_flags(reg) || within(reg, REG_STATUS_FLAGS, REG_DF_FLAG))
PREDICATE(REG_is_any_flags_type, REG_is_any_app_flags(reg))

PREDICATE(REG_is_st, within(reg, REG_ST_BASE, REG_ST_LAST))
PREDICATE(REG_is_mm, within(reg, REG_MM_BASE, REG_MM_LAST))
PREDICATE(REG_is_xmm, within(reg, REG_XMM_BASE, REG_XMM_LAST))
PREDICATE(REG_is_ymm, within(reg, REG_YMM_BASE, REG_YMM_LAST))
PREDICATE(REG_is_zmm, within(reg, REG_ZMM_BASE, REG_ZMM_LAST))
PREDICATE(REG_is_tmm, within(reg, REG_TMM_FIRST, REG_TMM_LAST))
PREDICATE(REG_is_k_mask, within(reg, REG_K_BASE, REG_K_LAST))
PREDICATE(REG_is_any_mask, REG_is_k_mask(reg))
PREDICATE(REG_is_mxcsr, reg == REG_MXCSR)
PREDICATE(REG_is_any_mxcsr, REG_is_mxcsr(reg))
PREDICATE(REG_is_xmm_ymm_zmm, within(reg, REG_XMM_BASE, REG_ZMM_LAST))
PREDICATE(REG_is_any_vector_reg, REG_is_xmm_ymm_zmm(reg))
PREDICATE(REG_is_avx512_hi16_xmm, within(reg, REG_XMM16, REG_XMM_LAST))
PREDICATE(REG_is_avx512_hi16_ymm, within(reg, REG_YMM16, REG_YMM_LAST))
PREDICATE(REG_is_fr_for_get_context,
          within(reg, REG_MXCSR, REG_MXCSRMASK) || within(reg, REG_FPCW, REG_FPSTATUS_LAST))
PREDICATE(REG_is_fr,
          within(reg, REG_XMM_BASE, REG_K_LAST) || REG_is_st(reg) || REG_is_fr_for_get_context(reg))
PREDICATE(REG_is_fr_or_x87, REG_is_fr(reg) || reg == REG_X87)
PREDICATE(REG_is_representative_reg, reg == REG_X87)

PREDICATE(REG_valid_for_iarg_reg_value,
          within(reg, REG_GR_BASE, REG_INST_PTR) || register_place(reg).kind == PLACE_GS_BASE ||
          (register_place(reg).kind == PLACE_WORD && register_place(reg).index != WORD_FLAGS &&
           register_place(reg).index != WORD_PC))
/* clang-format on */

REG REG_INVALID(void) {
    return REG_INVALID_;
}

REG REG_IdentityCopy(REG reg) {
    return reg;
}

REG REG_AppFlags(void) {
    return REG_GFLAGS;
}

static REG other_flags_register(REG reg, REG other, const char *call) {
    TOOL_CHECK(REG_is_any_app_flags(reg), "%s: %s is not a flags register; pass REG_GFLAGS", call,
               REG_StringShort(reg));
    return other;
}

REG REG_get_full_flags_reg_of_type(REG reg) {
    return other_flags_register(reg, REG_GFLAGS, __func__);
}

REG REG_get_status_flags_reg_of_type(REG reg) {
    return other_flags_register(reg, REG_STATUS_FLAGS, __func__);
}

REG REG_get_df_flag_reg_of_type(REG reg) {
    return other_flags_register(reg, REG_DF_FLAG, __func__);
}

static REG widen_xmm(REG xmm, REG first, const char *call) {
    TOOL_CHECK(REG_is_xmm(xmm), "%s: %s is not an xmm register; test it with REG_is_xmm", call,
               REG_StringShort(xmm));
    return first + (xmm - REG_XMM_BASE);
}

REG REG_corresponding_ymm_reg(REG xmm) {
    return widen_xmm(xmm, REG_YMM_BASE, __func__);
}

REG REG_corresponding_zmm_reg(REG xmm) {
    return widen_xmm(xmm, REG_ZMM_BASE, __func__);
}

static bool has_ymm(void) {
    return machine_vector_offset(2) != 0;
}

static bool has_zmm(void) {
    return machine_vector_offset(7) != 0;
}

static REG last_vector(REG first) {
    int count = has_zmm() ? 32 : 16;
    return first + (engine_word_size() == 4 ? 8 : count) - 1;
}

REG REG_LastSupportedXmm(void) {
    return last_vector(REG_XMM0);
}

REG REG_LastSupportedYmm(void) {
    return has_ymm() ? last_vector(REG_YMM0) : REG_INVALID_;
}

REG REG_LastSupportedZmm(void) {
    return has_zmm() ? last_vector(REG_ZMM0) : REG_INVALID_;
}

REG REG_FullRegName(REG reg) {
    RegisterPlace place = register_place(reg);
    if (place.kind == PLACE_VECTOR) {
        if (has_zmm())
            return REG_ZMM_BASE + place.index;
        return REG_is_xmm(reg) && has_ymm() ? REG_corresponding_ymm_reg(reg) : reg;
    }
    if (!is_in_word(place))
        return (unsigned)reg < REG_LAST ? reg : REG_INVALID_;
    if (place.index < X86_GPR_COUNT)
        return register_from_gpr(place.index);
    if (place.index >= WORD_TOOL)
        return REG_INST_G0 + (place.index - WORD_TOOL);
    if (place.index == WORD_FLAGS)
        return REG_RFLAGS;
    return place.index == WORD_PC ? REG_RIP : reg;
}

UINT32 REG_Size(REG reg) {
    return register_place(reg).bytes;
}

REGWIDTH REG_Width(REG reg) {
    static const uint16_t bytes[] = {
        [REGWIDTH_8] = 1,    [REGWIDTH_16] = 2,   [REGWIDTH_32] = 4,
        [REGWIDTH_64] = 8,   [REGWIDTH_80] = 10,  [REGWIDTH_128] = 16,
        [REGWIDTH_256] = 32, [REGWIDTH_512] = 64, [REGWIDTH_TILE] = 1024,
    };
    for (REGWIDTH width = 0; width < COUNT_OF(bytes); width++)
        if (bytes[width] == REG_Size(reg))
            return width;
    return reg == REG_X87 ? REGWIDTH_REG_X87 : REGWIDTH_INVALID;
}

/* The names that Zydis lacks or spells another way. Arrays, so that nothing needs relocating. */
static const struct {
    uint16_t reg;
    char name[14];
} own_names[] = {
    {REG_NONE, "*none*"},
    {REG_TILECONFIG, "tileconfig"},
    {REG_MXCSRMASK, "mxcsrmask"},
    {REG_ORIG_RAX, "orig_rax"},
    {REG_FPCW, "fpcw"},
    {REG_FPSW, "fpsw"},
    {REG_FPTAG, "fptag"},
    {REG_FPIP_OFF, "fpip_off"},
    {REG_FPIP_SEL, "fpip_sel"},
    {REG_FPOPCODE, "fpopcode"},
    {REG_FPDP_OFF, "fpdp_off"},
    {REG_FPDP_SEL, "fpdp_sel"},
    {REG_TSSR, "tssr"},
    {REG_STATUS_FLAGS, "status_flags"},
    {REG_DF_FLAG, "df_flag"},
    {REG_SEG_GS_BASE, "seg_gs_base"},
    {REG_SEG_FS_BASE, "seg_fs_base"},
    {REG_X87, "x87"},
};

const char *REG_StringShort(REG reg) {
    if (reg == REG_ORIG_RAX && engine_word_size() == 4)
        return "orig_eax";
    for (size_t i = 0; i < COUNT_OF(own_names); i++)
        if (own_names[i].reg == reg)
            return own_names[i].name;
    if (register_to_zydis(reg) != ZYDIS_REGISTER_NONE)
        return ZydisRegisterGetString(register_to_zydis(reg));
    if (within(reg, REG_INST_G0, REG_INST_G29))
        return text_format("inst_g%u", reg - REG_INST_G0);
    if (within(reg, REG_INST_G0D, REG_INST_G29D))
        return text_format("inst_g%ud", reg - REG_INST_G0D);
    if (within(reg, REG_BUF_BASE0, REG_BUF_BASE9))
        return text_format("buf_base%u", reg - REG_BUF_BASE0);
    if (within(reg, REG_BUF_END0, REG_BUF_END9))
        return text_format("buf_end%u", reg - REG_BUF_END0);
    return "*invalid*";
}

enum { TAG_VALID, TAG_ZERO, TAG_SPECIAL, TAG_EMPTY };

static int x87_tag_of(const void *value) {
    uint64_t significand;
    uint16_t exponent;
    memcpy(&significand, value, sizeof significand);
    memcpy(&exponent, (const char *)value + sizeof significand, sizeof exponent);
    exponent &= 0x7fff;
    if (exponent == 0)
        return significand ? TAG_SPECIAL : TAG_ZERO;
    return exponent != 0x7fff && significand >> 63 ? TAG_VALID : TAG_SPECIAL;
}

/* Tags go by physical register, but the image holds the values in stack order. */
UINT16 REG_ConvertX87AbridgedTagToFull(const void *fxsave) {
    TOOL_CHECK(fxsave, "%s: the image is null; pass the address of an FXSAVE", __func__);
    const struct user_fpregs_struct *image = fxsave;
    size_t top = image->swd >> 11 & 7;
    UINT16 full_tag = 0;
    for (size_t physical = 0; physical < 8; physical++) {
        const void *value = &image->st_space[(physical - top) % 8 * 4];
        full_tag |= (image->ftw >> physical & 1 ? x87_tag_of(value) : TAG_EMPTY) << 2 * physical;
    }
    return full_tag;
}

UINT8 REG_ConvertX87FullTagToAbridged(UINT16 full_tag) {
    UINT8 abridged = 0;
    for (int physical = 0; physical < 8; physical++)
        abridged |= ((full_tag >> 2 * physical & 3) != TAG_EMPTY) << physical;
    return abridged;
}
