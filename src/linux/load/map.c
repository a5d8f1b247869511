/* Maps an ELF file's segments as the kernel's exec does. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "base/fail.h"
#include "linux/i386/i386.h"
#include "linux/load/load.h"
#include "linux/process.h"

typedef struct {
    const ElfFile *file;
    const char *path;
    GuestAddress bias;
    GuestAddress owned_end;  /* up to here the range is ours to overwrite */
    GuestAddress filled_end; /* end of the segments mapped so far */
} Mapper;

static int protection_of(const Elf64_Phdr *segment) {
    return (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

static _Noreturn void fail_to_map(const Mapper *mapper, GuestAddress start) {
    if (errno == EEXIST)
        fail(EXIT_HATPIN_FAILED,
             "%s needs address %#lx, which hatpin itself is using; link it "
             "elsewhere or as a position-independent program",
             mapper->path, start);
    fail(EXIT_NOT_EXECUTABLE,
         "cannot map %s at %#lx: %m; check its segments with readelf -l and "
         "the limits with ulimit -a",
         mapper->path, start);
}

/* Takes the whole span of a position-independent file, so that its segments fit side by side. */
static void reserve_span(Mapper *mapper, GuestAddress place) {
    uint64_t low = UINT64_MAX, high = 0, alignment = PAGE_BYTES;
    for (size_t i = 0; i < mapper->file->header.e_phnum; i++) {
        const Elf64_Phdr *segment = &mapper->file->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        low = MIN(low, align_down(segment->p_vaddr, PAGE_BYTES));
        high = MAX(high, align_up(segment->p_vaddr + segment->p_memsz, PAGE_BYTES));
        if (powerof2(segment->p_align))
            alignment = MAX(alignment, segment->p_align);
    }
    size_t size = high - low + alignment - PAGE_BYTES;
    long span = mapper->file->word_size == 8
                    ? RAW_SYSCALL(SYS_mmap, place, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1)
                : size > UINT32_MAX ? -ENOMEM
                                    : low_map(place, size, PROT_NONE, 0);
    if (syscall_failed(span)) {
        errno = (int)-span;
        fail_to_map(mapper, place);
    }
    mapper->filled_end = (GuestAddress)span;
    mapper->owned_end = mapper->filled_end + size;
    mapper->bias = align_up(mapper->filled_end, alignment) - low;
}

static void release_span_up_to(Mapper *mapper, GuestAddress end) {
    end = MIN(end, mapper->owned_end);
    if (end > mapper->filled_end)
        munmap(guest_pointer(mapper->filled_end), end - mapper->filled_end);
}

static void map_pages(Mapper *mapper, GuestAddress start, GuestAddress end, int protection,
                      int descriptor, uint64_t offset) {
    release_span_up_to(mapper, start);
    int flags = MAP_PRIVATE | (descriptor < 0 ? MAP_ANONYMOUS : 0) |
                (start < mapper->owned_end ? MAP_FIXED : MAP_FIXED_NOREPLACE);
    if (mmap(guest_pointer(start), end - start, protection, flags, descriptor, (off_t)offset) !=
        guest_pointer(start))
        fail_to_map(mapper, start);
    mapper->filled_end = MAX(mapper->filled_end, end);
    mapper->owned_end = MAX(mapper->owned_end, end);
    if (protection & PROT_EXEC)
        memory_note_code(start, end, protection);
}

static void map_segment(Mapper *mapper, const Elf64_Phdr *segment) {
    int protection = protection_of(segment);
    GuestAddress start = mapper->bias + segment->p_vaddr, file_end = start + segment->p_filesz;
    GuestAddress zeros = align_down(start, PAGE_BYTES);
    if (segment->p_filesz) {
        zeros = align_up(file_end, PAGE_BYTES);
        map_pages(mapper, align_down(start, PAGE_BYTES), zeros, protection,
                  mapper->file->descriptor, align_down(segment->p_offset, PAGE_BYTES));
        if (segment->p_memsz > segment->p_filesz && protection & PROT_WRITE)
            memset(guest_pointer(file_end), 0, zeros - file_end);
    }
    /* The kernel makes these pages as it makes the heap's, so they are always writable. */
    GuestAddress end = align_up(start + segment->p_memsz, PAGE_BYTES);
    if (segment->p_memsz && end > zeros)
        map_pages(mapper, zeros, end, protection | PROT_READ | PROT_WRITE, -1, 0);
}

static void record_segment(MappedElf *mapped, const Elf64_Phdr *segment, uint64_t table_offset) {
    GuestAddress start = mapped->bias + segment->p_vaddr, file_end = start + segment->p_filesz;
    if (table_offset - segment->p_offset < segment->p_filesz)
        mapped->segment_table = start + table_offset - segment->p_offset;
    if (segment->p_flags & PF_X) {
        mapped->code_start = MIN(mapped->code_start, start);
        mapped->code_end = MAX(mapped->code_end, file_end);
    }
    mapped->data_start = MAX(mapped->data_start, start);
    mapped->data_end = MAX(mapped->data_end, file_end);
    mapped->end = MAX(mapped->end, start + segment->p_memsz);
}

MappedElf elf_map(const ElfFile *file, const char *path, GuestAddress place) {
    Mapper mapper = {.file = file, .path = path};
    if (file->header.e_type == ET_DYN)
        reserve_span(&mapper, place);
    MappedElf mapped = {.bias = mapper.bias,
                        .entry = mapper.bias + file->header.e_entry,
                        .segment_table = mapper.bias,
                        .code_start = UINT64_MAX};
    for (size_t i = 0; i < file->header.e_phnum; i++) {
        if (file->segments[i].p_type != PT_LOAD)
            continue;
        map_segment(&mapper, &file->segments[i]);
        record_segment(&mapped, &file->segments[i], file->header.e_phoff);
    }
    release_span_up_to(&mapper, mapper.owned_end);
    return mapped;
}
