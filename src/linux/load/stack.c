/* The initial stack, laid out as the kernel does. From the top down:
 *
 *     a null word, the file name, the environment's strings, the arguments' strings,
 *     a random gap, the platform's name, 16 random bytes,
 *     the auxiliary vector, the environment's pointers, the arguments' pointers, their count */
#include <string.h>

#include "linux/i386/i386.h"
#include "linux/load/load.h"

enum { MAX_AUXV_ENTRIES = 64 };

extern uint64_t *__libc_stack_end; /* NOLINT: libc's name for where the engine's own argc lies */

/* getauxval would not do: it gives neither the order nor the kernel's own AT_HWCAP. */
static const Elf64_auxv_t *engine_auxv(void) {
    const uint64_t *word = __libc_stack_end + 1 + *__libc_stack_end + 1;
    while (*word)
        word++;
    while (!*word) /* unsetenv leaves more than one null */
        word++;
    return (const Elf64_auxv_t *)word;
}

static size_t count_of(const char *const *strings) {
    size_t count = 0;
    while (strings[count])
        count++;
    return count;
}

static GuestAddress push(GuestAddress *top, const void *bytes, size_t size) {
    *top -= size;
    memcpy(guest_pointer(*top), bytes, size);
    return *top;
}

static GuestAddress push_string(GuestAddress *top, const char *string) {
    return push(top, string, strlen(string) + 1);
}

static GuestAddress push_strings(GuestAddress *top, const char *const *strings) {
    for (size_t i = count_of(strings); i--;)
        push_string(top, strings[i]);
    return *top;
}

static void put_word(GuestAddress *at, uint64_t value, int word_size) {
    memcpy(guest_pointer(*at), &value, word_size);
    *at += word_size;
}

static void put_pointers(GuestAddress *at, GuestAddress string, size_t count, int word_size) {
    for (; count--; string += strlen(guest_pointer(string)) + 1)
        put_word(at, string, word_size);
    put_word(at, 0, word_size);
}

/* The engine's own vector, with the entries that describe a program replaced. Returns the count. */
static size_t make_auxv(Elf64_auxv_t *auxv, const StackContents *contents, GuestAddress file_name,
                        GuestAddress *top) {
    bool is_narrow = contents->word_size == 4;
    size_t count = 0;
    if (is_narrow) {
        auxv[count++] = (Elf64_auxv_t){AT_SYSINFO, {i386_vdso.entry}};
        auxv[count++] = (Elf64_auxv_t){AT_SYSINFO_EHDR, {i386_vdso.start}};
    }
    for (const Elf64_auxv_t *own = engine_auxv();
         own->a_type != AT_NULL && count < MAX_AUXV_ENTRIES - 1; own++)
        if (!is_narrow || own->a_type != AT_SYSINFO_EHDR)
            auxv[count++] = *own;
    GuestAddress platform = push_string(top, is_narrow ? "i686" : "x86_64");
    const uint64_t replaced[][2] = {
        {AT_PHDR, contents->program->segment_table},
        {AT_PHENT, contents->header->e_phentsize},
        {AT_PHNUM, contents->header->e_phnum},
        {AT_BASE, contents->loader_bias},
        {AT_ENTRY, contents->program->entry},
        {AT_EXECFN, file_name},
        {AT_PLATFORM, platform},
        {AT_RANDOM, push(top, contents->random_bytes, sizeof contents->random_bytes)},
    };
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < COUNT_OF(replaced); j++)
            if (auxv[i].a_type == replaced[j][0])
                auxv[i].a_un.a_val = replaced[j][1];
    auxv[count] = (Elf64_auxv_t){.a_type = AT_NULL};
    return count + 1;
}

const uint64_t *stack_build(const StackContents *contents, GuestAddress top,
                            struct prctl_mm_map *layout) {
    push(&top, &(uint64_t){0}, sizeof(uint64_t));
    GuestAddress file_name = push_string(&top, contents->file_name);
    layout->env_end = top;
    layout->env_start = layout->arg_end = push_strings(&top, contents->environment);
    push_strings(&top, contents->arguments);
    layout->arg_start = push_strings(&top, contents->script_words);
    top = align_down(top - contents->random_gap, 16);

    static Elf64_auxv_t auxv[MAX_AUXV_ENTRIES];
    size_t auxv_count = make_auxv(auxv, contents, file_name, &top);
    int word_size = contents->word_size;
    size_t argument_count = count_of(contents->script_words) + count_of(contents->arguments);
    size_t variable_count = count_of(contents->environment);
    size_t words = 1 + (argument_count + 1) + (variable_count + 1) + 2 * auxv_count;
    GuestAddress at = layout->start_stack = align_down(top - words * word_size, 16);
    put_word(&at, argument_count, word_size);
    put_pointers(&at, layout->arg_start, argument_count, word_size);
    put_pointers(&at, layout->env_start, variable_count, word_size);
    GuestAddress on_stack = at;
    for (size_t i = 0; i < auxv_count; i++) {
        put_word(&at, auxv[i].a_type, word_size);
        put_word(&at, auxv[i].a_un.a_val, word_size);
    }
    static Elf64_auxv_t as_given[MAX_AUXV_ENTRIES];
    layout->auxv_size = at - on_stack;
    layout->auxv = memcpy(as_given, guest_pointer(on_stack), layout->auxv_size);
    return &auxv->a_type;
}
