/* Any bytes as a suppression file, whose rules then meet a stack, and as a name and a path. */
#include "leaks/suppressions.c" /* NOLINT(bugprone-suspicious-include): to empty `rules` */
#include "fuzz.h"

unsigned stack_shown_depth(const Stack *stack) {
    return 1;
}

const Caller *frame_callers(Frame *frame) {
    static const Caller named = {.function = "list<int>::operator[](int)", .file = "/src/list.h"};
    return &named;
}

void try_input(char *bytes, size_t size) {
    static Frame frame, *room[sizeof(Stack)];
    ((Stack *)room)->frames[0] = &frame;
    free(bare_name(bytes));
    free(direct_path(bytes));
    rules.count = 0;
    suppressions_read(file_holding(bytes, size));
    is_suppressed(PROBLEM_LEAK, (const Stack *)room);
    is_suppressed(PROBLEM_FREE, (const Stack *)room);
}
