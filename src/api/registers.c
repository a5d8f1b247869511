/* The one table that says where each REG lives, and the mapping to and from Zydis's names. */
#include "api/registers.h"

#include <sys/user.h>

#include "api/view.h"

#define FXSAVE_AT(field) offsetof(struct user_fpregs_struct, field)

/* Pin's names for the parts of a general register. */
static const struct {
    uint8_t whole, low32, low16, low8, high8;
} gpr_names[X86_GPR_COUNT] = {
#define LETTERED(x)                                                                                \
    { REG_R##x##X, REG_E##x##X, REG_##x##X, REG_##x##L, REG_##x##H }
#define POINTER(x)                                                                                 \
    { REG_R##x, REG_E##x, REG_##x, REG_##x##L, REG_INVALID_ }
#define NUMBERED(n)                                                                                \
    { REG_R##n, REG_R##n##D, REG_R##n##W, REG_R##n##B, REG_INVALID_ }
    LETTERED(A),  LETTERED(C),  LETTERED(D),  LETTERED(B),  POINTER(SP),  POINTER(BP),
    POINTER(SI),  POINTER(DI),  NUMBERED(8),  NUMBERED(9),  NUMBERED(10), NUMBERED(11),
    NUMBERED(12), NUMBERED(13), NUMBERED(14), NUMBERED(15),
};

/* Runs of `count` registers that follow each other in both numberings and in their place. */
typedef struct {
    uint16_t first, count, zydis;
    RegisterPlace place;
} Run;

static const Run runs[] = {
    {REG_RFLAGS, 1, ZYDIS_REGISTER_RFLAGS, {PLACE_WORD, 0, WORD_FLAGS, 8}},
    {REG_EFLAGS, 1, ZYDIS_REGISTER_EFLAGS, {PLACE_WORD, 0, WORD_FLAGS, 4}},
    {REG_FLAGS, 1, ZYDIS_REGISTER_FLAGS, {PLACE_WORD, 0, WORD_FLAGS, 2}},
    {REG_RIP, 1, ZYDIS_REGISTER_RIP, {PLACE_WORD, 0, WORD_PC, 8}},
    {REG_EIP, 1, ZYDIS_REGISTER_EIP, {PLACE_WORD, 0, WORD_PC, 4}},
    {REG_IP, 1, ZYDIS_REGISTER_IP, {PLACE_WORD, 0, WORD_PC, 2}},
    {REG_SEG_ES, 1, ZYDIS_REGISTER_ES, {PLACE_SELECTOR, 0, 0, 2}},
    {REG_SEG_CS, 3, ZYDIS_REGISTER_CS, {PLACE_SELECTOR, 0, 1, 2}},
    {REG_SEG_FS, 2, ZYDIS_REGISTER_FS, {PLACE_SELECTOR, 0, 4, 2}},
    {REG_MM0, 8, ZYDIS_REGISTER_MM0, {PLACE_MMX, 0, 0, 8}},
    {REG_XMM0, 32, ZYDIS_REGISTER_XMM0, {PLACE_VECTOR, 0, 0, 16}},
    {REG_YMM0, 32, ZYDIS_REGISTER_YMM0, {PLACE_VECTOR, 0, 0, 32}},
    {REG_ZMM0, 32, ZYDIS_REGISTER_ZMM0, {PLACE_VECTOR, 0, 0, 64}},
    {REG_K0, 8, ZYDIS_REGISTER_K0, {PLACE_MASK, 0, 0, 8}},
    {REG_ST0, 8, ZYDIS_REGISTER_ST0, {PLACE_X87, 0, 0, 10}},
    {REG_TMM0, 8, ZYDIS_REGISTER_TMM0, {PLACE_NONE, 0, 0, 1024}},
    {REG_TILECONFIG, 1, 0, {PLACE_NONE, 0, 0, 64}},
    {REG_MXCSR, 1, ZYDIS_REGISTER_MXCSR, {PLACE_FXSAVE, 0, FXSAVE_AT(mxcsr), 4}},
    {REG_MXCSRMASK, 1, 0, {PLACE_FXSAVE, 0, FXSAVE_AT(mxcr_mask), 4}},
    {REG_FPCW, 1, ZYDIS_REGISTER_X87CONTROL, {PLACE_FXSAVE, 0, FXSAVE_AT(cwd), 2}},
    {REG_FPSW, 1, ZYDIS_REGISTER_X87STATUS, {PLACE_FXSAVE, 0, FXSAVE_AT(swd), 2}},
    {REG_FPTAG, 1, ZYDIS_REGISTER_X87TAG, {PLACE_FXSAVE, 0, FXSAVE_AT(ftw), 2}},
    {REG_FPOPCODE, 1, 0, {PLACE_FXSAVE, 0, FXSAVE_AT(fop), 2}},
    {REG_FPIP_OFF, 1, 0, {PLACE_FXSAVE, 0, FXSAVE_AT(rip), 4}},
    {REG_FPIP_SEL, 1, 0, {PLACE_FXSAVE, 0, FXSAVE_AT(rip) + 4, 2}},
    {REG_FPDP_OFF, 1, 0, {PLACE_FXSAVE, 0, FXSAVE_AT(rdp), 4}},
    {REG_FPDP_SEL, 1, 0, {PLACE_FXSAVE, 0, FXSAVE_AT(rdp) + 4, 2}},
    {REG_X87, 1, 0, {PLACE_FXSAVE, 0, 0, FXSAVE_AT(xmm_space)}},
    {REG_ORIG_RAX, 1, 0, {PLACE_NONE, 0, 0, 8}},
    {REG_DR0, 8, ZYDIS_REGISTER_DR0, {PLACE_NONE, 0, 0, 8}},
    {REG_CR0, 5, ZYDIS_REGISTER_CR0, {PLACE_NONE, 0, 0, 8}},
    {REG_CR8, 1, ZYDIS_REGISTER_CR8, {PLACE_NONE, 0, 0, 8}},
    {REG_TSSR, 1, 0, {PLACE_NONE, 0, 0, 2}},
    {REG_LDTR, 1, ZYDIS_REGISTER_LDTR, {PLACE_NONE, 0, 0, 2}},
    {REG_TR, 1, ZYDIS_REGISTER_TR, {PLACE_NONE, 0, 0, 2}},
    {REG_TR3, 5, ZYDIS_REGISTER_TR3, {PLACE_NONE, 0, 0, 4}},
    {REG_STATUS_FLAGS, 1, 0, {PLACE_FLAG_BITS, 0, ARITHMETIC_FLAGS, 8}},
    {REG_DF_FLAG, 1, 0, {PLACE_FLAG_BITS, 0, FLAG_DF, 8}},
    {REG_SEG_GS_BASE, 1, 0, {PLACE_GS_BASE, 0, 0, 8}},
    {REG_SEG_FS_BASE, 1, 0, {PLACE_WORD, 0, WORD_FS_BASE, 8}},
    {REG_INST_G0, TOOL_REGISTER_COUNT, 0, {PLACE_WORD, 0, WORD_TOOL, 8}},
    {REG_INST_G0D, TOOL_REGISTER_COUNT, 0, {PLACE_WORD, 0, WORD_TOOL, 4}},
    {REG_BUF_BASE0, REG_BUF_LAST - REG_BUF_BASE0 + 1, 0, {PLACE_NONE, 0, 0, 8}},
};

/* The tables above, indexed for look-up on first use. */
static struct {
    RegisterPlace place[REG_PIN_BASE];
    uint16_t to_zydis[REG_PIN_BASE];
    uint16_t from_zydis[ZYDIS_REGISTER_MAX_VALUE + 1];
    uint16_t to_i386[REG_PIN_BASE], from_i386[REG_PIN_BASE];
} by_number;
static bool indexed;

static bool i386_lacks(REG reg) {
    static const uint16_t ranges[][2] = {{REG_R8, REG_R15},     {REG_EDI, REG_R15D},
                                         {REG_XMM8, REG_XMM31}, {REG_YMM8, REG_YMM31},
                                         {REG_ZMM8, REG_ZMM31}, {REG_TMM0, REG_TILECONFIG},
                                         {REG_CR8, REG_CR8},    {REG_INST_G0D, REG_INST_G29D}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (reg >= ranges[i][0] && reg <= ranges[i][1])
            return true;
    return false;
}

/* REG_RAX stands for the whole accumulator, so that REG_GAX serves both word sizes. */
static RegisterPlace place_in_i386(REG reg, RegisterPlace place) {
    bool is_tools = reg >= REG_INST_BASE && reg <= REG_TOOL_LAST;
    bool is_word = place.bytes == 8 && place.kind != PLACE_MMX && place.kind != PLACE_MASK;
    if (place.kind == PLACE_WORD && place.index >= X86_R8 && place.index < X86_GPR_COUNT)
        place.kind = PLACE_ABSENT;
    else if (is_word && (!is_tools || view_is_i386()))
        place.bytes = 4;
    return place;
}

static ZydisRegister zydis_in_i386(ZydisRegister reg) {
    if (reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_RDI)
        return ZYDIS_REGISTER_EAX + (reg - ZYDIS_REGISTER_RAX);
    if (reg == ZYDIS_REGISTER_RFLAGS)
        return ZYDIS_REGISTER_EFLAGS;
    return reg == ZYDIS_REGISTER_RIP ? ZYDIS_REGISTER_EIP : reg;
}

REG register_usual_name(REG reg) {
    if (engine_word_size() != 4 || reg < REG_EDI || reg > REG_EIP)
        return reg;
    if (reg == REG_EFLAGS || reg == REG_EIP)
        return reg == REG_EIP ? REG_RIP : REG_RFLAGS;
    for (Gpr gpr = 0; gpr < X86_R8; gpr++)
        if (gpr_names[gpr].low32 == reg)
            return gpr_names[gpr].whole;
    return reg;
}

static void enter(REG reg, ZydisRegister zydis, RegisterPlace place) {
    bool is_i386 = engine_word_size() == 4;
    by_number.place[reg] = is_i386 ? place_in_i386(reg, place) : place;
    by_number.to_zydis[reg] = is_i386 ? zydis_in_i386(zydis) : zydis;
    if (zydis != ZYDIS_REGISTER_NONE)
        by_number.from_zydis[zydis] = register_usual_name(reg);
}

static void enter_gpr(Gpr gpr) {
    /* Zydis puts ah to bh between bl and spl. */
    ZydisRegister low8 = ZYDIS_REGISTER_AL + (gpr < X86_RSP ? gpr : gpr + 4);
    enter(gpr_names[gpr].whole, ZYDIS_REGISTER_RAX + gpr, (RegisterPlace){PLACE_WORD, 0, gpr, 8});
    enter(gpr_names[gpr].low32, ZYDIS_REGISTER_EAX + gpr, (RegisterPlace){PLACE_WORD, 0, gpr, 4});
    enter(gpr_names[gpr].low16, ZYDIS_REGISTER_AX + gpr, (RegisterPlace){PLACE_WORD, 0, gpr, 2});
    enter(gpr_names[gpr].low8, low8, (RegisterPlace){PLACE_WORD, 0, gpr, 1});
    if (gpr_names[gpr].high8)
        enter(gpr_names[gpr].high8, ZYDIS_REGISTER_AH + gpr,
              (RegisterPlace){PLACE_WORD, 8, gpr, 1});
}

/* Takes no lock: threads that race here store the same values. */
static void index_registers(void) {
    for (Gpr gpr = 0; gpr < X86_GPR_COUNT; gpr++)
        enter_gpr(gpr);
    for (const Run *run = runs; run < runs + COUNT_OF(runs); run++) {
        RegisterPlace place = run->place;
        for (int i = 0; i < run->count; i++, place.index++)
            enter(run->first + i, run->zydis ? run->zydis + i : ZYDIS_REGISTER_NONE, place);
    }
    for (REG reg = 0, number = 0; reg < REG_PIN_BASE; reg++) {
        if (!i386_lacks(reg)) {
            by_number.to_i386[reg] = number;
            by_number.from_i386[number++] = reg;
        }
    }
    __atomic_store_n(&indexed, true, __ATOMIC_RELEASE);
}

static void ensure_indexed(void) {
    if (!__atomic_load_n(&indexed, __ATOMIC_ACQUIRE))
        index_registers();
}

RegisterPlace register_place(REG reg) {
    ensure_indexed();
    return by_number.place[(unsigned)reg < REG_PIN_BASE ? reg : REG_INVALID_];
}

REG register_from_gpr(Gpr gpr) {
    return gpr_names[gpr].whole;
}

REG register_from_zydis(ZydisRegister reg) {
    ensure_indexed();
    return (unsigned)reg <= ZYDIS_REGISTER_MAX_VALUE ? by_number.from_zydis[reg] : REG_INVALID_;
}

ZydisRegister register_to_zydis(REG reg) {
    ensure_indexed();
    return by_number.to_zydis[(unsigned)reg < REG_PIN_BASE ? reg : REG_INVALID_];
}

bool register_is_in_guest(REG reg) {
    return engine_word_size() != 4 || !i386_lacks(reg);
}

/* A number that names no register in one view names none in the other. */
REG register_from_i386(REG number) {
    ensure_indexed();
    if ((unsigned)number >= REG_PIN_BASE)
        return number;
    return number && !by_number.from_i386[number] ? REG_PIN_BASE : by_number.from_i386[number];
}

REG register_to_i386(REG reg) {
    ensure_indexed();
    return (unsigned)reg < REG_PIN_BASE ? by_number.to_i386[reg] : reg;
}
