/* The processor judges effects_of, memory_accesses_of and the corrections to Zydis.
 *
 * Every legacy and VEX opcode runs as 64-bit and as 32-bit code with random prefixes and operands,
 * twice: the second state differs from the first in all that the instruction is said not to read.
 * Its memory operands are steered into a small window between unmapped pages. An argument
 * multiplies the trials. */
#include <asm/prctl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "single_step.h"
#include "x86/effects.h"

#include <cmocka.h>

enum {
    CODE = 0x20000000, /* low, so that 32-bit addresses reach both */
    DATA = 0x20010000,
    WINDOW_BYTES = 1024, /* the part of the data page that gets random contents */
    GS_BASE = 0x1240,
    LONGEST = ZYDIS_MAX_INSTRUCTION_LENGTH,
    XMM_COUNT = 16,
};

typedef struct {
    Registers registers;
    uint8_t memory[WINDOW_BYTES];
} State;

typedef struct {
    uint8_t bytes[LONGEST];
    Decoded decoded;
    Effects effects;
    MemoryAccess accesses[MAX_MEMORY_ACCESSES];
    GuestAddress addresses[MAX_MEMORY_ACCESSES];
    int access_count;
    uint16_t xmm_read, xmm_written, xmm_killed;
    State start;
} Trial;

static int rounds = 1, word_size, failures;
static bool has_run[ZYDIS_MNEMONIC_MAX_VALUE + 1];

static uint64_t random_bits(void) {
    static uint64_t state = 0x9e3779b97f4a7c15;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

/* Zeros and small numbers make counts vanish, divisions succeed and jump targets canonical. */
static uint64_t random_value(void) {
    static const uint64_t masks[] = {0, 1, 0x3f, 0xffff, 0xffffffff, ~0ull, ~0ull, ~0xffull};
    return random_bits() & masks[random_bits() % COUNT_OF(masks)];
}

static void randomize(void *bytes, size_t size) {
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t value = random_value();
        memcpy((char *)bytes + done, &value, sizeof value);
    }
}

static void random_state(State *state) {
    Registers *registers = &state->registers;
    *registers = (Registers){.flags = random_bits() & (ARITHMETIC_FLAGS | FLAG_DF), .pc = CODE};
    registers->fp = (struct _libc_fpstate){.cwd = 0x37f, .ftw = 0x3f, .mxcsr = 0x1f80};
    registers->is_narrow = word_size == 4;
    randomize(registers->gpr, sizeof registers->gpr);
    randomize(registers->fp._xmm, sizeof registers->fp._xmm);
    for (int i = 0; i < 8; i++) {
        long double value = (long double)random_value();
        memcpy(&registers->fp._st[i], &value, 10);
    }
    randomize(state->memory, sizeof state->memory);
}

static void expect(const Trial *trial, bool holds, const char *complaint) {
    static bool reported[ZYDIS_MNEMONIC_MAX_VALUE + 1];
    if (holds || reported[trial->decoded.info.mnemonic])
        return;
    reported[trial->decoded.info.mnemonic] = true;
    failures++;
    for (int i = 0; i < trial->decoded.info.length; i++)
        print_error("%02x ", trial->bytes[i]);
    print_error("%s: %s\n", ZydisMnemonicGetString(trial->decoded.info.mnemonic), complaint);
}

static bool is_one_of(const Trial *trial, const ZydisMnemonic *mnemonics) {
    while (*mnemonics && *mnemonics != trial->decoded.info.mnemonic)
        mnemonics++;
    return *mnemonics;
}

#define M(name) ZYDIS_MNEMONIC_##name
#define IS_ONE_OF(trial, ...) is_one_of(trial, (const ZydisMnemonic[]){__VA_ARGS__, 0})

/* Leaves out what would enter the kernel, wait, or change the test's own segments or keys. */
static bool is_safe_to_run(const Trial *trial) {
    const Decoded *decoded = &trial->decoded;
    const ZydisDecodedOperand *first = &decoded->operands[0];
    bool loads_segment = first->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                         ZydisRegisterGetClass(first->reg.value) == ZYDIS_REGCLASS_SEGMENT &&
                         first->actions & ZYDIS_OPERAND_ACTION_WRITE;
    return trial->effects.writes != UINT16_MAX && !loads_segment &&
           decoded->info.meta.branch_type != ZYDIS_BRANCH_TYPE_FAR &&
           decoded->info.meta.category != ZYDIS_CATEGORY_WAITPKG &&
           decoded->info.meta.isa_ext != ZYDIS_ISA_EXT_RTM &&
           !IS_ONE_OF(trial, M(LFS), M(LGS), M(LSS), M(LDS), M(LES), M(IRET), M(IRETD), M(IRETQ),
                      M(WRFSBASE), M(WRGSBASE), M(WRPKRU), M(XRSTOR), M(XRSTOR64), M(MONITORX),
                      M(MWAITX), M(CLZERO), M(SYSENTER));
}

/* The size depends on edx:eax, or the addresses on a vector. A MemoryAccess says neither. */
static bool has_variable_extent(const Trial *trial) {
    ZydisInstructionCategory category = trial->decoded.info.meta.category;
    return trial->access_count &&
           (category == ZYDIS_CATEGORY_XSAVE || category == ZYDIS_CATEGORY_XSAVEOPT ||
            trial->accesses[0].form == ACCESS_VECTOR);
}

/* AMD cuts the target to 16 bits, where Linux maps nothing. The decoder follows Intel. */
static bool is_16_bit_branch(const Trial *trial) {
    const ZydisDecodedInstruction *info = &trial->decoded.info;
    return info->meta.branch_type && memchr(trial->bytes, 0x66, info->raw.prefix_count);
}

static void note_xmm_operands(Trial *trial) {
    const Decoded *decoded = &trial->decoded;
    trial->xmm_read = trial->xmm_written = trial->xmm_killed = 0;
    if (decoded->info.attributes & ZYDIS_ATTRIB_XMM_STATE_CR)
        trial->xmm_read = UINT16_MAX;
    if (decoded->info.attributes & ZYDIS_ATTRIB_XMM_STATE_CW)
        trial->xmm_written = UINT16_MAX;
    for (int i = 0; i < decoded->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
            operand->reg.value < ZYDIS_REGISTER_XMM0 || operand->reg.value > ZYDIS_REGISTER_YMM31)
            continue;
        uint16_t bit = 1 << ZydisRegisterGetId(operand->reg.value);
        trial->xmm_read |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? bit : 0;
        trial->xmm_written |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? bit : 0;
        trial->xmm_killed |= operand->actions & ZYDIS_OPERAND_ACTION_WRITE ? bit : 0;
    }
}

static bool describe(Trial *trial) {
    if (!ZYAN_SUCCESS(decode_fully(trial->bytes, LONGEST, word_size, &trial->decoded)))
        return false;
    trial->effects = effects_of(&trial->decoded);
    trial->access_count = memory_accesses_of(&trial->decoded, CODE, trial->accesses);
    note_xmm_operands(trial);
    return true;
}

static GuestAddress predicted_address(const Trial *trial, int index) {
    static Machine machine;
    memcpy(machine.gpr, trial->start.registers.gpr, sizeof machine.gpr);
    machine.fs_base = (uint64_t)__builtin_thread_pointer();
    return memory_access_address(&trial->accesses[index], &machine);
}

/* Moves the base register, or else the displacement. False if that does not get there. */
static bool steer(Trial *trial, int index, GuestAddress target) {
    uint64_t distance = target - predicted_address(trial, index);
    if (trial->accesses[index].base != X86_NO_REGISTER) {
        trial->start.registers.gpr[trial->accesses[index].base] += distance;
    } else {
        const struct ZydisDecodedInstructionRawDisp_ *raw = &trial->decoded.info.raw.disp;
        uint64_t displacement = raw->value + distance;
        memcpy(trial->bytes + raw->offset, &displacement, raw->size / 8);
        describe(trial);
    }
    trial->addresses[index] = target;
    for (int i = 0; i < trial->access_count; i++)
        if (i <= index && predicted_address(trial, i) != trial->addresses[i])
            return false;
    return true;
}

static StepOutcome run(const Trial *trial, State *state) {
    memset(guest_pointer(CODE), 0xcc, LONGEST + 1);
    memcpy(guest_pointer(CODE), trial->bytes, trial->decoded.info.length);
    memcpy(guest_pointer(DATA), state->memory, WINDOW_BYTES);
    StepOutcome outcome = single_step(&state->registers);
    memcpy(state->memory, guest_pointer(DATA), WINDOW_BYTES);
    return outcome;
}

static void vary_what_is_not_read(const Trial *trial, State *other) {
    const Registers *start = &trial->start.registers;
    random_state(other);
    Registers varied = other->registers;
    other->registers = *start;
    for (int i = 0; i < X86_GPR_COUNT; i++) {
        if (!(trial->effects.reads & GPR_BIT(i)))
            other->registers.gpr[i] = ~start->gpr[i];
        if (!(trial->xmm_read >> i & 1))
            other->registers.fp._xmm[i] = varied.fp._xmm[i];
    }
    other->registers.flags ^= ARITHMETIC_FLAGS & ~trial->effects.flags_read;
    for (int i = 0; i < trial->access_count; i++) {
        size_t offset = trial->addresses[i] - DATA;
        if (trial->accesses[i].read)
            memcpy(other->memory + offset, trial->start.memory + offset, trial->accesses[i].size);
    }
}

/* Two runs, before and after. */
typedef struct {
    const State *start[2], *end[2];
} Pair;

typedef enum { KEPT, WRITTEN, KILLED } Fate;

/* Killed bits agree in both runs, kept ones stay as they were, and written ones do either. */
static bool meets_fate(const Pair *pair, size_t offset, uint8_t mask, Fate fate) {
#define BITS(state) (((const uint8_t *)(state))[offset] & mask)
    bool agree = BITS(pair->end[0]) == BITS(pair->end[1]);
    bool stay =
        BITS(pair->start[0]) == BITS(pair->end[0]) && BITS(pair->start[1]) == BITS(pair->end[1]);
    return (fate != KEPT && agree) || (fate != KILLED && stay);
}

static bool all_meet_fate(const Pair *pair, size_t offset, size_t size, Fate fate) {
    while (size && meets_fate(pair, offset + size - 1, 0xff, fate))
        size--;
    return size == 0;
}

static Fate fate_of(unsigned bit, unsigned written, unsigned killed) {
    if (killed & bit)
        return KILLED;
    return written & bit ? WRITTEN : KEPT;
}

static void check_registers(const Trial *trial, const Pair *pair) {
    const Effects *effects = &trial->effects;
    bool varies = IS_ONE_OF(trial, M(RDTSC), M(RDTSCP), M(RDRAND), M(RDSEED), M(RDPID), M(RDPRU),
                            M(RDPMC), M(CPUID), M(LSL));
    for (int i = 0; i < 2 * word_size; i++) {
        Fate fate = fate_of(GPR_BIT(i), effects->writes, effects->kills);
        if (!varies || fate == KEPT)
            expect(trial, all_meet_fate(pair, offsetof(Registers, gpr[i]), word_size, fate),
                   "a register");
        fate = fate_of(1 << i, trial->xmm_written, trial->xmm_killed);
        expect(trial, all_meet_fate(pair, offsetof(Registers, fp._xmm[i]), 16, fate), "an xmm");
    }
    for (int bit = 0; bit < 16; bit++) {
        Fate fate = fate_of(1 << bit, effects->flags_written, effects->flags_killed);
        if (ARITHMETIC_FLAGS >> bit & 1 && (!varies || fate == KEPT))
            expect(trial,
                   meets_fate(pair, offsetof(Registers, flags) + bit / 8, 1 << bit % 8, fate),
                   "a flag");
    }
    expect(trial, all_meet_fate(pair, offsetof(Registers, pc), 8, KILLED), "the next address");
    if (!effects->uses_vector_state)
        expect(trial,
               !trial->xmm_read && !trial->xmm_written &&
                   all_meet_fate(pair, offsetof(Registers, fp.cwd), 5, KEPT) &&
                   all_meet_fate(pair, offsetof(Registers, fp.mxcsr), 4, KEPT) &&
                   all_meet_fate(pair, offsetof(Registers, fp._st), 128, KEPT),
               "vector state");
}

static void check_memory(const Trial *trial, const Pair *pair) {
    uint8_t rest[WINDOW_BYTES];
    memcpy(rest, pair->end[0]->memory, WINDOW_BYTES);
    for (int i = 0; i < trial->access_count; i++) {
        const MemoryAccess *access = &trial->accesses[i];
        size_t offset = trial->addresses[i] - DATA;
        expect(trial, access->read <= trial->effects.reads_memory, "reads_memory");
        expect(trial, access->written <= trial->effects.writes_memory, "writes_memory");
        if (!access->written)
            continue;
        expect(trial, all_meet_fate(pair, offsetof(State, memory) + offset, access->size, WRITTEN),
               "the stored value");
        memcpy(rest + offset, trial->start.memory + offset, access->size);
    }
    expect(trial, !memcmp(rest, trial->start.memory, WINDOW_BYTES), "a store elsewhere");
}

static bool may_skip_bytes(const Trial *trial) {
    const ZydisDecodedInstruction *info = &trial->decoded.info;
    return repeats(&trial->decoded) || info->meta.category == ZYDIS_CATEGORY_PREFETCH ||
           strstr(ZydisMnemonicGetString(info->mnemonic), "maskmov") ||
           IS_ONE_OF(trial, M(PREFETCHWT1), M(CLDEMOTE), M(CLFLUSH), M(CLFLUSHOPT), M(CLWB),
                     M(FXSAVE), M(FXSAVE64), M(FXRSTOR), M(FXRSTOR64));
}

/* An operand that sticks out of the page by one byte, at either end, must fault. */
static void check_extent(const Trial *original) {
    if (!original->access_count || may_skip_bytes(original))
        return;
    Trial trial = *original;
    int index = (int)(random_bits() % trial.access_count);
    GuestAddress past_end = DATA + PAGE_BYTES + 1 - trial.accesses[index].size;
    if (steer(&trial, index, random_bits() & 1 ? DATA - 1 : past_end))
        expect(&trial, run(&trial, &trial.start) != STEP_COMPLETED, "the size is too large");
}

static void check(Trial *trial) {
    if (!describe(trial) || !is_safe_to_run(trial) || has_variable_extent(trial) ||
        is_16_bit_branch(trial))
        return;
    random_state(&trial->start);
    for (int i = 0; i < trial->access_count; i++)
        if (!steer(trial, i, DATA + 64 + 448 * i))
            return;
    State other, end = trial->start;
    StepOutcome outcome = run(trial, &end);
    expect(trial, outcome != STEP_PAGE_FAULT || IS_ONE_OF(trial, M(ENTER)), "the address");
    if (outcome != STEP_COMPLETED)
        return;
    has_run[trial->decoded.info.mnemonic] = true;
    vary_what_is_not_read(trial, &other);
    State other_end = other;
    expect(trial, run(trial, &other_end) == STEP_COMPLETED, "only the second run faults");
    Pair pair = {{&trial->start, &other}, {&end, &other_end}};
    check_registers(trial, &pair);
    check_memory(trial, &pair);
    check_extent(trial);
}

enum { LEGACY_MAPS = 4, MAPS = 7, SELECTORS = 4, MODRM_CLASSES = 16 };

/* `selector` picks the prefix that is part of the opcode. `modrm_class` holds the reg field and
 * whether the other operand is a register. All else is random. */
static void encode(uint8_t *bytes, int map, int selector, int opcode, int modrm_class) {
    static const uint8_t selectors[SELECTORS] = {0, 0x66, 0xf3, 0xf2};
    static const uint8_t others[] = {0x67, 0x67, 0x64, 0x65, 0x66, 0xf0, 0x36};
    for (int i = 0; i < LONGEST; i++)
        bytes[i] = random_value();
    uint64_t other = random_bits() % (3 * COUNT_OF(others));
    if (other < COUNT_OF(others))
        *bytes++ = others[other];
    if (map < LEGACY_MAPS) {
        if (selector)
            *bytes++ = selectors[selector];
        if (word_size == 8 && random_bits() & 1)
            *bytes++ = 0x40 | random_bits() % 16;
        if (map > 0)
            *bytes++ = 0x0f;
        if (map > 1)
            *bytes++ = map == 2 ? 0x38 : 0x3a;
    } else {
        *bytes++ = 0xc4;
        *bytes++ = (random_bits() & 0xe0) | (word_size == 4 ? 0xc0 : 0) | (map - LEGACY_MAPS + 1);
        *bytes++ = (random_bits() & 0xfc) | (random_bits() & 1 ? 0x78 : 0) | selector;
    }
    *bytes++ = opcode;
    int mod = modrm_class < 8 ? 3 : (int)(random_bits() % 3);
    *bytes++ = mod << 6 | modrm_class % 8 << 3 | random_bits() % 8;
    *bytes = random_bits() & 1 ? random_bits() : *bytes;
}

static void map_page(GuestAddress address, int protection) {
    void *page = mmap(guest_pointer(address), PAGE_BYTES, protection,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    assert_ptr_equal(page, guest_pointer(address));
}

static int set_up(void **unused) {
    (void)unused;
    map_page(CODE, PROT_READ | PROT_WRITE | PROT_EXEC);
    map_page(DATA, PROT_READ | PROT_WRITE);
    return (int)syscall(SYS_arch_prctl, ARCH_SET_GS, GS_BASE);
}

static void every_opcode_does_what_is_said(void **size) {
    word_size = *(int *)*size;
    failures = 0;
    memset(has_run, 0, sizeof has_run);
    single_step_prepare();
    static Trial trial;
    for (int n = 0; n < rounds * MAPS * SELECTORS * MODRM_CLASSES; n++) {
        for (int opcode = 0; opcode < 256; opcode++) {
            encode(trial.bytes, n % MAPS, n / MAPS % SELECTORS, opcode,
                   n / (MAPS * SELECTORS) % MODRM_CLASSES);
            check(&trial);
        }
    }
    int mnemonics = 0;
    for (size_t i = 0; i < COUNT_OF(has_run); i++)
        mnemonics += has_run[i];
    print_message("%d mnemonics ran\n", mnemonics);
    assert_in_range(mnemonics, 600, COUNT_OF(has_run));
    assert_int_equal(failures, 0);
}

static Effects effects_of_bytes(const char *bytes) {
    Decoded decoded;
    assert_true(ZYAN_SUCCESS(decode_fully((const uint8_t *)bytes, strlen(bytes), 8, &decoded)));
    return effects_of(&decoded);
}

/* The test above would also pass if everything were said to be read and written. */
static void common_forms_are_described_tightly(void **unused) {
    (void)unused;
    enum { A = 1, C = 2, D = 4, B = 8, SP = 16, SI = 64, DI = 128, ALL = ARITHMETIC_FLAGS };
    static const struct {
        const char *bytes;
        Effects effects;
    } cases[] = {
        {"\x31\xc0", {0, A, A, 0, ALL, ALL, 0, 0, 0}},                   /* xor eax, eax */
        {"\x48\x01\xd8", {A | B, A, A, 0, ALL, ALL, 0, 0, 0}},           /* add rax, rbx */
        {"\x19\xd8", {A | B, A, A, FLAG_CF, ALL, ALL, 0, 0, 0}},         /* sbb eax, ebx */
        {"\x8b\x04\x0b", {B | C, A, A, 0, 0, 0, 1, 0, 0}},               /* mov eax, [rbx+rcx] */
        {"\x8d\x04\x0b", {B | C, A, A, 0, 0, 0, 0, 0, 0}},               /* lea eax, [rbx+rcx] */
        {"\x0f\x94\xc4", {0, A, 0, FLAG_ZF, 0, 0, 0, 0, 0}},             /* setz ah */
        {"\xc1\xe2\x03", {D, D, D, 0, ALL, 0, 0, 0, 0}},                 /* shl edx, 3 */
        {"\x53", {B | SP, SP, SP, 0, 0, 0, 0, 1, 0}},                    /* push rbx */
        {"\xa6", {SI | DI, SI | DI, SI | DI, 0, ALL, ALL, 1, 0, 0}},     /* cmpsb */
        {"\x0f\x1f\x03", {0}},                                           /* nop [rbx] */
        {"\xc5\xf8\x77", {0, 0, 0, 0, 0, 0, 0, 0, 1}},                   /* vzeroupper */
        {"\x0f\xae\x2f", {A | D | DI, 0, 0, 0, 0, 0, 1, 0, 1}},          /* xrstor [rdi] */
        {"\x0f\xc7\x27", {A | D | DI, 0, 0, 0, 0, 0, 0, 1, 1}},          /* xsavec [rdi] */
        {"\x0f\x05", {UINT16_MAX, UINT16_MAX, 0, ALL, ALL, 0, 0, 0, 0}}, /* syscall */
        {"\xc4\xe2\x69\x90\x04\x8b", {B, 0, 0, 0, 0, 0, 1, 0, 1}},       /* vpgatherdd */
        {"\x62\xf1\x7c\x49\x11\x07", {DI, 0, 0, 0, 0, 0, 0, 1, 1}},      /* vmovups [rdi]{k1} */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Effects effects = effects_of_bytes(cases[i].bytes);
        if (memcmp(&effects, &cases[i].effects, offsetof(Effects, uses_vector_state) + 1) != 0)
            fail_msg("case %zu is described otherwise", i);
    }
}

int main(int argc, char **argv) {
    if (argc > 1)
        rounds = (int)strtol(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(every_opcode_does_what_is_said, &(int){8}),
        cmocka_unit_test_prestate(every_opcode_does_what_is_said, &(int){4}),
        cmocka_unit_test(common_forms_are_described_tightly),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
