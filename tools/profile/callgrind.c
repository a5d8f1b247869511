/* The profile in Callgrind's format, version 1, with the one event Ir. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/map.h"
#include "common/text.h"
#include "profile/reports.h"

/* The cost of a line, or with an edge that of the calls made there. */
typedef struct {
    const Line *line;
    const Edge *edge;
} Cost;

typedef struct {
    FILE *out;
    Map images, files, functions; /* from a name's address to its number */
} Writer;

/* A name is spelled out once, and is a number from then on. */
static void write_name(FILE *out, const char *field, Map *numbers, const char *name) {
    uintptr_t number = (uintptr_t)map_get(numbers, (uintptr_t)name, 0);
    if (number) {
        fprintf(out, "%s=(%" PRIuPTR ")\n", field, number);
        return;
    }
    number = numbers->count + 1;
    map_set(numbers, (uintptr_t)name, 0, (void *)number);
    fprintf(out, "%s=(%" PRIuPTR ") ", field, number);
    write_text(out, *name ? name : "???");
    fputc('\n', out);
}

static void write_procedure(Writer *w, const Procedure *procedure) {
    write_name(w->out, "ob", &w->images, procedure->function->image_path);
    write_name(w->out, "fl", &w->files, procedure->first_line->file);
    write_name(w->out, "fn", &w->functions, procedure->function->name);
}

/* callgrind_annotate cuts the current folder from all files but that of a callee, and would then
 * list the function twice. So a callee in its caller's file has none, as in Callgrind's output. */
static void write_call(Writer *w, const Edge *edge) {
    const Procedure *callee = edge->callee;
    write_name(w->out, "cob", &w->images, callee->function->image_path);
    if (strcmp(callee->first_line->file, edge->site->file) != 0)
        write_name(w->out, "cfi", &w->files, callee->first_line->file);
    write_name(w->out, "cfn", &w->functions, callee->function->name);
    fprintf(w->out, "calls=%" PRIu64 " %u\n", edge->calls, callee->first_line->number);
}

static bool is_inlined(const Line *line) {
    return strcmp(line->file, line->procedure->first_line->file) != 0;
}

/* By procedure, with its own file first. */
static int compare_costs(const void *first, const void *second) {
    const Cost *a = first, *b = second;
    int order = compare_numbers(a->line->procedure->number, b->line->procedure->number);
    order = order ? order : is_inlined(a->line) - is_inlined(b->line);
    order = order ? order : strcmp(a->line->file, b->line->file);
    order = order ? order : compare_numbers(a->line->number, b->line->number);
    return order ? order
                 : compare_numbers(a->edge ? a->edge->callee->number : 0,
                                   b->edge ? b->edge->callee->number : 0);
}

static void write_cost(Writer *w, const Cost *cost, const Line *previous) {
    const Line *line = cost->line;
    if (!previous || previous->procedure != line->procedure) {
        fputc('\n', w->out);
        write_procedure(w, line->procedure);
        previous = line->procedure->first_line;
    }
    if (strcmp(previous->file, line->file) != 0)
        write_name(w->out, "fi", &w->files, line->file);
    if (cost->edge)
        write_call(w, cost->edge);
    fprintf(w->out, "%u %" PRIu64 "\n", line->number,
            cost->edge ? cost->edge->inclusive : line->self);
}

void write_callgrind(FILE *out) {
    fprintf(out, "# callgrind format\nversion: 1\ncreator: hatpin\npid: %d\ncmd:", PIN_GetPid());
    for (char **word = tool.command; *word; word++) {
        fputc(' ', out);
        write_text(out, *word);
    }
    fprintf(out, "\npart: 1\n\npositions: line\nevents: Ir\nsummary: %" PRIu64 "\n", graph.total);

    LIST_OF(Cost) costs = {0};
    for (size_t i = 0; i < graph.lines.count; i++)
        *LIST_ADD(&costs) = (Cost){graph.lines.items[i], NULL};
    for (size_t i = 0; i < graph.edges.count; i++)
        if (graph.edges.items[i]->site)
            *LIST_ADD(&costs) = (Cost){graph.edges.items[i]->site, graph.edges.items[i]};
    LIST_SORT(&costs, compare_costs);
    Writer writer = {.out = out};
    for (size_t i = 0; i < costs.count; i++)
        write_cost(&writer, &costs.items[i], i ? costs.items[i - 1].line : NULL);
    free(costs.items);
    fprintf(out, "\ntotals: %" PRIu64 "\n", graph.total);
}
