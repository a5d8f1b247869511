/* The records that the cache keeps about translated code: how it is left, how it is linked, and
 * how to get from any place in it back to the guest's state. */
#pragma once

#include "core/cache.h"
#include "plan/plan.h"

typedef enum {
    EXIT_LINK,    /* a direct branch that is not linked */
    EXIT_LEAVE,   /* goes on at pc, and is never linked */
    EXIT_SYSCALL, /* pc is the instruction */
    EXIT_REQUEST, /* a full call */
    EXIT_ROOM,    /* an inlined fill ran into the end of its buffer */
    EXIT_EMULATE, /* the engine does this instruction */
    EXIT_STALE,   /* the guest's bytes have changed */
    EXIT_INTERCEPT,
    EXIT_FIRST_RUN, /* the Exit is part of a FirstRun */
} ExitKind;

/* A jump becomes a nop when its target comes right behind it, or behind the second jump that a
 * landing pad keeps there. */
typedef enum { LINK_JUMP, LINK_PAD_JUMP, LINK_OTHER } LinkForm;

/* A direct branch out of a translation, or backwards within one. */
typedef struct {
    uint8_t kind; /* EXIT_LINK */
    uint8_t form; /* a LinkForm */
    bool dead;    /* its translation is invalid, so it must keep leading to the engine */
    CacheOffset end, stub, next_incoming;
    Key target;
} Link;

/* Any other way out. */
typedef struct Exit {
    uint8_t kind;      /* an ExitKind */
    uint8_t length;    /* of the instruction */
    bool pc_is_target; /* pc is in Cpu.branch_target */
    union {
        uint8_t abi;    /* EXIT_SYSCALL: a SyscallAbi */
        uint8_t cursor; /* otherwise: as in a Mark, for `resume` */
    };
    CacheOffset resume; /* where translated code goes on, if it does */
    Key key;            /* address and version */
    union {
        const Request *request;
        const uint8_t *bytes;            /* EXIT_EMULATE */
        struct Translation *translation; /* EXIT_STALE */
    };
} Exit;

typedef struct {
    Key key;
    CacheOffset code;
} OwnedEntry;

typedef struct Translation {
    GuestAddress start;
    uint16_t size;
    uint16_t link_count;
    uint8_t entry_count;
    bool dead;
    CacheOffset links, entries;
} Translation;

/* Says what the code is doing from its offset up to the next mark's. */
typedef enum {
    MARK_ENGINE,    /* our own code, which cannot fault */
    MARK_BOUNDARY,  /* the same, but its first byte is a guest instruction boundary */
    MARK_RUN,       /* guest instructions byte for byte; each may be interrupted */
    MARK_QUIET_RUN, /* the same, but the tool has already heard of them, or will not again */
    MARK_GUEST,     /* one rewritten guest instruction, which has had no effect if it faults */
    MARK_RETURN,    /* the same for a return, whose real ret faults on a target with high bits */
    MARK_BULK,      /* a rep instruction whose iterations were all counted ahead */
    MARK_SYSCALL,   /* a system call that has not started, or is to restart; its analysis calls have
                       run */
    MARK_TOOL,      /* an analysis routine; `detail` is its number */
    MARK_FILL,      /* the first store of a record; `detail` is its EXIT_ROOM */
} MarkKind;

typedef struct {
    uint32_t offset : 27;
    uint32_t cursor : 5; /* the register with the generation's cursor word plus one, or 0 */
    uint16_t guest_offset : 10, kind : 4;
    uint16_t flags_displaced : 1; /* the guest's are in Cpu.saved_flags */
    uint16_t tally_applied : 1;
    uint16_t displaced; /* registers whose guest values are in the Machine */
    uint32_t detail;    /* unless the kind says otherwise, the Tally in force, or 0 */
} Mark;

enum { MAX_TRACE_BYTES = 512 };

/* The recovery table of one contiguous piece of code. */
typedef struct {
    GuestAddress guest;
    CacheOffset code, older;
    uint32_t mark_count;
    uint16_t version;
    bool repeating;
    Mark marks[];
} RecoveryMap;

/* Publishes the table of code that was just appended to a lane. */
void recovery_add(Generation *generation, CacheAddress code, Key key, const Mark *marks, int count);

typedef struct {
    const Mark *mark; /* null if there is no table */
    GuestAddress pc;
    unsigned version;
    uint16_t guest_offset;
    bool repeating; /* at a rep instruction that is past its first iteration */
} Origin;

/* These two are safe in a signal handler. */
Origin recovery_find(const Generation *generation, CacheAddress address);
/* The mark is null unless the guest may be interrupted at this very address. */
Origin recovery_find_boundary(const Generation *generation, CacheAddress address);
/* Likewise for the start of a guest instruction that the tool has already heard of. */
Origin recovery_find_unstarted(const Generation *generation, CacheAddress address);

/* Links the branch if its target is translated, else points it at its stub. */
void link_resolve(Generation *generation, Link *link);
/* If set, hears of each branch that is pointed at its stub. */
typedef void LinkVisitor(Generation *generation, Link *link);
extern LinkVisitor *links_on_unlinked;
/* Those that lead to their stubs now, some of them more than once. */
void links_visit_unlinked(Generation *generation, LinkVisitor *visit);
/* Has the translation invalidated when these guest bytes change. */
void translation_depends_on(Generation *generation, Translation *translation, GuestAddress start,
                            GuestAddress end);
void translation_invalidate(Generation *generation, Translation *translation);
void translations_invalidate(GuestAddress start, GuestAddress end);
