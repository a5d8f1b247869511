/* From an address in the cache to the guest instruction that it stands for.
 *
 * Tables are only ever added, each with one pointer store, so a signal handler needs no lock. */
#include <string.h>

#include "core/translation.h"

void recovery_add(Generation *generation, CacheAddress code, Key key, const Mark *marks,
                  int count) {
    Unit *unit = cache_unit_of(generation, code);
    RecoveryMap *map =
        cache_take_data(generation, offsetof(RecoveryMap, marks) + count * sizeof *marks);
    map->guest = key_address(key);
    map->version = key_version(key);
    map->repeating = key_kind(key) == ENTRY_REPEAT;
    map->code = cache_offset(generation, code);
    map->older = unit->newest_map;
    map->mark_count = count;
    if (count)
        memcpy(map->marks, marks, count * sizeof *marks);
    __atomic_store_n(&unit->newest_map, cache_offset(generation, map), __ATOMIC_RELEASE);
}

static const RecoveryMap *map_of(const Generation *generation, CacheAddress address) {
    const Unit *unit = cache_unit_of(generation, address);
    CacheOffset at = unit ? __atomic_load_n(&unit->newest_map, __ATOMIC_ACQUIRE) : 0;
    while (at) {
        const RecoveryMap *map = cache_at(generation, at);
        if (map->code <= cache_offset(generation, address))
            return map;
        at = map->older;
    }
    return NULL;
}

static Origin origin_at(const RecoveryMap *map, const Mark *mark, uint32_t offset) {
    uint16_t guest_offset = mark->guest_offset;
    if (mark->kind == MARK_RUN || mark->kind == MARK_QUIET_RUN)
        guest_offset += offset - mark->offset;
    return (Origin){mark, map->guest + guest_offset, map->version, guest_offset,
                    map->repeating && !guest_offset};
}

static Origin find(const Generation *generation, CacheAddress address, bool boundary) {
    const RecoveryMap *map = map_of(generation, address);
    if (!map)
        return (Origin){0};
    uint32_t offset = cache_offset(generation, address) - map->code;
    const Mark *last = NULL;
    for (uint32_t i = 0; i < map->mark_count && map->marks[i].offset <= offset; i++) {
        last = &map->marks[i];
        if (boundary && last->kind == MARK_BOUNDARY && last->offset == offset)
            return origin_at(map, last, offset);
    }
    bool interruptible =
        last &&
        (last->kind == MARK_RUN ||
         ((last->kind == MARK_BULK || last->kind == MARK_SYSCALL) && last->offset == offset));
    return last && (interruptible || !boundary) ? origin_at(map, last, offset) : (Origin){0};
}

Origin recovery_find(const Generation *generation, CacheAddress address) {
    return find(generation, address, false);
}

Origin recovery_find_boundary(const Generation *generation, CacheAddress address) {
    return find(generation, address, true);
}

Origin recovery_find_unstarted(const Generation *generation, CacheAddress address) {
    const RecoveryMap *map = map_of(generation, address);
    Origin origin = find(generation, address, false);
    const Mark *mark = origin.mark;
    if (!mark ||
        (mark->kind != MARK_QUIET_RUN && mark->kind != MARK_GUEST && mark->kind != MARK_RETURN))
        return (Origin){0};
    bool is_at_start = map->code + mark->offset == cache_offset(generation, address);
    /* No mark ends a quiet run, so our own code may follow it. */
    bool is_in_run = mark->kind == MARK_QUIET_RUN && mark + 1 < map->marks + map->mark_count &&
                     origin.guest_offset < mark[1].guest_offset;
    return is_at_start || is_in_run ? origin : (Origin){0};
}
