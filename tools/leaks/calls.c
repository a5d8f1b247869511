/* Watches the allocator's entries, and the places that it returns to. Those places are learnt as
 * the calls come, so the result is seen after tail calls too, and other returns cost nothing.
 *
 * Only a thread's outermost call counts: a realloc that calls malloc is one allocation. A block is
 * forgotten before it is freed and noted after it is allocated, as another thread may get the same
 * address in between. */
#include <string.h>

#include "common/map.h"
#include "leaks/leaks.h"

/* What a block held in an earlier life would hide leaks, so this much of a new one is cleared. */
enum { CLEARED_BYTES = 4096, NONE = -1 };

typedef enum { ALLOCATES, ALLOCATES_THROUGH_POINTER, RESIZES, FREES, MEASURES } Action;

typedef struct {
    const char *symbol, *name;
    Action action;
    int size, count; /* the arguments whose product is the size */
    bool keeps_contents;
} Function;

#define MALLOC(name, size)                                                                         \
    { name, name, ALLOCATES, size, NONE, false }
#define DELETE(symbol, name)                                                                       \
    { symbol, name, FREES, NONE, NONE, false }
/* size_t is mangled as m or j, by the word size. */
#define SIZED(FORM, before, after, name) FORM(before "m" after, name), FORM(before "j" after, name)
#define OPERATOR_NEW(symbol, name)                                                                 \
    { symbol, name, ALLOCATES, 0, NONE, false }
#define ALIGNED "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"
#define OPERATORS(new, delete, brackets)                                                           \
    SIZED(OPERATOR_NEW, new, "", "operator new" brackets),                                         \
        SIZED(OPERATOR_NEW, new, NOTHROW, "operator new" brackets),                                \
        SIZED(OPERATOR_NEW, new, ALIGNED, "operator new" brackets),                                \
        SIZED(OPERATOR_NEW, new, ALIGNED NOTHROW, "operator new" brackets),                        \
        SIZED(DELETE, delete, "", "operator delete" brackets),                                     \
        SIZED(DELETE, delete, ALIGNED, "operator delete" brackets),                                \
        DELETE(delete, "operator delete" brackets),                                                \
        DELETE(delete NOTHROW, "operator delete" brackets),                                        \
        DELETE(delete ALIGNED, "operator delete" brackets),                                        \
        DELETE(delete ALIGNED NOTHROW, "operator delete" brackets)

static const Function functions[] = {
    MALLOC("malloc", 0),
    MALLOC("valloc", 0),
    MALLOC("pvalloc", 0),
    MALLOC("aligned_alloc", 1),
    MALLOC("memalign", 1),
    {"calloc", "calloc", ALLOCATES, 1, 0, true},
    {"posix_memalign", "posix_memalign", ALLOCATES_THROUGH_POINTER, 2, NONE, false},
    {"realloc", "realloc", RESIZES, 1, NONE, true},
    {"reallocarray", "reallocarray", RESIZES, 2, 1, true},
    {"malloc_usable_size", "malloc_usable_size", MEASURES, NONE, NONE, false},
    DELETE("free", "free"),
    DELETE("free_sized", "free_sized"),
    DELETE("free_aligned_sized", "free_aligned_sized"),
    OPERATORS("_Znw", "_ZdlPv", ""),
    OPERATORS("_Zna", "_ZdaPv", "[]"),
};

/* A thread's outermost call. */
typedef struct {
    _Alignas(64) ADDRINT stack_after; /* the stack pointer once it returns; 0 if there is none */
    ADDRINT wants_result;
    ADDRINT return_address, first_argument, size;
    const Function *function;
    StackId stack;
    Cell released; /* of the first argument, if the call frees or resizes that */
    Readable readable;
} Call;

static Call calls[PIN_MAX_THREADS];
static LIST_OF(IMG) allocator_images;
static Map functions_by_address;
static REG call_register; /* points at the thread's Call */

bool allocator_was_found(void) {
    return allocator_images.count;
}

bool is_in_allocator(THREADID thread) {
    return calls[thread].stack_after && calls[thread].stack != STACK_BEFORE_ATTACH;
}

bool is_in_allocator_image(ADDRINT address) {
    IMG image = IMG_FindByAddress(address);
    for (size_t i = 0; i < allocator_images.count; i++)
        if (allocator_images.items[i].index == image.index)
            return true;
    return false;
}

static RARE ADDRINT word_or_zero_at(ADDRINT address) {
    ADDRINT word = 0;
    PIN_SafeCopy(&word, (const void *)address, word_size);
    return word;
}

/* A call that was left by longjmp has had its return address overwritten, or lies deeper. */
static bool is_nested(const Call *call, ADDRINT stack_pointer) {
    if (stack_pointer >= call->stack_after)
        return false;
    ADDRINT slot = call->stack_after - word_size;
    bool is_in_same_page = (slot ^ stack_pointer) < PAGE_BYTES;
    return (is_in_same_page ? word_at(slot) : word_or_zero_at(slot)) == call->return_address;
}

static RARE void watch_return(Frame *frame) {
    PIN_LockClient();
    PIN_RemoveInstrumentationInRange(frame->address, frame->address);
    __atomic_store_n(&frame->is_watched, true, __ATOMIC_RELEASE);
    PIN_UnlockClient();
}

/* When a thread ends, glibc passes its cache, and the freed blocks in it, to free. Without symbols
 * that shows as a stack that has nothing but the allocator's library. */
static bool is_housekeeping(const Stack *stack) {
    bool is_all_library = true; /* also without frames, when nothing can be told */
    for (unsigned i = 0; i < stack->depth && is_all_library; i++)
        is_all_library = is_in_allocator_image(stack->frames[i]->address) &&
                         !IMG_IsMainExecutable(stack->frames[i]->image);
    if (is_all_library)
        return true;
    const char *caller = RTN_FindNameByAddress(stack->frames[0]->address);
    return !strcmp(caller, "__malloc_arena_thread_freeres") ||
           !strcmp(caller, "tcache_thread_shutdown");
}

/* Gives whether the free is a bad one. */
static RARE bool judge_free_without_block(Call *call) {
    ADDRINT start = call->first_argument;
    Block block = block_at(start);
    call->released = (Cell){0};
    if (!block.start && may_be_earlier_block(start)) {
        block_add(start, 0, STACK_BEFORE_ATTACH);
        call->released = block_free(start, call->stack);
        return false;
    }
    if (is_housekeeping(stack_by_id(call->stack)))
        return false;
    report_bad_free(start, stack_by_id(call->stack), block);
    return true;
}

/* Gives whether the first argument must not be freed. */
static HOT ADDRINT on_entry(Call *call, const Function *function, ADDRINT stack_pointer,
                            ADDRINT frame_pointer, ADDRINT first_argument, ADDRINT size) {
    if ((function->action == FREES && !first_argument) || is_nested(call, stack_pointer))
        return false;
    call->stack_after = stack_pointer + word_size;
    call->return_address = word_at(stack_pointer);
    call->function = function;
    call->wants_result = function->action != FREES;
    call->first_argument = first_argument;
    call->size = function->count == 0 ? size * first_argument : size;
    call->released = (Cell){0};
    Frame *caller = frame_at(call->return_address);
    if (!__atomic_load_n(&caller->is_watched, __ATOMIC_ACQUIRE))
        watch_return(caller);
    if (function->action == MEASURES)
        return false;
    call->stack = stack_from(function->name,
                             (Walk){caller, call->stack_after, frame_pointer, &call->readable});
    if ((function->action != FREES && function->action != RESIZES) || !first_argument)
        return false;
    Cell released = call->released = block_free(first_argument, call->stack);
    return (!released.allocated || released.is_freed) && judge_free_without_block(call);
}

static ADDRINT on_array_resize(Call *call, const Function *function, ADDRINT stack_pointer,
                               ADDRINT frame_pointer, ADDRINT first_argument, ADDRINT size,
                               ADDRINT count) {
    if (__builtin_mul_overflow(size, count, &size))
        size = UINT64_MAX;
    return on_entry(call, function, stack_pointer, frame_pointer, first_argument, size);
}

/* The allocator would abort or be corrupted, and later findings would be lost. */
static void pass_null_instead(void *argument) {
    memset(argument, 0, word_size);
}

static ADDRINT returns_with_result(Call *call, ADDRINT stack_pointer) {
    if (stack_pointer != call->stack_after)
        return false;
    call->stack_after = 0;
    return call->wants_result;
}

/* Not with memset, whose wide registers would have to be saved. Bytes that fill no word stay. */
static void clear(ADDRINT start, ADDRINT size) {
    typedef UINT32 Wide __attribute__((vector_size(16), aligned(1)));
    typedef UINT32 Narrow __attribute__((aligned(1)));
    ADDRINT end = start + (size < CLEARED_BYTES ? size : CLEARED_BYTES);
    for (; start + sizeof(Wide) <= end; start += sizeof(Wide))
        *(volatile Wide *)start = (Wide){0};
    for (; start + sizeof(Narrow) <= end; start += sizeof(Narrow))
        *(volatile Narrow *)start = 0;
}

static HOT void on_result(Call *call, ADDRINT result) {
    const Function *function = call->function;
    if (function->action == MEASURES) {
        block_set_usable_size(call->first_argument, result);
        return;
    }
    if (function->action == ALLOCATES_THROUGH_POINTER)
        result = (UINT32)result == 0 ? word_at(call->first_argument) : 0;
    if (!result) {
        if (call->released.allocated && call->size)
            block_restore(call->first_argument, call->released);
        return;
    }
    if (call->stack != STACK_BEFORE_ATTACH)
        earlier_memory_reuse(result, call->size);
    if (!function->keeps_contents || (function->action == RESIZES && !call->first_argument))
        clear(result, call->size);
    block_add(result, call->size, call->stack);
}

/* operator new throws instead of returning, and the exception is a block of its own. */
static void on_throw(Call *call) {
    call->stack_after = 0;
}

static void on_trace(TRACE trace, void *unused) {
    const Frame *frame = frame_known(TRACE_Address(trace));
    if (!frame || !frame->is_watched)
        return;
    TRACE_InsertIfCall(trace, IPOINT_BEFORE, (AFUNPTR)returns_with_result, IARG_REG_VALUE,
                       call_register, IARG_REG_VALUE, REG_STACK_PTR, IARG_END);
    TRACE_InsertThenCall(trace, IPOINT_BEFORE, (AFUNPTR)on_result, IARG_REG_VALUE, call_register,
                         IARG_REG_VALUE, REG_GAX, IARG_END);
}

static void watch_entry(RTN routine, const Function *function) {
    IARGLIST list = IARGLIST_Alloc();
    IARGLIST_AddArguments(list, IARG_REG_VALUE, call_register, IARG_PTR, function, IARG_REG_VALUE,
                          REG_STACK_PTR, IARG_REG_VALUE, REG_GBP, IARG_FUNCARG_ENTRYPOINT_VALUE, 0,
                          IARG_FUNCARG_ENTRYPOINT_VALUE,
                          function->size == NONE ? 0 : function->size, IARG_END);
    if (function->count > 0)
        IARGLIST_AddArguments(list, IARG_FUNCARG_ENTRYPOINT_VALUE, function->count, IARG_END);
    AFUNPTR hook = function->count > 0 ? (AFUNPTR)on_array_resize : (AFUNPTR)on_entry;
    RTN_Open(routine);
    INS entry = RTN_InsHeadOnly(routine);
    INS_InsertIfCall(entry, IPOINT_BEFORE, hook, IARG_IARGLIST, list, IARG_END);
    INS_InsertThenCall(entry, IPOINT_BEFORE, (AFUNPTR)pass_null_instead,
                       IARG_FUNCARG_ENTRYPOINT_REFERENCE, 0, IARG_END);
    RTN_Close(routine);
    IARGLIST_Free(list);
    map_set(&functions_by_address, RTN_Address(routine), 0, (void *)function);
}

/* glibc's loader has a private malloc for its first steps, whose memory counts as a root. */
static bool has_allocator(IMG image) {
    RTN routine = RTN_FindByName(image, "malloc");
    return RTN_Valid(routine) && RTN_Valid(RTN_FindByName(image, "free")) &&
           (IMG_IsMainExecutable(image) || SYM_Dynamic(RTN_Sym(routine)));
}

/* An operator new in an image without a malloc gets its blocks from one that has. */
static void on_image(IMG image, void *unused) {
    RTN routine = RTN_FindByName(image, "__cxa_allocate_exception");
    if (RTN_Valid(routine)) {
        RTN_Open(routine);
        RTN_InsertCall(routine, IPOINT_BEFORE, (AFUNPTR)on_throw, IARG_REG_VALUE, call_register,
                       IARG_END);
        RTN_Close(routine);
    }
    if (!has_allocator(image))
        return;
    *LIST_ADD(&allocator_images) = image;
    for (const Function *each = functions; each < functions + COUNT_OF(functions); each++)
        if (RTN_Valid(routine = RTN_FindByName(image, each->symbol)))
            watch_entry(routine, each);
}

/* An attach may find a thread in the allocator. It may be handed a block that another thread frees
 * meanwhile, and its own free of that would then look like a second one. */
static void adopt_call(Call *call, const CONTEXT *context) {
    enum { DEEPEST_IN_ALLOCATOR = 8 };
    Walk walk = walk_from(context, &(Readable){0});
    for (int depth = 0; depth < DEEPEST_IN_ALLOCATOR; depth++) {
        RTN routine = RTN_FindByAddress(walk.frame->address - 1);
        bool has_begun = RTN_Valid(routine) && RTN_Address(routine) != walk.frame->address - 1;
        const Function *function =
            has_begun ? map_get(&functions_by_address, RTN_Address(routine), 0) : NULL;
        if (!walk_to_caller(&walk))
            return;
        if (!function)
            continue;
        *call = (Call){.stack_after = walk.stack_pointer,
                       .wants_result = function->action == ALLOCATES || function->action == RESIZES,
                       .return_address = walk.frame->address,
                       .function = function,
                       .stack = STACK_BEFORE_ATTACH};
        watch_return(walk.frame);
    }
}

static void on_thread_start(THREADID thread, CONTEXT *context, INT32 flags, void *unused) {
    calls[thread] = (Call){0};
    if (PIN_IsAttaching())
        adopt_call(&calls[thread], context);
    PIN_SetContextReg(context, call_register, (ADDRINT)&calls[thread]);
}

/* The contents may have moved already, to a place that only a register or the stack tells. */
static void keep_moved_contents(const Call *call, const CONTEXT *context) {
    enum { MOST_STACK_BYTES = 1024, HEADER_BYTES = 16 };
    ADDRINT size = call->size + HEADER_BYTES, top = PIN_GetContextReg(context, REG_STACK_PTR);
    for (REG reg = REG_GR_BASE; reg <= REG_GR_LAST; reg++)
        roots_add_range(PIN_GetContextReg(context, reg), size);
    for (ADDRINT at = top; at < call->stack_after && at < top + MOST_STACK_BYTES; at += word_size)
        roots_add_range(word_or_zero_at(at), size);
}

/* A block that is being resized when the run ends still belongs to the program. */
static void on_thread_end(THREADID thread, const CONTEXT *context, INT32 status, void *unused) {
    const Call *call = &calls[thread];
    if (call->stack_after && call->function->action == RESIZES && call->released.allocated) {
        block_restore(call->first_argument, call->released);
        roots_add_value(call->first_argument);
        keep_moved_contents(call, context);
    }
}

void calls_start(void) {
    call_register = PIN_ClaimToolRegister();
    IMG_AddInstrumentFunction(on_image, NULL);
    TRACE_AddInstrumentFunction(on_trace, NULL);
    PIN_AddThreadStartFunction(on_thread_start, NULL);
    PIN_AddThreadFiniFunction(on_thread_end, NULL);
}
