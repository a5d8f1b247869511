/* Places in the program's code, as users name them. */
#pragma once

#include "common/tool.h"

/* The value of one option. */
typedef struct {
    const char *text;
    char *name; /* a function, an image or a source file; null for an address */
    ADDRINT offset;
    bool has_offset;
    INT32 line; /* 0 unless the name is a source file */
    bool is_found;
    UINT64 hits;
} Place;

/* `option` is the name to blame if the text is malformed. */
Place *place_parse(const char *option, const char *text);
/* Calls `found` for each address that the place has in the image. */
typedef void (*PlaceFound)(Place *place, ADDRINT address);
void place_find(Place *place, IMG image, PlaceFound found);
/* How to mend a place that was not found. */
const char *place_advice(const Place *place);
