/* The peek tool: expressions.c says what is at a place. */
#pragma once

#include "common/places.h"

enum { ARGUMENT_COUNT = 8 };

typedef struct {
    const CONTEXT *context;
    ADDRINT arguments[ARGUMENT_COUNT];
} Moment;

/* One thing to show, from a -show option. */
typedef struct {
    const char *text;
    bool needs_return;
} Item;
typedef LIST_OF(Item) Items;

/* Adds the items of a list with commas, and ends the run if one is malformed. */
void items_parse(Items *items, const char *list);
/* The value as text for one line, to free. */
char *item_value(const Item *item, const Moment *moment);
