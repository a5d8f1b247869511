/* A process's mappings, from /proc. Linked into the launcher and the engine. */
#pragma once

#include "base/address.h"

typedef struct {
    GuestAddress start, end;
    uint64_t offset, inode;
    bool is_writable, is_executable, is_shared;
    bool is_deleted;  /* the path now names another file, or none */
    const char *path; /* empty for anonymous memory */
} Mapping;

typedef struct {
    Mapping *items; /* by address */
    size_t count;
    char *text;
} Maps;

/* Empty if the file cannot be read. */
Maps maps_read(const char *file);
/* For a reader whose own mappings must not move meanwhile, as those of a growing buffer would. */
Maps maps_read_with_room(const char *file, size_t capacity);
void maps_free(Maps *maps);

#define FOR_EACH_MAPPING(mapping, maps)                                                            \
    for (const Mapping *mapping = (maps)->items; (mapping) < (maps)->items + (maps)->count;        \
         (mapping)++)
