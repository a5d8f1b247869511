/* An ELF file's segments, sections and notes. */
#include <sys/mman.h>
#include <unistd.h>

#include "image/elf/elf_file.h"

enum { LARGEST_VDSO_BYTES = 1 << 20 };

static bool is_start_of_load(int descriptor, uint64_t size, int protection) {
    (void)size, (void)protection;
    uint8_t header[sizeof(Elf64_Ehdr)];
    if (pread(descriptor, header, sizeof header, 0) != sizeof header)
        return false;
    uint16_t type = elf_file((Bytes){header, sizeof header}).header.e_type;
    return type == ET_DYN || type == ET_EXEC;
}

/* The section headers come last, where there are any. */
Bytes format_file_in_memory(GuestAddress start) {
    ElfFile elf = elf_file((Bytes){guest_pointer(start), PAGE_BYTES});
    Elf64_Phdr segment = elf_segment_of_type(&elf, PT_LOAD);
    uint64_t size = elf.header.e_shoff + elf.header.e_shnum * elf.header.e_shentsize;
    if (size < segment.p_filesz)
        size = segment.p_filesz;
    return (Bytes){elf.bytes.at, size <= LARGEST_VDSO_BYTES ? size : 0};
}

static int protection_of(uint32_t flags) {
    return (flags & PF_R ? PROT_READ : 0) | (flags & PF_W ? PROT_WRITE : 0) |
           (flags & PF_X ? PROT_EXEC : 0);
}

static bool read_layout(Image *image) {
    ElfFile elf = elf_file(image->file.bytes);
    uint16_t type = elf.header.e_type;
    image->kind = type == ET_EXEC ? KIND_FIXED : type == ET_DYN ? KIND_MOVABLE : KIND_OBJECT;
    image->word_size = elf.word_size;
    image->entry = elf.header.e_entry;
    image->needs_loader = elf_segment_of_type(&elf, PT_INTERP).p_type == PT_INTERP;
    if (image->kind == KIND_OBJECT)
        return type == ET_REL;

    image->segments = ARENA_NEW(&image->arena, ImageSegment, elf.segment_count);
    uint64_t taken = 0;
    for (size_t i = 0; i < elf.segment_count; i++) {
        Elf64_Phdr segment = elf_segment_header(&elf, i);
        Span span = {segment.p_vaddr, segment.p_vaddr + segment.p_memsz};
        if (segment.p_type != PT_LOAD || span.end <= span.start || span.end <= taken)
            continue;
        taken = span.end;
        image->segments[image->segment_count++] = (ImageSegment){
            span, segment.p_offset, segment.p_filesz, protection_of(segment.p_flags)};
    }
    return image->segment_count;
}

static bool has_feature(const Image *image, ImageFeature feature) {
    typedef struct {
        uint32_t type, size, bits;
    } Property;
    ElfFile elf = elf_file(image->file.bytes);
    Bytes properties = elf_note(&elf, NT_GNU_PROPERTY_TYPE_0);
    while (properties.size) {
        Property property = BYTES_READ(Property, properties, 0);
        if (property.type == GNU_PROPERTY_X86_FEATURE_1_AND)
            return property.bits &
                   (feature == FEATURE_SHADOW_STACK ? GNU_PROPERTY_X86_FEATURE_1_SHSTK
                                                    : GNU_PROPERTY_X86_FEATURE_1_IBT);
        properties = bytes_from(properties,
                                align_up(offsetof(Property, bits) + property.size, elf.word_size));
    }
    return false;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static SectionKind kind_of_contents(const Section *section) {
    if (section->is_executable)
        return SECTION_CODE;
    if (starts_with(section->name, ".got"))
        return SECTION_IMPORTS;
    if (starts_with(section->name, ".eh_frame"))
        return SECTION_UNWIND;
    if (starts_with(section->name, ".debug") || starts_with(section->name, ".zdebug"))
        return SECTION_DEBUG;
    return section->is_mapped ? SECTION_DATA : SECTION_COMMENT;
}

static SectionKind kind_of(const ElfFile *elf, Elf64_Shdr header, const Section *section) {
    switch (header.sh_type) {
    case SHT_PROGBITS:
    case SHT_INIT_ARRAY:
    case SHT_FINI_ARRAY:
    case SHT_PREINIT_ARRAY:
        return kind_of_contents(section);
    case SHT_NOBITS:
        return SECTION_ZEROS;
    case SHT_REL:
    case SHT_RELA:
    case SHT_RELR:
        return SECTION_RELOCATIONS;
    case SHT_DYNAMIC:
        return SECTION_LINKING;
    case SHT_HASH:
    case SHT_GNU_HASH:
        return SECTION_HASH;
    case SHT_X86_64_UNWIND:
        return SECTION_UNWIND;
    case SHT_SYMTAB:
        return SECTION_SYMBOLS;
    case SHT_DYNSYM:
        return SECTION_EXPORTS;
    case SHT_STRTAB:
        if (elf_section_bytes(elf, header).at == elf->section_names.at)
            return SECTION_SECTION_NAMES;
        return section->is_mapped ? SECTION_EXPORT_NAMES : SECTION_SYMBOL_NAMES;
    case SHT_NOTE:
        return SECTION_COMMENT;
    default:
        if (header.sh_type >= SHT_LOOS && header.sh_type <= SHT_HIOS)
            return SECTION_SYSTEM;
        return header.sh_type >= SHT_LOPROC && header.sh_type <= SHT_HIPROC ? SECTION_PROCESSOR
                                                                            : SECTION_OTHER;
    }
}

static Section read_section(Image *image, const ElfFile *elf, size_t index) {
    Elf64_Shdr header = elf_section_header(elf, index);
    const char *name = bytes_text(elf->section_names, header.sh_name);
    Section section = {.file_index = index,
                       .name = image_keep_text(image, name, strlen(name), ""),
                       .is_mapped = header.sh_flags & SHF_ALLOC,
                       .is_writable = header.sh_flags & SHF_WRITE,
                       .is_in_file = header.sh_type != SHT_NOBITS,
                       .address = elf_section_address(elf, header),
                       .size = header.sh_size,
                       .file_offset = header.sh_offset,
                       .alignment = header.sh_addralign};
    section.is_executable = section.is_mapped && header.sh_flags & SHF_EXECINSTR;
    section.kind = kind_of(elf, header, &section);
    return section;
}

static Section section_for_segment(const ImageSegment *segment) {
    bool is_code = segment->protection & PROT_EXEC, is_writable = segment->protection & PROT_WRITE;
    return (Section){.name = is_code       ? ".text"
                             : is_writable ? ".data"
                                           : ".rodata",
                     .kind = is_code ? SECTION_CODE : SECTION_DATA,
                     .is_mapped = true,
                     .is_writable = is_writable,
                     .is_executable = is_code,
                     .is_in_file = true,
                     .address = segment->span.start,
                     .size = segment->file_size,
                     .file_offset = segment->file_offset,
                     .alignment = PAGE_BYTES};
}

/* In a file without section headers, the segments stand in for them. */
static void read_sections(Image *image) {
    ElfFile elf = elf_file(image->file.bytes);
    bool has_headers = elf.section_count > 1;
    image->section_count = has_headers ? elf.section_count - 1 : image->segment_count;
    image->sections = ARENA_NEW(&image->arena, Section, image->section_count);
    for (size_t i = 0; i < image->section_count; i++)
        image->sections[i] = has_headers ? read_section(image, &elf, i + 1)
                                         : section_for_segment(&image->segments[i]);
}

static bool frame_rule(Image *image, uint64_t address, FrameRule *rule) {
    return eh_frame_rule(image, image->file.bytes, address, rule);
}

const ImageFormat elf_format = {.is_start_of_load = is_start_of_load,
                                .read_layout = read_layout,
                                .has_feature = has_feature,
                                .read_sections = read_sections,
                                .read_symbols = elf_read_symbols,
                                .run_resolvers = elf_run_resolvers,
                                .function_around = elf_function_around,
                                .elf_with_lines = elf_with_lines,
                                .frame_rule = frame_rule};
