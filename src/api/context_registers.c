/* Reads and writes one register of a context. */
#include <string.h>

#include "api/context.h"
#include "api/registers.h"
#include "api/view.h"
#include "base/fail.h"
#include "core/engine.h"
#include "x86/segments.h"

enum { COMPONENT_YMM = 2, COMPONENT_MASKS = 5, COMPONENT_ZMM = 6, COMPONENT_HIGH_ZMM = 7 };

BOOL PIN_SupportsProcessorState(PROCESSOR_STATE state) {
    switch (state) {
    case PROCESSOR_STATE_X87:
    case PROCESSOR_STATE_XMM:
        return true;
    case PROCESSOR_STATE_YMM:
        return machine_vector_offset(COMPONENT_YMM) != 0;
    case PROCESSOR_STATE_ZMM:
        return machine_vector_offset(COMPONENT_ZMM) != 0;
    default:
        return false;
    }
}

BOOL PIN_ContextContainsState(const CONTEXT *context, PROCESSOR_STATE state) {
    return context && PIN_SupportsProcessorState(state);
}

static bool is_held(RegisterPlace place) {
    bool is_vector = place.kind == PLACE_VECTOR;
    if (place.kind == PLACE_MASK || (is_vector && (place.bytes > 32 || place.index >= 16)))
        return PIN_SupportsProcessorState(PROCESSOR_STATE_ZMM);
    if (is_vector && place.bytes > 16)
        return PIN_SupportsProcessorState(PROCESSOR_STATE_YMM);
    return place.kind != PLACE_NONE;
}

bool context_holds(REG reg) {
    return is_held(register_place(reg));
}

REGSET PIN_GetFullContextRegsSet(void) {
    REGSET all = {0};
    for (REG reg = REG_FIRST; reg < REG_LAST; reg++)
        if (context_holds(reg) && register_is_in_guest(reg) && REG_FullRegName(reg) == reg)
            REGSET_Insert(&all, reg);
    return all;
}

static RegisterPlace held_place(REG reg, const char *call) {
    RegisterPlace place = register_place(reg);
    TOOL_CHECK(place.bytes, "%s: %d is no register; pass a REG_ name", call, reg);
    TOOL_CHECK(is_held(place), "%s: a context has no %s here; see PIN_GetFullContextRegsSet", call,
               REG_StringShort(reg));
    return place;
}

/* A register is in up to three pieces of the XSAVE image, low bytes first. */
typedef struct {
    size_t offset, bytes;
} Piece;

typedef struct {
    Piece piece[3];
} Pieces;

static Pieces vector_pieces(size_t index, size_t bytes) {
    if (index >= 16)
        return (Pieces){{{machine_vector_offset(COMPONENT_HIGH_ZMM) + 64 * (index - 16), bytes}}};
    return (Pieces){{{offsetof(FXSAVE, _xmms) + 16 * index, 16},
                     {machine_vector_offset(COMPONENT_YMM) + 16 * index, bytes > 16 ? 16 : 0},
                     {machine_vector_offset(COMPONENT_ZMM) + 32 * index, bytes > 32 ? 32 : 0}}};
}

static Pieces pieces_of(const Machine *machine, RegisterPlace place) {
    size_t index = place.index;
    size_t stack_top = machine->vectors[offsetof(FXSAVE, _fsw) + 1] >> 3 & 7;
    switch (place.kind) {
    case PLACE_VECTOR:
        return vector_pieces(index, place.bytes);
    case PLACE_MASK:
        return (Pieces){{{machine_vector_offset(COMPONENT_MASKS) + 8 * index, place.bytes}}};
    case PLACE_X87:
        return (Pieces){{{offsetof(FXSAVE, _sts) + 16 * index, place.bytes}}};
    case PLACE_MMX:
        return (Pieces){{{offsetof(FXSAVE, _sts) + 16 * ((index - stack_top) & 7), place.bytes}}};
    default:
        return (Pieces){{{index, place.bytes}}};
    }
}

static bool is_in_vectors(RegisterPlace place) {
    return place.kind >= PLACE_VECTOR;
}

static void read_pieces(const CONTEXT *context, RegisterPlace place, uint8_t *value,
                        const char *call) {
    Machine scratch;
    const Machine *machine = context_open(context, &scratch, call);
    Pieces pieces = pieces_of(machine, place);
    for (size_t i = 0; i < COUNT_OF(pieces.piece); value += pieces.piece[i++].bytes)
        memcpy(value, machine->vectors + pieces.piece[i].offset, pieces.piece[i].bytes);
}

static void write_pieces(CONTEXT *context, RegisterPlace place, const uint8_t *value,
                         const char *call) {
    Machine scratch, *machine = context_open(context, &scratch, call);
    Pieces pieces = pieces_of(machine, place);
    for (size_t i = 0; i < COUNT_OF(pieces.piece); value += pieces.piece[i++].bytes)
        memcpy(machine->vectors + pieces.piece[i].offset, value, pieces.piece[i].bytes);
    context_close(context, machine);
}

static uint16_t read_selector(const CONTEXT *context, SegmentRegister reg, const char *call) {
    Machine scratch;
    return segments_selector(context_open(context, &scratch, call), reg);
}

static uint64_t low_bytes(RegisterPlace place) {
    return UINT64_MAX >> (64 - 8 * place.bytes);
}

static uint64_t read_integer(const CONTEXT *context, RegisterPlace place, const char *call) {
    bool is_word = place.kind == PLACE_WORD;
    uint64_t word = context_word(context, is_word ? place.index : WORD_FLAGS, call);
    if (is_word)
        return word >> place.shift & low_bytes(place);
    if (place.kind == PLACE_ABSENT)
        return 0;
    if (place.kind == PLACE_FLAG_BITS)
        return word & place.index;
    return place.kind == PLACE_GS_BASE ? context_gs_base(context)
                                       : read_selector(context, place.index, call);
}

static void write_bits(CONTEXT *context, int index, uint64_t mask, uint64_t bits,
                       const char *call) {
    uint64_t word = context_word(context, index, call);
    context_set_word(context, index, (word & ~mask) | (bits & mask), call);
}

static void write_integer(CONTEXT *context, RegisterPlace place, uint64_t value, const char *call) {
    if (place.kind == PLACE_WORD) {
        write_bits(context, place.index, low_bytes(place) << place.shift, value << place.shift,
                   call);
    } else if (place.kind == PLACE_FLAG_BITS) {
        write_bits(context, WORD_FLAGS, place.index, value, call);
    } else if (place.kind != PLACE_ABSENT && value != read_integer(context, place, call)) {
        TOOL_CHECK(place.kind == PLACE_GS_BASE,
                   "%s: a segment selector cannot be changed; set REG_SEG_FS_BASE or "
                   "REG_SEG_GS_BASE",
                   call);
        context_set_gs_base(context, value);
    }
}

void context_read(const CONTEXT *context, REG reg, void *value, const char *call) {
    RegisterPlace place = held_place(reg, call);
    TOOL_CHECK(value, "%s: the buffer is null; pass one of REG_Size bytes", call);
    if (is_in_vectors(place))
        read_pieces(context, place, value, call);
    else
        memcpy(value, &(uint64_t){read_integer(context, place, call)}, place.bytes);
}

void context_write(CONTEXT *context, REG reg, const void *value, const char *call) {
    RegisterPlace place = held_place(reg, call);
    TOOL_CHECK(value, "%s: the value is null; pass one of REG_Size bytes", call);
    if (is_in_vectors(place)) {
        write_pieces(context, place, value, call);
    } else {
        uint64_t integer = 0;
        memcpy(&integer, value, place.bytes);
        write_integer(context, place, integer, call);
    }
}

VOID PIN_GetContextRegval(const CONTEXT *context, REG reg, UINT8 *value) {
    context_read(context, reg, value, __func__);
}

VOID PIN_SetContextRegval(CONTEXT *context, REG reg, const UINT8 *value) {
    context_write(context, reg, value, __func__);
}

ADDRINT PIN_GetContextReg(const CONTEXT *context, REG reg) {
    RegisterPlace place = register_place(reg);
    if (place.kind == PLACE_WORD)
        return read_integer(context, place, __func__);
    ADDRINT value = 0;
    TOOL_CHECK(place.bytes <= view_addrint_bytes(), "%s: %s is too wide; use PIN_GetContextRegval",
               __func__, REG_StringShort(reg));
    context_read(context, reg, &value, __func__);
    return value;
}

VOID PIN_SetContextReg(CONTEXT *context, REG reg, ADDRINT value) {
    TOOL_CHECK(register_place(reg).bytes <= view_addrint_bytes(),
               "%s: %s is too wide; use PIN_SetContextRegval", __func__, REG_StringShort(reg));
    context_write(context, reg, &value, __func__);
}
