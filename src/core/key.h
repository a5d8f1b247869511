/* A key names one way into translated code: a guest address, a trace version, the processor's mode
 * and a kind. Mode 0 is the one in which the program starts; the others are the back end's. */
#pragma once

#define KEY_VERSION_SHIFT 48
#define KEY_MODE_SHIFT 58
#define KEY_KIND_SHIFT 60
#define KEY_HASH_FACTOR 0x9e3779b97f4a7c15

#define ENTRY_BODY 0      /* plain guest state */
#define ENTRY_CALLED 1    /* from a direct call, which has yet to store the return address */
#define ENTRY_CHECKED 2   /* from an indirect branch, whose target it has to verify */
#define ENTRY_RETURN 3    /* likewise from a return */
#define ENTRY_CALL_SITE 4 /* the one real call that stands for the guest's call at this address */
#define ENTRY_REPEAT 5    /* a rep instruction past its first iteration */
#define ENTRY_ORIGINAL 6  /* the guest's code at an intercepted address */
#define ENTRY_LEAF 7      /* no way in: callers may do this short routine's work themselves */

/* Indirect branches go through these, at the start of each generation. */
#define TARGET_TABLE_SLOTS 65536
#define TARGET_TABLE_BYTES (TARGET_TABLE_SLOTS * 8)
#define JUMP_TABLE_OFFSET 0
#define RETURN_TABLE_OFFSET TARGET_TABLE_BYTES
#define GENERATION_OFFSET (2 * TARGET_TABLE_BYTES)

#ifndef __ASSEMBLER__

#include "base/address.h"

typedef uint64_t Key;

/* Traces of one instruction, never linked, for a guest that has set its own trap flag. */
enum { VERSION_STEPPED = 0x3ff };

static inline Key key_of(GuestAddress address, unsigned version, unsigned kind) {
    return address | (Key)version << KEY_VERSION_SHIFT | (Key)kind << KEY_KIND_SHIFT;
}

static inline GuestAddress key_address(Key key) {
    return key & (((Key)1 << KEY_VERSION_SHIFT) - 1);
}

static inline unsigned key_version(Key key) {
    return key >> KEY_VERSION_SHIFT & VERSION_STEPPED;
}

static inline unsigned key_mode(Key key) {
    return key >> KEY_MODE_SHIFT & 3;
}

static inline Key mode_bits(unsigned mode) {
    return (Key)mode << KEY_MODE_SHIFT;
}

static inline unsigned key_kind(Key key) {
    return key >> KEY_KIND_SHIFT;
}

static inline Key key_as(Key key, unsigned kind) {
    return key_of(key_address(key), key_version(key), kind) | mode_bits(key_mode(key));
}

#endif
