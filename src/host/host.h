/* Keeps the engine's own libc, which the tool shares, out of the guest's way. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/ledger.h"

/* First thing in the engine, before any malloc, and cheap: keeps the heap off the break. */
void host_start(void);

/* Before any malloc, and before the gate: what libc maps from then on lies below 4 GiB. */
void host_keep_memory_low(void);
bool host_keeps_memory_low(void);
/* For a 32-bit process, which has no other addresses: all memory lies there from now on. */
void host_confine_memory(void);
/* Anonymous memory where libc's goes, and where there is most room. Both give the kernel's result.
 */
long host_map(size_t size, int protection);
long host_map_anywhere(size_t size, int protection);

/* Moves stdout and stderr onto private duplicates, so that they outlive the guest's. */
void host_keep_streams(void);
bool host_keeps_streams(void);

/* From here on libc's and the loader's new descriptors are private, their signal actions stay away
 * from the kernel, and threads that they start block the guest's signals. Needed before a tool
 * is loaded or a thread block is made; later calls do nothing. Only while there is one thread. */
void host_gate_install(void);

/* For an attached process, in place of host_gate_install. libc's relative paths then start at this
 * private descriptor, and the memory of engine and tool is entered in the ledger. */
void host_begin_visit(int directory, Ledger *memory);
/* For memory that does not go through libc. Note it after it comes, forget it before it goes. */
void host_memory_note(uint64_t start, size_t size);
void host_memory_forget(uint64_t start, size_t size);
bool host_memory_is_noted(uint64_t address); /* only during a visit */

/* Moves a descriptor out of the guest's range, close-on-exec, and returns the new one. One that is
 * negative or private already comes back unchanged. Close it through libc, with the gate on. */
int host_descriptor_hide(int descriptor);
bool host_descriptor_is_private(int descriptor);
/* The lowest private descriptor from `start` on, or -1. */
int host_descriptor_next_private(unsigned start);
/* For a hidden descriptor that is only ever used through `holder`, so that it can be moved. */
void host_descriptor_hold(int *holder);
/* Frees a private number that the guest insists on. False if its owner cannot be told. */
bool host_descriptor_vacate(int descriptor);
/* Makes these hatpin's stdout and stderr, and hides them. -1 stands for a closed stream. */
void host_adopt_streams(int output, int errors);
void host_descriptors_close_all(void);
/* A bit for each descriptor, set if it is private. */
enum { HOST_TRACKED_DESCRIPTORS = 1 << 16 };
const void *host_descriptor_bits(void);
/* The soft limit on descriptors is raised for a moment to hide one. This lock covers that. */
void host_descriptor_limit_lock(void);
void host_descriptor_limit_unlock(void);

/* Whether the tool has ever started a thread of its own. `host_on_tool_thread` runs just before
 * each such start. */
bool host_has_tool_threads(void);
extern void (*host_on_tool_thread)(void);

/* A handler that the tool set with signal or sigaction, which the gate only recorded, or null.
 * `host_on_tool_handler` runs after each such change. */
void (*host_tool_handler(int number))(int, void *info, void *context);
extern void (*host_on_tool_handler)(int number);

/* What libc needs in order to run on a thread that it did not start. Blocks are never freed, so
 * callers pool them. */
typedef struct {
    void *thread_pointer; /* for FS */
    int *system_id;       /* libc's copy of the kernel's thread id */
    char *stack_bottom, *stack_top;
} HostThreadBlock;

/* Leaves the caller's signal mask and all signal actions as they were. False without memory. */
bool host_thread_block_create(HostThreadBlock *block, size_t stack_bytes);
/* On the thread that runs on the block, before any other libc call. Gives the tool fresh
 * thread-local variables if the block was used before. */
void host_thread_begin(const HostThreadBlock *block);
/* Runs the destructors of the tool's thread-local variables. */
void host_thread_end(void);

/* Forks through libc, so that its locks are sound in the child, but with these clone arguments in
 * the system call itself, and without touching the guest's robust list or clear-tid address
 * beyond what that call does. The other threads' blocks stay usable in the child. Gives the
 * kernel's result. */
long host_fork(unsigned long flags, void *parent_id, void *child_id);
