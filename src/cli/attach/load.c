/* Maps the engine's dynamic loader into the target, with a stack as an exec would build it. The
 * loader, started as a program, then loads the engine by itself. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/options.h"
#include "cli/attach/attach.h"
#include "cli/paths.h"

enum { MAX_SEGMENTS = 32, LOADER_STACK_BYTES = 1 << 20, RANDOM_BYTES = 16 };
enum { LOWEST_MAPPING = 64 << 10 };

typedef struct {
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_SEGMENTS];
    char interpreter[PATH_MAX];
} Headers;

#define FOR_EACH_SEGMENT(segment, headers, type)                                                   \
    for (const Elf64_Phdr *segment = (headers)->segments;                                          \
         (segment) < (headers)->segments + (headers)->header.e_phnum; (segment)++)                 \
        if ((segment)->p_type == (type))

/* Read by load_check_files, before the target is stopped. */
static Headers engine, loader;
static Words needed_files;

static void read_headers(const char *path, Headers *headers) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (read(file, &headers->header, sizeof headers->header) != sizeof headers->header ||
        headers->header.e_phnum > MAX_SEGMENTS ||
        pread(file, headers->segments, sizeof headers->segments, (off_t)headers->header.e_phoff) <=
            0)
        fail(EXIT_HATPIN_FAILED, "cannot read %s; keep hatpin beside its lib folder", path);
    FOR_EACH_SEGMENT(segment, headers, PT_INTERP) {
        if (pread(file, headers->interpreter, PATH_MAX - 1, (off_t)segment->p_offset) <= 0)
            fail(EXIT_HATPIN_FAILED, "%s is cut short; install hatpin again", path);
    }
    close(file);
}

static const char *out_of_reach(const Target *target, const char *path, const char *reason) {
    return text_format("%s is out of the reach of process %d: %s; put hatpin and the tool where "
                       "that process can read them under the same names",
                       path, target->id, reason);
}

void load_check_files(const Target *target, const EngineCommand *command) {
    char *const *handover = command->arguments.items;
    read_headers(handover[HANDOVER_ENGINE], &engine);
    read_headers(engine.interpreter, &loader);
    words_add(&needed_files, engine.interpreter);
    words_add(&needed_files, handover[HANDOVER_ENGINE]);
    words_add(&needed_files, path_in_installation("lib/libhatpin.so"));
    if (*handover[HANDOVER_TOOL_FILE])
        words_add(&needed_files, handover[HANDOVER_TOOL_FILE]);
    words_add(&needed_files, "/proc/version");
    for (char **path = needed_files.items; *path; path++) {
        struct stat seen;
        if (!lstat(target_path(target, text_format("root%s", *path)), &seen))
            continue;
        const char *problem = out_of_reach(target, *path, strerror(errno));
        bool is_gone = thread_has_ended(target->thread) || target_has_changed(target);
        fail(EXIT_HATPIN_FAILED, "%s", is_gone ? target_change_message(target) : problem);
    }
}

/* The top of the new stack, filled downwards. */
typedef struct {
    Halt *halt;
    GuestAddress top;
} Stack;

static GuestAddress push(Stack *stack, const void *bytes, size_t size) {
    stack->top = align_down(stack->top - size, 16);
    target_write(stack->halt->target, stack->top, bytes, size);
    return stack->top;
}

static GuestAddress push_text(Stack *stack, const char *text) {
    return push(stack, text, strlen(text) + 1);
}

static long open_in_target(Stack stack, const char *path) {
    return HALT_CALL(stack.halt, SYS_openat, AT_FDCWD, push_text(&stack, path),
                     O_RDONLY | O_CLOEXEC);
}

/* The highest hole that is large enough, or else the largest. The one below the stack is the
 * stack's. */
Room room_find(const Maps *maps, int word_size) {
    const uint64_t enough = word_size == 8 ? (uint64_t)2 << 30 : 256 << 20;
    const GuestAddress highest = word_size == 8 ? INT64_MAX : UINT32_MAX;
    Room room = {0};
    GuestAddress bottom = LOWEST_MAPPING;
    FOR_EACH_MAPPING(above, maps) {
        if (above->start > highest || !strcmp(above->path, "[stack]"))
            break;
        if (above->start > bottom && above->start - bottom >= MIN(enough, room.top - room.bottom))
            room = (Room){bottom, above->start};
        bottom = above->end;
    }
    return room;
}

/* For a large file the kernel wants a huge page to spare, or it ignores the suggestion. */
GuestAddress room_take(Room *room, size_t size) {
    const size_t huge_page = 2 << 20;
    size += size >= huge_page ? huge_page : 0;
    return size < room->top - room->bottom ? room->top -= align_up(size, PAGE_BYTES) : 0;
}

static long map_zeros(Halt *halt, Room *room, size_t size) {
    return HALT_CALL(halt, SYS_mmap, room_take(room, size), size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
}

static long map_segment(Halt *halt, const Elf64_Phdr *segment, GuestAddress bias, long file) {
    static const char zeros[PAGE_BYTES];
    GuestAddress start = bias + segment->p_vaddr, end = start + segment->p_filesz;
    int protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment->p_flags & PF_X ? PROT_EXEC : 0);
    long result = HALT_CALL(
        halt, SYS_mmap, align_down(start, PAGE_BYTES), end - align_down(start, PAGE_BYTES),
        protection, MAP_PRIVATE | MAP_FIXED, file, align_down(segment->p_offset, PAGE_BYTES));
    if (segment->p_memsz > segment->p_filesz)
        target_write(halt->target, end, zeros, align_up(end, PAGE_BYTES) - end);
    return result;
}

/* Gives the bias, or minus errno. */
static long map_loader(Stack stack, Room *room) {
    uint64_t size = 0;
    FOR_EACH_SEGMENT(segment, &loader, PT_LOAD) {
        size = segment->p_vaddr + segment->p_memsz;
    }
    long file = open_in_target(stack, engine.interpreter);
    long bias = file < 0 ? file : map_zeros(stack.halt, room, size), result = bias;
    FOR_EACH_SEGMENT(segment, &loader, PT_LOAD) {
        if (!syscall_failed(result))
            result = map_segment(stack.halt, segment, bias, file);
    }
    HALT_CALL(stack.halt, SYS_close, file);
    return syscall_failed(result) ? result : bias;
}

static bool send_descriptors(int socket) {
    int sent[SENT_COUNT] = {[SENT_OUTPUT] = STDOUT_FILENO,
                            [SENT_ERRORS] = STDERR_FILENO,
                            [SENT_DIRECTORY] = open("/proc/self/cwd", O_PATH | O_CLOEXEC)};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof sent)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    *(struct cmsghdr *)control = (struct cmsghdr){CMSG_LEN(sizeof sent), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA((struct cmsghdr *)control), sent, sizeof sent);
    return sendmsg(socket, &message, 0) == 1;
}

/* A socket pair has no name, so it works across users and namespaces. Gives the target's end, or
 * minus errno. */
static long pass_streams(Stack stack) {
    const int pidfd_of_thread = O_EXCL;
    const Target *target = stack.halt->target;
    int pair[2] = {0};
    GuestAddress place = push(&stack, pair, sizeof pair);
    long result =
        HALT_CALL(stack.halt, SYS_socketpair, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, place);
    if (result)
        return result;
    target_read(target, pair, place, sizeof pair);
    long process = RAW_SYSCALL(SYS_pidfd_open, target->thread,
                               target->thread == target->id ? 0 : pidfd_of_thread);
    long socket = process < 0 ? process : RAW_SYSCALL(SYS_pidfd_getfd, process, pair[1]);
    result = socket < 0 ? socket : send_descriptors((int)socket) ? pair[0] : -errno;
    close((int)process);
    close((int)socket);
    HALT_CALL(stack.halt, SYS_close, pair[1]);
    return result;
}

static uint64_t *put_pair(uint64_t *at, uint64_t type, uint64_t value) {
    *at++ = type;
    *at++ = value;
    return at;
}

/* What is about the machine and the user carries over from the program's own. */
static uint64_t *put_auxv(uint64_t *at, Stack *stack, const uint64_t *program, GuestAddress bias) {
    static const uint64_t kept[] = {AT_PAGESZ, AT_CLKTCK, AT_HWCAP, AT_HWCAP2, AT_MINSIGSTKSZ,
                                    AT_UID,    AT_EUID,   AT_GID,   AT_EGID};
    for (; *program; program += 2) {
        bool is_kept = *program == AT_SYSINFO_EHDR && stack->halt->target->word_size == 8;
        for (size_t i = 0; i < COUNT_OF(kept); i++)
            is_kept |= *program == kept[i];
        if (is_kept)
            at = put_pair(at, program[0], program[1]);
    }
    uint8_t random[RANDOM_BYTES] = {0};
    RAW_SYSCALL(SYS_getrandom, random, sizeof random);
    at = put_pair(at, AT_RANDOM, push(stack, random, sizeof random));
    at = put_pair(at, AT_PLATFORM, push_text(stack, "x86_64"));
    at = put_pair(at, AT_EXECFN, push_text(stack, engine.interpreter));
    at = put_pair(at, AT_PHDR, bias + loader.header.e_phoff);
    at = put_pair(at, AT_PHENT, sizeof(Elf64_Phdr));
    at = put_pair(at, AT_PHNUM, loader.header.e_phnum);
    at = put_pair(at, AT_ENTRY, bias + loader.header.e_entry);
    return put_pair(at, AT_SECURE, 0);
}

static GuestAddress build_stack(Stack stack, const EngineCommand *command, GuestAddress attachment,
                                GuestAddress bias) {
    uint64_t auxv[AUXV_WORDS];
    target_read_auxv(stack.halt->target, auxv);
    target_write(stack.halt->target, attachment + offsetof(Attachment, auxv), auxv, sizeof auxv);

    const Words *arguments = &command->arguments;
    uint64_t *words = must_have(calloc(arguments->count + AUXV_WORDS, sizeof *words)), *at = words;
    *at++ = 1 + arguments->count;
    *at++ = push_text(&stack, engine.interpreter);
    for (size_t i = 0; i < arguments->count; i++)
        *at++ = push_text(&stack, arguments->items[i]);
    *at++ = 0;
    *at++ = push_text(&stack, command->tunables);
    *at++ = 0;
    at = put_auxv(at, &stack, auxv, bias);
    at = put_pair(at, AUXV_ATTACHMENT, attachment);
    at = put_pair(at, AT_NULL, 0);
    push(&stack, words, (at - words) * sizeof *words);
    free(words);
    return stack.top;
}

static void describe_process(Halt *halt, GuestAddress attachment, int socket) {
    const Target *target = halt->target;
    int filters = (int)status_number(target->thread, "Seccomp_filters", 10);
    uint64_t count = halt->count;
    WRITE_FIELD(target, attachment, Attachment, word_size, &target->word_size);
    WRITE_FIELD(target, attachment, Attachment, socket, &socket);
    WRITE_FIELD(target, attachment, Attachment, seccomp_filters, &filters);
    WRITE_FIELD(target, attachment, Attachment, thread_count, &count);
    for (size_t i = 0; i < count; i++) {
        FoundThread found;
        tracee_describe(target, &halt->threads[i], &found);
        WRITE_FIELD(target, attachment, Attachment, threads[i], &found);
    }
}

static const char *lack_of_room(const Target *target, long result) {
    return text_format("process %d cannot take the engine in: %s; check its limits on memory and "
                       "open files",
                       target->id, strerror((int)-result));
}

const char *load_engine(Halt *halt, Room *room, const EngineCommand *command,
                        LoadedEngine *loaded) {
    size_t stack_bytes = LOADER_STACK_BYTES;
    for (size_t i = 0; i < command->arguments.count; i++)
        stack_bytes += strlen(command->arguments.items[i]) + 4 * sizeof(uint64_t);
    stack_bytes = align_up(stack_bytes, PAGE_BYTES);
    long block =
        map_zeros(halt, room, stack_bytes + sizeof(Attachment) + halt->count * sizeof(FoundThread));
    if (syscall_failed(block))
        return lack_of_room(halt->target, block);
    GuestAddress attachment = block + stack_bytes;
    Stack stack = {halt, attachment};

    for (char **path = needed_files.items; *path; path++) {
        long file = open_in_target(stack, *path);
        if (file == -EMFILE)
            return lack_of_room(halt->target, file);
        if (file < 0)
            return out_of_reach(halt->target, *path, strerror((int)-file));
        HALT_CALL(halt, SYS_close, file);
    }
    long bias = map_loader(stack, room);
    long socket = syscall_failed(bias) ? bias : pass_streams(stack);
    if (socket == -EINVAL && halt->target->thread != halt->target->id)
        return text_format("the first thread of process %d has ended, and attaching to the others "
                           "needs Linux 6.9; launch the program under hatpin instead",
                           halt->target->id);
    if (syscall_failed(socket))
        return lack_of_room(halt->target, socket);
    describe_process(halt, attachment, (int)socket);
    *loaded = (LoadedEngine){attachment, bias + loader.header.e_entry,
                             build_stack(stack, command, attachment, bias)};
    return NULL;
}
