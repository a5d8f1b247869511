/* Does for the guest what the kernel's exec did for the engine. Every run takes this path, so it
 * makes few system calls. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/fail.h"
#include "base/options.h"
#include "linux/exec/inheritance.h"
#include "linux/i386/i386.h"
#include "linux/identity/identity.h"
#include "linux/load/load.h"
#include "linux/process.h"

enum {
    BREAK_RANDOM_BYTES = 32 << 20,
    STACK_RANDOM_BYTES = 8 << 10,
    FIRST_STACK_BYTES = 128 << 10, /* what the kernel maps of a new stack */
    LARGEST_STACK_BYTES = 1 << 30,
};

static Executable executable;

_Static_assert(MAX_SEGMENTS == 256, "a message below says so");

static const char *explain(ExecutableProblem problem) {
    switch (problem) {
    case EXECUTABLE_FORBIDDEN:
        return "is not executable; allow it with chmod +x, on a file system without noexec";
    case EXECUTABLE_UNREADABLE:
        return "is not readable, and hatpin has to read it; allow that with chmod +r";
    case EXECUTABLE_NOT_A_FILE:
        return "is not a regular file; name a program";
    case EXECUTABLE_UNKNOWN_FORMAT:
        return "is not an ELF program; if it is a script, start it with a #! line";
    case EXECUTABLE_BAD_SCRIPT:
        return "has a #! line that is empty or too long; name an interpreter in 253 bytes or less";
    case EXECUTABLE_TOO_DEEP:
        return "is the sixth script in a chain of #! lines; name a real program sooner";
    case EXECUTABLE_FOREIGN:
        return "is built for another architecture; use an x86-64 or i386 build";
    case EXECUTABLE_NOT_LINKED:
        return "is an object file or a core dump; name a linked program";
    case EXECUTABLE_CUT:
        return "is cut short; copy or build it again";
    case EXECUTABLE_DAMAGED:
        return "has damaged ELF headers; copy or build it again";
    case EXECUTABLE_TOO_MANY_SEGMENTS:
        return "has over 256 program headers; if it is not damaged, link it with fewer segments";
    default:
        return executable.error == ENOENT ? "does not exist; install it or correct the path" : NULL;
    }
}

static _Noreturn void fail_to_open(ExecutableProblem problem) {
    bool is_missing = problem == EXECUTABLE_UNOPENED && executable.error == ENOENT;
    int status = is_missing ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
    char text[256];
    const char *explanation = explain(problem);
    if (!explanation) {
        snprintf(text, sizeof text, "cannot be opened: %s; check the path and its permissions",
                 strerror(executable.error));
        explanation = text;
    }
    if (executable.path == options.program_file)
        fail(status, "%s %s", options.program_file, explanation);
    if (is_missing && executable.script_count && strchr(executable.path, '\r'))
        fail(status, "%s has Windows line ends, so its #! line names no program; save it with LF",
             options.program_file);
    fail(status, "%s needs the interpreter %s, which %s", options.program_file, executable.path,
         explanation);
}

/* Of the ELF file, which for a script is its interpreter. */
static const char *program_path(void) {
    return executable.script_count ? executable.scripts[executable.script_count - 1].interpreter
                                   : options.program_file;
}

int program_open(void) {
    int opened = options.inherited_state ? inheritance_receive(options.inherited_state) : -1;
    ExecutableProblem problem = executable_open(&executable, options.program_file, opened);
    if (problem)
        fail_to_open(problem);
    if (executable.privilege)
        warn_user("%s %s, but gains no privilege under hatpin; if it needs that, run hatpin as a "
                  "user who has it",
                  program_path(), executable.privilege);
    limits_start();
    return executable.program.word_size;
}

typedef struct {
    uint8_t for_guest[16];
    uint32_t break_gap, stack_gap;
    uint32_t narrow_stack, narrow_program; /* the kernel has placed a 64-bit program's */
} Randomness;

static Randomness draw_randomness(void) {
    Randomness drawn = {0};
    if (RAW_SYSCALL(SYS_getrandom, &drawn, sizeof drawn) != sizeof drawn)
        memcpy(drawn.for_guest, guest_pointer(getauxval(AT_RANDOM)), sizeof drawn.for_guest);
    /* The engine lies here only if randomisation is off, by whichever of the ways to do that. */
    const GuestAddress unrandomised_program = 0x555555554000;
    bool is_random = align_down(getauxval(AT_PHDR), PAGE_BYTES) != unrandomised_program;
    drawn.break_gap = is_random ? PAGE_BYTES + drawn.break_gap % BREAK_RANDOM_BYTES : 0;
    drawn.stack_gap = is_random ? drawn.stack_gap % STACK_RANDOM_BYTES : 0;
    if (!is_random)
        drawn.narrow_stack = drawn.narrow_program = 0;
    return drawn;
}

/* Each #! line replaces argv[0] with its interpreter, its argument and the script's own path. */
static void list_script_words(const char **words) {
    for (int i = executable.script_count; i--;) {
        *words++ = executable.scripts[i].interpreter;
        if (executable.scripts[i].argument)
            *words++ = executable.scripts[i].argument;
    }
    if (executable.script_count)
        *words++ = options.program_file;
    *words = NULL;
}

static void prepare_stack(GuestAddress top) {
    /* A new stack holds zeros, not what the engine's start left there. */
    madvise(guest_pointer(top - FIRST_STACK_BYTES), FIRST_STACK_BYTES, MADV_DONTNEED);
    const Elf64_Phdr *wish = elf_segment(&executable.program, PT_GNU_STACK);
    if (!wish || !(wish->p_flags & PF_X))
        return;
    const int protection = PROT_READ | PROT_WRITE | PROT_EXEC;
    if (mprotect(guest_pointer(top - PAGE_BYTES), PAGE_BYTES, protection | PROT_GROWSDOWN))
        fail(EXIT_NOT_EXECUTABLE,
             "%s asks for an executable stack, which the system refuses: %m; "
             "link it with -z noexecstack",
             options.program_file);
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    GuestAddress bottom = top - MIN(limit.rlim_cur, LARGEST_STACK_BYTES);
    memory_note_code(align_up(bottom, PAGE_BYTES), top, protection);
}

static GuestAddress note_wide_vdso(void) {
    GuestAddress vdso = getauxval(AT_SYSINFO_EHDR);
    if (!vdso)
        return 0;
    const Elf64_Ehdr *header = guest_pointer(vdso);
    const Elf64_Phdr *segments = guest_pointer(vdso + header->e_phoff);
    for (size_t i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_LOAD)
            memory_note_code(vdso, align_up(vdso + segments[i].p_memsz, PAGE_BYTES),
                             PROT_READ | PROT_EXEC);
    return vdso;
}

static const char *absolute_loader_path(void) {
    if (!executable.loader_path[0])
        return NULL;
    return executable.loader_path[0] == '/' ? executable.loader_path
                                            : realpath(executable.loader_path, NULL);
}

typedef struct {
    GuestAddress stack_top, program;
} Places;

static size_t bytes_for(char *const *strings) {
    size_t bytes = 0;
    for (; *strings; strings++)
        bytes += strlen(*strings) + 1 + sizeof *strings;
    return bytes;
}

static Places choose_places(GuestAddress stack_limit, const Randomness *drawn) {
    /* The engine never uses its break, which the kernel put at a random place among programs. */
    if (executable.program.word_size == 8)
        return (Places){align_down(stack_limit, PAGE_BYTES),
                        align_up(RAW_SYSCALL(SYS_brk, 0), PAGE_BYTES)};
    size_t strings =
        bytes_for(options.words + options.program_word) + bytes_for(options.environment);
    return (Places){i386_prepare_process(elf_segment(&executable.program, PT_GNU_STACK),
                                         strings + FIRST_STACK_BYTES, drawn->narrow_stack),
                    i386_program_place(drawn->narrow_program)};
}

void program_load(GuestAddress stack_limit, LoadedProgram *loaded) {
    const ElfFile *file = &executable.program;
    const char *path = program_path();
    bool has_loader = executable.loader_path[0];
    Randomness drawn = draw_randomness();

    Places places = choose_places(stack_limit, &drawn);
    MappedElf program = elf_map(file, path, has_loader ? places.program : 0);
    MappedElf loader = {.entry = program.entry};
    if (has_loader)
        loader = elf_map(&executable.loader, executable.loader_path, 0);
    if (file->word_size == 4)
        i386_vdso_map();

    /* A static PIE lies among the libraries, where a heap would have no room to grow. */
    bool is_static_pie = file->header.e_type == ET_DYN && !has_loader;
    GuestAddress heap =
        is_static_pie ? places.program : align_up(program.end + drawn.break_gap, PAGE_BYTES);
    struct prctl_mm_map layout = {.start_code = program.code_start,
                                  .end_code = program.code_end,
                                  .start_data = program.data_start,
                                  .end_data = program.data_end,
                                  .start_brk = heap,
                                  .brk = heap,
                                  .exe_fd = -1};

    const char *script_words[2 * MAX_SCRIPTS + 2];
    list_script_words(script_words);
    char **arguments = options.words + options.program_word + (executable.script_count > 0);
    StackContents contents = {.file_name = options.program_file,
                              .script_words = script_words,
                              .arguments = (const char *const *)arguments,
                              .environment = (const char *const *)options.environment,
                              .program = &program,
                              .header = &file->header,
                              .loader_bias = loader.bias,
                              .random_gap = drawn.stack_gap,
                              .word_size = file->word_size};
    memcpy(contents.random_bytes, drawn.for_guest, sizeof drawn.for_guest);
    prepare_stack(places.stack_top);
    const uint64_t *auxv = stack_build(&contents, places.stack_top, &layout);

    layout_adopt(&layout);
    prctl(PR_SET_NAME, basename(options.program_file));
    *loaded = (LoadedProgram){.program = {exe_link_adopt(file->descriptor, path), program.bias},
                              .interpreter = {absolute_loader_path(), loader.bias},
                              .vdso = file->word_size == 4 ? i386_vdso.start : note_wide_vdso(),
                              .entry = loader.entry,
                              .stack_pointer = layout.start_stack,
                              .auxv = auxv,
                              .word_size = file->word_size};
    executable.program.descriptor = -1;
    executable_close(&executable);
}
