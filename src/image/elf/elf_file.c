#include "image/elf/elf_file.h"

#define SIZE_OF(elf, Type) ((elf)->word_size == 8 ? sizeof(Elf64_##Type) : sizeof(Elf32_##Type))

static int word_size_of(Bytes bytes) {
    Elf32_Ehdr header = BYTES_READ(Elf32_Ehdr, bytes, 0);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return 0;
    if (header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_machine == EM_X86_64)
        return 8;
    return header.e_ident[EI_CLASS] == ELFCLASS32 && header.e_machine == EM_386 ? 4 : 0;
}

static Elf64_Ehdr header_of(const ElfFile *elf) {
    if (elf->word_size == 8)
        return BYTES_READ(Elf64_Ehdr, elf->bytes, 0);
    Elf32_Ehdr narrow = BYTES_READ(Elf32_Ehdr, elf->bytes, 0);
    return (Elf64_Ehdr){.e_type = narrow.e_type,
                        .e_entry = narrow.e_entry,
                        .e_phoff = narrow.e_phoff,
                        .e_shoff = narrow.e_shoff,
                        .e_phnum = narrow.e_phnum,
                        .e_shentsize = narrow.e_shentsize,
                        .e_shnum = narrow.e_shnum,
                        .e_shstrndx = narrow.e_shstrndx};
}

/* Numbers too large for the header are kept in section 0. */
static void find_sections(ElfFile *elf) {
    const Elf64_Ehdr *header = &elf->header;
    if (!header->e_shoff || header->e_shentsize != SIZE_OF(elf, Shdr))
        return;
    elf->sections = bytes_from(elf->bytes, header->e_shoff);
    Elf64_Shdr first = elf_section_header(elf, 0);
    uint64_t count = header->e_shnum ? header->e_shnum : first.sh_size;
    if (count > elf->sections.size / SIZE_OF(elf, Shdr))
        count = 0;
    elf->section_count = count;
    elf->sections.size = count * SIZE_OF(elf, Shdr);
    size_t names = header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx;
    elf->section_names = elf_section_bytes(elf, elf_section_header(elf, names));
}

ElfFile elf_file(Bytes bytes) {
    ElfFile elf = {.bytes = bytes, .word_size = word_size_of(bytes)};
    if (!elf.word_size)
        return elf;
    elf.header = header_of(&elf);
    elf.segments = bytes_part(bytes, elf.header.e_phoff, elf.header.e_phnum * SIZE_OF(&elf, Phdr));
    elf.segment_count = elf.segments.size / SIZE_OF(&elf, Phdr);
    find_sections(&elf);
    return elf;
}

Elf64_Phdr elf_segment_header(const ElfFile *elf, size_t index) {
    if (elf->word_size == 8)
        return BYTES_ELEMENT(Elf64_Phdr, elf->segments, index);
    Elf32_Phdr narrow = BYTES_ELEMENT(Elf32_Phdr, elf->segments, index);
    return (Elf64_Phdr){narrow.p_type,  narrow.p_flags,  narrow.p_offset, narrow.p_vaddr,
                        narrow.p_paddr, narrow.p_filesz, narrow.p_memsz,  narrow.p_align};
}

Elf64_Phdr elf_segment_of_type(const ElfFile *elf, uint32_t type) {
    for (size_t i = 0; i < elf->segment_count; i++)
        if (elf_segment_header(elf, i).p_type == type)
            return elf_segment_header(elf, i);
    return (Elf64_Phdr){0};
}

static Bytes segment_bytes(const ElfFile *elf, Elf64_Phdr segment) {
    return bytes_part(elf->bytes, segment.p_offset, segment.p_filesz);
}

Bytes elf_bytes_at(const ElfFile *elf, uint64_t address) {
    for (size_t i = 0; address && i < elf->segment_count; i++) {
        Elf64_Phdr segment = elf_segment_header(elf, i);
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
            return bytes_from(segment_bytes(elf, segment), address - segment.p_vaddr);
    }
    return (Bytes){0};
}

Elf64_Shdr elf_section_header(const ElfFile *elf, size_t index) {
    if (elf->word_size == 8)
        return BYTES_ELEMENT(Elf64_Shdr, elf->sections, index);
    Elf32_Shdr narrow = BYTES_ELEMENT(Elf32_Shdr, elf->sections, index);
    return (Elf64_Shdr){narrow.sh_name,      narrow.sh_type,   narrow.sh_flags, narrow.sh_addr,
                        narrow.sh_offset,    narrow.sh_size,   narrow.sh_link,  narrow.sh_info,
                        narrow.sh_addralign, narrow.sh_entsize};
}

Elf64_Shdr elf_section_named(const ElfFile *elf, const char *name) {
    for (size_t i = 1; i < elf->section_count; i++)
        if (strcmp(bytes_text(elf->section_names, elf_section_header(elf, i).sh_name), name) == 0)
            return elf_section_header(elf, i);
    return (Elf64_Shdr){0};
}

Bytes elf_section_bytes(const ElfFile *elf, Elf64_Shdr section) {
    bool is_in_file = section.sh_type != SHT_NULL && section.sh_type != SHT_NOBITS;
    return bytes_part(elf->bytes, section.sh_offset, is_in_file ? section.sh_size : 0);
}

uint64_t elf_section_address(const ElfFile *elf, Elf64_Shdr section) {
    return elf->header.e_type == ET_REL ? section.sh_offset : section.sh_addr;
}

static void visit_notes(Bytes notes, uint64_t claimed_alignment, const char *owner, uint32_t type,
                        ElfNoteVisitor *visit, void *data) {
    uint64_t alignment = claimed_alignment == 8 ? 8 : 4;
    while (notes.size) {
        Elf64_Nhdr note = BYTES_READ(Elf64_Nhdr, notes, 0);
        uint64_t contents = align_up(sizeof note + note.n_namesz, alignment);
        if (note.n_type == type && strcmp(bytes_text(notes, sizeof note), owner) == 0)
            visit(bytes_part(notes, contents, note.n_descsz), data);
        notes = bytes_from(notes, align_up(contents + note.n_descsz, alignment));
    }
}

void elf_each_note(const ElfFile *elf, const char *owner, uint32_t type, ElfNoteVisitor *visit,
                   void *data) {
    for (size_t i = 0; i < elf->segment_count; i++) {
        Elf64_Phdr segment = elf_segment_header(elf, i);
        if (segment.p_type == PT_NOTE)
            visit_notes(segment_bytes(elf, segment), segment.p_align, owner, type, visit, data);
    }
}

static void keep_first(Bytes contents, void *data) {
    Bytes *found = data;
    if (!found->size)
        *found = contents;
}

/* A debug file's segments may no longer match its contents, so sections come first. */
Bytes elf_note(const ElfFile *elf, uint32_t type) {
    Bytes found = {0};
    for (size_t i = 0; !found.size && i < elf->section_count; i++) {
        Elf64_Shdr section = elf_section_header(elf, i);
        if (section.sh_type == SHT_NOTE)
            visit_notes(elf_section_bytes(elf, section), section.sh_addralign, ELF_NOTE_GNU, type,
                        keep_first, &found);
    }
    if (!found.size)
        elf_each_note(elf, ELF_NOTE_GNU, type, keep_first, &found);
    return found;
}

uint64_t elf_word(const ElfFile *elf, Bytes words, size_t index) {
    return elf->word_size == 8 ? BYTES_ELEMENT(uint64_t, words, index)
                               : BYTES_ELEMENT(uint32_t, words, index);
}

uint64_t elf_dynamic(const ElfFile *elf, int64_t tag) {
    Bytes pairs = segment_bytes(elf, elf_segment_of_type(elf, PT_DYNAMIC));
    for (size_t i = 0; elf_word(elf, pairs, i) != DT_NULL; i += 2)
        if (elf_word(elf, pairs, i) == (uint64_t)tag)
            return elf_word(elf, pairs, i + 1);
    return 0;
}

static Bytes dynamic_table(const ElfFile *elf, int64_t tag) {
    return elf_bytes_at(elf, elf_dynamic(elf, tag));
}

static Bytes sized_dynamic_table(const ElfFile *elf, int64_t tag, int64_t size_tag) {
    return bytes_part(dynamic_table(elf, tag), 0, elf_dynamic(elf, size_tag));
}

bool elf_needs_library(const ElfFile *elf, const char *name) {
    Bytes pairs = segment_bytes(elf, elf_segment_of_type(elf, PT_DYNAMIC));
    Bytes names = sized_dynamic_table(elf, DT_STRTAB, DT_STRSZ);
    for (size_t i = 0; elf_word(elf, pairs, i) != DT_NULL; i += 2)
        if (elf_word(elf, pairs, i) == DT_NEEDED &&
            strcmp(bytes_text(names, elf_word(elf, pairs, i + 1)), name) == 0)
            return true;
    return false;
}

typedef struct {
    size_t first_symbol;
    Bytes buckets, chains;
} GnuHash;

static GnuHash gnu_hash(const ElfFile *elf, Bytes table) {
    typedef struct {
        uint32_t bucket_count, first_symbol, filter_words, filter_shift;
    } Header;
    Header header = BYTES_READ(Header, table, 0);
    table = bytes_from(table, sizeof header + (uint64_t)header.filter_words * elf->word_size);
    Bytes buckets = bytes_part(table, 0, header.bucket_count * sizeof(uint32_t));
    return (GnuHash){header.first_symbol, buckets, bytes_from(table, buckets.size)};
}

static size_t end_of_chain(const GnuHash *hash, size_t symbol) {
    size_t link = symbol - hash->first_symbol;
    while (link < hash->chains.size / sizeof(uint32_t) &&
           BYTES_ELEMENT(uint32_t, hash->chains, link) % 2 == 0)
        link++;
    return hash->first_symbol + link + 1;
}

ElfSymbols elf_all_symbols(const ElfFile *elf) {
    ElfSymbols symbols = {0};
    for (size_t i = 0; !symbols.count && i < elf->section_count; i++) {
        Elf64_Shdr section = elf_section_header(elf, i);
        if (section.sh_type != SHT_SYMTAB)
            continue;
        symbols.entries = elf_section_bytes(elf, section);
        symbols.names = elf_section_bytes(elf, elf_section_header(elf, section.sh_link));
        symbols.count = symbols.entries.size / SIZE_OF(elf, Sym);
    }
    return symbols;
}

/* Only the hash table says how many there are. The GNU one ends with the chain of the last bucket
 * in use, whose last entry is odd. */
static size_t count_dynamic_symbols(const ElfFile *elf) {
    Bytes table = dynamic_table(elf, DT_GNU_HASH);
    if (!table.size)
        return BYTES_ELEMENT(uint32_t, dynamic_table(elf, DT_HASH), 1);
    GnuHash hash = gnu_hash(elf, table);
    size_t last = 0;
    for (size_t i = 0; i < hash.buckets.size / sizeof(uint32_t); i++)
        if (BYTES_ELEMENT(uint32_t, hash.buckets, i) > last)
            last = BYTES_ELEMENT(uint32_t, hash.buckets, i);
    return last < hash.first_symbol ? hash.first_symbol : end_of_chain(&hash, last);
}

ElfSymbolRange elf_exports_like(const ElfFile *elf, const char *name) {
    GnuHash hash = gnu_hash(elf, dynamic_table(elf, DT_GNU_HASH));
    if (!hash.buckets.size)
        return (ElfSymbolRange){1, count_dynamic_symbols(elf)};
    uint32_t value = 5381;
    for (; *name; name++)
        value = value * 33 + (uint8_t)*name;
    size_t first =
        BYTES_ELEMENT(uint32_t, hash.buckets, value % (hash.buckets.size / sizeof(uint32_t)));
    if (!first || first < hash.first_symbol)
        return (ElfSymbolRange){0, 0};
    return (ElfSymbolRange){first, end_of_chain(&hash, first)};
}

ElfSymbols elf_dynamic_symbols(const ElfFile *elf) {
    ElfSymbols symbols = {.entries = dynamic_table(elf, DT_SYMTAB),
                          .names = sized_dynamic_table(elf, DT_STRTAB, DT_STRSZ),
                          .versions = dynamic_table(elf, DT_VERSYM),
                          .count = count_dynamic_symbols(elf)};
    if (symbols.count > symbols.entries.size / SIZE_OF(elf, Sym))
        symbols.count = 0;
    return symbols;
}

Elf64_Sym elf_symbol(const ElfFile *elf, const ElfSymbols *symbols, size_t index) {
    if (elf->word_size == 8)
        return BYTES_ELEMENT(Elf64_Sym, symbols->entries, index);
    Elf32_Sym narrow = BYTES_ELEMENT(Elf32_Sym, symbols->entries, index);
    return (Elf64_Sym){narrow.st_name,  narrow.st_info,  narrow.st_other,
                       narrow.st_shndx, narrow.st_value, narrow.st_size};
}

/* x86-64 keeps addends in its tables, and i386 does not. */
static void visit_table(const ElfFile *elf, Bytes table, void (*visit)(ElfRelocation, void *),
                        void *data) {
    if (elf->word_size == 8) {
        for (size_t i = 0; i < table.size / sizeof(Elf64_Rela); i++) {
            Elf64_Rela entry = BYTES_ELEMENT(Elf64_Rela, table, i);
            visit((ElfRelocation){entry.r_offset, ELF64_R_TYPE(entry.r_info),
                                  ELF64_R_SYM(entry.r_info), entry.r_addend},
                  data);
        }
        return;
    }
    for (size_t i = 0; i < table.size / sizeof(Elf32_Rel); i++) {
        Elf32_Rel entry = BYTES_ELEMENT(Elf32_Rel, table, i);
        visit((ElfRelocation){entry.r_offset, ELF32_R_TYPE(entry.r_info), ELF32_R_SYM(entry.r_info),
                              0},
              data);
    }
}

void elf_each_relocation(const ElfFile *elf, void (*visit)(ElfRelocation relocation, void *data),
                         void *data) {
    Bytes for_data = elf->word_size == 8 ? sized_dynamic_table(elf, DT_RELA, DT_RELASZ)
                                         : sized_dynamic_table(elf, DT_REL, DT_RELSZ);
    visit_table(elf, for_data, visit, data);
    visit_table(elf, sized_dynamic_table(elf, DT_JMPREL, DT_PLTRELSZ), visit, data);
}
