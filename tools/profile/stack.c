/* A frame is known by its slot, the place of its return address. A jump to another function makes
 * a frame with the same slot, so one return ends both. Frames whose slots the stack pointer has
 * passed were left by longjmp or an exception.
 *
 * The usual call, return and indirect jump are short If routines, which leave all else to a Then.
 */
#include "profile/stack.h"

#include <stdlib.h>
#include <string.h>

#include "common/counting.h"
#include "profile/tree.h"

#define OUT_OF_LINE __attribute__((noinline))

enum { FIRST_CAPACITY = 256 };
/* No stack pointer passes the frame of the thread's start. The slot of a signal is odd. */
static const ADDRINT OUTERMOST_SLOT = ~(ADDRINT)1;

typedef struct {
    ADDRINT slot;
    const Edge *edge;
    UINT64 start; /* the thread's clock */
    Node *node;
    ADDRINT plain_slot; /* the same as `slot` if a return there only has to pop this frame */
} Frame;

typedef struct {
    Frame *top;
    Frame *alarm;      /* a frame from here on needs more than the plain push */
    Frame *base, *end; /* the first frame holds only the root of the tree */
    ThreadCounts *counts;
    unsigned handlers; /* at most this many signals have frames */
} Stack;

static __thread Stack stack;
static Stack *stacks[PIN_MAX_THREADS];
static bool keeps_trees;
static ADDRINT word_size;

static void resize(size_t capacity) {
    size_t depth = stack.top - stack.base;
    Frame *frames = allocate(capacity, sizeof(Frame));
    if (stack.base)
        memcpy(frames, stack.base, (depth + 1) * sizeof(Frame));
    free(stack.base);
    stack.base = frames;
    stack.top = frames + depth;
    stack.end = frames + capacity;
    stack.alarm = keeps_trees ? frames : stack.end - 1;
}

/* True if finish_push has to follow. */
static inline ADDRINT begin_push(const Edge *edge, ADDRINT slot) {
    Frame *frame = ++stack.top;
    frame->slot = frame->plain_slot = slot;
    frame->edge = edge;
    frame->start = thread_counts.executed;
    thread_counts.counters[edge->counter + EDGE_CALLS]++;
    thread_counts.counters[edge->depth_counter]++;
    return frame >= stack.alarm;
}

static OUT_OF_LINE void finish_push(void) {
    Frame *frame = stack.top;
    if (keeps_trees) {
        frame->plain_slot = 0;
        frame->node = frame <= stack.base + MAX_TREE_DEPTH
                          ? tree_child(frame[-1].node, frame->edge->callee)
                          : NULL;
    }
    if (frame == stack.end - 1)
        resize(2 * (stack.end - stack.base));
}

static inline void push(const Edge *edge, ADDRINT slot) {
    if (begin_push(edge, slot))
        finish_push();
    if (stack.top[-1].slot == slot)
        stack.top->plain_slot = 0;
}

static inline void charge_edge(const Frame *frame, const ThreadCounts *counts) {
    if (!--counts->counters[frame->edge->depth_counter])
        (counts->counters + EDGE_INCLUSIVE)[frame->edge->counter] +=
            counts->executed - frame->start;
}

static inline void pop_from(Stack *from, const ThreadCounts *counts) {
    const Frame *frame = from->top--;
    charge_edge(frame, counts);
    if (frame->node)
        frame->node->inclusive += counts->executed - frame->start;
}

static inline void pop(void) {
    pop_from(&stack, &thread_counts);
}

static void pop_down_to(const Frame *frame) {
    while (stack.top > frame)
        pop();
}

static void pop_passed(ADDRINT stack_pointer) {
    while (stack.top->slot < stack_pointer)
        pop();
}

/* A function that has a frame with this slot is resumed, as from its cold part. That also keeps
 * functions that jump to each other for ever from piling up frames. */
static void continue_in(const Edge *edge, ADDRINT slot, bool at_entry) {
    for (const Frame *frame = stack.top; frame->slot == slot; frame--) {
        if (frame->edge->callee == edge->callee) {
            thread_counts.counters[edge->counter + EDGE_CALLS] += at_entry;
            pop_down_to(frame);
            return;
        }
    }
    push(edge, slot);
}

/* A handler's stack may lie above the one it interrupted, so siglongjmp need not pass its slots. */
static OUT_OF_LINE void leave_handlers(const Procedure *target, ADDRINT stack_pointer) {
    unsigned passed = 0;
    for (const Frame *frame = stack.top; frame > stack.base; frame--) {
        if (passed && frame->edge->callee == target && frame->slot >= stack_pointer &&
            frame[1].slot < stack.top->slot && stack_pointer < stack.top->slot) {
            pop_down_to(frame);
            return;
        }
        passed += frame->slot & 1;
    }
    stack.handlers = passed;
}

static void on_jump(const Edge *edge, ADDRINT stack_pointer, BOOL at_entry) {
    pop_passed(stack_pointer);
    continue_in(edge, stack.top->slot, at_entry);
}

static OUT_OF_LINE void jump_to(const Line *site, ADDRINT target, ADDRINT stack_pointer) {
    const Link *link = link_to(site, target);
    if (stack.handlers && !link->at_entry)
        leave_handlers(link->edge->callee, stack_pointer);
    on_jump(link->edge, stack_pointer, link->at_entry);
}

static void hand_over(const Line *site, ADDRINT target, ADDRINT stack_pointer) {
    ADDRINT slot = stack.top->slot;
    if (stack.top->edge->callee == site->procedure && stack.top->edge->site) {
        site = stack.top->edge->site;
        pop();
    }
    continue_in(link_to(site, target)->edge, slot, true);
}

/* The loader's resolver has no symbol unless its debugging file is installed. It is translated only
 * after this, and a resolver that an attach finds running is no loss. */
static void enter_resolver(const Line *site, ADDRINT target, ADDRINT stack_pointer) {
    link_to(site, target)->edge->callee->hands_over = true;
    hand_over(site, target, stack_pointer);
}

static ADDRINT is_outside(ADDRINT target, ADDRINT start, USIZE size) {
    return target - start >= size;
}

static ADDRINT try_call(const Edge *edge, ADDRINT stack_pointer) {
    return begin_push(edge, stack_pointer - word_size);
}

static void on_indirect_call(const Line *site, ADDRINT target, ADDRINT stack_pointer) {
    push(link_to(site, target)->edge, stack_pointer - word_size);
}

static ADDRINT guest_word_at(ADDRINT address) {
    ADDRINT word = 0;
    PIN_SafeCopy(&word, (const void *)address, word_size);
    return word;
}

static ADDRINT try_return(ADDRINT slot) {
    Frame *frame = stack.top;
    if (__builtin_expect(frame->plain_slot != slot, 0))
        return true;
    stack.top = frame - 1;
    charge_edge(frame, &thread_counts);
    return false;
}

/* The matching frame may lie under those of another stack. A return that no call matches is a jump,
 * such as a switch to a coroutine, or else leads to a caller from before an attach. */
static void finish_return(const Line *site, ADDRINT slot) {
    const Frame *frame = stack.top;
    while (frame > stack.base && frame->slot != slot)
        frame--;
    if (frame > stack.base) {
        pop_down_to(frame);
        while (stack.top->slot == slot)
            pop();
        return;
    }
    pop_passed(slot);
    if (stack.top->slot == OUTERMOST_SLOT) {
        pop_down_to(stack.base);
        push(link_to(NULL, guest_word_at(slot))->edge, OUTERMOST_SLOT);
    } else {
        jump_to(site, guest_word_at(slot), slot + word_size);
    }
}

static void instrument_call(INS ins, const Line *site) {
    if (INS_IsDirectControlFlow(ins)) {
        INS_InsertIfCall(ins, IPOINT_BEFORE, (AFUNPTR)try_call, IARG_PTR,
                         edge_to(site, INS_DirectControlFlowTargetAddress(ins)), IARG_REG_VALUE,
                         REG_STACK_PTR, IARG_END);
        INS_InsertThenCall(ins, IPOINT_BEFORE, (AFUNPTR)finish_push, IARG_END);
    } else {
        INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)on_indirect_call, IARG_PTR, site,
                       IARG_BRANCH_TARGET_ADDR, IARG_REG_VALUE, REG_STACK_PTR, IARG_END);
    }
}

/* The i386 resolver goes on to the function by a return. */
static void instrument_return(INS ins, const Line *site) {
    if (site->procedure->hands_over) {
        INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)hand_over, IARG_PTR, site,
                       IARG_BRANCH_TARGET_ADDR, IARG_REG_VALUE, REG_STACK_PTR, IARG_END);
        return;
    }
    INS_InsertIfCall(ins, IPOINT_BEFORE, (AFUNPTR)try_return, IARG_REG_VALUE, REG_STACK_PTR,
                     IARG_END);
    INS_InsertThenCall(ins, IPOINT_BEFORE, (AFUNPTR)finish_return, IARG_PTR, site, IARG_REG_VALUE,
                       REG_STACK_PTR, IARG_END);
}

/* Wine unwinds, and resumes after an exception, by this one instruction. */
static void instrument_iret(INS ins, const Line *site) {
    INS_InsertCall(ins, IPOINT_TAKEN_BRANCH, (AFUNPTR)jump_to, IARG_PTR, site,
                   IARG_BRANCH_TARGET_ADDR, IARG_REG_VALUE, REG_STACK_PTR, IARG_END);
}

/* The first entry of a PLT with lazy binding pushes a word from memory, and jumps to the resolver.
 */
static bool leads_to_resolver(INS jump, const Procedure *procedure) {
    INS before = INS_Prev(jump);
    return procedure->hands_over && !INS_IsDirectControlFlow(jump) && INS_Valid(before) &&
           INS_IsStackWrite(before) && INS_IsMemoryRead(before);
}

static void instrument_jump(INS ins, const Procedure *procedure) {
    ADDRINT start = function_start(procedure->function), size = procedure->function->size;
    bool is_direct = INS_IsDirectControlFlow(ins);
    ADDRINT target = is_direct ? INS_DirectControlFlowTargetAddress(ins) : 0;
    if (is_direct && (target - start < size || procedure_at(target) == procedure))
        return;
    const Line *site = line_at(INS_Address(ins));
    IPOINT point = INS_HasFallThrough(ins) ? IPOINT_TAKEN_BRANCH : IPOINT_BEFORE;
    if (is_direct && !procedure->hands_over) {
        const Edge *edge = edge_to(site, target);
        INS_InsertCall(ins, point, (AFUNPTR)on_jump, IARG_PTR, edge, IARG_REG_VALUE, REG_STACK_PTR,
                       IARG_BOOL, target == function_start(edge->callee->function), IARG_END);
        return;
    }
    INS_InsertIfCall(ins, point, (AFUNPTR)is_outside, IARG_BRANCH_TARGET_ADDR, IARG_ADDRINT, start,
                     IARG_ADDRINT, size, IARG_END);
    AFUNPTR leave = leads_to_resolver(ins, procedure) ? (AFUNPTR)enter_resolver
                    : procedure->hands_over           ? (AFUNPTR)hand_over
                                                      : (AFUNPTR)jump_to;
    INS_InsertThenCall(ins, point, leave, IARG_PTR, site, IARG_BRANCH_TARGET_ADDR, IARG_REG_VALUE,
                       REG_STACK_PTR, IARG_END);
}

static void on_trace(TRACE trace, void *unused) {
    for (BBL bbl = TRACE_BblHead(trace); BBL_Valid(bbl); bbl = BBL_Next(bbl)) {
        INS ins = BBL_InsTail(bbl);
        if (INS_IsFarCall(ins) || INS_IsFarJump(ins) || INS_IsFarRet(ins))
            continue;
        if (INS_IsIRet(ins))
            instrument_iret(ins, line_at(INS_Address(ins)));
        else if (INS_IsRet(ins))
            instrument_return(ins, line_at(INS_Address(ins)));
        else if (INS_IsCall(ins) && !INS_IsPcMaterialization(ins))
            instrument_call(ins, line_at(INS_Address(ins)));
        else if (INS_IsBranch(ins))
            instrument_jump(ins, procedure_at(INS_Address(ins)));
    }
}

/* As in a backtrace, the code that returns from a signal appears as the handler's caller. */
static void enter_handler(const CONTEXT *from, const CONTEXT *to) {
    ADDRINT slot = PIN_GetContextReg(to, REG_STACK_PTR), restorer = guest_word_at(slot);
    push(edge_to(line_at(PIN_GetContextReg(from, REG_INST_PTR)), restorer), slot + 1);
    push(edge_to(line_at(restorer), PIN_GetContextReg(to, REG_INST_PTR)), slot);
    stack.handlers++;
}

static void return_from_handler(const CONTEXT *from, const CONTEXT *to) {
    const Frame *frame = stack.top;
    while (frame > stack.base && !(frame->slot & 1))
        frame--;
    if (frame > stack.base)
        pop_down_to(frame - 1);
    stack.handlers -= stack.handlers > 0;
    /* The handler may have changed where to go on. */
    on_jump(edge_to(line_at(PIN_GetContextReg(from, REG_INST_PTR)),
                    PIN_GetContextReg(to, REG_INST_PTR)),
            PIN_GetContextReg(to, REG_STACK_PTR), false);
}

static void on_context_change(THREADID thread, CONTEXT_CHANGE_REASON reason, const CONTEXT *from,
                              CONTEXT *to, INT32 signal, void *unused) {
    if (reason == CONTEXT_CHANGE_REASON_SIGNAL)
        enter_handler(from, to);
    else if (reason == CONTEXT_CHANGE_REASON_SIGRETURN)
        return_from_handler(from, to);
}

static void on_thread_start(THREADID thread, CONTEXT *context, INT32 flags, void *unused) {
    stack = (Stack){.counts = &thread_counts};
    stacks[thread] = &stack;
    word_size = HATPIN_PointerSize();
    resize(FIRST_CAPACITY);
    *stack.base = (Frame){.slot = ~(ADDRINT)0, .node = keeps_trees ? tree_root(thread) : NULL};
    push(edge_to(NULL, PIN_GetContextReg(context, REG_INST_PTR)), OUTERMOST_SLOT);
}

static void on_thread_end(THREADID thread, const CONTEXT *context, INT32 status, void *unused) {
    Stack *ended = stacks[thread];
    if (!ended)
        return;
    while (ended->top > ended->base)
        pop_from(ended, ended->counts);
    free(ended->base);
    stacks[thread] = NULL;
}

/* The counters are zero again, so the frames are entered afresh. */
static void in_forked_child(THREADID thread, const CONTEXT *context, void *unused) {
    memset(stacks, 0, sizeof stacks);
    stacks[thread] = &stack;
    trees_clear();
    const Frame *last = stack.top;
    for (stack.top = stack.base; stack.top < last;)
        push(stack.top[1].edge, stack.top[1].slot);
}

void stacks_start(bool with_trees) {
    keeps_trees = with_trees;
    TRACE_AddInstrumentFunction(on_trace, NULL);
    IMG_AddUnloadFunction(links_forget, NULL);
    PIN_AddContextChangeFunction(on_context_change, NULL);
    PIN_AddThreadStartFunction(on_thread_start, NULL);
    PIN_AddThreadFiniFunction(on_thread_end, NULL);
    PIN_AddForkFunction(FPOINT_AFTER_IN_CHILD, in_forked_child, NULL);
}

/* Before an exec the threads run on for a moment, so their frames stay in place. */
void stacks_close(void) {
    for (size_t i = 0; i < COUNT_OF(stacks); i++) {
        if (!stacks[i])
            continue;
        Stack copy = *stacks[i];
        while (copy.top > copy.base)
            pop_from(&copy, copy.counts);
    }
}
