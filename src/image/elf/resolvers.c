/* Learns which code an image's indirect functions will run, before the guest's loader has asked.
 *
 * A resolver is arbitrary code that needs its image relocated, and often the state of the guest's
 * loader too. So it runs natively in a short-lived copy of the process, where it sees just what the
 * real call will see but can change nothing: the copy is denied every system call that reaches
 * outside its own memory. A resolver that crashes or hangs there has no known implementation.
 *
 * The copy may have inherited held locks, and may lose FS to the guest, so it stays out of libc
 * but for the string functions. */
#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "image/elf/elf_file.h"
#include "linux/syscall.h"

enum { PATIENCE_SECONDS = 2, INT3 = 0xcc, KERNEL_SA_RESTORER = 0x04000000 };

/* In memory that the copy shares with us. */
typedef struct {
    GuestAddress resolver, answer;
    uint8_t first_byte;
} Question;

typedef struct {
    const Image *image;
    ElfFile elf;
    ElfSymbols symbols;
} Relocator;

static GuestAddress find_export(const char *name) {
    for (const Image *image = loaded_images.first; image; image = image->next) {
        ElfFile elf = elf_file(image->file.bytes);
        ElfSymbols symbols = elf_dynamic_symbols(&elf);
        for (size_t i = 1; i < symbols.count; i++) {
            Elf64_Sym symbol = elf_symbol(&elf, &symbols, i);
            if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) != STT_GNU_IFUNC &&
                strcmp(bytes_text(symbols.names, symbol.st_name), name) == 0)
                return image->bias + symbol.st_value;
        }
    }
    return 0;
}

static void store(const Image *image, uint64_t address, GuestAddress value) {
    memcpy(guest_pointer(image->bias + address), &value, sizeof value);
}

/* A slot that cannot be filled in is left alone, so that a resolver that needs it crashes. */
static void relocate(ElfRelocation relocation, void *data) {
    const Relocator *relocator = data;
    const Image *image = relocator->image;
    GuestAddress base = image->bias;
    if (relocation.type == R_X86_64_64 || relocation.type == R_X86_64_GLOB_DAT ||
        relocation.type == R_X86_64_JUMP_SLOT) {
        Elf64_Sym symbol = elf_symbol(&relocator->elf, &relocator->symbols, relocation.symbol);
        base = symbol.st_shndx == SHN_UNDEF
                   ? find_export(bytes_text(relocator->symbols.names, symbol.st_name))
                   : base + symbol.st_value;
        if (!base || ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
            return;
    } else if (relocation.type != R_X86_64_RELATIVE) {
        return;
    }
    store(image, relocation.address, base + relocation.addend);
}

/* Starts from the file's word, since the loader may have been here already. */
static void add_bias(const Relocator *relocator, uint64_t address) {
    uint64_t word = BYTES_READ(uint64_t, elf_bytes_at(&relocator->elf, address), 0);
    store(relocator->image, address, relocator->image->bias + word);
}

/* An even entry is an address, and an odd one has a bit for each of the 63 words that follow. */
static void relocate_packed(const Relocator *relocator) {
    const ElfFile *elf = &relocator->elf;
    Bytes table =
        bytes_part(elf_bytes_at(elf, elf_dynamic(elf, DT_RELR)), 0, elf_dynamic(elf, DT_RELRSZ));
    uint64_t address = 0;
    for (size_t i = 0; i < table.size / sizeof(uint64_t); i++) {
        uint64_t entry = BYTES_ELEMENT(uint64_t, table, i);
        if (entry % 2 == 0) {
            add_bias(relocator, address = entry);
            continue;
        }
        for (int bit = 1; bit < 64; bit++) {
            address += sizeof(uint64_t);
            if (entry >> bit & 1)
                add_bias(relocator, address);
        }
    }
}

static void relocate_image(const Image *image) {
    Relocator relocator = {.image = image, .elf = elf_file(image->file.bytes)};
    relocator.symbols = elf_dynamic_symbols(&relocator.elf);
    relocate_packed(&relocator);
    elf_each_relocation(&relocator.elf, relocate, &relocator);
}

static void *recovery[5];

static _Noreturn void recover(void) {
    __builtin_longjmp(recovery, 1);
}

static __attribute__((noinline)) void attempt(void (*action)(const void *), const void *data) {
    if (!__builtin_setjmp(recovery))
        action(data);
}

static void set_action(int number, void (*handler)(void)) {
    struct {
        void (*handler)(void);
        unsigned long flags;
        void (*restorer)(void);
        uint64_t mask;
    } action = {handler, SA_NODEFER | KERNEL_SA_RESTORER, handler, 0};
    uint64_t bit = 1ULL << (number - 1);
    RAW_SYSCALL(SYS_rt_sigaction, number, &action, NULL, sizeof bit);
    RAW_SYSCALL(SYS_rt_sigprocmask, SIG_UNBLOCK, &bit, NULL, sizeof bit);
}

static bool shut_in(void) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        set_action(faults[i], recover);
    set_action(SIGALRM, NULL);
    RAW_SYSCALL(SYS_alarm, PATIENCE_SECONDS);
    RAW_SYSCALL(SYS_prctl, PR_SET_DUMPABLE, 0);

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(verdict) BPF_STMT(BPF_RET | BPF_K, verdict)
#define ALLOW(name) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), RETURN(SECCOMP_RET_ALLOW)
    struct sock_filter rules[] = {
        LOAD(arch),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
        RETURN(SECCOMP_RET_ERRNO | ENOSYS),
        LOAD(nr),
        ALLOW(brk),
        ALLOW(mmap),
        ALLOW(arch_prctl),
        ALLOW(exit_group),
        RETURN(SECCOMP_RET_ERRNO | ENOSYS),
    };
    struct sock_fprog filter = {COUNT_OF(rules), rules};
    return RAW_SYSCALL(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1) == 0 &&
           RAW_SYSCALL(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) == 0;
}

static void make_writable(const Image *image) {
    for (size_t i = 0; i < image->region_count; i++) {
        GuestAddress start = align_down(image->bias + image->regions[i].start, PAGE_BYTES);
        RAW_SYSCALL(SYS_mprotect, start, image->bias + image->regions[i].end - start,
                    PROT_READ | PROT_WRITE | PROT_EXEC);
    }
}

static void enter_program(const void *data) {
    const Image *image = data;
    __asm__ volatile("mov %0, %%rsp; jmp *%1"
                     :
                     : "r"(image->first_stack), "r"(image->bias + image->entry), "d"(0)
                     : "memory");
}

/* A static program finds out about the processor by itself, so it runs until it needs a resolver.
 */
static void run_start_up(const Image *image, Question *questions, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint8_t *code = guest_pointer(questions[i].resolver);
        questions[i].first_byte = *code;
        *code = INT3;
    }
    attempt(enter_program, image);
    for (size_t i = 0; i < count; i++)
        *(uint8_t *)guest_pointer(questions[i].resolver) = questions[i].first_byte;
}

static void ask(const void *data) {
    Question *question = (Question *)data;
    question->answer = ((GuestAddress(*)(void))guest_pointer(question->resolver))();
}

static _Noreturn void leave(void) {
    for (;;)
        RAW_SYSCALL(SYS_exit_group, 0);
}

static _Noreturn void answer_in_copy(const Image *image, Question *questions, size_t count) {
    make_writable(image);
    if (__builtin_setjmp(recovery) || !shut_in())
        leave();
    if (image->role != ROLE_PROGRAM || image->needs_loader)
        relocate_image(image);
    else if (image->first_stack)
        run_start_up(image, questions, count);
    for (size_t i = 0; i < count; i++)
        attempt(ask, &questions[i]);
    leave();
}

/* The copy sends no signal when it ends, which also hides it from the guest's calls to wait. */
static void answer(const Image *image, Question *questions, size_t count) {
    uint64_t all = UINT64_MAX, mask;
    RAW_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
    long copy = RAW_SYSCALL(SYS_clone, 0);
    if (copy == 0)
        answer_in_copy(image, questions, count);
    while (copy > 0 && RAW_SYSCALL(SYS_wait4, copy, NULL, __WCLONE) == -EINTR)
        continue;
    RAW_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

/* Aliases share a question, so that no resolver runs twice. */
static Question *question_about(GuestAddress resolver, Question *questions, size_t *count) {
    Question *question = questions;
    while (question < questions + *count && question->resolver != resolver)
        question++;
    *count += question == questions + *count;
    question->resolver = resolver;
    return question;
}

/* The loader's own resolvers are private to it, and not worth a copy of the process. */
void elf_run_resolvers(const Image *image, SymbolList *list) {
    Symbol *symbols = list->items, *end = symbols + list->count;
    size_t size = 0, count = 0;
    for (const Symbol *each = symbols; each < end; each++)
        size += each->is_resolver ? sizeof(Question) : 0;
    if (!size || image->word_size != 8 || image->role == ROLE_LOADER)
        return;
    Question *questions =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (questions == MAP_FAILED)
        return;
    for (const Symbol *each = symbols; each < end; each++)
        if (each->is_resolver)
            question_about(image->bias + each->address, questions, &count);
    answer(image, questions, count);
    for (Symbol *each = symbols; each < end; each++) {
        if (!each->is_resolver)
            continue;
        GuestAddress chosen =
            question_about(image->bias + each->address, questions, &count)->answer;
        each->partner = chosen ? chosen - image->bias : 0;
    }
    munmap(questions, size);
}
