/* An image's function names: their order, the choice among aliases, and the search by name. */
#include <stdlib.h>

#include "base/fail.h"
#include "core/engine.h"
#include "image/format.h"
#include "image/routines.h"

Numbering symbol_numbers;
SymbolChoices symbol_choices;

void symbol_list_add(SymbolList *list, Symbol symbol) {
    if (list->count == list->capacity) {
        list->capacity = list->capacity ? 2 * list->capacity : 256;
        list->items = must_have(reallocarray(list->items, list->capacity, sizeof symbol));
    }
    list->items[list->count++] = symbol;
}

/* An indirect function lends its name to the code that its resolver chooses. */
static void add_implementations(const Image *image, SymbolList *list) {
    image->format->run_resolvers(image, list);
    for (size_t i = 0, count = list->count; i < count; i++) {
        Symbol symbol = list->items[i];
        if (!symbol.partner)
            continue;
        symbol.address = list->items[i].partner;
        symbol.partner = list->items[i].address;
        symbol.size = 0;
        symbol.is_resolver = false;
        symbol.is_implementation = symbol.is_generated = true;
        symbol_list_add(list, symbol);
    }
}

/* Of two entries for one function, the one from the exports knows more and comes first. */
static int compare_aliases(const void *first, const void *second) {
    const Symbol *a = ((const AddressEntry *)first)->object;
    const Symbol *b = ((const AddressEntry *)second)->object;
    int order = strcmp(a->name, b->name);
    if (!order)
        order = b->is_dynamic - a->is_dynamic;
    return order ? order : a->is_old_version - b->is_old_version;
}

static void keep_each_name_once(Image *image, AddressEntry *aliases, size_t count) {
    qsort(aliases, count, sizeof *aliases, compare_aliases);
    for (size_t i = 0; i < count; i++) {
        const Symbol *symbol = aliases[i].object;
        if (!i || strcmp(symbol->name, image->symbols[image->symbol_count - 1].name) != 0)
            image->symbols[image->symbol_count++] = *symbol;
    }
}

void symbols_read(Image *image) {
    SymbolList list = {0};
    if (symbol_choices.wanted)
        format_read_symbols(image, &list);
    if (!list.count)
        return;
    if (image->state == STATE_LOADED && image->format->run_resolvers)
        add_implementations(image, &list);
    AddressEntry *order = must_have(calloc(list.count, sizeof *order));
    for (size_t i = 0; i < list.count; i++)
        order[i] = (AddressEntry){list.items[i].address, &list.items[i]};
    address_entries_sort(order, list.count);
    image->symbols = must_have(reallocarray(NULL, list.count, sizeof(Symbol)));
    for (size_t first = 0, end = 0; first < list.count; first = end) {
        while (end < list.count && order[end].address == order[first].address)
            end++;
        keep_each_name_once(image, &order[first], end - first);
    }
    free(order);
    free(list.items);
}

/* A file that is only opened has no implementations to show in place of its resolvers. */
bool symbol_is_visible(const Image *image, const Symbol *symbol) {
    return !symbol->is_resolver || symbol_choices.with_resolvers || image->state == STATE_OPENED;
}

/* Lower is better. This picks malloc over __libc_malloc, free over cfree and memcmp over bcmp,
 * whether or not the library's private names are known. */
static uint64_t rank_of(const Symbol *symbol) {
    uint64_t length = strlen(symbol->name), underscores = strspn(symbol->name, "_");
    if (symbol_choices.shortest_name)
        return length << 1 | symbol->is_old_version;
    uint64_t rank = symbol->is_label;
    rank = rank << 1 | symbol->is_local;
    rank = rank << 1 | symbol->is_old_version;
    rank = rank << 2 | (underscores < 3 ? underscores : 3);
    rank = rank << 1 | !symbol->is_implementation;
    rank = rank << 1 | symbol->is_weak;
    return rank << 32 | length;
}

bool symbol_outranks(const Symbol *a, const Symbol *b) {
    return rank_of(a) < rank_of(b);
}

void symbols_publish(Image *image) {
    Symbol *last = NULL;
    for (size_t i = 0; i < image->symbol_count; i++) {
        Symbol *symbol = &image->symbols[i];
        if (!symbol->routine || !symbol_is_visible(image, symbol))
            continue;
        symbol->number = numbering_add(&symbol_numbers, symbol);
        symbol->previous = last;
        *(last ? &last->next : &image->first_listed) = symbol;
        last = symbol;
    }
}

Symbol *symbol_generate(Image *image, Routine *routine, const char *name) {
    Symbol *symbol = ARENA_NEW(&image->arena, Symbol, 1);
    *symbol = (Symbol){
        .name = name, .address = routine->address, .routine = routine, .is_generated = true};
    symbol->number = numbering_add(&symbol_numbers, symbol);
    return symbol;
}

static uint64_t hash_of(const char *name) {
    uint64_t hash = 0;
    for (; *name; name++)
        hash = hash * 131 + (uint8_t)*name;
    return hash;
}

static void index_name(Image *image, Symbol *symbol) {
    uint64_t hash = hash_of(symbol->name);
    symbol->same_hash = table_get(&image->names, hash);
    table_set(&image->names, hash, symbol);
}

/* Backwards, so that each chain starts with its lowest address. */
static void index_all_names(Image *image) {
    if (image->names.count)
        return;
    for (size_t i = image->routines.count; i--;) {
        const Routine *routine = image->routines.entries[i].object;
        if (routine->symbol->is_artificial)
            index_name(image, routine->symbol);
    }
    for (size_t i = image->symbol_count; i--;)
        if (image->symbols[i].routine && !image->symbols[i].is_artificial)
            index_name(image, &image->symbols[i]);
}

void symbol_make_known(Image *image, Symbol *symbol) {
    index_all_names(image);
    index_name(image, symbol);
}

Routine *routine_named(Image *image, const char *name) {
    engine_lock();
    index_all_names(image_with_routines(image));
    const Symbol *best = NULL;
    for (Symbol *each = table_get(&image->names, hash_of(name)); each; each = each->same_hash)
        if (strcmp(each->name, name) == 0 && (!best || symbol_outranks(each, best)))
            best = each;
    bool may_forward = !best && image->format->forwarded_export && symbol_choices.wanted;
    GuestAddress forwarded = may_forward ? image->format->forwarded_export(image, name) : 0;
    engine_unlock();
    if (forwarded)
        return routine_at(forwarded);
    if (best && best->is_resolver && best->routine->implementation)
        return best->routine->implementation;
    return best && symbol_is_visible(image, best) ? best->routine : NULL;
}
