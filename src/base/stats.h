/* The counters behind -stats. They are plain adds, so racing threads may lose a few. */
#pragma once

#include <stdint.h>

#define STAT_COUNTERS(COUNTER)                                                                     \
    COUNTER(traces, "traces")                                                                      \
    COUNTER(instructions, "instructions translated")                                               \
    COUNTER(shapes, "instruction forms decoded")                                                   \
    COUNTER(adapters, "extra entries to traces")                                                   \
    COUNTER(checked_traces, "traces that check their bytes")                                       \
    COUNTER(translation_ns, "translation time (ns)")                                               \
    COUNTER(code_bytes, "translated code (bytes)")                                                 \
    COUNTER(cache_bytes, "cache size (bytes)")                                                     \
    COUNTER(merged_calls, "calls merged into counters")                                            \
    COUNTER(inlined_calls, "calls inlined")                                                        \
    COUNTER(light_calls, "light calls")                                                            \
    COUNTER(full_calls, "full calls")                                                              \
    COUNTER(inlined_fills, "buffer fills inlined")                                                 \
    COUNTER(link_exits, "exits to link a branch")                                                  \
    COUNTER(lookup_exits, "exits to look up a target")                                             \
    COUNTER(full_call_exits, "exits for full calls")                                               \
    COUNTER(emulation_exits, "exits to emulate")                                                   \
    COUNTER(native_steps, "instructions run by single-stepping")                                   \
    COUNTER(syscall_exits, "exits for system calls")                                               \
    COUNTER(signals, "signals delivered")                                                          \
    COUNTER(signal_steps, "steps to reach an instruction boundary")                                \
    COUNTER(code_writes, "writes caught in protected code")                                        \
    COUNTER(invalidated, "traces invalidated")                                                     \
    COUNTER(flushes, "cache flushes")

typedef struct {
#define FIELD(field, label) uint64_t field;
    STAT_COUNTERS(FIELD)
#undef FIELD
} Stats;

extern Stats stats;

uint64_t stats_clock_ns(void);
void stats_print(void);
