/* What the test tools share. A tool takes notes while the program runs, with a function that can
 * be inlined, and prints them at the end. A number after "@" is an address. */
#pragma once

#include <hatpin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

typedef struct {
    const char *format;
    ADDRINT values[4];
} Note;

static Note notes[4096], *next_note = notes;

static inline void note(const char *format, ADDRINT a, ADDRINT b, ADDRINT c, ADDRINT d) {
    *next_note++ = (Note){format, {a, b, c, d}};
}

#define NOTE(...) NOTE_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0)
#define NOTE_PADDED(format, a, b, c, d, ...)                                                       \
    note(format, (ADDRINT)(a), (ADDRINT)(b), (ADDRINT)(c), (ADDRINT)(d))

/* The rest of an insertion that notes up to four arguments. */
#define NOTING(format, ...) (AFUNPTR) note, IARG_PTR, format, ##__VA_ARGS__, IARG_END

static inline void print_notes(INT32 status, void *unused) {
    for (const Note *each = notes; each < next_note; each++) {
        fprintf(stderr, each->format, each->values[0], each->values[1], each->values[2],
                each->values[3]);
        fputc('\n', stderr);
    }
}

static const HATPIN_KNOB *chosen_part;

/* A tool has several parts, and the option -part chooses one. */
static inline bool part_is(const char *name) {
    return strcmp(chosen_part->value.text, name) == 0;
}

static inline void start_tool(int argc, char **argv) {
    chosen_part = HATPIN_AddKnob(KNOB_MODE_WRITEONCE, HATPIN_KNOB_TEXT, "pintool", "part", "", "");
    EXPECT(!PIN_Init(argc, argv));
    PIN_InitSymbols();
    HATPIN_ServeBothWordSizes();
    PIN_AddFiniFunction(print_notes, NULL);
}

static inline bool is_in(INS ins, const char *routine) {
    return INS_Rtn(ins).index == RTN_FindByName(APP_ImgHead(), routine).index;
}

static inline bool is_first_in(INS ins, const char *routine) {
    return is_in(ins, routine) && INS_Address(ins) == RTN_Address(INS_Rtn(ins));
}

static inline RTN routine_named(const char *name) {
    RTN rtn = RTN_FindByName(APP_ImgHead(), name);
    EXPECT(RTN_Valid(rtn));
    return rtn;
}
