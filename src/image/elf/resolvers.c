/* Learns which code an image's indirect functions will run, before the guest's loader has asked.
 *
 * A resolver is arbitrary code that needs its image relocated, and often the state of the guest's
 * loader too. So it runs natively in a short-lived copy of the process, where it sees just what the
 * real call will see but can change nothing: the copy is denied every system call that reaches
 * outside its own memory. A resolver that crashes or hangs there has no known implementation.
 *
 * The copy may have inherited held locks, and may lose FS to the guest, so it stays out of libc
 * but for the string functions. */
#include <asm/ldt.h>
#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "host/kernel.h"
#include "image/elf/elf_file.h"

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
        ElfSymbolRange range = elf_exports_like(&elf, name);
        if (range.first >= range.end)
            continue;
        ElfSymbols symbols = elf_dynamic_symbols(&elf);
        for (size_t i = range.first; i < range.end; i++) {
            Elf64_Sym symbol = elf_symbol(&elf, &symbols, i);
            if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) != STT_GNU_IFUNC &&
                strcmp(bytes_text(symbols.names, symbol.st_name), name) == 0)
                return image->bias + symbol.st_value;
        }
    }
    return 0;
}

static void store(const Image *image, uint64_t address, GuestAddress value) {
    memcpy(guest_pointer(image->bias + address), &value, image->word_size);
}

/* Relocating starts from this, since the loader may have been at the one in memory already. */
static uint64_t word_in_file(const ElfFile *elf, uint64_t address) {
    return elf_word(elf, elf_bytes_at(elf, address), 0);
}

_Static_assert(R_386_32 == R_X86_64_64 && R_386_RELATIVE == R_X86_64_RELATIVE,
               "one test serves both word sizes");

/* A slot that cannot be filled in is left alone, so that a resolver that needs it crashes. */
static void relocate(ElfRelocation relocation, void *data) {
    const Relocator *relocator = data;
    const Image *image = relocator->image;
    GuestAddress base = image->bias;
    bool is_slot = relocation.type == R_X86_64_GLOB_DAT || relocation.type == R_X86_64_JUMP_SLOT;
    if (is_slot || relocation.type == R_X86_64_64) {
        Elf64_Sym symbol = elf_symbol(&relocator->elf, &relocator->symbols, relocation.symbol);
        base = symbol.st_shndx == SHN_UNDEF
                   ? find_export(bytes_text(relocator->symbols.names, symbol.st_name))
                   : base + symbol.st_value;
        if (!base || ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
            return;
    } else if (relocation.type != R_X86_64_RELATIVE) {
        return;
    }
    if (image->word_size == 4 && !is_slot)
        base += word_in_file(&relocator->elf, relocation.address);
    store(image, relocation.address, base + relocation.addend);
}

static void add_bias(const Relocator *relocator, uint64_t address) {
    store(relocator->image, address,
          relocator->image->bias + word_in_file(&relocator->elf, address));
}

/* An even entry is an address, and an odd one has a bit for each of the words that follow. */
static void relocate_packed(const Relocator *relocator) {
    const ElfFile *elf = &relocator->elf;
    Bytes table =
        bytes_part(elf_bytes_at(elf, elf_dynamic(elf, DT_RELR)), 0, elf_dynamic(elf, DT_RELRSZ));
    uint64_t address = 0;
    for (size_t i = 0; i < table.size / elf->word_size; i++) {
        uint64_t entry = elf_word(elf, table, i);
        if (entry % 2 == 0) {
            add_bias(relocator, address = entry);
            continue;
        }
        for (int bit = 1; bit < 8 * elf->word_size; bit++) {
            address += elf->word_size;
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

static GuestAddress stopped_at, stopped_with;

static _Noreturn void recover(int number, siginfo_t *info, ucontext_t *context) {
    (void)number, (void)info;
    stopped_at = context->uc_mcontext.gregs[REG_RIP];
    stopped_with = context->uc_mcontext.gregs[REG_RAX];
    __builtin_longjmp(recovery, 1);
}

static __attribute__((noinline)) void attempt(void (*action)(const void *), const void *data) {
    if (!__builtin_setjmp(recovery))
        action(data);
}

typedef void Handler(int number, siginfo_t *info, ucontext_t *context);

static void set_action(int number, Handler *handler) {
    struct {
        Handler *handler;
        unsigned long flags;
        Handler *restorer;
        uint64_t mask;
    } action = {handler, SA_SIGINFO | SA_NODEFER | KERNEL_SA_RESTORER, handler, 0};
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
#define ALLOW(number) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), RETURN(SECCOMP_RET_ALLOW)
    struct sock_filter rules[] = {
        LOAD(arch),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1 + 3 * 2 + 1, 0),
        LOAD(nr),
        ALLOW(I386_BRK),
        ALLOW(I386_MMAP2),
        ALLOW(I386_SET_THREAD_AREA),
        RETURN(SECCOMP_RET_ERRNO | ENOSYS),
        LOAD(nr),
        ALLOW(SYS_brk),
        ALLOW(SYS_mmap),
        ALLOW(SYS_arch_prctl),
        ALLOW(SYS_exit_group),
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

static void enter_32_bit_code(GuestAddress entry, GuestAddress stack) {
    enum { CODE_32 = 0x23, DATA = 0x2b };
    struct {
        uint32_t offset;
        uint16_t selector;
    } target = {entry, CODE_32};
    __asm__ volatile("mov %k0, %%ds; mov %k0, %%es; mov %1, %%rsp; ljmpl *(%2)"
                     :
                     : "r"(DATA), "r"(stack), "r"(&target), "d"(0)
                     : "memory");
}

static void enter_program(const void *data) {
    const Image *image = data;
    if (image->word_size == 4)
        enter_32_bit_code(image->bias + image->entry, image->first_stack);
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

/* An i386 resolver returns to an address that faults, which is the way back to 64-bit code. */
enum { RETURN_ADDRESS_32 = 1, STACK_BYTES_32 = 256 << 10 };
static uint32_t *stack_32;

static void give_thread_area(struct user_desc *area) {
    *area = (struct user_desc){.entry_number = -1U,
                               .base_addr = (uintptr_t)(area + 1),
                               .limit = 0xfffff,
                               .seg_32bit = 1,
                               .limit_in_pages = 1,
                               .useable = 1};
    int result = I386_SET_THREAD_AREA;
    __asm__ volatile("int $0x80" : "+a"(result) : "b"(area) : "memory");
    if (result == 0)
        __asm__ volatile("mov %0, %%gs" : : "r"(area->entry_number << 3 | 3));
}

/* The page above the stack is the thread area, where a stack protector looks for its word. */
static bool prepare_32_bit_calls(void) {
    long memory = RAW_SYSCALL(SYS_mmap, 0, STACK_BYTES_32 + PAGE_BYTES, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    if (syscall_failed(memory))
        return false;
    stack_32 = guest_pointer(memory + STACK_BYTES_32);
    give_thread_area((struct user_desc *)stack_32);
    return true;
}

static void call_32_bit_resolver(const void *data) {
    stack_32[-1] = RETURN_ADDRESS_32;
    enter_32_bit_code(((const Question *)data)->resolver, (uintptr_t)&stack_32[-1]);
}

static void ask_32_bit(const void *data) {
    attempt(call_32_bit_resolver, data);
    if (stopped_at == RETURN_ADDRESS_32)
        ((Question *)data)->answer = (uint32_t)stopped_with;
}

static _Noreturn void leave(void) {
    for (;;)
        RAW_SYSCALL(SYS_exit_group, 0);
}

static _Noreturn void answer_in_copy(const Image *image, Question *questions, size_t count) {
    make_writable(image);
    if (__builtin_setjmp(recovery) || !shut_in() ||
        (image->word_size == 4 && !prepare_32_bit_calls()))
        leave();
    if (image->role != ROLE_PROGRAM || image->needs_loader)
        relocate_image(image);
    else if (image->first_stack)
        run_start_up(image, questions, count);
    for (size_t i = 0; i < count; i++)
        image->word_size == 4 ? ask_32_bit(&questions[i]) : attempt(ask, &questions[i]);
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
    if (!size || image->role == ROLE_LOADER)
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
