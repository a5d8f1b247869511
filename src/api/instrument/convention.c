#include "api/instrument/convention.h"

#include <string.h>

#include "api/context.h"
#include "api/view.h"
#include "core/engine.h"
#include "image/image.h"

const Convention system_v_convention = {
    .word_size = 8,
    .integer_count = 6,
    .integers = {X86_RDI, X86_RSI, X86_RDX, X86_RCX, X86_R8, X86_R9},
    .vector_count = 8,
    .red_zone_bytes = 128,
};

static const Convention cdecl_convention = {.word_size = 4};
static const Convention stdcall_convention = {.word_size = 4, .callee_pops = true};
static const Convention regparm_convention = {
    .word_size = 4, .integer_count = 3, .integers = {X86_RAX, X86_RDX, X86_RCX}};

static const Convention windows_x64_convention = {
    .word_size = 8,
    .integer_count = 4,
    .integers = {X86_RCX, X86_RDX, X86_R8, X86_R9},
    .vector_count = 4,
    .shadow_bytes = 32,
    .shares_positions = true,
    .is_windows = true,
};

static const Convention windows_cdecl_convention = {.word_size = 4, .is_windows = true};
static const Convention windows_stdcall_convention = {
    .word_size = 4, .callee_pops = true, .is_windows = true};
static const Convention fastcall_convention = {.word_size = 4,
                                               .integer_count = 2,
                                               .integers = {X86_RCX, X86_RDX},
                                               .callee_pops = true,
                                               .is_windows = true};

static const char blame[] = "an argument or result of the program's";

/* Code outside any image is of the program's kind. */
static bool is_windows_code(GuestAddress address) {
    const Image *image = image_at(address);
    if (!image)
        image = loaded_images.first;
    return image && image_is_pe(image);
}

static const Convention *windows_convention(CALLINGSTD_TYPE standard) {
    if (engine_word_size() == 8)
        return &windows_x64_convention;
    if (standard == CALLINGSTD_STDCALL)
        return &windows_stdcall_convention;
    return standard == CALLINGSTD_REGPARMS ? &fastcall_convention : &windows_cdecl_convention;
}

const Convention *convention_at(GuestAddress address, CALLINGSTD_TYPE standard) {
    if (is_windows_code(address))
        return windows_convention(standard);
    if (engine_word_size() == 8)
        return &system_v_convention;
    if (standard == CALLINGSTD_STDCALL)
        return &stdcall_convention;
    return standard == CALLINGSTD_REGPARMS ? &regparm_convention : &cdecl_convention;
}

static Home unplaced(const Convention *convention, ValueType type) {
    bool is_word = type.kind == PARG_INVALID || type.kind == PARG_POINTER ||
                   type.kind == PARG_LONG || type.kind == PARG_ULONG;
    return (Home){.bytes = is_word ? convention->word_size : type.bytes, .type = type};
}

Home result_home(const Convention *convention, ValueType type) {
    Home home = unplaced(convention, type);
    bool is_i386 = convention->word_size == 4;
    if (type.kind == PARG_VOID || type.kind == PARG_END)
        return home;
    bool is_in_memory = convention->is_windows ? type.bytes & (type.bytes - 1) : is_i386;
    if (type_is_float(type))
        home.kind = is_i386 ? HOME_X87 : HOME_VECTOR;
    else if (type.kind == PARG_AGGREGATE && is_in_memory)
        home.kind = HOME_BEHIND_GPR;
    else
        home.kind = home.bytes > convention->word_size ? HOME_GPR_PAIR : HOME_GPR;
    home.index = X86_RAX;
    home.high = X86_RDX;
    return home;
}

Placement placement_start(const Convention *convention, ValueType result, bool at_entry) {
    Placement placement = {.convention = convention,
                           .first_offset = at_entry ? convention->word_size : 0,
                           .stack_bytes = convention->shadow_bytes};
    if (result_home(convention, result).kind == HOME_BEHIND_GPR)
        placement.result_pointer = placement_next(&placement, (ValueType){.kind = PARG_POINTER});
    return placement;
}

Home placement_next(Placement *placement, ValueType type) {
    const Convention *convention = placement->convention;
    Home home = unplaced(convention, type);
    int words = home.bytes > convention->word_size ? 2 : 1;
    if (convention->shares_positions)
        placement->vectors = placement->integers;
    if (type_is_float(type) && placement->vectors < convention->vector_count) {
        home.kind = HOME_VECTOR;
        home.index = placement->vectors++;
        placement->integers += convention->shares_positions;
        return home;
    }
    /* A pair that finds one register left uses that up too. Windows gives a pair none. */
    bool takes_integers = !type_is_float(type) && !(convention->is_windows && words == 2);
    if (takes_integers && (placement->integers += words) <= convention->integer_count) {
        home.kind = words == 2 ? HOME_GPR_PAIR : HOME_GPR;
        home.index = convention->integers[placement->integers - words];
        home.high = convention->integers[placement->integers - 1];
        return home;
    }
    home.kind = HOME_STACK;
    home.offset = placement->first_offset + placement->stack_bytes;
    placement->stack_bytes += words * convention->word_size;
    return home;
}

int placement_popped_bytes(const Placement *placement) {
    if (placement->convention->callee_pops)
        return placement->stack_bytes;
    bool pops_pointer =
        placement->result_pointer.kind == HOME_STACK && !placement->convention->is_windows;
    return pops_pointer ? placement->convention->word_size : 0;
}

Home variadic_home(const Convention *convention, Home home) {
    if (!convention->shares_positions || home.kind != HOME_VECTOR)
        return (Home){0};
    return (Home){.kind = HOME_GPR, .index = convention->integers[home.index], .bytes = home.bytes};
}

typedef union {
    uint64_t bits;
    float single;
    double twice;
} Number;

static uint64_t read_x87(Home home, Machine *machine) {
    long double top = 0;
    context_read(context_view(machine), REG_ST0, &top, blame);
    Number number = {0};
    if (home.type.kind == PARG_FLOAT)
        number.single = (float)top;
    else
        number.twice = (double)top;
    return number.bits;
}

static void write_x87(Home home, Machine *machine, Number number) {
    long double top = home.type.kind == PARG_FLOAT ? number.single : number.twice;
    context_write(context_view(machine), REG_ST0, &top, blame);
}

void home_make_room(Home home, Machine *machine) {
    enum { TOP_SHIFT = 11, TOP_BITS = 7 << TOP_SHIFT };
    if (home.kind != HOME_X87)
        return;
    FXSAVE unit;
    PIN_GetContextFXSave(context_view(machine), &unit);
    unit._fsw = (unit._fsw & ~TOP_BITS) | ((unit._fsw + TOP_BITS) & TOP_BITS);
    unit._ftw |= 1 << ((unit._fsw & TOP_BITS) >> TOP_SHIFT);
    memmove(unit._sts + 1, unit._sts, sizeof unit._sts - sizeof *unit._sts);
    PIN_SetContextFXSave(context_view(machine), &unit);
}

GuestAddress home_address(Home home, const Machine *machine) {
    return home.kind == HOME_STACK ? machine->gpr[X86_RSP] + home.offset : machine->gpr[home.index];
}

/* A stack slot is a whole number of words, and callees count on the extension of a short value. */
static size_t memory_bytes(Home home) {
    return home.kind == HOME_STACK ? align_up(home.bytes, engine_word_size()) : home.bytes;
}

uint64_t home_read(Home home, Machine *machine) {
    uint64_t value[2] = {0};
    switch ((HomeKind)home.kind) {
    case HOME_NOWHERE:
        break;
    case HOME_GPR:
        *value = machine->gpr[home.index];
        break;
    case HOME_GPR_PAIR:
        return machine->gpr[home.high] << 32 | (uint32_t)machine->gpr[home.index];
    case HOME_VECTOR:
        context_read(context_view(machine), REG_XMM0 + home.index, value, blame);
        break;
    case HOME_X87:
        return read_x87(home, machine);
    case HOME_STACK:
    case HOME_BEHIND_GPR:
        guest_read(value, home_address(home, machine), memory_bytes(home));
        break;
    }
    return home.type.kind == PARG_LONG && home.bytes == 4 ? (uint64_t)(int32_t)*value : *value;
}

bool home_write(Home home, Machine *machine, uint64_t value) {
    switch ((HomeKind)home.kind) {
    case HOME_NOWHERE:
        break;
    case HOME_GPR_PAIR:
        machine->gpr[home.high] = value >> 32;
        /* fall through */
    case HOME_GPR:
        machine->gpr[home.index] = guest_word(value);
        break;
    case HOME_VECTOR:
        context_write(context_view(machine), REG_XMM0 + home.index, (uint64_t[2]){value}, blame);
        break;
    case HOME_X87:
        write_x87(home, machine, (Number){value});
        break;
    case HOME_STACK:
    case HOME_BEHIND_GPR:
        return guest_write(home_address(home, machine), &value, memory_bytes(home));
    }
    return true;
}
