/* Where an ELF file's functions are: its symbol tables and its PLT. */
#include "image/elf/elf_file.h"

enum { VERSION_HIDDEN = 0x8000 };

static void add_table(Image *image, const ElfFile *elf, ElfSymbols table, bool is_dynamic,
                      SymbolList *list) {
    if (!table.names.size)
        return;
    /* In one piece, which is faster than name by name. They must outlive the file's mapping. */
    const char *names = image_keep_text(image, (const char *)table.names.at, table.names.size, "");
    for (size_t i = 1; i < table.count; i++) {
        Elf64_Sym entry = elf_symbol(elf, &table, i);
        int type = ELF64_ST_TYPE(entry.st_info), binding = ELF64_ST_BIND(entry.st_info);
        bool is_label = type == STT_NOTYPE && binding != STB_LOCAL;
        if ((type != STT_FUNC && type != STT_GNU_IFUNC && !is_label) ||
            entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS ||
            entry.st_name >= table.names.size)
            continue;
        /* The full table spells versions out, as name@OLD and name@@CURRENT. */
        const char *name = names + entry.st_name;
        size_t length = strchrnul(name, '@') - name;
        if (!length)
            continue;
        if (image->kind == KIND_OBJECT)
            entry.st_value += elf_section_address(elf, elf_section_header(elf, entry.st_shndx));
        bool is_old = (name[length] && name[length + 1] != '@') ||
                      BYTES_ELEMENT(uint16_t, table.versions, i) & VERSION_HIDDEN;
        if (name[length])
            name = image_keep_text(image, name, length, "");
        symbol_list_add(list, (Symbol){.name = name,
                                       .address = entry.st_value,
                                       .size = entry.st_size,
                                       .is_dynamic = is_dynamic,
                                       .is_local = binding == STB_LOCAL,
                                       .is_weak = binding == STB_WEAK,
                                       .is_old_version = is_old,
                                       .is_label = is_label,
                                       .is_resolver = type == STT_GNU_IFUNC});
    }
}

typedef struct {
    const ElfFile *elf;
    ElfSymbols symbols;
    Table names; /* from a GOT slot to the name of the function that it is for */
} Imports;

static void note_import(ElfRelocation relocation, void *data) {
    _Static_assert(R_386_JMP_SLOT == R_X86_64_JUMP_SLOT && R_386_GLOB_DAT == R_X86_64_GLOB_DAT,
                   "one test serves both word sizes");
    if (relocation.type != R_X86_64_JUMP_SLOT && relocation.type != R_X86_64_GLOB_DAT)
        return;
    Imports *imports = data;
    Elf64_Sym symbol = elf_symbol(imports->elf, &imports->symbols, relocation.symbol);
    const char *name = bytes_text(imports->symbols.names, symbol.st_name);
    if (*name)
        table_set(&imports->names, relocation.address, (void *)name);
}

/* The GOT slot of a stub that starts with `[endbr] [bnd] jmp *slot`, or 0. */
static uint64_t slot_of_stub(const ElfFile *elf, Bytes code, uint64_t address) {
    enum {
        ENDBR32 = 0xfb1e0ff3,
        ENDBR64 = 0xfa1e0ff3,
        BND = 0xf2,
        JUMP_THROUGH_ADDRESS = 0x25ff, /* relative to rip in 64-bit code */
        JUMP_THROUGH_EBX = 0xa3ff,
        JUMP_BYTES = 6,
    };
    uint32_t start = BYTES_READ(uint32_t, code, 0);
    size_t at = start == ENDBR32 || start == ENDBR64 ? sizeof start : 0;
    at += BYTES_READ(uint8_t, code, at) == BND;
    uint16_t opcode = BYTES_READ(uint16_t, code, at);
    int32_t displacement = BYTES_READ(int32_t, code, at + sizeof opcode);
    if (opcode == JUMP_THROUGH_ADDRESS)
        return elf->word_size == 8 ? address + at + JUMP_BYTES + displacement
                                   : (uint32_t)displacement;
    if (opcode == JUMP_THROUGH_EBX && elf->word_size == 4)
        return (uint32_t)(elf_dynamic(elf, DT_PLTGOT) + displacement);
    return 0;
}

/* Stubs have 16 bytes, but only 8 in a section where the jump is all there is to them. */
static void add_stubs(Image *image, const Imports *imports, const char *section_name,
                      SymbolList *list) {
    const ElfFile *elf = imports->elf;
    Elf64_Shdr section = elf_section_named(elf, section_name);
    Bytes code = elf_section_bytes(elf, section);
    size_t size = section.sh_entsize == 8 ? 8 : 16;
    for (size_t at = 0; at + size <= code.size; at += size) {
        uint64_t address = section.sh_addr + at;
        const char *name =
            table_get(&imports->names, slot_of_stub(elf, bytes_part(code, at, size), address));
        if (name)
            symbol_list_add(list,
                            (Symbol){.name = image_keep_text(image, name, strlen(name), "@plt"),
                                     .address = address,
                                     .size = size,
                                     .is_generated = true});
    }
}

void elf_read_symbols(Image *image, SymbolList *list) {
    ElfFile elf = elf_file(image->file.bytes);
    ElfFile unstripped = elf_all_symbols(&elf).count ? elf : elf_debug_file(image);
    add_table(image, &unstripped, elf_all_symbols(&unstripped), false, list);

    Imports imports = {.elf = &elf, .symbols = elf_dynamic_symbols(&elf)};
    add_table(image, &elf, imports.symbols, true, list);
    elf_each_relocation(&elf, note_import, &imports);
    add_stubs(image, &imports, ".plt", list);
    add_stubs(image, &imports, ".plt.sec", list);
    add_stubs(image, &imports, ".plt.got", list);
    table_free(&imports.names);
}
