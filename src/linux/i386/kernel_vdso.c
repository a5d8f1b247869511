/* A handler that a 32-bit program sets natively returns through the kernel's vDSO. So a launched
 * program needs the 32-bit one once it is detached, and the kernel gives a process only one. The
 * engine's libc goes on with a copy of the 64-bit one that makes plain system calls. */
#include <asm/prctl.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "image/elf/elf_file.h"
#include "image/file_copy.h"
#include "linux/attach/maps.h"
#include "linux/i386/i386.h"

enum { ROOM_BYTES = 128 << 10 }; /* ample for the code and the kernel's data */

/* The other functions need no data from the kernel, or make the call when they find zeros. */
static void make_calls_plain(Bytes code) {
    static const struct {
        const char *name;
        uint8_t number;
    } calls[] = {{"__vdso_time", SYS_time},
                 {"__vdso_clock_gettime", SYS_clock_gettime},
                 {"__vdso_clock_getres", SYS_clock_getres}};
    ElfFile file = elf_file(code);
    ElfSymbols symbols = elf_dynamic_symbols(&file);
    for (size_t i = 1; i < symbols.count; i++) {
        Elf64_Sym symbol = elf_symbol(&file, &symbols, i);
        Bytes function = elf_bytes_at(&file, symbol.st_value);
        for (size_t j = 0; j < COUNT_OF(calls); j++) {
            /* mov eax, number; syscall; ret */
            const uint8_t plain[] = {0xb8, calls[j].number, 0, 0, 0, 0x0f, 0x05, 0xc3};
            if (function.size >= sizeof plain &&
                !strcmp(bytes_text(symbols.names, symbol.st_name), calls[j].name))
                memcpy((void *)function.at, plain, sizeof plain);
        }
    }
}

/* In one step, since threads of the tool may be running. */
static bool replace_code(const Mapping *code) {
    size_t size = code->end - code->start;
    FileCopy copy = file_copy_of_memory((Bytes){guest_pointer(code->start), size});
    make_calls_plain(copy.bytes);
    bool is_replaced = !RAW_SYSCALL(SYS_mprotect, copy.bytes.at, size, PROT_READ | PROT_EXEC) &&
                       !syscall_failed(RAW_SYSCALL(SYS_mremap, copy.bytes.at, size, size,
                                                   MREMAP_MAYMOVE | MREMAP_FIXED, code->start));
    if (!is_replaced)
        file_copy_release(&copy);
    return is_replaced;
}

static void retire_wide_vdso(void) {
    Maps maps = maps_read("/proc/thread-self/maps");
    bool is_replaced = false;
    FOR_EACH_MAPPING(mapping, &maps) {
        if (!strcmp(mapping->path, "[vdso]"))
            is_replaced = replace_code(mapping);
    }
    FOR_EACH_MAPPING(mapping, &maps) {
        if (is_replaced && !strncmp(mapping->path, "[vvar", strlen("[vvar")))
            RAW_SYSCALL(SYS_mmap, mapping->start, mapping->end - mapping->start, PROT_READ,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    }
    maps_free(&maps);
}

void i386_vdso_ask_kernel(void) {
    long place = low_map(0, ROOM_BYTES, PROT_NONE, 0);
    if (syscall_failed(place))
        return;
    RAW_SYSCALL(SYS_munmap, place, ROOM_BYTES);
    if (RAW_SYSCALL(SYS_arch_prctl, ARCH_MAP_VDSO_32, place) != -EEXIST)
        return;
    retire_wide_vdso();
    RAW_SYSCALL(SYS_arch_prctl, ARCH_MAP_VDSO_32, place);
}
