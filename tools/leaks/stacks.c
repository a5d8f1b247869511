/* A stack is walked at each allocation, by unwind rules that are looked up once for each return
 * address. That needs no frame pointers, and costs code that does not allocate nothing.
 *
 * Both tables only grow, by new heads of chains, so readers take no lock. */
#include "leaks/stacks.h"

#include <stdlib.h>
#include <string.h>

#include "common/names.h"

enum { FRAME_BITS = 14, STACK_BITS = 18, PAGE_BYTES = 4096 };

unsigned word_size;
static unsigned wanted_depth;
static Frame *frames[1 << FRAME_BITS]; /* the client lock guards additions */
static Stack *stacks[1 << STACK_BITS];
static bool is_exiting;

static UINT64 mix(UINT64 number) {
    return number * 0x9e3779b97f4a7c15;
}

static Frame **chain_of(ADDRINT address) {
    return &frames[mix(address) >> (64 - FRAME_BITS)];
}

Frame *frame_known(ADDRINT address) {
    Frame *frame = __atomic_load_n(chain_of(address), __ATOMIC_ACQUIRE);
    while (frame && (frame->address != address || frame->is_gone))
        frame = frame->same_hash;
    return frame;
}

/* A call may be a function's last instruction, so all is asked of the byte before the address. */
static Frame *add_frame(ADDRINT address) {
    PIN_LockClient();
    Frame *frame = frame_known(address);
    if (!frame) {
        frame = NEW(Frame);
        *frame = (Frame){.address = address,
                         .same_hash = *chain_of(address),
                         .image = IMG_FindByAddress(address - 1)};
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

const Frame *frame_named(Frame *frame) {
    if (!frame->function) {
        frame->function = function_name(frame->address - 1);
        PIN_GetSourceLocation(frame->address - 1, NULL, &frame->line, &frame->file);
    }
    return frame;
}

/* Tables can be wrong and stacks can be smashed, so each new page is tried first. 0 if absent. */
static ADDRINT checked_word_at(ADDRINT address, ADDRINT *readable_page) {
    if (address & (word_size - 1))
        return 0;
    if (address / PAGE_BYTES != *readable_page) {
        if (!PIN_CheckReadAccess((const void *)address))
            return 0;
        *readable_page = address / PAGE_BYTES;
    }
    return word_at(address);
}

static const Stack *intern(const char *allocator, Frame **walked, unsigned depth, UINT64 hash) {
    Stack **chain = &stacks[mix(hash) >> (64 - STACK_BITS)], *added = NULL;
    size_t bytes = depth * sizeof *walked;
    for (Stack *head = __atomic_load_n(chain, __ATOMIC_ACQUIRE);;) {
        for (const Stack *stack = head; stack; stack = stack->same_hash) {
            if (stack->depth == depth && stack->allocator == allocator &&
                !memcmp(stack->frames, walked, bytes)) {
                free(added);
                return stack;
            }
        }
        added = added ? added : allocate(1, sizeof *added + bytes);
        *added = (Stack){.same_hash = head, .allocator = allocator, .depth = depth};
        memcpy(added->frames, walked, bytes);
        if (__atomic_compare_exchange_n(chain, &head, added, false, __ATOMIC_RELEASE,
                                        __ATOMIC_ACQUIRE))
            return added;
    }
}

Walk walk_from(const CONTEXT *context) {
    return (Walk){.frame = frame_at(PIN_GetContextReg(context, REG_INST_PTR) + 1),
                  .stack_pointer = PIN_GetContextReg(context, REG_STACK_PTR),
                  .frame_pointer = PIN_GetContextReg(context, REG_GBP),
                  .readable_page = UINT64_MAX};
}

bool walk_to_caller(Walk *walk) {
    if (!walk->frame->has_rule)
        return false;
    const HATPIN_FRAME_RULE *rule = &walk->frame->rule;
    ADDRINT *page = &walk->readable_page;
    ADDRINT top =
        (rule->from_frame_pointer ? walk->frame_pointer : walk->stack_pointer) + rule->offset;
    if (rule->is_indirect)
        top = checked_word_at(top, page);
    if (rule->saves_frame_pointer)
        walk->frame_pointer = checked_word_at(
            (rule->saved_by_frame_pointer ? walk->frame_pointer : top) + rule->saved_offset, page);
    ADDRINT address = top > walk->stack_pointer ? checked_word_at(top - word_size, page) : 0;
    if (!address)
        return false;
    walk->stack_pointer = top;
    walk->frame = frame_at(address);
    return true;
}

const Stack *stack_from(const char *allocator, Frame *first, ADDRINT stack_pointer,
                        ADDRINT frame_pointer) {
    Frame *walked[MAX_DEPTH];
    Walk walk = {first, stack_pointer, frame_pointer, (stack_pointer - word_size) / PAGE_BYTES};
    UINT64 hash = 0;
    unsigned depth = 0;
    do {
        walked[depth++] = walk.frame;
        hash = mix(hash) + walk.frame->address;
    } while (depth < wanted_depth && walk_to_caller(&walk));
    return intern(allocator, walked, depth, hash);
}

unsigned stack_shown_depth(const Stack *stack) {
    for (unsigned i = 0; i < stack->depth; i++)
        if (!strcmp(frame_named(stack->frames[i])->function, "main"))
            return i + 1;
    return stack->depth;
}

/* Names are slow to find, so they wait for the report unless their image is about to go. */
static void on_unload(IMG image, void *unused) {
    for (size_t i = 0; i < COUNT_OF(frames) && !is_exiting; i++) {
        for (Frame *frame = frames[i]; frame; frame = frame->same_hash) {
            if (!frame->is_gone && frame->image.index == image.index) {
                frame_named(frame);
                frame->is_gone = true;
            }
        }
    }
}

static void on_exit_begun(void *unused) {
    is_exiting = true;
}

void stacks_start(unsigned depth) {
    wanted_depth = depth;
    IMG_AddUnloadFunction(on_unload, NULL);
    PIN_AddPrepareForFiniFunction(on_exit_begun, NULL);
}
