/* Where the program can keep pointers outside its blocks: registers, the live part of each stack,
 * and all memory that it has mapped. What the allocator maps is left out, since free blocks are
 * full of old pointers. The mappings are followed through the system calls, because /proc cannot
 * tell the allocator's from the rest. The client lock guards it all. */
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>

#include "leaks/leaks.h"

enum { RED_ZONE_BYTES = 128, LARGEST_STACK = 1 << 30 };
static const ADDRINT LARGEST_RANGE = (ADDRINT)1 << 36; /* more than a resize would be granted */

typedef struct {
    ADDRINT start, end;
    ADDRINT dead_below; /* in a stack whose thread has ended */
    bool is_stack, is_shared;
    bool is_earlier, is_guarded; /* an attach found it; with no access just below */
} Mapping;

typedef struct {
    ADDRINT mmap, munmap, mremap, brk, shmat;
} Numbers;

typedef struct {
    ADDRINT number, arguments[4]; /* of its system call */
    ADDRINT result_place;         /* where that call stores its result, or 0 */
    ADDRINT stack_at_exit;        /* where it called exit */
    ADDRINT interrupted_stack;    /* the stack pointer of the code that a handler has left below */
    ADDRINT handler_stack;        /* that handler's first */
    bool moves_root;
} ThreadNotes;

static LIST_OF(Mapping) mappings; /* by address */
static LIST_OF(UINT64) values;
static LIST_OF(Pages) ranges;
static ThreadNotes threads[PIN_MAX_THREADS];
static ADDRINT program_break;
static bool is_exiting;

static size_t first_ending_after(ADDRINT address) {
    size_t low = 0;
    for (size_t high = mappings.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (mappings.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static Mapping *mapping_at(ADDRINT address) {
    size_t index = first_ending_after(address);
    bool found = index < mappings.count && mappings.items[index].start <= address;
    return found ? &mappings.items[index] : NULL;
}

static void insert(Mapping mapping) {
    size_t index = first_ending_after(mapping.start);
    (void)LIST_ADD(&mappings);
    memmove(&mappings.items[index + 1], &mappings.items[index],
            (mappings.count - 1 - index) * sizeof mapping);
    mappings.items[index] = mapping;
}

static void forget(ADDRINT start, ADDRINT end) {
    for (size_t index; start < end && (index = first_ending_after(start)) < mappings.count &&
                       mappings.items[index].start < end;) {
        Mapping below = mappings.items[index], above = below;
        memmove(&mappings.items[index], &mappings.items[index + 1],
                (--mappings.count - index) * sizeof below);
        below.end = start;
        above.start = end;
        if (below.start < below.end)
            insert(below);
        if (above.start < above.end)
            insert(above);
    }
}

static void note(Mapping mapping, bool is_root) {
    forget(mapping.start, mapping.end);
    if (is_root && mapping.start < mapping.end)
        insert(mapping);
}

static Numbers numbers_of(SYSCALL_STANDARD standard) {
    return standard == SYSCALL_STANDARD_IA32E_LINUX ? (Numbers){9, 11, 25, 12, 30}
                                                    : (Numbers){192, 91, 163, 45, 397};
}

/* On i386 the C library reaches shmat through ipc, and old ones give mmap its arguments in memory.
 * Gives the plain call's number, and rewrites the arguments to suit it. */
static ADDRINT unwrap_call(ADDRINT number, Numbers numbers, ThreadNotes *notes) {
    enum { OLD_MMAP = 90, IPC = 117, IPC_SHMAT = 21 };
    ADDRINT *arguments = notes->arguments;
    UINT32 words[COUNT_OF(notes->arguments)] = {0};
    if (number == IPC && (UINT16)arguments[0] == IPC_SHMAT) {
        notes->result_place = arguments[3];
        arguments[0] = arguments[1];
        return numbers.shmat;
    }
    if (number != OLD_MMAP)
        return number;
    PIN_SafeCopy(words, (const void *)arguments[0], sizeof words);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        arguments[i] = words[i];
    return numbers.mmap;
}

/* Memory is forgotten before it goes, since another thread may be given it at once. */
static void before_syscall(THREADID thread, CONTEXT *context, SYSCALL_STANDARD standard,
                           void *unused) {
    ADDRINT number = PIN_GetSyscallNumber(context, standard),
            *arguments = threads[thread].arguments;
    for (unsigned i = 0; i < COUNT_OF(threads->arguments); i++)
        arguments[i] = PIN_GetSyscallArgument(context, standard, i);
    threads[thread].result_place = 0;
    if (standard != SYSCALL_STANDARD_IA32E_LINUX)
        number = unwrap_call(number, numbers_of(standard), &threads[thread]);
    threads[thread].number = number;
    if (number == numbers_of(standard).mremap)
        threads[thread].moves_root = mapping_at(arguments[0]);
    if ((number == numbers_of(standard).munmap || number == numbers_of(standard).mremap) &&
        arguments[0] % PAGE_BYTES == 0) {
        forget(arguments[0], page_end(arguments[0] + arguments[1]));
        stacks_forget_memory();
    }
}

static void after_syscall(THREADID thread, CONTEXT *context, SYSCALL_STANDARD standard,
                          void *unused) {
    Numbers numbers = numbers_of(standard);
    ADDRINT number = threads[thread].number, *arguments = threads[thread].arguments;
    ADDRINT result = PIN_GetSyscallReturn(context, standard);
    bool failed = PIN_GetSyscallErrno(context, standard), is_root = !is_in_allocator(thread);
    struct shmid_ds segment;
    if (threads[thread].result_place && !failed)
        result = word_at(threads[thread].result_place);
    if (number == numbers.mremap) {
        ADDRINT start = failed ? arguments[0] : result, size = arguments[failed ? 1 : 2];
        if (threads[thread].moves_root && (is_root || failed))
            note((Mapping){.start = start, .end = page_end(start + size)}, true);
    } else if (number == numbers.mmap && !failed) {
        note((Mapping){.start = result,
                       .end = page_end(result + arguments[1]),
                       .is_stack = arguments[3] & MAP_STACK,
                       .is_shared = arguments[3] & MAP_SHARED},
             is_root && (arguments[3] & MAP_ANONYMOUS || !(arguments[3] & MAP_SHARED) ||
                         arguments[2] & PROT_WRITE));
    } else if (number == numbers.shmat && !failed &&
               !shmctl((int)arguments[0], IPC_STAT, &segment)) {
        note((Mapping){.start = result, .end = result + segment.shm_segsz, .is_shared = true},
             is_root);
    } else if (number == numbers.brk) {
        forget(result, program_break);
        if (program_break && result > program_break)
            note((Mapping){.start = program_break, .end = result}, is_root);
        program_break = result;
    }
}

void roots_add_value(ADDRINT value) {
    *LIST_ADD(&values) = value;
}

void roots_add_range(ADDRINT start, ADDRINT size) {
    if (size < LARGEST_RANGE && PIN_CheckReadAccess((const void *)start))
        *LIST_ADD(&ranges) = (Pages){.start = start, .end = start + size, .is_shared = true};
}

/* The frames of exit and its handlers lie over those of main, and their unused words would keep
 * main's lost blocks alive. So the thread counts as it was when it called exit. */
static void on_exit_call(THREADID thread, const CONTEXT *context) {
    static const REG preserved[] = {REG_GBX, REG_GBP, REG_R12, REG_R13, REG_R14, REG_R15};
    static const REG preserved_32[] = {REG_GBX, REG_GBP, REG_GSI, REG_GDI};
    PIN_LockClient();
    threads[thread].stack_at_exit = PIN_GetContextReg(context, REG_STACK_PTR);
    for (size_t i = 0; i < (word_size == 8 ? COUNT_OF(preserved) : COUNT_OF(preserved_32)); i++)
        roots_add_value(PIN_GetContextReg(context, (word_size == 8 ? preserved : preserved_32)[i]));
    PIN_UnlockClient();
}

static void on_image(IMG image, void *unused) {
    if (IMG_IsMainExecutable(image) || IMG_IsInterpreter(image))
        for (UINT32 i = 0; i < IMG_NumRegions(image); i++)
            note((Mapping){.start = IMG_RegionLowAddress(image, i),
                           .end = page_end(IMG_RegionHighAddress(image, i) + 1)},
                 true);
    RTN routine = RTN_FindByName(image, "exit");
    if (RTN_Valid(routine)) {
        RTN_Open(routine);
        RTN_InsertCall(routine, IPOINT_BEFORE, (AFUNPTR)on_exit_call, IARG_THREAD_ID,
                       IARG_CONST_CONTEXT, IARG_END);
        RTN_Close(routine);
    }
}

/* The program's path is the last thing in its first stack, above the environment. */
static void note_first_stack(void) {
    BOOL found;
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    ADDRINT end = page_end(PIN_GetAuxVectorValue(AT_EXECFN, &found));
    ADDRINT size = limit.rlim_cur < LARGEST_STACK ? limit.rlim_cur : LARGEST_STACK;
    note((Mapping){.start = end - size, .end = end, .is_stack = true}, true);
}

static void note_found(const HATPIN_MAPPING *found, void *unused) {
    static ADDRINT guard_end;
    ADDRINT end = found->start + found->size;
    bool is_file = *found->name == '/';
    note((Mapping){.start = found->start,
                   .end = end,
                   .is_shared = found->is_shared,
                   .is_earlier = true,
                   .is_guarded = found->start == guard_end},
         !is_file || !found->is_shared || found->is_writable);
    if (!is_file || found->is_writable)
        earlier_memory_add(found->start, end);
    if (!strcmp(found->name, "[heap]"))
        program_break = end;
    guard_end = is_file || found->is_writable ? 0 : end;
}

/* The C library puts a guard page below a thread's stack, and the thread's storage at its top. */
static bool is_found_stack(const Mapping *mapping, const CONTEXT *context) {
    REG storage = word_size == 8 ? REG_SEG_FS_BASE : REG_SEG_GS_BASE;
    ADDRINT top = PIN_GetContextReg(context, storage);
    return mapping->is_guarded && top > PIN_GetContextReg(context, REG_STACK_PTR) &&
           top < mapping->end;
}

static void on_thread_start(THREADID thread, CONTEXT *context, INT32 flags, void *unused) {
    static bool started;
    if (!started)
        note_first_stack();
    started = true;
    threads[thread] = (ThreadNotes){0};
    Mapping *stack = mapping_at(PIN_GetContextReg(context, REG_STACK_PTR));
    if (stack) {
        stack->dead_below = 0;
        stack->is_stack |= is_found_stack(stack, context);
    }
}

static void add_registers(const CONTEXT *context) {
    for (REG reg = REG_GR_BASE; reg <= REG_GR_LAST; reg++)
        roots_add_value(PIN_GetContextReg(context, reg));
    FXSAVE state;
    PIN_GetContextFXSave(context, &state);
    for (size_t i = 0; i < COUNT_OF(state._xmms); i++) {
        roots_add_value(state._xmms[i]._vec64[0]);
        roots_add_value(state._xmms[i]._vec64[1]);
    }
}

/* A handler's stack may be an array in main, above frames that are still in use. */
static void on_context_change(THREADID thread, CONTEXT_CHANGE_REASON reason, const CONTEXT *from,
                              CONTEXT *to, INT32 signal, void *unused) {
    if (reason != CONTEXT_CHANGE_REASON_SIGNAL && reason != CONTEXT_CHANGE_REASON_SIGRETURN)
        return;
    ThreadNotes *notes = &threads[thread];
    ADDRINT before = PIN_GetContextReg(from, REG_STACK_PTR);
    ADDRINT after = PIN_GetContextReg(to, REG_STACK_PTR);
    if (reason == CONTEXT_CHANGE_REASON_SIGNAL && after > before) {
        notes->interrupted_stack = before;
        notes->handler_stack = after;
    } else if (reason == CONTEXT_CHANGE_REASON_SIGRETURN && after <= notes->interrupted_stack) {
        notes->handler_stack = 0;
    }
}

static void on_thread_end(THREADID thread, const CONTEXT *context, INT32 status, void *unused) {
    const ThreadNotes *notes = &threads[thread];
    ADDRINT live = notes->stack_at_exit;
    if (!live) {
        live = PIN_GetContextReg(context, REG_STACK_PTR);
        if (is_exiting)
            add_registers(context);
    }
    Mapping *stack = mapping_at(live);
    if (!stack || !stack->is_stack)
        return;
    if (live > notes->interrupted_stack && live <= notes->handler_stack)
        stack->dead_below = notes->interrupted_stack - RED_ZONE_BYTES;
    else
        stack->dead_below = live - (is_exiting && !notes->stack_at_exit) * RED_ZONE_BYTES;
}

static void on_exit_begun(void *unused) {
    is_exiting = true;
}

void roots_visit(RootVisitor visit) {
    visit(values.items, values.count * sizeof *values.items, 0);
    for (size_t i = 0; i < ranges.count; i++)
        pages_visit(ranges.items[i], visit);
    for (size_t i = 0; i < mappings.count; i++) {
        const Mapping *mapping = &mappings.items[i];
        ADDRINT start = mapping->dead_below > mapping->start ? mapping->dead_below : mapping->start;
        pages_visit((Pages){start, mapping->end, mapping->is_shared, mapping->is_earlier}, visit);
    }
}

void roots_start(void) {
    HATPIN_ForEachFoundMapping(note_found, NULL);
    IMG_AddInstrumentFunction(on_image, NULL);
    PIN_AddSyscallEntryFunction(before_syscall, NULL);
    PIN_AddSyscallExitFunction(after_syscall, NULL);
    PIN_AddContextChangeFunction(on_context_change, NULL);
    PIN_AddThreadStartFunction(on_thread_start, NULL);
    PIN_AddThreadFiniFunction(on_thread_end, NULL);
    PIN_AddPrepareForFiniFunction(on_exit_begun, NULL);
}
