/* libdw, which is loaded only when source lines or unwind tables are first needed. */
#pragma once

#include <elfutils/libdw.h>

#define LIBDW_FUNCTIONS(X)                                                                         \
    X(elf_version)                                                                                 \
    X(elf_memory)                                                                                  \
    X(elf_end)                                                                                     \
    X(dwarf_begin_elf)                                                                             \
    X(dwarf_end)                                                                                   \
    X(dwarf_get_units)                                                                             \
    X(dwarf_ranges)                                                                                \
    X(dwarf_attr)                                                                                  \
    X(dwarf_formstring)                                                                            \
    X(dwarf_getsrc_die)                                                                            \
    X(dwarf_lineno)                                                                                \
    X(dwarf_linecol)                                                                               \
    X(dwarf_linesrc)                                                                               \
    X(dwarf_getsrclines)                                                                           \
    X(dwarf_onesrcline)                                                                            \
    X(dwarf_lineaddr)                                                                              \
    X(dwarf_linebeginstatement)                                                                    \
    X(dwarf_lineendsequence)                                                                       \
    X(dwarf_child)                                                                                 \
    X(dwarf_siblingof)                                                                             \
    X(dwarf_tag)                                                                                   \
    X(dwarf_haspc)                                                                                 \
    X(dwarf_attr_integrate)                                                                        \
    X(dwarf_formudata)                                                                             \
    X(dwarf_getsrcfiles)                                                                           \
    X(dwarf_filesrc)                                                                               \
    X(dwarf_getcfi_elf)                                                                            \
    X(dwarf_cfi_end)                                                                               \
    X(dwarf_cfi_addrframe)                                                                         \
    X(dwarf_frame_info)                                                                            \
    X(dwarf_frame_cfa)                                                                             \
    X(dwarf_frame_register)

typedef struct {
#define FIELD(name) __typeof__(name) *name;
    LIBDW_FUNCTIONS(FIELD)
#undef FIELD
} Libdw;

extern Libdw libdw;

/* Fills in `libdw`. Needs the engine lock. */
void libdw_load(void);
