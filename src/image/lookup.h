/* Two tables that any thread may read without a lock while one changes them under the engine lock.
 *
 * A reader may still be in an array that has been outgrown, so none is ever freed. Arrays double,
 * which keeps that waste below the size in use. Both tables start out zeroed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Gives objects the numbers 1, 2, 3... */
typedef struct {
    void **_Atomic objects;
    _Atomic size_t count;
    size_t capacity;
} Numbering;

int32_t numbering_add(Numbering *numbering, void *object);

/* Null for a number that was never given. */
static inline void *numbering_find(const Numbering *numbering, int32_t number) {
    return (size_t)number - 1 < numbering->count ? numbering->objects[number - 1] : NULL;
}

typedef struct {
    uint64_t address;
    void *object;
} AddressEntry;

/* Entries with the same address keep their order. */
void address_entries_sort(AddressEntry *entries, size_t count);

/* Objects in the order of their addresses. */
typedef struct {
    AddressEntry *_Atomic entries;
    _Atomic size_t count;
    size_t capacity;
    _Atomic unsigned changes; /* odd during one */
} AddressIndex;

void address_index_add(AddressIndex *index, uint64_t address, void *object);
void address_index_remove(AddressIndex *index, const void *object);
/* The last object at or below an address, or null. */
void *address_index_floor(const AddressIndex *index, uint64_t address);
