/* What the hatpin command and an engine in another process share. The command reaches all of it
 * through /proc/PID/mem, so only someone who may ptrace the process has any say. */
#pragma once

#include "base/ledger.h"
#include "linux/signal/state.h"

/* Changes with the layout of anything here. */
#define CONTROL_MAGIC UINT64_C(0x046e697074616821)

typedef enum { ENGINE_STARTING, ENGINE_RUNNING, ENGINE_DETACHING, ENGINE_DETACHED } EngineState;

/* Every engine has one, and the entry point of libhatpin.so is its address. To ask for a detach,
 * queue INTERRUPT_SIGNAL for a guest thread, with that address as its value. */
typedef struct {
    uint64_t magic;
    GuestAddress self;       /* tells a loaded library from a mapped file */
    GuestAddress attachment; /* 0 if the program was launched */
    /* Distances from FS: to CONTROL_MAGIC if it is the engine's, and to whether it runs the guest.
     */
    int64_t thread_mark, guest_flag;
    uint32_t state;
    uint32_t has_tool_threads;  /* once detached: whether the tool ever started one */
    uint32_t threads_announced; /* of those that an attach found */
    uint32_t detach_status;     /* for the command to exit with */
} Control;

/* The kernel's marks on a system call that it has interrupted and may take up again. */
typedef enum {
    RESTART_NOTHING = 0,
    RESTART_IF_HANDLER_AGREES = -512,
    RESTART_ALWAYS = -513,
    RESTART_UNLESS_HANDLED = -514,
    RESTART_FROM_KERNEL_RECORD = -516, /* unless handled; the record has the time that is left */
} Restart;

typedef struct {
    Machine machine;     /* before the system call instruction, if there is a `restart` */
    uint16_t cs, ss, fs; /* the other selectors stay in the processor; pc is an offset within CS */
    int restart;
    SignalSet mask;
    GuestAddress rseq_area;
    GuestAddress thread_pointer, stack_top; /* from the engine: where the thread is to enter */
} FoundThread;

/* The descriptors that the command sends. */
enum { SENT_OUTPUT, SENT_ERRORS, SENT_DIRECTORY, SENT_COUNT };

enum { AUXV_WORDS = 128 };

/* The command makes this in the process, and names it in the engine's auxiliary vector. */
typedef struct {
    Ledger memory;             /* all that engine and tool have mapped, this block included */
    uint64_t auxv[AUXV_WORDS]; /* the program's own, widened */
    int word_size;
    int socket;                       /* holds the sent descriptors */
    int seccomp_filters;              /* how many the process had */
    GuestAddress private_descriptors; /* from the engine: host_descriptor_bits */
    /* From the engine: what the command has to put back if the tool does not start. */
    Action fault_actions[LAST_SIGNAL + 1];
    stack_t alternate_stack;
    GuestAddress thread_entry; /* from the engine: the others go on there, with their FoundThread */
    uint64_t thread_count;
    FoundThread threads[]; /* the engine starts on the first */
} Attachment;

enum { AUXV_ATTACHMENT = 0x68617470 };

/* The command traces the first thread's system calls. The engine reports to it with getpid, which
 * any filter allows, and the arguments CONTROL_MAGIC, a stage and the address of its Control. */
typedef enum {
    STAGE_BEGUN, /* the old signal state is saved, and the engine keeps the ledger from now on */
    STAGE_UNWATCHED, /* only the engine's code runs, and does not exit, up to its next int3 */
    STAGE_READY,     /* nothing can fail any more: the other threads may enter */
} Stage;
