#include "api/backtrace_windows.h"

#include "api/context.h"
#include "core/engine.h"
#include "image/format.h"

typedef struct {
    GuestAddress pc, stack_pointer, frame_pointer;
} Frame;

/* 0 if it cannot be read. */
static GuestAddress word_at(GuestAddress address) {
    GuestAddress word = 0;
    return guest_read(&word, address, engine_word_size()) ? word : 0;
}

/* Most 32-bit code has no tables, and keeps a chain of frame pointers from its prologue on. */
static bool find_rule(GuestAddress code, FrameRule *rule) {
    Image *image = image_at(code);
    if (!image || !image_is_pe(image))
        return false;
    if (format_frame_rule(image, code - image->bias, rule))
        return true;
    const Routine *routine = routine_at(code);
    if (routine && image->bias + routine->address == code)
        *rule = (FrameRule){.offset = 4};
    else
        *rule = (FrameRule){.from_frame_pointer = true,
                            .offset = 8,
                            .saves_frame_pointer = true,
                            .saved_offset = -8};
    return image->word_size == 4;
}

/* A return address may already belong to the next function. */
static bool step_to_caller(Frame *frame, bool is_innermost) {
    FrameRule rule = {0};
    if (!find_rule(frame->pc - !is_innermost, &rule))
        return false;
    GuestAddress top =
        (rule.from_frame_pointer ? frame->frame_pointer : frame->stack_pointer) + rule.offset;
    if (rule.is_indirect)
        top = word_at(top);
    if (top <= frame->stack_pointer)
        return false;
    if (rule.saves_frame_pointer)
        frame->frame_pointer =
            word_at((rule.saved_by_frame_pointer ? frame->frame_pointer : top) + rule.saved_offset);
    frame->stack_pointer = top;
    frame->pc = word_at(top - engine_word_size());
    return image_at(frame->pc);
}

int backtrace_windows(const CONTEXT *context, void **addresses, int size) {
    static const char call[] = "PIN_Backtrace";
    Frame frame = {context_word(context, WORD_PC, call), context_word(context, X86_RSP, call),
                   context_word(context, X86_RBP, call)};
    int count = 0;
    engine_lock();
    do
        addresses[count++] = guest_pointer(frame.pc);
    while (count < size && step_to_caller(&frame, count == 1));
    engine_unlock();
    return count;
}
