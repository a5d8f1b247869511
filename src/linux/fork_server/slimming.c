/* A fork pays for each mapping, and for each page in a mapping that has any private one. A child
 * pays far more for each fault. This arranges the libraries of engine and tool to suit. */
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "core/cache.h"
#include "linux/fork_server/fork_server.h"
#include "linux/syscall.h"

enum { FAULT_AROUND_BYTES = 64 << 10, PAGEMAP_IS_FILE_BIT = 61 };

/* Libc is large, has a few patched pages, and is hardly used between two forks. */
static void drop_clean_pages(long pagemap, uintptr_t start, uintptr_t end) {
    uint64_t entries[512] = {0};
    for (uintptr_t page = start; page < end;) {
        long size = RAW_SYSCALL(SYS_pread64, pagemap, entries, sizeof entries,
                                page / PAGE_BYTES * sizeof *entries);
        if (size != sizeof entries)
            return;
        for (size_t i = 0; i < COUNT_OF(entries) && page < end; i++, page += PAGE_BYTES)
            if (entries[i] >> PAGEMAP_IS_FILE_BIT & 1)
                RAW_SYSCALL(SYS_madvise, page, PAGE_BYTES, MADV_DONTNEED);
    }
}

/* Code and constants become one mapping, once all of it has been writable. Code that each child
 * runs gets a private page, so that children inherit its page tables. */
static void join_read_only(long pagemap, uintptr_t start, uintptr_t end) {
    if (RAW_SYSCALL(SYS_mprotect, start, end - start, PROT_READ | PROT_WRITE | PROT_EXEC))
        return;
    bool is_engine = (uintptr_t)join_read_only - start < end - start;
    if (is_engine || end - start <= FAULT_AROUND_BYTES)
        RAW_SYSCALL(SYS_madvise, start, PAGE_BYTES, MADV_POPULATE_WRITE);
    else
        drop_clean_pages(pagemap, start, end);
    RAW_SYSCALL(SYS_mprotect, start, end - start, PROT_READ | PROT_EXEC);
}

static int slim_library(struct dl_phdr_info *library, size_t size, void *pagemap) {
    (void)size;
    uintptr_t start = 0, end = 0;
    bool is_past_data = false;
    for (const Elf64_Phdr *segment = library->dlpi_phdr;
         segment < library->dlpi_phdr + library->dlpi_phnum; segment++) {
        uintptr_t address = library->dlpi_addr + segment->p_vaddr;
        uintptr_t first = align_down(address, PAGE_BYTES), limit = address + segment->p_memsz;
        is_past_data |= segment->p_type == PT_LOAD && segment->p_flags & PF_W;
        if (segment->p_type == PT_LOAD && !is_past_data) {
            start = start ? start : first;
            end = align_up(limit, PAGE_BYTES);
        }
        /* Sealing it guards nothing beside a writable code cache, and splits a mapping. */
        if (segment->p_type == PT_GNU_RELRO)
            RAW_SYSCALL(SYS_mprotect, first, limit - first, PROT_READ | PROT_WRITE);
    }
    if (start && start != getauxval(AT_SYSINFO_EHDR))
        join_read_only(*(long *)pagemap, start, end);
    return 0;
}

void slim_for_forks(void) {
    long pagemap = RAW_SYSCALL(SYS_open, "/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    dl_iterate_phdr(slim_library, &pagemap);
    RAW_SYSCALL(SYS_close, pagemap);
}

/* A write while a child lives breaks a huge page up into 512 that every later fork has to copy. */
void slim_cache(void) {
    enum { ADVICE_COLLAPSE = 25, HUGE_PAGE_BYTES = 2 << 20 };
    const Generation *generation = cache_newest();
    RAW_SYSCALL(SYS_madvise, cache_base(generation), align_up(generation->used, HUGE_PAGE_BYTES),
                ADVICE_COLLAPSE);
}
