/* The functions of subjects.c, as both that program and the tool conventions.c spell them. */
#pragma once

#include <stdint.h>

typedef struct {
    int32_t first, second;
} Pair;

/* clang-format off */
#define SUBJECTS(SUBJECT) \
    /*      name      standard  result    and its format  parameters, and their formats */ \
    SUBJECT(mixed,    DEFAULT,  double,   "%.17g", int, float,   double,   "%d %.9g %.17g") \
    SUBJECT(single,   CDECL,    float,    "%.9g",  int, double,  float,    "%d %.17g %.9g") \
    SUBJECT(wide,     DEFAULT,  int64_t,  "%jx",   int, int64_t, int,      "%d %jx %d") \
    SUBJECT(negative, DEFAULT,  long,     "%ld",   int, long,    short,    "%d %ld %d") \
    SUBJECT(text,     DEFAULT,  char *,   "%s",    int, char *,  size_t,   "%d %s %zu") \
    SUBJECT(popping,  STDCALL,  int,      "%d",    int, double,  uint64_t, "%d %.17g %jx") \
    SUBJECT(in_three, REGPARMS, int,      "%d",    int, int,     int,      "%d %d %d") \
    SUBJECT(in_pair,  REGPARMS, int64_t,  "%jx",   int, float,   int64_t,  "%d %.9g %jx") \
    SUBJECT(spilling, REGPARMS, int,      "%d",    int, int,     int64_t,  "%d %d %jx")
/* clang-format on */
