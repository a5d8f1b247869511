/* The program keeps its own allocator, and calls.c watches the calls to it. At exit scan.c follows
 * pointers from the memory that roots.c lists, and report.c groups what they did not reach. */
#pragma once

#include "leaks/blocks.h"

/* calls.c */
void calls_start(void);
bool allocator_was_found(void);
bool is_in_allocator(THREADID thread); /* in a call whose block will be known */
/* Whether this lies in an image that has a malloc. */
bool is_in_allocator_image(ADDRINT address);

/* pages.c */
typedef struct {
    ADDRINT start, end;
    bool is_shared;  /* so pages of a file may have been written to */
    bool is_earlier; /* an attach found it */
} Pages;
/* `origin` is where the copied bytes lie in the program, or 0. */
typedef void (*RootVisitor)(const void *bytes, size_t size, ADDRINT origin);
/* Visits the parts that can be read and may hold pointers. For the scan alone. */
void pages_visit(Pages pages, RootVisitor visit);

/* roots.c */
void roots_start(void);
/* Makes a value count as a pointer that the program holds at exit. */
void roots_add_value(ADDRINT value);
void roots_add_range(ADDRINT start, ADDRINT size); /* which need not exist */
void roots_visit(RootVisitor visit);

/* earlier.c. Areas are added in the order of their addresses. */
void earlier_memory_add(ADDRINT start, ADDRINT end);
void earlier_memory_reuse(ADDRINT start, ADDRINT size);
bool may_be_earlier_block(ADDRINT address);
/* Clears the words that new blocks have covered, in a copy from within one page. */
void earlier_memory_filter(void *copy, size_t size, ADDRINT origin);

/* scan.c */
typedef enum { FATE_LOST, FATE_INDIRECT, FATE_INTERIOR, FATE_REACHABLE, FATE_COUNT } Fate;
typedef struct {
    Fate fate;
    UINT64 bytes_held, blocks_held; /* for a lost block: those that are lost because it is */
} Verdict;
/* One for each block, to free. */
Verdict *judge_blocks(const Blocks *blocks);

/* suppressions.c */
typedef enum { PROBLEM_LEAK, PROBLEM_FREE } Problem;
void suppressions_read(const char *path);
bool is_suppressed(Problem problem, const Stack *stack);

/* report.c. `block` is the freed block that starts at the address, or all zeros. */
void report_add_options(void);
void report_start(void);
void report_bad_free(ADDRINT address, const Stack *stack, Block block);
