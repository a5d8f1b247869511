/* A stack is walked at each allocation, by unwind rules that are looked up once for each return
 * address. That needs no frame pointers, and costs code that does not allocate nothing. A stack is
 * then known by a hash of 64 bits, so the usual walk keeps and compares no frames.
 *
 * Both tables grow under the client lock, and free nothing, so readers take no lock. */
#include "leaks/stacks.h"

#include <stdlib.h>
#include <string.h>

#include "common/map.h"
#include "common/names.h"
#include "common/text.h"

enum {
    FRAME_CHAINS = 1 << 16,
    FEWEST_SLOTS = 1024,
};
/* These bound the memory. The last ids are for stacks of one frame. */
enum { IDS = 1 << STACK_ID_BITS, DEEP_IDS = IDS - IDS / 8, NO_MORE_IDS = IDS - 1 };
enum { MOST_KEPT_FRAMES = 1 << 24 };

/* A slot holds a stack's id below the high bits of its hash. Its place comes from the low bits. */
typedef struct {
    size_t capacity;
    UINT64 slots[];
} Index;

unsigned word_size;
static unsigned wanted_depth;
static Frame *frames[FRAME_CHAINS];
static Map unloaded_frames; /* by the image's name and the offset */
static Index *stack_index;
static StackId last_id = STACK_BEFORE_ATTACH;
static const Stack *stacks[IDS];
static size_t kept_frames;
static UINT64 unmappings;
static bool is_exiting;

static Frame **chain_of(ADDRINT address) {
    return &frames[address % FRAME_CHAINS];
}

Frame *frame_known(ADDRINT address) {
    Frame *frame = __atomic_load_n(chain_of(address), __ATOMIC_ACQUIRE);
    while (frame && frame->address != address)
        frame = frame->same_hash;
    return frame;
}

/* A library that is loaded again gets its frames back, so its blocks stay in their groups. */
static Frame *frame_from_earlier_load(IMG image, ADDRINT address) {
    if (!IMG_Valid(image))
        return NULL;
    return map_get(&unloaded_frames, (ADDRINT)IMG_Name(image), address - IMG_LowAddress(image));
}

/* A call may be a function's last instruction, so all is asked of the byte before the address. */
static RARE Frame *add_frame(ADDRINT address) {
    PIN_LockClient();
    Frame *frame = frame_known(address);
    if (!frame) {
        IMG image = IMG_FindByAddress(address - 1);
        if (!(frame = frame_from_earlier_load(image, address)))
            frame = NEW(Frame);
        *frame = (Frame){.address = address,
                         .same_hash = *chain_of(address),
                         .image = image,
                         .innermost = frame->innermost};
        frame->has_rule = HATPIN_GetFrameRule(address - 1, &frame->rule);
        __atomic_store_n(chain_of(address), frame, __ATOMIC_RELEASE);
    }
    PIN_UnlockClient();
    return frame;
}

Frame *frame_at(ADDRINT address) {
    Frame *frame = frame_known(address);
    return frame ? frame : add_frame(address);
}

/* The name is that of the last caller so far, and the place is that of the next. */
static void add_inlined_call(const char *name, const char *file, INT32 line, void *data) {
    Caller **last = data;
    (*last)->function = format_text("%s", PIN_UndecorateSymbolName(name, UNDECORATION_COMPLETE));
    Caller *next = (*last)->inlined_in = NEW(Caller);
    *next = (Caller){.file = file, .line = line};
    *last = next;
}

const Caller *frame_callers(Frame *frame) {
    if (!frame->innermost) {
        Caller *last = frame->innermost = NEW(Caller);
        PIN_GetSourceLocation(frame->address - 1, NULL, &last->line, &last->file);
        HATPIN_ForEachInlinedCall(frame->address - 1, add_inlined_call, &last);
        last->function = function_name(frame->address - 1);
    }
    return frame->innermost;
}

/* Grows the known part up to the address, or else starts it anew there. */
static RARE bool learn_to_read(ADDRINT address, Readable *readable) {
    enum { LONGEST_STEP = 64 * PAGE_BYTES };
    ADDRINT page = address - address % PAGE_BYTES, end = readable->start + readable->size;
    if (!PIN_CheckReadAccess((const void *)page))
        return false;
    ADDRINT low = page < readable->start ? page + PAGE_BYTES : end;
    ADDRINT high = page < readable->start ? readable->start : page;
    bool joins = readable->size && high - low <= LONGEST_STEP;
    for (; joins && low < high; low += PAGE_BYTES)
        joins = PIN_CheckReadAccess((const void *)low);
    if (!joins || page >= end)
        end = page + PAGE_BYTES;
    if (!joins || page < readable->start)
        readable->start = page;
    readable->size = end - readable->start;
    return true;
}

/* Tables can be wrong and stacks can be smashed. 0 if there is no such word. */
static ADDRINT checked_word_at(ADDRINT address, Readable *readable) {
    if (address & (word_size - 1) ||
        (address - readable->start >= readable->size && !learn_to_read(address, readable)))
        return 0;
    return word_at(address);
}

void stacks_forget_memory(void) {
    __atomic_fetch_add(&unmappings, 1, __ATOMIC_RELAXED);
}

Walk walk_from(const CONTEXT *context, Readable *readable) {
    return (Walk){.frame = frame_at(PIN_GetContextReg(context, REG_INST_PTR) + 1),
                  .stack_pointer = PIN_GetContextReg(context, REG_STACK_PTR),
                  .frame_pointer = PIN_GetContextReg(context, REG_GBP),
                  .readable = readable};
}

bool walk_to_caller(Walk *walk) {
    if (!walk->frame->has_rule)
        return false;
    const HATPIN_FRAME_RULE *rule = &walk->frame->rule;
    ADDRINT top =
        (rule->from_frame_pointer ? walk->frame_pointer : walk->stack_pointer) + rule->offset;
    if (rule->is_indirect)
        top = checked_word_at(top, walk->readable);
    if (rule->saves_frame_pointer)
        walk->frame_pointer = checked_word_at(
            (rule->saved_by_frame_pointer ? walk->frame_pointer : top) + rule->saved_offset,
            walk->readable);
    ADDRINT address =
        top > walk->stack_pointer ? checked_word_at(top - word_size, walk->readable) : 0;
    if (!address)
        return false;
    walk->stack_pointer = top;
    walk->frame = frame_at(address);
    return true;
}

static UINT64 hash_with(UINT64 hash, const Frame *frame) {
    hash = (hash ^ (UINT64)frame) * 0x9e3779b97f4a7c15;
    return hash << 29 | hash >> 35;
}

static StackId id_for(UINT64 hash) {
    const Index *index = __atomic_load_n(&stack_index, __ATOMIC_ACQUIRE);
    for (size_t at = hash;; at++) {
        UINT64 slot = __atomic_load_n(&index->slots[at & (index->capacity - 1)], __ATOMIC_ACQUIRE);
        if (!slot || (slot ^ hash) < IDS)
            return slot % IDS;
    }
}

static void enter(Index *index, StackId id) {
    UINT64 hash = stacks[id]->hash;
    size_t at = hash % index->capacity;
    while (index->slots[at])
        at = (at + 1) % index->capacity;
    __atomic_store_n(&index->slots[at], hash - hash % IDS + id, __ATOMIC_RELEASE);
}

static void make_index(size_t capacity) {
    Index *index = allocate(1, sizeof *index + capacity * sizeof *index->slots);
    index->capacity = capacity;
    for (StackId id = STACK_BEFORE_ATTACH + 1; id <= last_id; id++)
        enter(index, id);
    __atomic_store_n(&stack_index, index, __ATOMIC_RELEASE);
}

static bool is_full(void) {
    return last_id >= DEEP_IDS || kept_frames >= MOST_KEPT_FRAMES;
}

static RARE StackId add_stack(const char *allocator, Frame *first, ADDRINT stack_pointer,
                              ADDRINT frame_pointer, Readable *readable) {
    Walk walk = {first, stack_pointer, frame_pointer, readable};
    Frame *walked[MAX_DEPTH];
    UINT64 hash = (UINT64)allocator << 16;
    unsigned depth = 0;
    PIN_LockClient();
    do
        hash = hash_with(hash, walked[depth++] = walk.frame);
    while (depth < wanted_depth && !is_full() && walk_to_caller(&walk));
    StackId id = id_for(hash);
    if (!id && last_id == NO_MORE_IDS - 1) {
        id = NO_MORE_IDS;
    } else if (!id) {
        Stack *stack = allocate(1, sizeof *stack + depth * sizeof *walked);
        *stack = (Stack){allocator, hash, depth};
        memcpy(stack->frames, walked, depth * sizeof *walked);
        kept_frames += depth;
        id = ++last_id;
        stacks[id] = stack;
        if (id > stack_index->capacity / 2)
            make_index(2 * stack_index->capacity);
        else
            enter(stack_index, id);
    }
    PIN_UnlockClient();
    return id;
}

StackId stack_from(const char *allocator, Walk start) {
    UINT64 hash = (UINT64)allocator << 16, now = __atomic_load_n(&unmappings, __ATOMIC_RELAXED);
    if (start.readable->unmappings != now)
        *start.readable = (Readable){.unmappings = now};
    Walk walk = start;
    unsigned left = wanted_depth;
    do
        hash = hash_with(hash, walk.frame);
    while (--left && walk_to_caller(&walk));
    StackId id = id_for(hash);
    return id ? id
              : add_stack(allocator, start.frame, start.stack_pointer, start.frame_pointer,
                          start.readable);
}

const Stack *stack_by_id(StackId id) {
    static const Stack unknown = {.allocator = "[too many stacks to keep]"};
    return id == NO_MORE_IDS ? &unknown : stacks[id];
}

unsigned stack_shown_depth(const Stack *stack) {
    for (unsigned i = 0; i < stack->depth; i++)
        FOR_EACH_CALLER (caller, stack->frames[i])
            if (!strcmp(caller->function, "main"))
                return i + 1;
    return stack->depth;
}

void stacks_check_count(void) {
    if (is_full())
        tool_warn("after %s call stacks, new ones kept one caller at most; give a lower -depth",
                  grouped(last_id < DEEP_IDS ? last_id : DEEP_IDS).text);
}

/* Names are slow to find, so they wait for the report unless their image is about to go. */
static void on_unload(IMG image, void *unused) {
    for (size_t i = 0; i < COUNT_OF(frames) && !is_exiting; i++) {
        for (Frame **place = &frames[i], *frame; (frame = *place);) {
            if (frame->image.index == image.index) {
                frame_callers(frame);
                map_set(&unloaded_frames, (ADDRINT)IMG_Name(image),
                        frame->address - IMG_LowAddress(image), frame);
                __atomic_store_n(place, frame->same_hash, __ATOMIC_RELEASE);
            } else {
                place = &frame->same_hash;
            }
        }
    }
}

static void on_exit_begun(void *unused) {
    is_exiting = true;
}

void stacks_start(unsigned depth) {
    wanted_depth = depth;
    make_index(FEWEST_SLOTS);
    IMG_AddUnloadFunction(on_unload, NULL);
    PIN_AddPrepareForFiniFunction(on_exit_begun, NULL);
}
