/* Reduces what .eh_frame says of an instruction to the few forms that compilers produce. */
#include <dwarf.h>
#include <stdlib.h>

#include "base/fail.h"
#include "image/dwarf/libdw.h"
#include "image/format.h"

typedef struct Frames {
    Elf *elf;
    Dwarf_CFI *tables;
} Frames;

/* By DWARF's numbers. */
typedef struct {
    unsigned stack_pointer, frame_pointer;
} Registers;

static Dwarf_CFI *tables_of(Image *image, Bytes elf) {
    if (!image->frames) {
        Frames *frames = image->frames = must_have(calloc(1, sizeof *frames));
        libdw_load();
        frames->elf = libdw.elf_memory((char *)elf.at, elf.size);
        frames->tables = frames->elf ? libdw.dwarf_getcfi_elf(frames->elf) : NULL;
    }
    return image->frames->tables;
}

void format_close_frames(Image *image) {
    if (!image->frames)
        return;
    libdw.dwarf_cfi_end(image->frames->tables);
    libdw.elf_end(image->frames->elf);
    free(image->frames);
    image->frames = NULL;
}

static bool read_top(Dwarf_Frame *frame, Registers registers, FrameRule *rule) {
    Dwarf_Op *steps;
    size_t count;
    if (libdw.dwarf_frame_cfa(frame, &steps, &count) != 0)
        return false;
    if (count == 1 && steps[0].atom == DW_OP_bregx) {
        rule->from_frame_pointer = steps[0].number == registers.frame_pointer;
        rule->offset = (int32_t)steps[0].number2;
        return rule->from_frame_pointer || steps[0].number == registers.stack_pointer;
    }
    /* A function that realigns the stack keeps the top in its frame. */
    if (count != 2 || steps[0].atom != DW_OP_breg0 + registers.frame_pointer)
        return false;
    rule->from_frame_pointer = rule->is_indirect = true;
    rule->offset = (int32_t)steps[0].number;
    return steps[1].atom == DW_OP_deref;
}

/* Whether a register is saved in memory. If so, `where` is the last step to its address. */
static bool is_saved(Dwarf_Frame *frame, int number, Dwarf_Op *where) {
    Dwarf_Op room[3], *steps;
    size_t count;
    if (libdw.dwarf_frame_register(frame, number, room, &steps, &count) != 0 || count != 2 ||
        steps[0].atom != DW_OP_call_frame_cfa)
        return false;
    *where = steps[1];
    return true;
}

static bool read_rule(Dwarf_Frame *frame, int word_size, FrameRule *rule) {
    Registers registers = word_size == 8 ? (Registers){7, 6} : (Registers){4, 5};
    Dwarf_Op where;
    if (!is_saved(frame, libdw.dwarf_frame_info(frame, NULL, NULL, NULL), &where) ||
        where.atom != DW_OP_plus_uconst || (int32_t)where.number != -word_size)
        return false;
    if (is_saved(frame, (int)registers.frame_pointer, &where)) {
        rule->saved_by_frame_pointer = where.atom == DW_OP_breg0 + registers.frame_pointer;
        rule->saves_frame_pointer = rule->saved_by_frame_pointer || where.atom == DW_OP_plus_uconst;
        rule->saved_offset = (int32_t)where.number;
    }
    return read_top(frame, registers, rule);
}

bool eh_frame_rule(Image *image, Bytes elf, uint64_t address, FrameRule *rule) {
    Dwarf_CFI *tables = tables_of(image, elf);
    Dwarf_Frame *frame;
    if (!tables || libdw.dwarf_cfi_addrframe(tables, address, &frame) != 0)
        return false;
    bool found = read_rule(frame, image->word_size, rule);
    free(frame);
    return found;
}
