/* Memory, waiting and names for the engine's own use. */
#include "core/system.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <linux/futex.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "host/host.h"
#include "linux/syscall.h"

enum { HUGE_PAGE_BYTES = 2 << 20 };

static void *map(size_t size, int protection) {
    long result = host_map_anywhere(size, protection);
    if (syscall_failed(result))
        return NULL;
    host_memory_note(result, size);
    return (void *)result;
}

/* One fault for a huge page costs less than those for half of its small ones. */
static void *map_huge(size_t size, int protection) {
    size = align_up(size, PAGE_BYTES);
    char *wide = map(size + HUGE_PAGE_BYTES, protection);
    if (!wide)
        return NULL;
    char *start = (char *)align_up((uintptr_t)wide, HUGE_PAGE_BYTES);
    if (start > wide)
        system_unmap(wide, start - wide);
    system_unmap(start + size, wide + HUGE_PAGE_BYTES - start);
    RAW_SYSCALL(SYS_madvise, start, size, MADV_HUGEPAGE);
    return start;
}

void *system_map_cache(size_t size) {
    return map_huge(size, PROT_READ | PROT_WRITE | PROT_EXEC);
}

void *system_map_data(size_t size) {
    return map(size, PROT_READ | PROT_WRITE);
}

void *system_map_dense_data(size_t size) {
    if (size >= HUGE_PAGE_BYTES)
        return map_huge(size, PROT_READ | PROT_WRITE);
    void *memory = system_map_data(size);
    if (memory)
        RAW_SYSCALL(SYS_madvise, memory, size, MADV_POPULATE_WRITE);
    return memory;
}

/* The tool's code runs on it, and may put the address of a local variable into an ADDRINT. */
void *system_map_stack(size_t size) {
    long stack = host_map(size, PROT_READ | PROT_WRITE);
    if (syscall_failed(stack))
        return NULL;
    host_memory_note(stack, size);
    RAW_SYSCALL(SYS_mprotect, stack, PAGE_BYTES, PROT_NONE);
    return guest_pointer(stack);
}

void system_unmap(void *memory, size_t size) {
    host_memory_forget((uintptr_t)memory, size);
    RAW_SYSCALL(SYS_munmap, memory, size);
}

void system_wait(uint32_t *word, uint32_t value, int milliseconds) {
    struct timespec limit = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    RAW_SYSCALL(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, milliseconds < 0 ? NULL : &limit);
}

void system_wake(uint32_t *word) {
    RAW_SYSCALL(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void system_exit(int status) {
    for (;;)
        RAW_SYSCALL(SYS_exit_group, status);
}

typedef struct {
    uint64_t address;
    bool is_loaded, is_writable;
} Probe;

static int probe_module(struct dl_phdr_info *module, size_t size, void *argument) {
    (void)size;
    Probe *probe = argument;
    bool sealed = false;
    for (const Elf64_Phdr *header = module->dlpi_phdr;
         header < module->dlpi_phdr + module->dlpi_phnum; header++) {
        if (probe->address - (module->dlpi_addr + header->p_vaddr) >= header->p_memsz)
            continue;
        sealed |= header->p_type == PT_GNU_RELRO;
        if (header->p_type == PT_LOAD)
            *probe = (Probe){probe->address, true, header->p_flags & PF_W};
    }
    probe->is_writable &= !sealed;
    return probe->is_loaded;
}

static Probe probe_address(uint64_t address) {
    Probe probe = {.address = address};
    dl_iterate_phdr(probe_module, &probe);
    return probe;
}

bool system_is_constant(uint64_t address) {
    Probe probe = probe_address(address);
    return probe.is_loaded && !probe.is_writable;
}

bool system_is_variable(uint64_t address) {
    return probe_address(address).is_writable;
}

void system_name_code(const void *address, char *name, size_t capacity) {
    Dl_info found;
    if (!dladdr(address, &found))
        snprintf(name, capacity, "%p", address);
    else if (found.dli_sname && found.dli_saddr == address)
        snprintf(name, capacity, "%s", found.dli_sname);
    else
        snprintf(name, capacity, "%s+%#tx", basename(found.dli_fname),
                 (const char *)address - (const char *)found.dli_fbase);
}
