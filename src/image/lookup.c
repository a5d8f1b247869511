#include "image/lookup.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"

static void *with_room_for_one(void *array, size_t count, size_t *capacity, size_t element_size) {
    if (count < *capacity)
        return array;
    *capacity = count ? 2 * count : 16;
    void *larger = must_have(malloc(*capacity * element_size));
    return count ? memcpy(larger, array, count * element_size) : larger;
}

/* In both tables the count grows after the array, and readers load it before the array. */
#define PUBLISH(place, value) atomic_store_explicit(&(place), value, memory_order_release)

int32_t numbering_add(Numbering *numbering, void *object) {
    size_t count = numbering->count;
    void **objects =
        with_room_for_one(numbering->objects, count, &numbering->capacity, sizeof *objects);
    objects[count] = object;
    PUBLISH(numbering->objects, objects);
    PUBLISH(numbering->count, count + 1);
    return (int32_t)count + 1;
}

static void begin_change(AddressIndex *index) {
    PUBLISH(index->changes, index->changes + 1);
    atomic_thread_fence(memory_order_release);
}

static void end_change(AddressIndex *index, size_t count) {
    PUBLISH(index->count, count);
    PUBLISH(index->changes, index->changes + 1);
}

void address_index_add(AddressIndex *index, uint64_t address, void *object) {
    size_t count = index->count, at = count;
    AddressEntry *entries =
        with_room_for_one(index->entries, count, &index->capacity, sizeof *entries);
    PUBLISH(index->entries, entries);
    begin_change(index);
    for (; at && entries[at - 1].address > address; at--)
        entries[at] = entries[at - 1];
    entries[at] = (AddressEntry){address, object};
    end_change(index, count + 1);
}

void address_index_remove(AddressIndex *index, const void *object) {
    AddressEntry *entries = index->entries;
    size_t kept = 0;
    begin_change(index);
    for (size_t i = 0; i < index->count; i++)
        if (entries[i].object != object)
            entries[kept++] = entries[i];
    end_change(index, kept);
}

/* By one byte at a time. For a large program's symbols qsort takes several times as long. */
void address_entries_sort(AddressEntry *entries, size_t count) {
    uint64_t varying_bits = 0;
    for (size_t i = 0; i < count; i++)
        varying_bits |= entries[i].address ^ entries[0].address;
    AddressEntry *sorted = must_have(calloc(count + 1, sizeof *sorted));
    for (int shift = 0; shift < 64 && varying_bits >> shift; shift += CHAR_BIT) {
        size_t places[UINT8_MAX + 2] = {0};
        for (size_t i = 0; i < count; i++)
            places[(uint8_t)(entries[i].address >> shift) + 1]++;
        for (int digit = 0; digit < UINT8_MAX; digit++)
            places[digit + 1] += places[digit];
        for (size_t i = 0; i < count; i++)
            sorted[places[(uint8_t)(entries[i].address >> shift)]++] = entries[i];
        memcpy(entries, sorted, count * sizeof *entries);
    }
    free(sorted);
}

static void *search(const AddressIndex *index, uint64_t address) {
    size_t count = index->count;
    if (!count)
        return NULL;
    const AddressEntry *first = index->entries;
    for (; count > 1; count -= count / 2)
        first += first[count / 2].address <= address ? count / 2 : 0;
    return first->address <= address ? first->object : NULL;
}

void *address_index_floor(const AddressIndex *index, uint64_t address) {
    for (;;) {
        unsigned before = index->changes;
        void *object = search(index, address);
        atomic_thread_fence(memory_order_acquire);
        if (before % 2 == 0 && before == index->changes)
            return object;
    }
}
