/* Widths and classes of XED's registers, and their mapping to Pin's. */
#include "api/registers.h"

#include "api/xed/names.h"

/* Registers that Zydis lacks. */
static const struct {
    xed_reg_enum_t xed;
    REG pin;
} pseudo_registers[] = {
    {XED_REG_FSBASE, REG_SEG_FS_BASE},    {XED_REG_GSBASE, REG_SEG_GS_BASE},
    {XED_REG_TILECONFIG, REG_TILECONFIG}, {XED_REG_X87OPCODE, REG_FPOPCODE},
    {XED_REG_X87LASTCS, REG_FPIP_SEL},    {XED_REG_X87LASTIP, REG_FPIP_OFF},
    {XED_REG_X87LASTDS, REG_FPDP_SEL},    {XED_REG_X87LASTDP, REG_FPDP_OFF},
};

REG INS_XedExactMapToPinReg(unsigned int xed_reg) {
    for (size_t i = 0; i < COUNT_OF(pseudo_registers); i++)
        if (pseudo_registers[i].xed == xed_reg)
            return pseudo_registers[i].pin;
    return register_from_zydis(xed_reg_to_zydis(xed_reg));
}

xed_reg_enum_t INS_XedExactMapFromPinReg(REG reg) {
    for (size_t i = 0; i < COUNT_OF(pseudo_registers); i++)
        if (pseudo_registers[i].pin == reg)
            return pseudo_registers[i].xed;
    return xed_reg_from_zydis(register_to_zydis(reg));
}

xed_uint32_t xed_get_register_width_bits64(xed_reg_enum_t reg) {
    return ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, xed_reg_to_zydis(reg));
}

/* A register that 32-bit mode lacks still has its width. */
xed_uint32_t xed_get_register_width_bits(xed_reg_enum_t reg) {
    xed_uint32_t bits = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LEGACY_32, xed_reg_to_zydis(reg));
    return bits ? bits : xed_get_register_width_bits64(reg);
}

static xed_reg_enum_t enclosing(xed_reg_enum_t reg, bool in_64_bit_mode) {
    RegisterPlace place = register_place(register_from_zydis(xed_reg_to_zydis(reg)));
    if (place.kind == PLACE_VECTOR)
        return XED_REG_ZMM0 + place.index;
    if (place.kind != PLACE_WORD && place.kind != PLACE_ABSENT)
        return reg;
    if (place.index == WORD_FLAGS)
        return in_64_bit_mode ? XED_REG_RFLAGS : XED_REG_EFLAGS;
    if (place.index == WORD_PC)
        return in_64_bit_mode ? XED_REG_RIP : XED_REG_EIP;
    return (in_64_bit_mode ? XED_REG_RAX : XED_REG_EAX) + place.index;
}

xed_reg_enum_t xed_get_largest_enclosing_register(xed_reg_enum_t reg) {
    return enclosing(reg, true);
}

xed_reg_enum_t xed_get_largest_enclosing_register32(xed_reg_enum_t reg) {
    return enclosing(reg, false);
}

static xed_reg_class_enum_t narrowest_class(xed_reg_enum_t reg) {
    static const struct {
        uint16_t first, last, class;
    } classes[] = {
#define CLASS(name) {XED_REG_##name##_FIRST, XED_REG_##name##_LAST, XED_REG_CLASS_##name}
        CLASS(BNDCFG),
        CLASS(BNDSTAT),
        CLASS(BOUND),
        CLASS(CR),
        CLASS(DR),
        CLASS(FLAGS),
        CLASS(GPR16),
        CLASS(GPR32),
        CLASS(GPR64),
        CLASS(GPR8),
        CLASS(IP),
        CLASS(MASK),
        CLASS(MMX),
        CLASS(MSR),
        CLASS(MXCSR),
        CLASS(PSEUDO),
        CLASS(PSEUDOX87),
        CLASS(SR),
        CLASS(TMP),
        CLASS(TREG),
        CLASS(UIF),
        CLASS(X87),
        CLASS(XCR),
        CLASS(XMM),
        CLASS(YMM),
        CLASS(ZMM),
        {XED_REG_GPR8h_FIRST, XED_REG_GPR8h_LAST, XED_REG_CLASS_GPR8},
    };
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (reg >= classes[i].first && reg <= classes[i].last)
            return classes[i].class;
    return XED_REG_CLASS_INVALID;
}

static bool is_general(xed_reg_enum_t reg) {
    return reg >= XED_REG_GPR16_FIRST && reg <= XED_REG_GPR8h_LAST;
}

xed_reg_class_enum_t xed_reg_class(xed_reg_enum_t reg) {
    return is_general(reg) ? XED_REG_CLASS_GPR : narrowest_class(reg);
}

xed_reg_class_enum_t xed_gpr_reg_class(xed_reg_enum_t reg) {
    return is_general(reg) ? narrowest_class(reg) : XED_REG_CLASS_INVALID;
}
