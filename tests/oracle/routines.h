/* Analysis routines for scatter.cpp, in families after the form that the engine can give them.
 *
 * Whatever a routine is given ends up in the report, most of it through a digest that also depends
 * on the order of the calls. */
#pragma once

#include "pin.H"

#include <cmath>
#include <immintrin.h>
#include <stdexcept>

#define OUT_OF_LINE __attribute__((noipa))
#define UNOPTIMISED __attribute__((noipa, optimize("O0")))

using Word = ADDRINT;

static bool is_narrow() {
    return HATPIN_PointerSize() == 4;
}

static int register_count() {
    return is_narrow() ? 8 : 16;
}

static Word digest;
static __thread Word thread_digest;

__attribute__((always_inline)) static inline void note(Word value) {
    Word mixed = (digest ^ value) * 0x9e3779b97f4a7c15;
    digest = mixed ^ mixed >> 29;
}

/* Counters. The narrow ones start close to wrapping, so that a carry into a neighbour shows. */

static UINT64 wide, other_wide, slots[8], *current = slots, by_thread[4];
static __thread UINT64 thread_count;
static UINT32 narrow[4] = {0xffffff00, 0xffffff00, 0x7fffff00, 0};
static UINT16 tiny;
static union {
    UINT64 whole;
    UINT32 half[2];
} overlapping = {0xffffffc0};

/* clang-format off */
static void count_wide() { wide++; }
static void count_narrow() { narrow[0]++; }
static void count_tiny() { tiny++; }
static void count_down() { other_wide--; }
static void count_far() { other_wide += 0x7fffffff; }
static void count_several() { wide++; other_wide += 2; narrow[1] += 3; }
static void count_whole() { overlapping.whole++; }
static void count_low_half() { overlapping.half[0]++; }
static void count_high_half() { overlapping.half[1]++; }
static void count_current() { ++*current; }
static void count_in_thread() { thread_count++; }
static void count_atomically() { __atomic_fetch_add(&slots[1], 1, __ATOMIC_RELAXED); }
static void count_by_thread(THREADID thread, UINT32 amount) { by_thread[thread] += amount; }
static void add_wide(Word amount) { wide += amount; }
static void add_unsigned(UINT32 amount) { wide += amount; }
static void add_signed(INT32 amount) { other_wide += amount; }
static void add_narrow(UINT32 amount) { narrow[2] += amount; }
static void count_at(UINT64 *counter) { ++*counter; }
static void count_narrow_at(UINT32 *counter) { ++*counter; }
static void add_at(UINT64 *counter, Word amount) { *counter += amount; }

/* Other uses of the counters' memory, some of them through addresses that the engine cannot know. */

static void read_wide() { note(wide); }
static void read_narrow() { note(narrow[0] + narrow[1]); }
static void read_half() { note(overlapping.half[1]); }
static void read_current() { note(*current); }
static void read_in_thread() { note(thread_count); }
static void read_at(const UINT64 *counter) { note(*counter); }
static void read_any_slot(Word index) { note(slots[index % 8]); }
static void count_any_slot(Word index) { slots[index % 8]++; }
static void count_and_read() { note(++wide); }
static void move_current(Word index) { current = &slots[index % 8]; }
static void reset_at(UINT64 *counter) { *counter = 5; }
static void scale_narrow() { narrow[2] *= 3; }
static Word count_is_round() { return ++wide % 4 == 0; }

/* Small enough to inline, with instructions that are tied to particular registers. */

static void take_one(Word a) { note(a); }
static void take_narrow(UINT8 a, UINT16 b, UINT32 c, INT8 d) { note(a + b * 3ul + c * 5ul + d); }
static void take_six(Word a, Word b, Word c, Word d, Word e, Word f) {
    note(a + 3 * b + 5 * c + 7 * d + 9 * e + 11 * f);
}
static void take_nine(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i) {
    note(((a - b) ^ (c - d)) + 3 * e + 5 * f + 7 * g + 9 * h + 11 * i);
}
static void take_last(Word, Word, Word, Word d) { note(d); }
static void multiply(Word a, Word b) { note((unsigned __int128)a * b >> 64); }
static void divide(Word a, Word b) { note(a / (b | 1) + a % (b | 1)); }
static void divide_signed(INT32 a, UINT16 b) { note(a / (b + 1)); }
static void shift(Word a, Word b) { note((a << b % 64) + (b >> a % 64)); }
static void rotate(UINT32 a, Word b) { note(a << b % 32 | a >> -b % 32); }
static void high_byte(Word a, Word b) { note((a >> 8 & 0xff) + ((b & ~0xff00ul) | (a & 0xff) << 8)); }
static void compare(Word a, Word b) { note((a < b) + 2 * (INT64(a) < INT64(b)) + (a > b ? a : b)); }
static void find_bits(Word a) { note(__builtin_ctzl(a | 1ul << 63) + __builtin_bswap64(a)); }
static void in_thread(Word a) { thread_digest = thread_digest * 31 + a; }
static Word is_odd(Word a) { return a & 1; }
static Word high_bits_only(Word a) { return a << 62; }
static Word combine(Word a, Word b) { return a * 3 + b; }
/* clang-format on */

static volatile Word zero;
static Word unchanged(Word a) {
    return a + zero;
}

static void branch(Word a, Word b) {
    if (a & 4)
        note(b);
    else if (b & 2)
        thread_digest += a;
}

static void loop(Word a, Word b) {
    for (Word i = 0; i <= a % 5; i++)
        note(b + i);
}

static void exchange(Word a) {
    static Word place;
    Word expected = a & 1;
    __atomic_compare_exchange_n(&place, &expected, a & 3, false, __ATOMIC_SEQ_CST,
                                __ATOMIC_SEQ_CST);
    note(expected + __atomic_exchange_n(&place, a >> 1 & 1, __ATOMIC_SEQ_CST));
}

static void unaligned(Word a) {
    static char bytes[16];
    Word old;
    memcpy(&old, bytes + a % 8, sizeof old);
    memcpy(bytes + (a >> 3) % 8, &a, sizeof a);
    note(old);
}

/* The fault is in the engine's code, beneath inlined code that has borrowed registers. */
static void rarely_fault(Word a) {
    static UINT32 calls;
    if (++calls % 32 == 0)
        note(PIN_SafeCopy(&thread_digest, nullptr, 8));
    note(a);
}

static void rarely_print(Word a) {
    static UINT32 calls;
    if (++calls % 64 == 0)
        fprintf(stderr, "call %u has %lx and %.3f\n", calls, a, wide / 7.0);
    note(a);
}

static OUT_OF_LINE void fail_with(Word a) {
    throw std::runtime_error(hexstr(a));
}

static void rarely_throw(Word a) {
    static UINT32 calls;
    try {
        if (++calls % 32 == 0)
            fail_with(a);
        note(a);
    } catch (const std::exception &error) {
        note(strlen(error.what()) + a);
    }
}

/* Too much to inline, but the engine can follow all of their code. */

static OUT_OF_LINE Word fibonacci(Word n, Word unit) {
    return n < 2 ? unit : fibonacci(n - 1, unit) + fibonacci(n - 2, unit + 1);
}

static void nested(Word a, Word b) {
    note(fibonacci(a % 5, b) + a);
}

static void frame(Word a, Word b) {
    volatile Word local[40];
    for (Word i = 0; i < 40; i++)
        local[i] = a + i;
    note(local[b % 40]);
}

static void red_zone(Word a, Word b) {
    volatile Word local[2] = {a, b};
    note(local[a & 1]);
}

static void sized_frame(Word a) {
    auto *local = static_cast<volatile Word *>(alloca(8 * (a % 16 + 1)));
    local[a % 16] = a;
    note(local[a % 16]);
}

static void vector_integers(Word a, Word b) {
    static __m128i sum;
    sum = _mm_add_epi32(_mm_shuffle_epi32(sum, 0x39), _mm_set_epi64x(a, b));
    note(_mm_cvtsi128_si64(sum));
}

static void switch_table(Word a, Word b) {
    /* clang-format off */
    switch (a % 8) {
    case 0: note(b); break;
    case 1: thread_digest ^= b; break;
    case 2: note(b / 7); break;
    case 3: narrow[3] += b; break;
    case 4: note(fibonacci(2, b)); break;
    case 5: note(slots[2]); break;
    case 6: slots[3] += 2; break;
    }
    /* clang-format on */
}

static void copy_bytes(Word a) {
    static struct { Word words[64]; } blocks[2];
    blocks[0].words[a % 64] = a;
    blocks[1] = blocks[0]; /* a string instruction, which needs the direction flag clear */
    note(blocks[1].words[(a >> 6) % 64]);
}

static UNOPTIMISED void count_unoptimised() {
    wide++;
}

static UNOPTIMISED void take_unoptimised(Word a, UINT32 b) {
    note(a + b + other_wide);
}

static UNOPTIMISED Word test_unoptimised(Word a) {
    return a % 3 == 0;
}

/* These need a full call, and would change every part of the guest's state. */

template <class Float> static void note_float(Float value) {
    Word bits = 0;
    memcpy(&bits, &value, sizeof bits);
    note(bits);
}

static void in_double(Word a, Word b) {
    note_float(double(a) / (double(b) + 0.1) + 5e-324 * double(a % 8));
}

static void in_long_double(Word a, Word b) {
    note_float(sqrtl(a) / (b + 0.1L));
}

__attribute__((target("avx"))) static void in_avx(Word a) {
    static __m256d sum;
    sum = _mm256_add_pd(_mm256_permute2f128_pd(sum, sum, 1), _mm256_set_pd(a, 1, 2, 3));
    note_float(sum[1] + sum[3]);
    _mm256_zeroall();
}

/* Registers that only EVEX can name, which a routine may change without touching any other. */
__attribute__((target("avx512bw"))) static void in_high_vectors(Word a) {
    __asm__("vpbroadcastq %0, %%zmm17; vpaddq %%zmm17, %%zmm17, %%zmm31; vmovq %%xmm31, %0"
            : "+r"(a)
            :
            : "xmm17", "xmm31");
    note(a);
}

__attribute__((target("avx512bw"))) static void in_masks(Word a) {
    __asm__("kmovq %0, %%k1; knotq %%k1, %%k7; kxnorw %%k0, %%k0, %%k0; kmovq %%k7, %0"
            : "+r"(a)
            :
            : "k0", "k1", "k7");
    note(a);
}

__attribute__((target("avx512bw"))) static void in_avx512(Word a) {
    static __m512i sum;
    sum = _mm512_mask_add_epi8(sum, a, sum, _mm512_set1_epi64(a));
    note(sum[0] + sum[7]);
}

/* A VEX instruction clears its destination up to the widest register that the processor has. */
__attribute__((target("avx"))) static void in_short_vex(Word a) {
    __asm__("vmovq %0, %%xmm3; vpaddq %%xmm3, %%xmm3, %%xmm6; vmovq %%xmm6, %0"
            : "+r"(a)
            :
            : "xmm3", "xmm6");
    note(a);
}

__attribute__((target("avx512bw"))) static void rarely_in_avx512(Word a) {
    if (a % 4 == 0) {
        in_high_vectors(a);
        in_masks(a);
        in_avx512(a);
    }
    note(a);
}

static void in_library(Word a) {
    char text[32];
    snprintf(text, sizeof text, "%g", sin(double(a % 1000)));
    note(std::hash<std::string>()(std::string(a % 300, 'x') + text) + wide);
}

static void through_pointer(Word a) {
    static void (*volatile routines[])() = {count_wide, read_wide};
    routines[a & 1]();
}

static void read_context(const CONTEXT *context) {
    for (int reg = REG_GR_BASE; reg < REG_GR_BASE + register_count(); reg++)
        note(PIN_GetContextReg(context, REG(reg)));
    for (REG reg : {REG_RIP, REG_RFLAGS, REG_SEG_FS_BASE, REG_MXCSR})
        note(PIN_GetContextReg(context, reg));
    Word xmm[2];
    REG vector = REG(REG_XMM0 + digest % register_count());
    PIN_GetContextRegval(context, vector, reinterpret_cast<UINT8 *>(xmm));
    note(xmm[0] + 3 * xmm[1]);
}

static void by_reference(const Word *reg) {
    note(*reg);
}

/* Leaves the trace now and then, without changing what the guest does. */
static void restart(CONTEXT *context) {
    static UINT32 calls;
    if (++calls % 64 == 0)
        PIN_ExecuteAt(context);
}

static void rarely_flush() {
    static UINT32 calls;
    if (++calls % 256 == 0)
        PIN_RemoveInstrumentation();
}

static CONTEXT saved_context;

static void save_context(const CONTEXT *context) {
    PIN_SaveContext(context, &saved_context);
}

/* Follows save_context. It takes no context itself, so it leaves from inlined or copied code. */
static void restart_from_saved() {
    restart(&saved_context);
}

/* One letter for each argument. */
enum Argument : char {
    ANY_VALUE = 'v',
    CONSTANT = 'k',
    WIDE_COUNTER = 'p',
    NARROW_COUNTER = 'n',
    THREAD = 't',
    READ_ONLY_CONTEXT = 'c',
    OWN_CONTEXT = 'C',
    REFERENCE = 'r',
    TOOL_REGISTER = 'T',  /* which also takes the result */
    GUEST_REGISTER = 'G', /* likewise */
};

struct Routine {
    const char *family, *name;
    AFUNPTR function;
    const char *arguments;
    bool is_condition;
};

#define ROUTINE(family, name, arguments)                                                           \
    { #family, #name, AFUNPTR(name), arguments, false }
#define CONDITION(family, name, arguments)                                                         \
    { #family, #name, AFUNPTR(name), arguments, true }

static const Routine routines[] = {
    ROUTINE(counter, count_wide, ""),
    ROUTINE(counter, count_narrow, ""),
    ROUTINE(counter, count_tiny, ""),
    ROUTINE(counter, count_down, ""),
    ROUTINE(counter, count_far, ""),
    ROUTINE(counter, count_several, ""),
    ROUTINE(counter, count_whole, ""),
    ROUTINE(counter, count_low_half, ""),
    ROUTINE(counter, count_high_half, ""),
    ROUTINE(counter, count_current, ""),
    ROUTINE(counter, count_in_thread, ""),
    ROUTINE(counter, count_atomically, ""),
    ROUTINE(counter, count_by_thread, "tk"),
    ROUTINE(counter, add_wide, "k"),
    ROUTINE(counter, add_wide, "v"),
    ROUTINE(counter, add_unsigned, "k"),
    ROUTINE(counter, add_signed, "k"),
    ROUTINE(counter, add_narrow, "k"),
    ROUTINE(counter, count_at, "p"),
    ROUTINE(counter, count_narrow_at, "n"),
    ROUTINE(counter, add_at, "pk"),
    ROUTINE(reader, read_wide, ""),
    ROUTINE(reader, read_narrow, ""),
    ROUTINE(reader, read_half, ""),
    ROUTINE(reader, read_current, ""),
    ROUTINE(reader, read_in_thread, ""),
    ROUTINE(reader, read_at, "p"),
    ROUTINE(reader, read_any_slot, "v"),
    ROUTINE(reader, count_any_slot, "v"),
    ROUTINE(reader, count_and_read, ""),
    ROUTINE(reader, move_current, "v"),
    ROUTINE(reader, reset_at, "p"),
    ROUTINE(reader, scale_narrow, ""),
    CONDITION(reader, count_is_round, ""),
    ROUTINE(inline, take_one, "v"),
    ROUTINE(inline, take_narrow, "vvvv"),
    ROUTINE(inline, take_six, "vvvvvv"),
    ROUTINE(inline, take_nine, "vvvvvvvvv"),
    ROUTINE(inline, take_last, "vvvv"),
    ROUTINE(inline, multiply, "vv"),
    ROUTINE(inline, divide, "vv"),
    ROUTINE(inline, divide_signed, "vv"),
    ROUTINE(inline, shift, "vv"),
    ROUTINE(inline, rotate, "vv"),
    ROUTINE(inline, high_byte, "vv"),
    ROUTINE(inline, compare, "vv"),
    ROUTINE(inline, find_bits, "v"),
    ROUTINE(inline, in_thread, "v"),
    ROUTINE(inline, combine, "Tv"),
    ROUTINE(inline, unchanged, "G"),
    ROUTINE(inline, branch, "vv"),
    ROUTINE(inline, loop, "vv"),
    ROUTINE(inline, exchange, "v"),
    ROUTINE(inline, unaligned, "v"),
    ROUTINE(inline, rarely_fault, "v"),
    ROUTINE(inline, rarely_print, "v"),
    ROUTINE(inline, rarely_throw, "v"),
    ROUTINE(inline, rarely_in_avx512, "v"),
    CONDITION(inline, is_odd, "v"),
    CONDITION(inline, high_bits_only, "v"),
    ROUTINE(copy, nested, "vv"),
    ROUTINE(copy, frame, "vv"),
    ROUTINE(copy, red_zone, "vv"),
    ROUTINE(copy, sized_frame, "v"),
    ROUTINE(copy, vector_integers, "vv"),
    ROUTINE(copy, in_short_vex, "v"),
    ROUTINE(copy, in_masks, "v"),
    ROUTINE(copy, switch_table, "vv"),
    ROUTINE(copy, copy_bytes, "v"),
    ROUTINE(copy, count_unoptimised, ""),
    ROUTINE(copy, take_unoptimised, "vv"),
    CONDITION(copy, test_unoptimised, "v"),
    ROUTINE(full, in_double, "vv"),
    ROUTINE(full, in_long_double, "vv"),
    ROUTINE(full, in_avx, "v"),
    ROUTINE(full, in_short_vex, "v"),
    ROUTINE(full, in_high_vectors, "v"),
    ROUTINE(full, in_masks, "v"),
    ROUTINE(full, in_avx512, "v"),
    ROUTINE(full, in_library, "v"),
    ROUTINE(full, through_pointer, "v"),
    ROUTINE(full, read_context, "c"),
    ROUTINE(full, by_reference, "r"),
    ROUTINE(restart, rarely_flush, ""),
    ROUTINE(restart, restart, "C"),
    ROUTINE(restart, restart_from_saved, ""),
    {"buffer", "a buffer record", nullptr, "", false},
};

static bool can_run(const Routine &routine) {
    for (auto function : {in_high_vectors, in_masks, in_avx512, rarely_in_avx512})
        if (routine.function == AFUNPTR(function))
            return __builtin_cpu_supports("avx512bw");
    for (auto function : {in_avx, in_short_vex})
        if (routine.function == AFUNPTR(function))
            return __builtin_cpu_supports("avx");
    return true;
}
