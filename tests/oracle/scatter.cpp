/* Inserts the routines of routines.h at random, with random arguments, and reports what they saw.
 *
 * The choices follow from the seed and the instruction, but not from its address, so that they stay
 * the same while a failing program is being shrunk. */
#include "routines.h"

#include <cstddef>
#include <sys/syscall.h>

#define OPTION(type, name, initial, help)                                                          \
    static KNOB<type> name##_knob(KNOB_MODE_WRITEONCE, "pintool", #name, initial, help)

OPTION(UINT64, seed, "1", "of the choices");
OPTION(std::string, families, "counter,reader,inline,copy,full,buffer,restart", "of routines");
OPTION(BOOL, all, "0", "use every routine of the families");
OPTION(UINT32, percent, "40", "the chance of one more call at a point");
OPTION(ADDRINT, from, "0", "the first address to instrument");
OPTION(ADDRINT, to, "0x800000000000", "the first address not to instrument");
OPTION(BOOL, timer, "0", "the guest has a timer, whose signal starts a rep instruction afresh");
OPTION(BOOL, list, "0", "print each call as it is inserted");

struct Record {
    ADDRINT pc, address_or_register;
    UINT32 constant, next_constant;
};

static std::vector<const Routine *> chosen;
static BUFFER_ID buffer;
static REG tool_register;
static Word random_state, buffer_digest, callback_digest, last_system_call;

static Word random_bits() {
    Word bits = random_state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
    return bits ^ bits >> 29;
}

static bool chance(UINT32 percent) {
    return random_bits() % 100 < percent;
}

template <class Item> static Item any_of(std::initializer_list<Item> items) {
    return items.begin()[random_bits() % items.size()];
}

static void seed_from(INS ins) {
    UINT32 bytes = 0;
    bool has_distance = INS_IsControlFlow(ins) || INS_MemoryBaseReg(ins) == REG_RIP ||
                        (is_narrow() && !REG_valid(INS_MemoryBaseReg(ins)));
    PIN_SafeCopy(&bytes, reinterpret_cast<void *>(INS_Address(ins)),
                 has_distance ? 0 : std::min<size_t>(INS_Size(ins), 3));
    random_state = seed_knob.Value() * 0x100000001b3 + (Word(INS_Opcode(ins)) << 24) + bytes;
}

static REG any_whole_register() {
    return REG(REG_GR_BASE + random_bits() % register_count());
}

static REG any_register() {
    if (chance(70))
        return any_whole_register();
    if (is_narrow())
        return any_of({REG_EAX, REG_ESP, REG_CX, REG_SP, REG_AL, REG_AH, REG_BH, REG_EFLAGS,
                       REG_GFLAGS, REG_SEG_FS_BASE, REG_SEG_GS_BASE, tool_register});
    return any_of({REG_EAX, REG_ESP, REG_R9D, REG_CX, REG_R12W, REG_AL, REG_AH, REG_CH, REG_SIL,
                   REG_R8B, REG_RFLAGS, REG_RFLAGS, REG_SEG_FS_BASE, tool_register});
}

static void add_constant(IARGLIST list) {
    if (chance(70))
        IARGLIST_AddArguments(list, IARG_UINT32, any_of({0u, 1u, 7u, 200u, 1u << 31, ~0u}),
                              IARG_END);
    else
        IARGLIST_AddArguments(list, IARG_ADDRINT, random_bits(), IARG_END);
}

/* Fetching a far return's target may fault at another word than the processor would. */
static bool has_target(INS ins, IPOINT point) {
    bool returns_far = INS_IsFarRet(ins) || INS_IsIRet(ins);
    return INS_IsControlFlow(ins) && point != IPOINT_AFTER &&
           !(returns_far && point == IPOINT_BEFORE);
}

static void add_value(IARGLIST list, INS ins, IPOINT point) {
    UINT32 memory_operands = point == IPOINT_BEFORE ? INS_MemoryOperandCount(ins) : 0;
    if (memory_operands && chance(35))
        IARGLIST_AddArguments(list, IARG_MEMORYOP_EA, UINT32(random_bits() % memory_operands),
                              IARG_END);
    else if (has_target(ins, point) && chance(35))
        IARGLIST_AddArguments(list, any_of({IARG_BRANCH_TAKEN, IARG_BRANCH_TARGET_ADDR}), IARG_END);
    else if (INS_HasRealRep(ins) && point == IPOINT_BEFORE && !timer_knob.Value() && chance(25))
        IARGLIST_AddArguments(list, IARG_FIRST_REP_ITERATION, IARG_END);
    else if (INS_IsPredicated(ins) && point == IPOINT_BEFORE && chance(35))
        IARGLIST_AddArguments(list, IARG_EXECUTING, IARG_END);
    else if (chance(15))
        IARGLIST_AddArguments(list, any_of({IARG_INST_PTR, IARG_THREAD_ID}), IARG_END);
    else if (chance(20))
        add_constant(list);
    else
        IARGLIST_AddArguments(list, IARG_REG_VALUE, any_register(), IARG_END);
}

static void add_argument(IARGLIST list, Argument argument, INS ins, IPOINT point) {
    switch (argument) {
    case ANY_VALUE:
        return add_value(list, ins, point);
    case CONSTANT:
        return add_constant(list);
    case WIDE_COUNTER:
        return IARGLIST_AddArguments(list, IARG_PTR, chance(20) ? &wide : &slots[random_bits() % 8],
                                     IARG_END);
    case NARROW_COUNTER:
        return IARGLIST_AddArguments(list, IARG_PTR, &narrow[random_bits() % 4], IARG_END);
    case THREAD:
        return IARGLIST_AddArguments(list, IARG_THREAD_ID, IARG_END);
    case READ_ONLY_CONTEXT:
        return IARGLIST_AddArguments(list, IARG_CONST_CONTEXT, IARG_END);
    case OWN_CONTEXT:
        return IARGLIST_AddArguments(list, IARG_CONTEXT, IARG_END);
    case REFERENCE:
        return IARGLIST_AddArguments(list, any_of({IARG_REG_REFERENCE, IARG_REG_CONST_REFERENCE}),
                                     any_whole_register(), IARG_END);
    case TOOL_REGISTER:
    case GUEST_REGISTER:
        REG reg = argument == TOOL_REGISTER ? tool_register : any_whole_register();
        return IARGLIST_AddArguments(list, IARG_REG_VALUE, reg, IARG_RETURN_REGS, reg, IARG_END);
    }
}

enum Role { PLAIN, PREDICATED, CONDITION, CONSEQUENCE };

static void insert_record(INS ins, IPOINT point, Role role) {
    auto insert = role == CONSEQUENCE  ? INS_InsertFillBufferThen
                  : role == PREDICATED ? INS_InsertFillBufferPredicated
                                       : INS_InsertFillBuffer;
    bool has_address = point == IPOINT_BEFORE && INS_MemoryOperandCount(ins);
    UINT32 operand_or_register = has_address ? 0 : any_whole_register();
    UINT32 constant = random_bits();
    insert(ins, point, buffer, IARG_INST_PTR, offsetof(Record, pc),
           has_address ? IARG_MEMORYOP_EA : IARG_REG_VALUE, operand_or_register,
           offsetof(Record, address_or_register), IARG_UINT32, constant, offsetof(Record, constant),
           IARG_UINT32, constant + 1, offsetof(Record, next_constant), IARG_END);
}

static void insert_routine(const Routine &routine, INS ins, IPOINT point, Role role) {
    static const char *const roles[] = {"", " predicated", " if", " then"};
    if (list_knob.Value())
        fprintf(stderr, "%lx %s: point %d%s %s\n", INS_Address(ins), INS_Disassemble(ins).c_str(),
                point, roles[role], routine.name);
    if (!routine.function)
        return insert_record(ins, point, role);
    if (routine.function == AFUNPTR(restart_from_saved) && role == CONSEQUENCE)
        return insert_record(ins, point, role);
    if (routine.function == AFUNPTR(restart_from_saved))
        INS_InsertCall(ins, point, AFUNPTR(save_context), IARG_CONST_CONTEXT, IARG_END);
    IARGLIST list = IARGLIST_Alloc();
    for (const char *letter = routine.arguments; *letter; letter++)
        add_argument(list, Argument(*letter), ins, point);
    auto insert = role == CONDITION     ? INS_InsertIfCall
                  : role == CONSEQUENCE ? INS_InsertThenCall
                  : role == PREDICATED  ? INS_InsertPredicatedCall
                                        : INS_InsertCall;
    insert(ins, point, routine.function, IARG_IARGLIST, list, IARG_END);
    IARGLIST_Free(list);
}

static const Routine &any_routine() {
    return *chosen[random_bits() % chosen.size()];
}

static void insert_some(INS ins, IPOINT point, UINT32 percent) {
    while (chance(percent)) {
        const Routine &routine = any_routine();
        if (routine.is_condition) {
            insert_routine(routine, ins, point, CONDITION);
            insert_routine(any_routine(), ins, point, CONSEQUENCE);
        } else {
            bool predicated = point == IPOINT_BEFORE && chance(20);
            insert_routine(routine, ins, point, predicated ? PREDICATED : PLAIN);
        }
    }
}

static void on_trace(TRACE trace, void *) {
    if (TRACE_Address(trace) < from_knob.Value() || TRACE_Address(trace) >= to_knob.Value())
        return;
    UINT32 percent = percent_knob.Value();
    for (BBL block = TRACE_BblHead(trace); BBL_Valid(block); block = BBL_Next(block)) {
        if (seed_knob.Value() % 3 == 0)
            BBL_InsertCall(block, IPOINT_BEFORE, AFUNPTR(add_unsigned), IARG_UINT32,
                           BBL_NumIns(block), IARG_END);
        for (INS ins = BBL_InsHead(block); INS_Valid(ins); ins = INS_Next(ins)) {
            seed_from(ins);
            insert_some(ins, IPOINT_BEFORE, percent);
            if (INS_IsValidForIpointAfter(ins))
                insert_some(ins, IPOINT_AFTER, percent / 3);
            if (INS_IsValidForIpointTakenBranch(ins))
                insert_some(ins, IPOINT_TAKEN_BRANCH, percent);
        }
    }
}

/* Drops some of the routines, since a counter is only optimised while few others touch it. */
static void choose_routines() {
    random_state = seed_knob.Value();
    UINT32 percent = all_knob.Value() ? 100 : any_of({15, 50, 100});
    while (chosen.empty())
        for (const Routine &routine : routines)
            if (families_knob.Value().find(routine.family) != std::string::npos &&
                can_run(routine) && chance(percent))
                chosen.push_back(&routine);
}

template <class Visit> static void each_counter(Visit visit) {
    visit("wide", wide);
    visit("other_wide", other_wide);
    visit("tiny", tiny);
    visit("overlapping", overlapping.whole);
    visit("thread_count", thread_count);
    visit("by_thread", by_thread[0]);
    for (UINT64 slot : slots)
        visit("slots", slot);
    for (UINT32 counter : narrow)
        visit("narrow", counter);
}

static void read_in_callback() {
    each_counter([](const char *, Word value) { callback_digest = callback_digest * 31 + value; });
}

static void *on_full_buffer(BUFFER_ID, THREADID, const CONTEXT *, void *start, UINT64 count,
                            void *) {
    const Word *words = static_cast<const Word *>(start);
    for (UINT64 i = 0; i < count * sizeof(Record) / sizeof(Word); i++)
        buffer_digest = buffer_digest * 31 + words[i];
    read_in_callback();
    return start;
}

static void on_system_call(THREADID, CONTEXT *context, SYSCALL_STANDARD standard, void *) {
    last_system_call = PIN_GetSyscallNumber(context, standard);
}

/* Timer signals come at other moments in each run, so only what they cannot affect is noted. */
static void on_system_call_exit(THREADID, CONTEXT *context, SYSCALL_STANDARD, void *) {
    enum { I386_MPROTECT = 125 };
    if (last_system_call != (is_narrow() ? I386_MPROTECT : SYS_mprotect))
        return;
    read_in_callback();
    overlapping.half[0] = -8; /* about to wrap again; a callback may write a counter too */
    note(PIN_GetContextReg(context, tool_register));
}

static void on_context_change(THREADID, CONTEXT_CHANGE_REASON, const CONTEXT *, CONTEXT *,
                              INT32 signal, void *) {
    if (signal >= SIGILL && signal <= SIGSEGV)
        read_in_callback();
}

static void print(const char *name, Word value) {
    fprintf(stderr, "%s %lx\n", name, value);
}

static void on_fini(INT32, void *) {
    each_counter(print);
    print("digest", digest);
    print("thread_digest", thread_digest);
    print("buffer_digest", buffer_digest);
    print("callback_digest", callback_digest);
}

int main(int argc, char **argv) {
    if (PIN_Init(argc, argv))
        return 1;
    HATPIN_ServeBothWordSizes();
    choose_routines();
    tool_register = PIN_ClaimToolRegister();
    buffer = PIN_DefineTraceBuffer(sizeof(Record), 1, on_full_buffer, nullptr);
    TRACE_AddInstrumentFunction(on_trace, nullptr);
    PIN_AddSyscallEntryFunction(on_system_call, nullptr);
    PIN_AddSyscallExitFunction(on_system_call_exit, nullptr);
    PIN_AddContextChangeFunction(on_context_change, nullptr);
    PIN_AddFiniFunction(on_fini, nullptr);
    PIN_StartProgram();
}
