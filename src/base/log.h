/* Log channels, chosen at run time with -log and written to hatpin's standard error. */
#pragma once

#include <stdio.h>

#define LOG_CHANNELS(CHANNEL)                                                                      \
    CHANNEL(CODE, "code", "guest code beside its translation")                                     \
    CHANNEL(INLINE, "inline", "the form of each analysis routine, and why")                        \
    CHANNEL(CACHE, "cache", "invalidations and flushes")                                           \
    CHANNEL(SYSCALL, "syscall", "system calls and their results")                                  \
    CHANNEL(SIGNAL, "signal", "signals delivered to the program")

typedef enum {
#define ENUMERATE(id, name, help) CHANNEL_##id,
    LOG_CHANNELS(ENUMERATE)
#undef ENUMERATE
} LogChannel;

typedef unsigned LogChannels; /* one bit for each LogChannel */

extern int log_descriptor; /* -1 for hatpin's standard error */
void log_write(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Both need base/options.h. */
#define LOGGING(channel) __builtin_expect(options.log >> CHANNEL_##channel & 1, 0)
#define LOG_TO(channel, format, ...)                                                               \
    (LOGGING(channel) ? log_write(format "\n", ##__VA_ARGS__) : (void)0)
