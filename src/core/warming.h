/* A fork server translates what its children had to, so that later ones find it done.
 *
 * A child names only the entries that it wanted, never places in its own cache, which has gone its
 * own way. The server finds the branches that wait for such an entry by itself. */
#pragma once

#include "core/thread.h"
#include "core/translation.h"

typedef struct {
    Key key;
    uint8_t code[16]; /* the child may have put other code at this address than the server has */
} Miss;

/* From here on the process keeps track of unlinked branches. Needs the engine lock. */
void warming_start(void);
/* In a child: `report` hears of each trip to the translator. */
void warming_report_to(void (*report)(const Miss *miss));
/* In the server, which may be in the middle of a trace. Needs the engine lock. */
void warming_translate(Thread *thread, const Miss *misses, size_t count);
/* Enters all that is translated into the tables of indirect branches, where there is room. A child
 * that had to do so would pay for a copy of the page. Needs the engine lock. */
void warming_fill_tables(void);
