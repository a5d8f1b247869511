/* A running process, as /proc shows it. Nothing here disturbs it. */
#pragma once

#include "cli/words.h"
#include "linux/attach/maps.h"
#include "linux/attach/protocol.h"

typedef struct {
    int id;
    int thread; /* a live one: the first has nothing to show once it has ended */
    int memory; /* its /proc/PID/mem, which goes dead at an exec */
    int word_size;
} Target;

/* Fails unless the process exists and the caller may ptrace it. */
Target target_open(int id);
/* Whether it has ended or exec'd since it was opened, and what to say then. */
bool target_has_changed(const Target *target);
const char *target_change_message(const Target *target);
/* Fails with the reason why ptrace gave this error. */
_Noreturn void target_refuse(const Target *target, int thread, int error);

char *target_path(const Target *target, const char *name);
/* The number after "LABEL:" in a thread's status, or 0. */
uint64_t status_number(int thread, const char *label, int base);
bool thread_has_ended(int thread);
/* Such as those of io_uring, which never run the program's code. */
bool thread_is_kernels(int thread);

typedef struct {
    int *items;
    size_t count;
} Numbers;

Numbers target_threads(const Target *target);
Numbers target_descriptors(const Target *target);
Maps target_maps(const Target *target);
void target_add_arguments(const Target *target, Words *words);
/* In 64-bit words, for any program. */
void target_read_auxv(const Target *target, uint64_t auxv[AUXV_WORDS]);

bool target_read(const Target *target, void *to, GuestAddress from, size_t size);
bool target_write(const Target *target, GuestAddress to, const void *from, size_t size);
/* For one field of a struct that lies at `base` in the target. */
#define READ_FIELD(target, to, base, type, field)                                                  \
    target_read(target, to, (base) + offsetof(type, field), sizeof(((type *)0)->field))
#define WRITE_FIELD(target, base, type, field, from)                                               \
    target_write(target, (base) + offsetof(type, field), from, sizeof(((type *)0)->field))

double clock_seconds(void);
void nap(double seconds);
