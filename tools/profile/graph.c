#include "profile/graph.h"

#include <stdlib.h>

#include "common/counting.h"
#include "common/map.h"
#include "common/names.h"

enum { LINK_BITS = 15 };

Graph graph;
static Map lines, edges;
static Link *_Atomic links[1 << LINK_BITS];

static Line *line_in(Procedure *procedure, ADDRINT address) {
    const char *file = "";
    INT32 number = 0;
    if (graph.reads_lines)
        PIN_GetSourceLocation(address, NULL, &number, &file);
    UINT64 key = (UINT64)procedure->number << 32 | (UINT32)number;
    Line *line = map_get(&lines, key, (UINT64)file);
    if (!line) {
        line = NEW(Line);
        *line = (Line){procedure, file, number, 0};
        map_set(&lines, key, (UINT64)file, line);
    }
    return line;
}

Procedure *procedure_at(ADDRINT address) {
    static UINT32 count;
    Function *function = function_at(address);
    if (!function->data) {
        Procedure *procedure = function->data = NEW(Procedure);
        *procedure = (Procedure){.function = function,
                                 .number = ++count,
                                 .depth_counter = counters_reserve(1),
                                 .hands_over = is_import_stub(RTN_FindByAddress(address))};
        procedure->first_line = line_in(procedure, function_start(function));
    }
    return function->data;
}

Line *line_at(ADDRINT address) {
    Procedure *procedure = procedure_at(address);
    return graph.reads_lines ? line_in(procedure, address) : procedure->first_line;
}

const Edge *edge_to(const Line *site, ADDRINT target) {
    Procedure *callee = procedure_at(target);
    Edge *edge = map_get(&edges, (UINT64)site, (UINT64)callee);
    if (!edge) {
        edge = NEW(Edge);
        *edge = (Edge){counters_reserve(EDGE_COUNTERS), callee->depth_counter, site, callee, 0, 0};
        map_set(&edges, (UINT64)site, (UINT64)callee, edge);
    }
    return edge;
}

static __attribute__((noinline, cold)) const Link *add_link(Link *_Atomic *chain, const Line *site,
                                                            ADDRINT target) {
    Link *link = NEW(Link);
    PIN_LockClient();
    const Edge *edge = edge_to(site, target);
    *link = (Link){site, target, edge, target == function_start(edge->callee->function), *chain};
    *chain = link;
    PIN_UnlockClient();
    return link;
}

const Link *link_to(const Line *site, ADDRINT target) {
    Link *_Atomic *chain =
        &links[((ADDRINT)site * 5 + target) * 0x9e3779b97f4a7c15 >> (64 - LINK_BITS)];
    for (const Link *link = *chain; link; link = link->next)
        if (link->target == target && link->site == site)
            return link;
    return add_link(chain, site, target);
}

void links_forget(IMG image, void *unused) {
    ADDRINT low = IMG_LowAddress(image), high = IMG_HighAddress(image);
    for (size_t i = 0; i < COUNT_OF(links) && !PIN_IsProcessExiting(); i++) {
        for (Link *_Atomic *place = &links[i], *link; (link = *place);) {
            if (link->target >= low && link->target <= high)
                *place = link->next;
            else
                place = &link->next;
        }
    }
}

static int compare_procedures(const void *first, const void *second) {
    const Procedure *a = *(Procedure *const *)first, *b = *(Procedure *const *)second;
    return a->self != b->self ? compare_numbers(b->self, a->self)
                              : compare_numbers(a->number, b->number);
}

static int compare_lines(const void *first, const void *second) {
    const Line *a = *(Line *const *)first, *b = *(Line *const *)second;
    return a->self != b->self ? compare_numbers(b->self, a->self)
                              : compare_numbers(a->number, b->number);
}

static void note_use(Procedure *procedure) {
    if (!procedure->self && !procedure->calls)
        *LIST_ADD(&graph.procedures) = procedure;
}

void graph_collect(void) {
    counting_collect();
    FOR_EACH_CELL (cell, &lines) {
        Line *line = cell->value;
        if (!line->self)
            continue;
        *LIST_ADD(&graph.lines) = line;
        note_use(line->procedure);
        line->procedure->self += line->self;
        graph.total += line->self;
    }
    FOR_EACH_CELL (cell, &edges) {
        Edge *edge = cell->value;
        edge->calls = counter_sum(edge->counter + EDGE_CALLS);
        edge->inclusive = counter_sum(edge->counter + EDGE_INCLUSIVE);
        if (!edge->calls)
            continue;
        *LIST_ADD(&graph.edges) = edge;
        note_use(edge->callee);
        edge->callee->calls += edge->calls;
        edge->callee->inclusive += edge->inclusive;
    }
    /* Code that was only fallen into has no frames. */
    for (size_t i = 0; i < graph.procedures.count; i++) {
        Procedure *procedure = graph.procedures.items[i];
        if (procedure->inclusive < procedure->self)
            procedure->inclusive = procedure->self;
    }
    LIST_SORT(&graph.procedures, compare_procedures);
    LIST_SORT(&graph.lines, compare_lines);
}
