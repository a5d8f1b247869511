/* Tells the program's memory from hatpin's. The kernel lists neighbours as one mapping if they are
 * alike, whoever made them, so the ledger has to cut them apart. */
#include "core/engine.h"
#include "linux/attach/attach.h"
#include "linux/attach/maps.h"

/* Where the owner changes next, or `limit`. */
static GuestAddress end_of_piece(GuestAddress start, GuestAddress limit) {
    const Ledger *ledger = &attachment->memory;
    for (const LedgerEntry *entry = ledger->entries; entry < ledger->entries + ledger->count;
         entry++) {
        GuestAddress edge = entry->start > start ? entry->start : entry->end;
        if (edge > start && edge < limit)
            limit = edge;
    }
    return limit;
}

void engine_visit_found_memory(void (*visit)(const FoundMemory *memory, void *data), void *data) {
    enum { LINE_BYTES = 256 };
    const GuestAddress first_kernel_address = (GuestAddress)1 << 63;
    if (!attachment)
        return;
    Maps maps = maps_read_with_room("/proc/thread-self/maps", (size_t)LEDGER_CAPACITY * LINE_BYTES);
    const Ledger *ledger = &attachment->memory;
    FOR_EACH_MAPPING(mapping, &maps) {
        FoundMemory piece = {.end = mapping->start,
                             .is_writable = mapping->is_writable,
                             .is_shared = mapping->is_shared,
                             .name = mapping->path};
        while (piece.end < mapping->end && piece.end < first_kernel_address) {
            piece.start = piece.end;
            piece.end = end_of_piece(piece.start, mapping->end);
            if (!ledger_holds(ledger, piece.start))
                visit(&piece, data);
        }
    }
    maps_free(&maps);
}
