/* What the core asks of the back end for an instruction set. */
#pragma once

#include "core/system.h"
#include "core/translation.h"

typedef struct {
    CacheAddress end;    /* of the branch instruction */
    CacheAddress inside; /* its target, if that lies in the same translation */
    Key target;
    LinkForm form;
} DraftLink;

/* One piece of code being written, with its recovery marks. */
typedef struct {
    CacheAddress start, next, limit;
    Mark *marks;
    int mark_count;
    bool too_small;
} DraftCode;

enum { MAX_ENTRIES = 6 };

/* A translation on its way from a plan to the cache. Nothing in it is reachable until the core
 * publishes it, so an attempt that runs out of room is simply made again. */
typedef struct {
    Generation *generation;
    Translation *translation;
    Key key;                 /* the entry that is wanted */
    const Plan *plan;        /* null for an adapter, or for an intercepted address */
    bool is_adapter;         /* only an entry that leads on to the body, which exists */
    bool checks_bytes;       /* the guest's code can change unseen */
    Restartable restartable; /* the sequence that the whole trace is in, or zeroed */

    DraftCode main, aside;
    DraftLink *links;
    int link_count;
    OwnedEntry entries[MAX_ENTRIES];
    int entry_count;
    bool continues; /* ends in a jump to the guest code that follows it */
} Draft;

void backend_translate(Draft *draft);
/* Chooses the form of each request. False if any of them is more than a counter. */
bool backend_prepare_plan(Plan *plan);
void backend_log_translation(const Draft *draft);

void backend_prepare_generation(Generation *generation);
CacheAddress backend_emit_stub(Generation *generation, const Link *link);
/* Where code has to start for this branch to become a nop, or null. */
CacheAddress backend_code_behind(CacheAddress end, LinkForm form);
/* Safe while other threads run the branch. */
void backend_patch(CacheAddress end, LinkForm form, CacheAddress target);
/* Puts back the code under the jump of a FirstRun. Also safe while other threads run it. */
void backend_uncover(CacheAddress code, const uint8_t *covered);
/* Makes an entry that verifies its target fail from now on, wherever a table still names it. */
void backend_retire_entry(CacheAddress code, unsigned kind);

typedef enum { DECODE_DONE, DECODE_CUT_SHORT, DECODE_TOO_LONG, DECODE_INVALID } DecodeResult;
DecodeResult backend_decode(Step *step, GuestAddress address, const uint8_t *bytes,
                            size_t available, int word_size);

void backend_run_request(Thread *thread, const Exit *exit);
/* Runs the instruction on the thread's Machine and advances pc. */
void backend_emulate(Thread *thread, const Exit *exit);
/* Has the thread go on at an entry, or in the middle of a trace behind this exit. */
void backend_resume_at(Thread *thread, CacheAddress code, const Exit *behind);
bool backend_is_stepping(const Machine *machine);
/* The mode for keys. It changes only outside the cache. */
unsigned backend_mode(const Machine *machine);
int backend_word_size(unsigned mode);
GuestAddress backend_stack_pointer(const Machine *machine);
/* Makes `state` look as if a call had just come from `address`. */
bool backend_set_return_address(Machine *state, GuestAddress address);

/* Abandons the engine's stack frames and dispatches at the Machine's pc. */
_Noreturn void backend_enter_dispatcher(void);
/* Calls `function` on another stack. */
_Noreturn void backend_switch_stack(void (*function)(void *), void *argument, char *stack_top);

/* Called by the back end each time a thread leaves the cache. Sets Cpu.resume. */
void dispatch(Thread *thread);
