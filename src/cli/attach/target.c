#include "cli/attach/target.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/fail.h"

enum { STATUS_BYTES = 16 << 10, ARGUMENT_BYTES = 64 << 10 };

static size_t read_file(const char *path, void *buffer, size_t capacity) {
    FILE *stream = fopen(path, "re");
    if (!stream)
        return 0;
    size_t size = fread(buffer, 1, capacity, stream);
    fclose(stream);
    return size;
}

char *target_path(const Target *target, const char *name) {
    return text_format("/proc/%d/%s", target->thread, name);
}

static size_t target_read_file(const Target *target, const char *name, void *buffer,
                               size_t capacity) {
    return read_file(target_path(target, name), buffer, capacity);
}

/* Lasts until the next call. Empty if there is no such thread or label. */
static const char *status_field(int thread, const char *label) {
    static char text[STATUS_BYTES];
    text[read_file(text_format("/proc/%d/status", thread), text, sizeof text - 1)] = 0;
    const char *line = strstr(text, text_format("\n%s:\t", label));
    return line ? strchr(line, '\t') + 1 : "";
}

uint64_t status_number(int thread, const char *label, int base) {
    return strtoull(status_field(thread, label), NULL, base);
}

bool thread_has_ended(int thread) {
    char state = *status_field(thread, "State");
    return !state || state == 'Z' || state == 'X';
}

bool thread_is_kernels(int thread) {
    enum { IO_WORKER = 0x10, KERNEL_THREAD = 0x200000 };
    char text[512];
    unsigned flags = 0;
    text[read_file(text_format("/proc/%d/stat", thread), text, sizeof text - 1)] = 0;
    const char *after_name = strrchr(text, ')');
    return after_name && sscanf(after_name, ") %*c %*d %*d %*d %*d %*d %u", &flags) == 1 &&
           flags & (IO_WORKER | KERNEL_THREAD);
}

static Numbers list_numbers(const char *folder) {
    Numbers list = {0};
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        if (!isdigit((unsigned char)entry->d_name[0]))
            continue;
        list.items = must_have(reallocarray(list.items, list.count + 1, sizeof *list.items));
        list.items[list.count++] = (int)strtol(entry->d_name, NULL, 10);
    }
    if (entries)
        closedir(entries);
    return list;
}

/* By the process's id, which outlasts any of its threads. */
Numbers target_threads(const Target *target) {
    return list_numbers(text_format("/proc/%d/task", target->id));
}

Numbers target_descriptors(const Target *target) {
    return list_numbers(target_path(target, "fd"));
}

/* The first entry of a narrow vector fills one wide word. Unlike the program's file, the vector is
 * also right for a program that hatpin has launched. 0 until an exec has filled it in. */
static int word_size_of(const Target *target) {
    uint64_t first = 0;
    target_read_file(target, "auxv", &first, sizeof first);
    return first > UINT32_MAX ? 4 : first ? 8 : 0;
}

/* A dead descriptor reads as empty, where a live one gives an error for address 0. */
bool target_has_changed(const Target *target) {
    char byte;
    return target->memory >= 0 && !pread(target->memory, &byte, 1, 0);
}

const char *target_change_message(const Target *target) {
    return text_format("process %d ended or called exec meanwhile; try again if it still runs",
                       target->id);
}

void target_refuse(const Target *target, int thread, int error) {
    char scope = '0';
    int tracer = (int)status_number(thread, "TracerPid", 10);
    read_file("/proc/sys/kernel/yama/ptrace_scope", &scope, 1);
    if (target_has_changed(target))
        fail(EXIT_HATPIN_FAILED, "%s", target_change_message(target));
    if (error == ESRCH || error == ENOENT)
        fail(EXIT_HATPIN_FAILED, "there is no process %d; check the id with ps", target->id);
    if (tracer)
        fail(EXIT_HATPIN_FAILED, "process %d is already traced by process %d; end that first",
             target->id, tracer);
    if (scope == '3')
        fail(EXIT_HATPIN_FAILED,
             "no permission to trace process %d: kernel.yama.ptrace_scope is 3, which forbids it "
             "until a reboot; launch the program under hatpin instead",
             target->id);
    if (scope != '0')
        fail(EXIT_HATPIN_FAILED,
             "no permission to trace process %d: kernel.yama.ptrace_scope is %c; set it to 0, or "
             "run hatpin with the capability CAP_SYS_PTRACE",
             target->id, scope);
    fail(EXIT_HATPIN_FAILED,
         "no permission to trace process %d: %s; run hatpin as its user, or with the capability "
         "CAP_SYS_PTRACE",
         target->id, strerror(error));
}

void target_read_auxv(const Target *target, uint64_t auxv[AUXV_WORDS]) {
    const size_t size = target->word_size;
    uint8_t bytes[AUXV_WORDS * sizeof *auxv] = {0};
    target_read_file(target, "auxv", bytes, (AUXV_WORDS - 2) * size);
    for (size_t i = 0; i < AUXV_WORDS; i++) {
        auxv[i] = 0;
        memcpy(&auxv[i], bytes + i * size, size);
    }
}

/* Through a live thread. Gives 0 or an errno: ESRCH if there is none, EAGAIN within an exec. */
static int open_memory(Target *target) {
    Numbers threads = target_threads(target);
    target->thread = target->id;
    for (size_t i = 0; i < threads.count && thread_has_ended(target->thread); i++)
        target->thread = threads.items[i];
    free(threads.items);
    if (thread_has_ended(target->thread))
        return ESRCH;
    int memory = open(target_path(target, "mem"), O_RDWR | O_CLOEXEC);
    if (memory < 0)
        return errno;
    target->word_size = word_size_of(target);
    if (!target->word_size) {
        close(memory);
        return EAGAIN;
    }
    target->memory = memory;
    return 0;
}

Target target_open(int id) {
    enum { TRIES = 10 };
    Target target = {.id = id, .thread = id, .memory = -1};
    int process = (int)status_number(id, "Tgid", 10);
    if (process && process != id)
        fail(EXIT_HATPIN_FAILED, "%d is a thread of process %d; give that id", id, process);
    if (id == getpid() || thread_is_kernels(id))
        fail(EXIT_HATPIN_FAILED, "%d is not a program that hatpin can enter; check the id", id);
    /* During an exec, /proc may show no thread or half a program. */
    int error = open_memory(&target);
    for (int tries = 1; error && tries < TRIES; tries++) {
        nap(0.001);
        error = open_memory(&target);
    }
    if (error == ESRCH && process)
        fail(EXIT_HATPIN_FAILED, "process %d has ended; check the id with ps", id);
    if (error == EAGAIN)
        fail(EXIT_HATPIN_FAILED, "%s", target_change_message(&target));
    if (error)
        target_refuse(&target, target.thread, error);
    return target;
}

Maps target_maps(const Target *target) {
    return maps_read(target_path(target, "maps"));
}

void target_add_arguments(const Target *target, Words *words) {
    static char text[ARGUMENT_BYTES];
    size_t size = target_read_file(target, "cmdline", text, sizeof text - 1);
    while (size && !text[size - 1])
        size--;
    for (const char *word = text; word <= text + size; word += strlen(word) + 1)
        words_add(words, word);
}

bool target_read(const Target *target, void *to, GuestAddress from, size_t size) {
    return pread(target->memory, to, size, (off_t)from) == (ssize_t)size;
}

bool target_write(const Target *target, GuestAddress to, const void *from, size_t size) {
    return pwrite(target->memory, from, size, (off_t)to) == (ssize_t)size;
}

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void nap(double seconds) {
    usleep((useconds_t)(seconds * 1e6));
}
