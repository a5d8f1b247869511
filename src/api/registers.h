/* Where each REG lives, and its name in Zydis. */
#pragma once

#include <Zydis/Zydis.h>
#include <hatpin.h>

#include "x86/machine.h"

typedef enum {
    PLACE_NONE,      /* no register, or one without a value here: control, debug, tile */
    PLACE_WORD,      /* Machine.word[index] >> shift; REG_RIP and its parts are WORD_PC */
    PLACE_ABSENT,    /* r8 to r15 of an i386 guest, which read as 0 */
    PLACE_FLAG_BITS, /* the bits `index` of Machine.flags: REG_STATUS_FLAGS and REG_DF_FLAG */
    PLACE_GS_BASE,   /* machine_gs_base() */
    PLACE_SELECTOR,  /* `index` is in the processor's order: es, cs, ss, ds, fs, gs */
    PLACE_VECTOR,    /* the low bytes of vector register `index` */
    PLACE_MASK,      /* k`index` */
    PLACE_X87,       /* st(`index`), counted from the top of the stack */
    PLACE_MMX,       /* mm`index`, which is the physical x87 register of that number */
    PLACE_FXSAVE,    /* at offset `index` of Machine.vectors: mxcsr, its mask, fpcw ... fpdp_sel,
                        and REG_X87, which is everything before xmm0 */
} PlaceKind;

typedef struct {
    uint8_t kind;  /* a PlaceKind */
    uint8_t shift; /* 8 for ah, bh, ch and dh, else 0 */
    uint16_t index;
    uint16_t bytes; /* as REG_Size gives; 0 if there is no such register */
} RegisterPlace;

/* REG_INST_G0 and up are the words from WORD_TOOL. The words after them are buffer cursors. */
enum { TOOL_REGISTER_COUNT = REG_INST_TOOL_LAST - REG_INST_TOOL_FIRST + 1 };

/* Takes any number, so it can vet what a tool passes. */
RegisterPlace register_place(REG reg);

/* In an i386 guest REG_RAX has 4 bytes and is the name that queries give; REG_EAX is another. */
REG register_usual_name(REG reg);
/* Takes the usual name. */
bool register_is_in_guest(REG reg);
/* The numbers of a tool that is built with TARGET_IA32. */
REG register_from_i386(REG number);
REG register_to_i386(REG reg);

/* The whole register. */
REG register_from_gpr(Gpr gpr);
/* REG_INVALID_ and ZYDIS_REGISTER_NONE stand for a register that the other side lacks. */
REG register_from_zydis(ZydisRegister reg);
ZydisRegister register_to_zydis(REG reg);
