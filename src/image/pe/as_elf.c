/* mingw writes DWARF into PE sections, and libdw reads only ELF. So the sections that describe
 * lines and frames are copied into an ELF file in memory, which stands in as the image's debug
 * file. */
#include <elf.h>

#include "image/pe/pe_file.h"

/* The table of section names, which starts with the empty one of section 0. */
static const char names[] = "\0.shstrtab\0.eh_frame\0.debug_info\0.debug_abbrev\0.debug_line\0"
                            ".debug_str\0.debug_line_str\0.debug_str_offsets\0.debug_addr\0"
                            ".debug_ranges\0.debug_rnglists";
enum { MOST_SECTIONS = 13, NAMES_SECTION = 1 };

typedef struct {
    Elf64_Shdr headers[MOST_SECTIONS];
    Bytes contents[MOST_SECTIONS];
    size_t count, size;
} Sections;

static void add_section(Sections *sections, const char *name, uint64_t address, Bytes contents) {
    sections->headers[sections->count] =
        (Elf64_Shdr){.sh_name = name - names,
                     .sh_type = sections->count == NAMES_SECTION ? SHT_STRTAB : SHT_PROGBITS,
                     .sh_addr = address,
                     .sh_offset = sections->size,
                     .sh_size = contents.size,
                     .sh_addralign = 1};
    sections->contents[sections->count++] = contents;
    sections->size = align_up(sections->size + contents.size, sizeof(uint64_t));
}

static Sections choose_sections(const PeFile *pe) {
    Sections sections = {.count = NAMES_SECTION, .size = sizeof(Elf64_Ehdr)};
    const char *name = names + 1;
    add_section(&sections, name, 0, (Bytes){(const uint8_t *)names, sizeof names});
    while ((name += strlen(name) + 1) < names + sizeof names) {
        PeSection section =
            strcmp(name, ".eh_frame") == 0 ? pe_frame_section(pe) : pe_section_named(pe, name);
        if (pe_section_bytes(pe, section).size)
            add_section(&sections, name, pe->base + section.rva, pe_section_bytes(pe, section));
    }
    return sections;
}

/* The ELF class gives libdw the size of an address in .eh_frame. */
#define DEFINE_WRITE_HEADERS(bits, machine)                                                        \
    static void write_headers_##bits(uint8_t *file, const Sections *sections) {                    \
        *(Elf##bits##_Ehdr *)file =                                                                \
            (Elf##bits##_Ehdr){.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS##bits,     \
                                           ELFDATA2LSB, EV_CURRENT},                               \
                               .e_type = ET_EXEC,                                                  \
                               .e_machine = (machine),                                             \
                               .e_version = EV_CURRENT,                                            \
                               .e_shoff = sections->size,                                          \
                               .e_ehsize = sizeof(Elf##bits##_Ehdr),                               \
                               .e_shentsize = sizeof(Elf##bits##_Shdr),                            \
                               .e_shnum = sections->count,                                         \
                               .e_shstrndx = NAMES_SECTION};                                       \
        for (size_t i = 0; i < sections->count; i++) {                                             \
            const Elf64_Shdr *from = &sections->headers[i];                                        \
            ((Elf##bits##_Shdr *)(file + sections->size))[i] =                                     \
                (Elf##bits##_Shdr){.sh_name = from->sh_name,                                       \
                                   .sh_type = from->sh_type,                                       \
                                   .sh_addr = from->sh_addr,                                       \
                                   .sh_offset = from->sh_offset,                                   \
                                   .sh_size = from->sh_size,                                       \
                                   .sh_addralign = from->sh_addralign};                            \
        }                                                                                          \
    }

DEFINE_WRITE_HEADERS(32, EM_386)
DEFINE_WRITE_HEADERS(64, EM_X86_64)

Bytes pe_dwarf_as_elf(Image *image) {
    if (image->sought_debug_file)
        return image->debug_file.bytes;
    image->sought_debug_file = true;
    PeFile pe = pe_file(image->file.bytes);
    Sections sections = choose_sections(&pe);
    if (sections.count == NAMES_SECTION + 1)
        return (Bytes){0};
    image->debug_file = file_copy_of_zeros(sections.size + sizeof sections.headers);
    uint8_t *file = (uint8_t *)image->debug_file.bytes.at;
    if (!file)
        return (Bytes){0};
    for (size_t i = NAMES_SECTION; i < sections.count; i++)
        memcpy(file + sections.headers[i].sh_offset, sections.contents[i].at,
               sections.contents[i].size);
    (pe.word_size == 8 ? write_headers_64 : write_headers_32)(file, &sections);
    return image->debug_file.bytes;
}
