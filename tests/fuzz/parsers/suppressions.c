/* Any bytes as a suppression file, whose rules then meet a stack. */
#include "leaks/suppressions.c" /* NOLINT(bugprone-suspicious-include): to empty `rules` */
#include "fuzz.h"

unsigned stack_shown_depth(const Stack *stack) {
    return 1;
}

const Frame *frame_named(Frame *frame) {
    static const Frame named = {.function = "list<int>::operator[](int)", .file = "/src/list.h"};
    return &named;
}

void try_input(char *bytes, size_t size) {
    static Frame *room[sizeof(Stack)];
    rules.count = 0;
    suppressions_read(file_holding(bytes, size));
    is_suppressed(PROBLEM_LEAK, (const Stack *)room);
    is_suppressed(PROBLEM_FREE, (const Stack *)room);
}
