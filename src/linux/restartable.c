#include "linux/restartable.h"

#include <fcntl.h>
#include <linux/rseq.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "base/fail.h"
#include "core/system.h"
#include "core/thread.h"
#include "image/elf/elf_file.h"
#include "image/file_copy.h"

/* The descriptors are read from memory at each use, since the guest's loader relocates them. */
typedef struct Module {
    struct Module *next;
    GuestAddress code_start, code_end, table;
    size_t count;
} Module;

static Module *modules; /* under the engine lock */

static void add_module(Module added) {
    Module *module = must_have(malloc(sizeof *module));
    engine_lock();
    *module = added;
    module->next = modules;
    modules = module;
    engine_unlock();
}

/* `start` is where file offset `*offset` is mapped, or with a null offset the file's bias. */
static void note(int descriptor, GuestAddress start, const uint64_t *offset) {
    FileCopy copy = file_copy_of_descriptor(descriptor);
    ElfFile file = elf_file(copy.bytes);
    Elf64_Shdr table = elf_section_named(&file, "__rseq_cs");
    for (size_t i = 0; table.sh_size && i < file.segment_count; i++) {
        Elf64_Phdr segment = elf_segment_header(&file, i);
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) ||
            (offset && *offset != align_down(segment.p_offset, PAGE_BYTES)))
            continue;
        GuestAddress bias = offset ? start - align_down(segment.p_vaddr, PAGE_BYTES) : start;
        add_module((Module){.code_start = bias + segment.p_vaddr,
                            .code_end = bias + segment.p_vaddr + segment.p_memsz,
                            .table = bias + table.sh_addr,
                            .count = table.sh_size / sizeof(struct rseq_cs)});
    }
    file_copy_release(&copy);
}

void rseq_note_mapping(int descriptor, GuestAddress start, uint64_t offset) {
    note(descriptor, start, &offset);
}

void rseq_note_file(const LoadedFile *file) {
    long descriptor = RAW_SYSCALL(SYS_open, file->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    note((int)descriptor, file->bias, NULL);
    RAW_SYSCALL(SYS_close, descriptor);
}

void rseq_forget(GuestAddress start, GuestAddress end) {
    for (Module **place = &modules; *place;) {
        Module *module = *place;
        if (module->code_start >= start && module->code_start < end) {
            *place = module->next;
            free(module);
        } else {
            place = &module->next;
        }
    }
}

Restartable system_next_restartable(GuestAddress address) {
    Restartable next = {.start = UINT64_MAX};
    for (const Module *module = modules; module; module = module->next) {
        if (address < module->code_start || address >= module->code_end)
            continue;
        struct rseq_cs section;
        for (size_t i = 0; i < module->count &&
                           guest_read(&section, module->table + i * sizeof section, sizeof section);
             i++) {
            GuestAddress end = section.start_ip + section.post_commit_offset;
            if (end > address && section.start_ip < next.start)
                next = (Restartable){section.start_ip, end, section.abort_ip};
        }
    }
    return next;
}

static bool is_registered(const Cpu *cpu) {
    return cpu->restart_word != &cpu->unregistered_restart_word;
}

long handle_rseq(Syscall *call) {
    Cpu *cpu = &call->thread->cpu;
    long result = syscall_pass(call);
    if (!result)
        cpu->restart_word =
            call->arguments[2] & RSEQ_FLAG_UNREGISTER
                ? &cpu->unregistered_restart_word
                : guest_pointer(call->arguments[0] + offsetof(struct rseq, rseq_cs));
    return result;
}

void system_cancel_restartable(void) {
    const Cpu *cpu = current_cpu();
    if (__atomic_load_n(&modules, __ATOMIC_RELAXED) && cpu->restart_word && is_registered(cpu))
        guest_write((uintptr_t)cpu->restart_word, &(uint64_t){0}, sizeof(uint64_t));
}

void rseq_abort(Thread *thread) {
    Machine *machine = thread_machine(thread);
    Restartable section = system_next_restartable(machine->pc);
    if (section.abort && section.start <= machine->pc && is_registered(&thread->cpu))
        machine->pc = section.abort;
    system_cancel_restartable();
}
