/* What ran, by image. Offsets count from an image's lowest address, so a library that is loaded
 * again goes on with the same Module. Everything here is guarded by the client lock. */
#pragma once

#include <stdio.h>

#include "common/map.h"
#include "common/tool.h"

typedef struct {
    UINT32 offset;
    UINT16 size;
    UINT16 cut_size; /* up to the first byte of the furthest instruction that faulted, or 0 */
    bool has_run, is_whole, is_listed;
} Block;

typedef struct {
    const char *file;
    char *function; /* null for a statement; otherwise this is the function's entry */
    UINT32 offset, size;
    INT32 line;
    bool ran;
} SourceItem;
typedef LIST_OF(SourceItem) SourceItems;

typedef struct {
    const char *path;
    ADDRINT start, size, entry, code_bytes;
    Map blocks;                  /* by offset and size */
    LIST_OF(Block *) unfinished; /* those with lines that may not be whole yet */
    SourceItems source;
} Module;
typedef LIST_OF(Module *) Modules;

extern Modules modules;

typedef struct {
    UINT64 lines, lines_run, functions, functions_run;
} SourceTotals;

/* probes.c. The Module of a loaded image is null if it is not measured. */
void probes_start(void);
void probes_watch(IMG image, Module *module);
UINT16 size_that_ran(const Block *block);
/* A byte for each of the module's, which is 1 if it ran. To free. */
UINT8 *bytes_that_ran(const Module *module);

/* source.c */
void source_read(Module *module, IMG image);
SourceTotals source_write_lcov(FILE *out);
