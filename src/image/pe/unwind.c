/* The function table of PE32+ (.pdata) and the unwind codes that it leads to, which list the steps
 * of each function's prologue from the last to the first. */
#include "image/pe/pe_file.h"

enum { FLAG_CHAINED = 4 << 3, MOST_CHAINED = 32, RBP = 5 };

typedef struct {
    uint8_t version_and_flags, prologue_size, slot_count;
    uint8_t frame_register : 4, frame_offset : 4;
} UnwindHeader;

typedef struct {
    uint8_t done_at; /* the offset in the prologue from which this step has been taken */
    uint8_t operation : 4, operand : 4;
} UnwindCode;

enum {
    PUSH,
    ALLOCATE_LARGE,
    ALLOCATE_SMALL,
    SET_FRAME_REGISTER,
    SAVE,
    SAVE_FAR,
    EPILOGUE,
    SPARE,
    SAVE_VECTOR,
    SAVE_VECTOR_FAR,
};

Bytes pe_functions(const PeFile *pe) {
    return pe->word_size == 8 ? pe_directory_bytes(pe, PE_FUNCTIONS) : (Bytes){0};
}

static size_t count_starting_up_to(Bytes functions, uint64_t rva) {
    size_t low = 0;
    for (size_t high = functions.size / sizeof(PeFunction); low < high;) {
        size_t middle = (low + high) / 2;
        if (BYTES_ELEMENT(PeFunction, functions, middle).start <= rva)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

PeFunction pe_function_at(Bytes functions, uint64_t rva) {
    size_t count = count_starting_up_to(functions, rva);
    PeFunction function = count ? BYTES_ELEMENT(PeFunction, functions, count - 1) : (PeFunction){0};
    return rva >= function.start && rva < function.end ? function : (PeFunction){0};
}

/* An odd address leads straight to the entry of the whole function. */
bool pe_function_is_part(const PeFile *pe, PeFunction function) {
    return function.unwind_data & 1 ||
           BYTES_READ(uint8_t, pe_bytes_at(pe, function.unwind_data), 0) & FLAG_CHAINED;
}

Span pe_function_around(Image *image, uint64_t address) {
    PeFile pe = pe_file(image->file.bytes);
    Bytes functions = pe_functions(&pe);
    size_t count = count_starting_up_to(functions, address - pe.base);
    Span around = {0, UINT64_MAX};
    if (count)
        around.start = pe.base + BYTES_ELEMENT(PeFunction, functions, count - 1).start;
    if (count < functions.size / sizeof(PeFunction))
        around.end = pe.base + BYTES_ELEMENT(PeFunction, functions, count).start;
    return around;
}

/* A frame as far as it is undone. Offsets count from rsp, or from rbp once that is its base. */
typedef struct {
    bool from_rbp, has_rbp;
    bool rbp_is_from_bottom; /* and so `rbp_at` still lacks `bottom` */
    uint32_t top, rbp_at, bottom;
} Frame;

static void undo_push(Frame *frame, unsigned number) {
    if (number == RBP) {
        frame->has_rbp = true;
        frame->rbp_at = frame->top;
        frame->rbp_is_from_bottom = false;
    }
    frame->top += sizeof(uint64_t);
}

/* Whether the code leaves the function, given that it is part of an epilogue. */
static bool is_last_of_epilogue(Bytes code, uint64_t rva, PeFunction function) {
    enum { RETURN = 0xc3, REPEAT = 0xf3, JUMP = 0xe9, JUMP_SHORT = 0xeb, REX_W = 0x48 };
    uint8_t first = BYTES_ELEMENT(uint8_t, code, 0), second = BYTES_ELEMENT(uint8_t, code, 1);
    if (first == JUMP || first == JUMP_SHORT) {
        uint64_t target = first == JUMP ? rva + 5 + BYTES_READ(int32_t, code, 1)
                                        : rva + 2 + BYTES_READ(int8_t, code, 1);
        return target < function.start || target >= function.end;
    }
    if ((first & ~1) == REX_W) /* an indirect jump has this needless prefix if it is a tail call */
        return second == 0xff && (BYTES_ELEMENT(uint8_t, code, 2) >> 3 & 7) == 4;
    return first == RETURN || (first == REPEAT && second == RETURN);
}

/* The codes do not describe epilogues. These have a fixed form instead: pops, and a way out. */
static bool undo_epilogue(const PeFile *pe, uint64_t rva, PeFunction function, Frame *frame) {
    enum { REX_B = 0x41, POP = 0x58 };
    Bytes code = pe_bytes_at(pe, rva);
    Frame popped = {0};
    size_t at = 0;
    for (int pops = 0; pops < 16; pops++) {
        bool is_high = BYTES_ELEMENT(uint8_t, code, at) == REX_B;
        uint8_t opcode = BYTES_ELEMENT(uint8_t, code, at + is_high);
        if ((opcode & ~7) != POP)
            break;
        undo_push(&popped, 8 * is_high + opcode - POP);
        at += 1 + is_high;
    }
    if (!is_last_of_epilogue(bytes_from(code, at), rva + at, function))
        return false;
    *frame = popped;
    return true;
}

static size_t slots_of(UnwindCode code) {
    static const uint8_t further[16] = {
        [ALLOCATE_LARGE] = 1, [SAVE] = 1,        [SAVE_FAR] = 2,       [EPILOGUE] = 1,
        [SPARE] = 2,          [SAVE_VECTOR] = 1, [SAVE_VECTOR_FAR] = 2};
    return 1 + further[code.operation] + (code.operation == ALLOCATE_LARGE && code.operand);
}

/* False for a frame that the system made, and one whose base is another register than rbp. */
static bool undo_step(UnwindHeader header, UnwindCode code, Bytes further, Frame *frame) {
    uint32_t amount = slots_of(code) == 3 ? BYTES_READ(uint32_t, further, 0)
                                          : BYTES_READ(uint16_t, further, 0) * sizeof(uint64_t);
    switch (code.operation) {
    case PUSH:
        undo_push(frame, code.operand);
        return true;
    case ALLOCATE_LARGE:
        frame->top += amount;
        return true;
    case ALLOCATE_SMALL:
        frame->top += (code.operand + 1) * sizeof(uint64_t);
        return true;
    case SET_FRAME_REGISTER:
        frame->from_rbp = true;
        frame->top = frame->bottom = -16 * header.frame_offset;
        return header.frame_register == RBP;
    case SAVE:
    case SAVE_FAR:
        if (code.operand == RBP) {
            frame->has_rbp = frame->rbp_is_from_bottom = true;
            frame->rbp_at = amount;
        }
        return true;
    default:
        return code.operation <= SAVE_VECTOR_FAR;
    }
}

/* A part of a function has a prologue of its own, which follows that of the part it is chained to.
 */
static bool undo_prologues(const PeFile *pe, PeFunction function, uint64_t reached, Frame *frame) {
    for (int parts = 0; parts < MOST_CHAINED; parts++, reached = UINT64_MAX) {
        Bytes data = pe_bytes_at(pe, function.unwind_data & ~1u);
        if (function.unwind_data & 1) {
            function = BYTES_READ(PeFunction, data, 0);
            continue;
        }
        UnwindHeader header = BYTES_READ(UnwindHeader, data, 0);
        Bytes slots = bytes_from(data, sizeof header);
        for (size_t i = 0; i < header.slot_count;) {
            UnwindCode code = BYTES_ELEMENT(UnwindCode, slots, i);
            if (code.done_at <= reached &&
                !undo_step(header, code, bytes_from(slots, (i + 1) * sizeof code), frame))
                return false;
            i += slots_of(code);
        }
        if (!(header.version_and_flags & FLAG_CHAINED))
            return header.version_and_flags;
        function =
            BYTES_READ(PeFunction, slots, align_up(header.slot_count, 2) * sizeof(UnwindCode));
    }
    return false;
}

/* A function that the table leaves out has no frame. PE32 has no table, but mingw adds DWARF's. */
bool pe_frame_rule(Image *image, uint64_t address, FrameRule *rule) {
    if (image->word_size == 4) {
        Bytes elf = pe_dwarf_as_elf(image);
        return elf.size && eh_frame_rule(image, elf, address, rule);
    }
    PeFile pe = pe_file(image->file.bytes);
    uint64_t rva = address - pe.base;
    PeFunction function = pe_function_at(pe_functions(&pe), rva);
    Frame frame = {0};
    if (function.end && !undo_epilogue(&pe, rva, function, &frame) &&
        !undo_prologues(&pe, function, rva - function.start, &frame))
        return false;
    uint32_t top = frame.top + sizeof(uint64_t);
    uint32_t rbp_at = frame.rbp_at + (frame.rbp_is_from_bottom ? frame.bottom : 0);
    *rule = (FrameRule){.from_frame_pointer = frame.from_rbp,
                        .offset = (int32_t)top,
                        .saves_frame_pointer = frame.has_rbp,
                        .saved_offset = frame.has_rbp ? (int32_t)(rbp_at - top) : 0};
    return true;
}
