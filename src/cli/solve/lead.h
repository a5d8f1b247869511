/* A lead is a guess together with what the way to it has taught. A move tries guesses near a lead,
 * and offers the promising ones as new leads. */
#pragma once

#include "cli/solve/guess.h"
#include "cli/solve/outliers.h"

enum { MAX_SIGNS = 24, NO_POSITION = -1 };

/* What the last right characters did to the counts: the slots that each of them moved. */
typedef struct {
    int count;
    struct {
        int slot;
        bool rises;
    } signs[MAX_SIGNS];
    bool is_telling; /* no wrong character did the same, so a sweep may stop at the first that does
                      */
} Signature;

typedef struct Lead {
    Guess guess;
    const struct Lead *parent;
    int position; /* of the character that was found last, here or in a parent */
    int next;     /* the position that the check is likely to look at next */
    int work;     /* positive if right characters have mostly meant more work, negative if less */
    Scope scope;  /* that showed the last character */
    Signature signature;
    float length_weight; /* as of evidence, if the length stood out */
    float doubt;         /* sets it back behind leads that know as much, and is not inherited */
} Lead;

/* A copy to change and offer. */
static inline Lead lead_from(const Lead *parent) {
    Lead lead = *parent;
    lead.parent = parent;
    lead.doubt = 0;
    return lead;
}

/* Adds a copy to the search, unless it has been there. */
void search_offer(const Lead *lead);
/* Has a guess judged at once, since it may be the answer although it knows less than others. */
void search_try(const Lead *lead);
bool search_is_solved(void);

/* The moves for characters. Those with a scope tell whether it showed anything. */
void try_by_signature(const Lead *parent);
bool try_next_position(const Lead *lead, Scope scope);
bool try_any_position(const Lead *lead, Scope scope);
void try_frontier(const Lead *lead);
void try_onward(const Lead *lead);
bool try_position(const Lead *parent, int position, Scope scope);

/* The moves for the length and the filler. */
void try_usual_lengths(const Lead *lead);
void try_long_lengths(const Lead *lead);
void try_fillers(const Lead *parent);
