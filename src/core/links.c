/* Joins translations by patching their direct branches, and parts them when guest code changes.
 *
 * An invalid translation stays in memory until its generation goes, since a thread may be in it.
 * All its branches lead to the engine again, so that thread leaves at the next one. */
#include "base/options.h"
#include "base/stats.h"
#include "core/backend.h"
#include "core/directory.h"
#include "core/engine.h"

typedef struct Dependent {
    CacheOffset translation, next;
    uint16_t start, end; /* within the page */
} Dependent;

LinkVisitor *links_on_unlinked;

static void unlink_branch(Generation *generation, Link *link) {
    if (links_on_unlinked && !link->dead)
        links_on_unlinked(generation, link);
    if (!link->stub)
        link->stub = cache_offset(generation, backend_emit_stub(generation, link));
    backend_patch(cache_at(generation, link->end), link->form, cache_at(generation, link->stub));
}

void link_resolve(Generation *generation, Link *link) {
    Entry *entry = directory_cell(generation->directory, link->target);
    if (!entry->code || link->dead || !options.link_traces ||
        key_version(link->target) == VERSION_STEPPED) {
        if (!link->stub)
            unlink_branch(generation, link);
    } else if (!link->next_incoming) { /* else another thread was here first */
        CacheOffset self = cache_offset(generation, link);
        link->next_incoming = entry->incoming ? entry->incoming : self;
        entry->incoming = self;
        backend_patch(cache_at(generation, link->end), link->form,
                      cache_at(generation, entry->code));
    }
}

/* The last link of a list points at itself, which tells it from one that is in no list. */
static void remove_entry(Generation *generation, const OwnedEntry *owned) {
    Entry *entry = directory_cell(generation->directory, owned->key);
    __atomic_store_n(&entry->code, 0, __ATOMIC_RELEASE);
    backend_retire_entry(cache_at(generation, owned->code), key_kind(owned->key));
    for (CacheOffset at = entry->incoming; at;) {
        Link *link = cache_at(generation, at);
        at = link->next_incoming == at ? 0 : link->next_incoming;
        link->next_incoming = 0;
        if (!link->dead)
            unlink_branch(generation, link);
    }
    entry->incoming = 0;
}

void translation_invalidate(Generation *generation, Translation *translation) {
    if (translation->dead)
        return;
    translation->dead = true;
    stats.invalidated++;
    const OwnedEntry *entries = cache_at(generation, translation->entries);
    for (int i = 0; i < translation->entry_count; i++)
        remove_entry(generation, &entries[i]);
    Link *links = cache_at(generation, translation->links);
    for (int i = 0; i < translation->link_count; i++) {
        links[i].dead = true;
        unlink_branch(generation, &links[i]);
    }
}

static uint16_t offset_in_page(GuestAddress address, GuestAddress page) {
    return address < page ? 0 : address - page > PAGE_BYTES ? PAGE_BYTES : address - page;
}

void translation_depends_on(Generation *generation, Translation *translation, GuestAddress start,
                            GuestAddress end) {
    for (GuestAddress page = align_down(start, PAGE_BYTES); page < end; page += PAGE_BYTES) {
        CacheOffset *head = table_get(&generation->pages, page / PAGE_BYTES);
        if (!head) {
            head = cache_take_data(generation, sizeof *head);
            table_set(&generation->pages, page / PAGE_BYTES, head);
        }
        Dependent *dependent = cache_take_data(generation, sizeof *dependent);
        *dependent = (Dependent){cache_offset(generation, translation), *head,
                                 offset_in_page(start, page), offset_in_page(end, page)};
        *head = cache_offset(generation, dependent);
    }
}

void links_visit_unlinked(Generation *generation, LinkVisitor *visit) {
    const Table *pages = &generation->pages;
    for (const TableCell *cell = pages->cells; cell < pages->cells + pages->capacity; cell++) {
        for (CacheOffset at = cell->value ? *(CacheOffset *)cell->value : 0; at;) {
            const Dependent *dependent = cache_at(generation, at);
            const Translation *translation = cache_at(generation, dependent->translation);
            Link *links = cache_at(generation, translation->links);
            for (Link *link = links; link < links + translation->link_count; link++)
                if (link->stub && !link->next_incoming && !link->dead)
                    visit(generation, link);
            at = dependent->next;
        }
    }
}

static void invalidate_in_page(Generation *generation, CacheOffset *place, GuestAddress page,
                               GuestAddress start, GuestAddress end) {
    while (*place) {
        Dependent *dependent = cache_at(generation, *place);
        Translation *translation = cache_at(generation, dependent->translation);
        if (page + dependent->start < end && page + dependent->end > start)
            translation_invalidate(generation, translation);
        if (translation->dead)
            *place = dependent->next;
        else
            place = &dependent->next;
    }
}

void translations_invalidate(GuestAddress start, GuestAddress end) {
    Generation *generation = cache_newest();
    const Table *pages = &generation->pages;
    LOG_TO(CACHE, "invalidate %#lx-%#lx", start, end);
    if ((end - start) / PAGE_BYTES > pages->capacity) {
        for (const TableCell *cell = pages->cells; cell < pages->cells + pages->capacity; cell++)
            if (cell->value)
                invalidate_in_page(generation, cell->value, cell->key * PAGE_BYTES, start, end);
        return;
    }
    for (GuestAddress page = align_down(start, PAGE_BYTES); page < end; page += PAGE_BYTES) {
        CacheOffset *head = table_get(pages, page / PAGE_BYTES);
        if (head)
            invalidate_in_page(generation, head, page, start, end);
    }
}

void engine_invalidate(GuestAddress start, GuestAddress end) {
    engine_lock();
    if (start < end)
        translations_invalidate(start, end);
    engine_unlock();
}
