#include <elf.h>
#include <string.h>
#include <sys/mman.h>

#include "base/fail.h"
#include "linux/i386/i386.h"
#include "linux/process.h"
#include "x86/segments.h"

extern const uint8_t i386_vdso_image[], i386_vdso_image_end[];

Vdso i386_vdso;
static GuestAddress interrupt;

static GuestAddress find_code(const void *code, size_t size, GuestAddress from, GuestAddress end) {
    return (uintptr_t)memmem(guest_pointer(from), end - from, code, size);
}

/* Debuggers and unwinders know these sequences by their bytes, so they do not change. */
void i386_vdso_adopt(GuestAddress start, bool is_ours) {
    const Elf32_Ehdr *header = guest_pointer(start);
    const Elf32_Phdr *segment = guest_pointer(start + header->e_phoff);
    GuestAddress entry = start + header->e_entry - segment->p_vaddr;
    GuestAddress end = start + segment->p_filesz;
    static const uint8_t plain[] = {0x58, 0xb8, I386_SIGRETURN, 0, 0, 0, 0xcd, 0x80};
    static const uint8_t with_info[] = {0xb8, I386_RT_SIGRETURN, 0, 0, 0, 0xcd, 0x80};
    i386_vdso = (Vdso){start, entry, find_code(plain, sizeof plain, start, end),
                       find_code(with_info, sizeof with_info, start, end), is_ours};
    interrupt = find_code("\xcd\x80", SYSCALL_BYTES, entry, end);
}

void i386_vdso_map(void) {
    size_t size = i386_vdso_image_end - i386_vdso_image;
    long start = low_map(0, size, PROT_READ | PROT_WRITE, 0);
    if (syscall_failed(start))
        fail(EXIT_HATPIN_FAILED, "no memory is left for the vDSO; check the limits with ulimit -a");
    memcpy(guest_pointer(start), i386_vdso_image, size);
    mprotect(guest_pointer(start), size, PROT_READ | PROT_EXEC);
    memory_note_code(start, align_up(start + size, PAGE_BYTES), PROT_READ | PROT_EXEC);
    i386_vdso_adopt(start, true);
}

GuestAddress segments_fast_call_target(void) {
    return interrupt;
}
