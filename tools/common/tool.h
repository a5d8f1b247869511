/* What every ready-made tool does alike: options, help, messages and memory. */
#pragma once

#include <hatpin.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* The engine runs an analysis routine without saving the vector registers as long as it is short
 * and calls no library. So a HOT routine takes in all that it calls, but for what is RARE. */
#define HOT __attribute__((flatten))
#define RARE __attribute__((noinline, cold))

enum { EXIT_HATPIN_FAILED = 125 };

__attribute__((visibility("default"))) int main(int argc, char **argv);

/* Options, to add before tool_start. A number is never negative. A list may be repeated; visit it
 * with FOR_EACH_VALUE. */
const HATPIN_KNOB *option_flag(const char *name, const char *help);
const HATPIN_KNOB *option_number(const char *name, const char *initial, const char *help);
const HATPIN_KNOB *option_text(const char *name, const char *initial, const char *help);
const HATPIN_KNOB *option_list(const char *name, const char *help);
#define FOR_EACH_VALUE(each, list)                                                                 \
    for (const HATPIN_KNOB_VALUE *each = (list)->count ? &(list)->value : NULL; each;              \
         each = each->next)

/* Reads the options and serves -help. The build defines the two names from the tool's folder. */
#define tool_start(argc, argv) tool_start_as(TOOL_NAME, TOOL_ABOUT, argc, argv)
void tool_start_as(const char *name, const char *about, int argc, char **argv);

/* Has `report` run once: when the process ends, or when an exec replaces the one that the user
 * started. No other thread of the program is running then. */
void tool_on_end(void (*report)(void));
/* Whether the report should say that an option found nothing. In a child, or in a program that only
 * starts the next one, that is no mistake. */
bool tool_may_advise(void);

typedef struct {
    const char *name;
    char **command;     /* the program and its arguments, ending with a null */
    int first_pid;      /* of the process that the user started */
    const char *folder; /* where the user started it */
    bool is_detached;   /* the report is due, but the program goes on */
} Tool;
extern Tool tool;

/* One line on standard error, with the cause and the fix. Failing ends the run with status 125. */
void tool_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void tool_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Zeroed memory, and text, to free with free. These end the run if there is no more. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
#define NEW(type) ((type *)allocate(1, sizeof(type)))

/* An array that grows, and starts out zeroed. LIST_ADD gives the address of a new zeroed item. */
#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }
#define LIST_ADD(list)                                                                             \
    ((list)->items =                                                                               \
         list_with_room((list)->items, (list)->count, &(list)->capacity, sizeof *(list)->items),   \
     &(list)->items[(list)->count++])
#define LIST_SORT(list, compare)                                                                   \
    ((list)->count ? qsort((list)->items, (list)->count, sizeof *(list)->items, compare) : (void)0)
void *list_with_room(void *items, size_t count, size_t *capacity, size_t item_size);

/* For qsort: negative if `left` is the smaller. */
static inline int compare_numbers(UINT64 left, UINT64 right) {
    return (left > right) - (left < right);
}
