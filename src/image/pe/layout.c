/* A PE file's place in memory, its sections and its relocations. */
#include <sys/mman.h>

#include "image/pe/pe_file.h"

/* Wine maps the headers by themselves and with all permissions, as no reader of the file would. */
static bool is_start_of_load(int descriptor, uint64_t size, int protection) {
    if (protection != (PROT_READ | PROT_WRITE | PROT_EXEC))
        return false;
    FileCopy file = file_copy_of_descriptor(descriptor);
    PeFile pe = pe_file(file.bytes);
    file_copy_release(&file);
    return pe.word_size && size <= align_up(pe.header_size, PAGE_BYTES);
}

/* The whole image is one reservation, so it is one segment. */
static bool read_layout(Image *image) {
    PeFile pe = pe_file(image->file.bytes);
    Span span = {pe.base, pe.base + align_up(pe.size, PAGE_BYTES)};
    if (!pe.word_size || span.end <= span.start)
        return false;
    image->kind = pe.is_dll ? KIND_MOVABLE : KIND_FIXED;
    image->word_size = pe.word_size;
    image->needs_loader = true;
    image->entry = pe.base + pe.entry;
    image->segments = ARENA_NEW(&image->arena, ImageSegment, 1);
    image->segments[0] = (ImageSegment){span, 0, pe.header_size, PROT_READ};
    image->segment_count = 1;
    return true;
}

/* The mark for shadow stacks is among the debug records. Windows has none for branch tracking. */
static bool has_feature(const Image *image, ImageFeature feature) {
    typedef struct {
        uint32_t flags, time, version, type, size, rva, file_offset;
    } Record;
    enum { MORE_DLL_FLAGS = 20, CET_COMPATIBLE = 1 };
    PeFile pe = pe_file(image->file.bytes);
    Bytes records = pe_directory_bytes(&pe, PE_DEBUG);
    for (size_t i = 0; feature == FEATURE_SHADOW_STACK && i < records.size / sizeof(Record); i++) {
        Record record = BYTES_ELEMENT(Record, records, i);
        if (record.type == MORE_DLL_FLAGS)
            return BYTES_READ(uint32_t, pe.bytes, record.file_offset) & CET_COMPATIBLE;
    }
    return false;
}

static SectionKind kind_of(const Section *section) {
    static const struct {
        const char *start;
        SectionKind kind;
    } names[] = {{".idata", SECTION_IMPORTS},    {".edata", SECTION_EXPORTS},
                 {".pdata", SECTION_UNWIND},     {".xdata", SECTION_UNWIND},
                 {".eh_fram", SECTION_UNWIND},   {".debug", SECTION_DEBUG},
                 {".reloc", SECTION_RELOCATIONS}};
    if (section->is_executable)
        return SECTION_CODE;
    if (!section->is_in_file)
        return SECTION_ZEROS;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strncmp(section->name, names[i].start, strlen(names[i].start)) == 0)
            return names[i].kind;
    return SECTION_DATA;
}

/* As for objdump, the size leaves out the zeros behind what the file holds, so that a tool may read
 * that many bytes of the file. */
static Section read_section(Image *image, const PeFile *pe, size_t index) {
    PeSection header = pe_section(pe, index);
    Bytes name = pe_section_name(pe, index);
    Section section = {.file_index = index + 1,
                       .name = image_keep_text(image, (const char *)name.at, name.size, ""),
                       .is_mapped = true,
                       .is_writable = header.flags & PE_SECTION_WRITE,
                       .is_executable = header.flags & PE_SECTION_EXECUTE,
                       .is_in_file = header.file_size,
                       .address = pe->base + header.rva,
                       .size = header.file_size ? header.file_size : header.memory_size,
                       .file_offset = header.file_offset,
                       .alignment = pe->alignment};
    section.kind = kind_of(&section);
    return section;
}

static void read_sections(Image *image) {
    PeFile pe = pe_file(image->file.bytes);
    image->section_count = pe.section_count;
    image->sections = ARENA_NEW(&image->arena, Section, pe.section_count);
    for (size_t i = 0; i < pe.section_count; i++)
        image->sections[i] = read_section(image, &pe, i);
}

static Bytes elf_with_lines(Image *image) {
    PeFile pe = pe_file(image->file.bytes);
    bool has_lines = pe_section_bytes(&pe, pe_section_named(&pe, ".debug_line")).size;
    return has_lines ? pe_dwarf_as_elf(image) : (Bytes){0};
}

/* A block is the rva of a page, its own size, and a 16-bit entry for each address in the page. */
static void relocate_section(const PeFile *pe, PeSection section, uint64_t bias) {
    enum { HEADER_BYTES = 8, ADD_32_BITS = 3, ADD_64_BITS = 10 };
    Bytes code = pe_section_bytes(pe, section), blocks = pe_directory_bytes(pe, PE_RELOCATIONS);
    for (Bytes block; (block = bytes_part(blocks, 0, BYTES_ELEMENT(uint32_t, blocks, 1))).size;) {
        uint64_t page = (uint64_t)BYTES_ELEMENT(uint32_t, block, 0) - section.rva;
        for (size_t at = HEADER_BYTES; at < block.size; at += sizeof(uint16_t)) {
            uint16_t entry = BYTES_READ(uint16_t, block, at), type = entry >> 12;
            size_t size = type == ADD_32_BITS ? 4 : type == ADD_64_BITS ? 8 : 0;
            Bytes place = bytes_part(code, page + entry % PAGE_BYTES, size);
            if (!place.size)
                continue;
            uint64_t value = 0;
            memcpy(&value, place.at, size);
            value += bias;
            memcpy((void *)place.at, &value, size);
        }
        blocks = bytes_from(blocks, block.size);
    }
}

/* A routine's instructions are read from the copy, and here they hold absolute addresses. */
static void relocate(Image *image) {
    PeFile pe = pe_file(image->file.bytes);
    for (size_t i = 0; i < pe.section_count; i++)
        if (pe_section(&pe, i).flags & PE_SECTION_EXECUTE)
            relocate_section(&pe, pe_section(&pe, i), image->bias);
}

const ImageFormat pe_format = {.is_start_of_load = is_start_of_load,
                               .read_layout = read_layout,
                               .has_feature = has_feature,
                               .read_sections = read_sections,
                               .read_symbols = pe_read_symbols,
                               .function_around = pe_function_around,
                               .elf_with_lines = elf_with_lines,
                               .frame_rule = pe_frame_rule,
                               .relocate = relocate,
                               .forwarded_export = pe_forwarded_export};
