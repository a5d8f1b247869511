/* The segments of 32-bit code, and the mode that follows from them. */
#include <asm/ldt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/fail.h"
#include "core/cache.h"
#include "core/engine.h"
#include "linux/i386/i386.h"
#include "x86/segments.h"
#include "x86/state.h"

enum { IN_LDT = 4, USER_LEVEL = 3 };

/* As lar gives them. */
enum {
    ALLOWS_MORE = 1 << 9, /* data can be written, code read */
    GROWS_DOWN = 1 << 10,
    IS_CODE = 1 << 11,
    USABLE = 1 << 12 | 3 << 13 | 1 << 15, /* code or data, for users, and present */
    IS_32_BIT = 1 << 22,
};

static const uint64_t WHOLE_SPACE = (uint64_t)1 << 32;

static bool is_null(uint16_t selector) {
    return selector <= USER_LEVEL;
}

/* These two leave their result alone if the selector names nothing. */
static uint32_t rights_of(uint16_t selector) {
    uint32_t rights = 0;
    __asm__ volatile("lar %1, %0" : "+r"(rights) : "r"((uint32_t)selector) : "cc");
    return rights;
}

static uint32_t limit_of(uint16_t selector) {
    uint32_t limit = 0;
    __asm__ volatile("lsl %1, %0" : "+r"(limit) : "r"((uint32_t)selector) : "cc");
    return limit;
}

static uint32_t base_in_ldt(uint16_t selector) {
    size_t index = selector / LDT_ENTRY_SIZE;
    uint64_t *table = must_have(calloc(index + 1, sizeof *table));
    RAW_SYSCALL(SYS_modify_ldt, 0, table, (index + 1) * sizeof *table);
    uint64_t entry = table[index];
    free(table);
    return (entry >> 16 & 0xffffff) | entry >> 56 << 24;
}

static uint32_t base_of(uint16_t selector) {
    struct user_desc area = {0};
    if (selector & IN_LDT)
        return base_in_ldt(selector);
    if (!is_null(selector) && selector != SELECTOR_DATA && selector != SELECTOR_CODE_32)
        thread_area_read(selector / LDT_ENTRY_SIZE, &area);
    return area.base_addr;
}

#define READ_SELECTOR(name)                                                                        \
    ({                                                                                             \
        uint16_t selector;                                                                         \
        __asm__ volatile("mov %%" #name ", %0" : "=r"(selector));                                  \
        selector;                                                                                  \
    })

uint16_t segments_selector(const Machine *machine, SegmentRegister reg) {
    const Segments *segments = &machine->segments;
    bool is_wide = machine_word_size(machine) == 8, is_flat = segments->mode < MODE_SEGMENTED;
    switch (reg) {
    case X86_CS:
        return is_wide ? SELECTOR_CODE_64 : is_flat ? SELECTOR_CODE_32 : segments->cs;
    case X86_SS:
        return is_flat ? SELECTOR_DATA : segments->ss;
    case X86_FS:
        return is_wide ? READ_SELECTOR(fs) : segments->fs;
    case X86_ES:
        return READ_SELECTOR(es);
    case X86_DS:
        return READ_SELECTOR(ds);
    default:
        return READ_SELECTOR(gs);
    }
}

bool segments_accept(SegmentRegister reg, uint16_t selector) {
    uint32_t rights = rights_of(selector);
    if ((rights & USABLE) != USABLE)
        return is_null(selector) && reg != X86_CS && reg != X86_SS;
    if (reg == X86_CS)
        return rights & IS_CODE;
    if (reg == X86_SS)
        return (rights & (IS_CODE | ALLOWS_MORE)) == ALLOWS_MORE &&
               (selector & USER_LEVEL) == USER_LEVEL;
    return !(rights & IS_CODE) || rights & ALLOWS_MORE;
}

/* For FS and GS, under the engine lock. Until its first load FS is taken to be null. GS is taken to
 * be what the C library will load, since code that uses it is translated before then. */
static struct {
    uint64_t bytes;
    bool was_loaded, was_asked;
} safe[2] = {{0, false, false}, {(uint64_t)1 << 32, true, false}};

uint64_t segments_safe_bytes(SegmentRegister reg) {
    safe[reg - X86_FS].was_asked = true;
    return safe[reg - X86_FS].bytes;
}

static void note_limit(SegmentRegister reg, uint16_t selector) {
    bool is_plain = (rights_of(selector) & (IS_CODE | GROWS_DOWN | ALLOWS_MORE)) == ALLOWS_MORE;
    uint64_t bytes = is_plain ? (uint64_t)limit_of(selector) + 1 : 0;
    __typeof__(&safe[0]) known = &safe[reg - X86_FS];
    engine_lock();
    if (!known->was_loaded || bytes < known->bytes) {
        if (known->was_asked)
            cache_flush("a segment's limit");
        *known = (__typeof__(*known)){bytes, true, false};
    }
    engine_unlock();
}

void segments_load(Machine *machine, SegmentRegister reg, uint16_t selector) {
    if (!segments_accept(reg, selector))
        selector = 0;
    if (reg >= X86_FS && !(is_null(selector) && is_null(segments_selector(machine, reg))))
        note_limit(reg, selector);
    if (reg == X86_ES) {
        __asm__ volatile("mov %0, %%es" : : "r"(selector));
    } else if (reg == X86_DS) {
        __asm__ volatile("mov %0, %%ds" : : "r"(selector));
    } else if (reg == X86_GS) {
        __asm__ volatile("mov %0, %%gs" : : "r"(selector));
    } else {
        machine->segments.fs = selector;
        machine->fs_base = base_of(selector);
    }
}

static Mode mode_for(const uint16_t *selectors) {
    int word_size = selectors[X86_CS] == SELECTOR_CODE_64 ? 8 : 4;
    bool is_flat = word_size == 8 ||
                   (selectors[X86_CS] == SELECTOR_CODE_32 && selectors[X86_SS] == SELECTOR_DATA &&
                    selectors[X86_DS] == SELECTOR_DATA && selectors[X86_ES] == SELECTOR_DATA);
    if (is_flat)
        return word_size == engine_word_size() ? MODE_OWN : MODE_OTHER;
    return rights_of(selectors[X86_CS]) & IS_32_BIT ? MODE_SEGMENTED : MODE_SEGMENTED_16;
}

static void change_width(Machine *machine, bool to_wide) {
    uint64_t *upper = &machine->gpr[X86_R8];
    if (to_wide) {
        memcpy(upper, machine->segments.parked, sizeof machine->segments.parked);
        return;
    }
    memcpy(machine->segments.parked, upper, sizeof machine->segments.parked);
    if (!is_null(READ_SELECTOR(gs)))
        note_limit(X86_GS, READ_SELECTOR(gs));
    if (!is_null(READ_SELECTOR(fs)))
        segments_load(machine, X86_FS, READ_SELECTOR(fs));
}

void segments_enter(Machine *machine, uint16_t cs, uint16_t ss, uint64_t offset) {
    Segments *segments = &machine->segments;
    const uint16_t selectors[] = {READ_SELECTOR(es), cs, ss, READ_SELECTOR(ds)};
    bool was_wide = machine_word_size(machine) == 8, is_wide = cs == SELECTOR_CODE_64;
    segments->mode = mode_for(selectors);
    segments->cs = cs;
    segments->ss = ss;
    bool is_flat = segments->mode < MODE_SEGMENTED;
    segments->has_16_bit_stack = !is_flat && !(rights_of(ss) & IS_32_BIT);
    for (size_t reg = 0; reg < COUNT_OF(selectors); reg++)
        segments->base[reg] = is_flat ? 0 : base_of(selectors[reg]);
    machine->pc = is_wide ? offset : (offset + segments->base[X86_CS]) % WHOLE_SPACE;
    if (is_wide != was_wide)
        change_width(machine, is_wide);
}

void segments_review(Machine *machine) {
    if (machine_word_size(machine) == 8)
        return;
    for (SegmentRegister reg = X86_FS; reg <= X86_GS; reg++)
        if (!is_null(segments_selector(machine, reg)))
            segments_load(machine, reg, segments_selector(machine, reg));
    segments_enter(machine, segments_selector(machine, X86_CS), segments_selector(machine, X86_SS),
                   segments_code_offset(machine));
}
