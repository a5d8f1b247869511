/* Which guest memory holds code, and whether that code can change without a system call.
 *
 * Needs the engine lock. */
#pragma once

#include "base/ranges.h"

/* Bits that describe a range. */
enum { CODE_EXECUTABLE = 1, CODE_WRITABLE = 2, CODE_SHARED = 4 };

/* For a new mapping, or with 0 for memory that is gone. */
void code_map_set(GuestAddress start, GuestAddress end, unsigned traits);
/* For a change of protection, which leaves sharing as it is. */
void code_map_protect(GuestAddress start, GuestAddress end, unsigned traits);
/* For bytes that were replaced in place. */
void code_map_changed(GuestAddress start, GuestAddress end);
unsigned code_map_traits(GuestAddress address);
/* False if no private writable code lies in this range. Needs no lock. */
bool code_map_may_be_writable(GuestAddress start, GuestAddress end);
/* Keeps write protection off the code in these pages for as long as it stays mapped. */
void code_map_stop_watching(GuestAddress start, GuestAddress end);
/* The same for all code that is translated from now on. False if that was so already. */
bool code_map_end_watching(void);

typedef struct {
    size_t size;     /* 0 if the address is not executable */
    bool changeable; /* a translation has to check these bytes itself */
} CodeSpan;

/* The executable bytes from `address`, up to `most`, that are all of one kind. */
CodeSpan code_map_span(GuestAddress address, size_t most);
/* Whether these bytes are code that only a system call can change. */
bool code_map_is_fixed(GuestAddress start, size_t size);
