/* Learns from the kernel's list of mappings what a launch would have seen being loaded. That list
 * serves for any loader, or none, and is sound even in the middle of a dlopen. */
#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "core/code_map.h"
#include "core/engine.h"
#include "host/host.h"
#include "image/elf/elf_file.h"
#include "image/pe/pe_file.h"
#include "linux/attach/attach.h"
#include "linux/attach/maps.h"
#include "linux/i386/i386.h"
#include "linux/identity/identity.h"
#include "linux/restartable.h"

static uint64_t auxv_value(uint64_t type) {
    const uint64_t *pair = attachment->auxv;
    while (pair[0] && pair[0] != type)
        pair += 2;
    return pair[0] ? pair[1] : 0;
}

static const Mapping *mapping_at(const Maps *maps, GuestAddress address) {
    FOR_EACH_MAPPING(mapping, maps) {
        if (address >= mapping->start && address < mapping->end)
            return mapping;
    }
    return NULL;
}

/* A file is loaded, and not just mapped to be read, if its code is in place and executable. */
static bool find_bias(const Maps *maps, const Mapping *head, GuestAddress *bias) {
    uint8_t headers[PAGE_BYTES];
    if (head->offset || head->path[0] != '/' || head->is_shared ||
        !guest_read(headers, head->start, sizeof headers))
        return false;
    ElfFile file = elf_file((Bytes){headers, sizeof headers});
    for (size_t i = 0, loads = 0; file.word_size == engine_word_size() && i < file.segment_count;
         i++) {
        Elf64_Phdr segment = elf_segment_header(&file, i);
        if (segment.p_type != PT_LOAD)
            continue;
        if (!loads++)
            *bias = head->start + segment.p_offset - segment.p_vaddr;
        const Mapping *code =
            segment.p_flags & PF_X ? mapping_at(maps, *bias + segment.p_vaddr) : NULL;
        if (code && code->is_executable && code->inode == head->inode &&
            code->offset + *bias + segment.p_vaddr - code->start == segment.p_offset)
            return true;
    }
    return false;
}

/* Wine maps at least the headers, and may have read the code into memory of its own. */
static bool find_pe_bias(const Maps *maps, const Mapping *head, GuestAddress *bias) {
    char mark[2];
    if (head->offset || head->path[0] != '/' || head->is_shared || head->is_deleted ||
        !guest_read(mark, head->start, sizeof mark) || memcmp(mark, "MZ", sizeof mark) != 0)
        return false;
    FileCopy file = file_copy_of_path(head->path);
    PeFile pe = pe_file(file.bytes);
    bool is_loaded = false;
    for (size_t i = 0; pe.word_size == engine_word_size() && i < pe.section_count; i++) {
        PeSection section = pe_section(&pe, i);
        const Mapping *code = mapping_at(maps, head->start + section.rva);
        is_loaded |= section.flags & PE_SECTION_EXECUTE && code && code->is_executable;
    }
    file_copy_release(&file);
    *bias = head->start - pe.base;
    return is_loaded;
}

static const char *path_of_image(const Mapping *head) {
    if (!head->is_deleted)
        return must_have(strdup(head->path));
    if (hooks.program_loaded)
        warn_user("%s was deleted or replaced after it was loaded, so the tool gets no image of "
                  "it; restart the program if it needs one",
                  head->path);
    return NULL;
}

static void note_program(const Mapping *head, GuestAddress bias, LoadedProgram *loaded) {
    const char *file = head->is_deleted ? "/proc/thread-self/exe" : head->path;
    int descriptor = open(file, O_RDONLY | O_CLOEXEC);
    const char *path = descriptor < 0 ? NULL : exe_link_adopt(descriptor, file);
    loaded->program = (LoadedFile){path ? must_have(strdup(path)) : NULL, bias};
}

static void note_code(const Mapping *mapping) {
    if (mapping->is_executable || mapping->is_shared)
        code_map_set(mapping->start, mapping->end,
                     (mapping->is_executable ? CODE_EXECUTABLE : 0) |
                         (mapping->is_writable ? CODE_WRITABLE : 0) |
                         (mapping->is_shared ? CODE_SHARED : 0));
}

/* A program that hatpin once launched still has the vDSO that it got then. */
static GuestAddress find_vdso(const Maps *maps) {
    const Mapping *vdso = mapping_at(maps, auxv_value(AT_SYSINFO_EHDR));
    if (!vdso || !vdso->is_executable || host_memory_is_noted(vdso->start))
        return 0;
    if (engine_word_size() == 4)
        i386_vdso_adopt(auxv_value(AT_SYSINFO_EHDR), strcmp(vdso->path, "[vdso]") != 0);
    return auxv_value(AT_SYSINFO_EHDR);
}

void attach_survey(LoadedProgram *loaded) {
    const GuestAddress first_kernel_address = (GuestAddress)1 << 63;
    Maps maps = maps_read("/proc/thread-self/maps");
    LoadedFile *libraries = must_have(calloc(maps.count + 1, sizeof *libraries));
    *loaded = (LoadedProgram){.vdso = find_vdso(&maps),
                              .libraries = libraries,
                              .entry = auxv_value(AT_ENTRY),
                              .auxv = attachment->auxv,
                              .word_size = engine_word_size()};
    const Mapping *program = mapping_at(&maps, auxv_value(AT_PHDR));
    /* Downwards, since that is the order in which libraries are loaded. */
    for (size_t i = maps.count; i--;) {
        const Mapping *mapping = &maps.items[i];
        GuestAddress bias = 0;
        if (mapping->start >= first_kernel_address || host_memory_is_noted(mapping->start))
            continue;
        note_code(mapping);
        if (!find_bias(&maps, mapping, &bias) && !find_pe_bias(&maps, mapping, &bias))
            continue;
        LoadedFile *file = &loaded->program;
        if (program && mapping->inode == program->inode && !strcmp(mapping->path, program->path)) {
            note_program(mapping, bias, loaded);
        } else {
            bool is_loader = mapping->start == auxv_value(AT_BASE);
            file = is_loader ? &loaded->interpreter : &libraries[loaded->library_count++];
            *file = (LoadedFile){path_of_image(mapping), bias};
        }
        if (file->path)
            rseq_note_file(file);
    }
    maps_free(&maps);
}
