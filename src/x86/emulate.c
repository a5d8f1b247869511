/* The instructions that the engine runs itself, because they would reveal or disturb it. All are
 * rare. Each reads its operands before it changes anything, so a fault leaves the state exact. */
#include "base/fail.h"
#include "core/backend.h"
#include "core/system.h"
#include "core/thread.h"
#include "x86/features.h"
#include "x86/narrow.h"
#include "x86/segments.h"
#include "x86/state.h"

typedef struct {
    Machine *machine;
    Decoded decoded;
    int bytes; /* the operand size */
    GuestAddress next;
} Emulation;

static _Noreturn void raise_copy_fault(const Emulation *e) {
    SignalReport fault = guest_copy_fault();
    engine_raise(e->machine, &fault);
}

static _Noreturn void raise_fault(const Emulation *e, FaultKind kind, uint64_t selector) {
    SignalReport fault = system_describe_fault(kind, e->machine->pc);
    fault.error = selector & 0xfffc;
    engine_raise(e->machine, &fault);
}

static uint64_t load(const Emulation *e, GuestAddress address, int bytes) {
    uint64_t value = 0;
    if (!guest_read(&value, address, bytes))
        raise_copy_fault(e);
    return value;
}

/* The stack pointer after a move, which wraps at the stack's own width. */
static uint64_t moved_stack(const Machine *machine, int64_t bytes) {
    uint64_t old = machine->gpr[X86_RSP];
    uint64_t width = machine_word_size(machine) == 8      ? UINT64_MAX
                     : machine->segments.has_16_bit_stack ? UINT16_MAX
                                                          : UINT32_MAX;
    return (old & ~width) | ((old + bytes) & width);
}

static GuestAddress stack_address(const Emulation *e, int index) {
    const Segments *segments = &e->machine->segments;
    uint64_t offset = moved_stack(e->machine, (int64_t)index * e->bytes);
    if (!is_canonical(offset))
        raise_fault(e, FAULT_STACK, 0);
    if (segments->mode < MODE_SEGMENTED)
        return offset;
    return (uint32_t)(segments->base[X86_SS] +
                      (segments->has_16_bit_stack ? (uint16_t)offset : offset));
}

static uint64_t stack_item(const Emulation *e, int index) {
    return load(e, stack_address(e, index), e->bytes);
}

static void drop_item(const Emulation *e) {
    e->machine->gpr[X86_RSP] = moved_stack(e->machine, e->bytes);
}

static void push_all(const Emulation *e, const uint64_t *items, int count) {
    for (int i = 0; i < count; i++)
        if (!guest_write(stack_address(e, -1 - i), &items[i], e->bytes))
            raise_copy_fault(e);
    e->machine->gpr[X86_RSP] = moved_stack(e->machine, -(int64_t)count * e->bytes);
}

static GuestAddress operand_address(const Emulation *e, int operand) {
    MemoryAccess accesses[MAX_MEMORY_ACCESSES];
    int count = memory_accesses_of(&e->decoded, e->machine->pc, accesses), at = 0;
    while (at < count - 1 && accesses[at].operand != operand)
        at++;
    if (memory_access_breaks_stack(&accesses[at], e->machine))
        raise_fault(e, FAULT_STACK, 0);
    return memory_access_address(&accesses[at], e->machine);
}

static uint64_t *register_operand(const Emulation *e, int operand) {
    return &e->machine->gpr[gpr_of(e->decoded.operands[operand].reg.value)];
}

static void set_register_operand(const Emulation *e, int operand, uint64_t value) {
    uint64_t *to = register_operand(e, operand);
    *to = e->bytes == 2 ? (*to & ~(uint64_t)UINT16_MAX) | (uint16_t)value : value;
}

static void set_flags(const Emulation *e, uint64_t flags) {
    uint64_t changed = e->bytes == 2 ? USER_FLAGS & 0xffff : USER_FLAGS;
    e->machine->flags = (e->machine->flags & ~changed) | (flags & changed);
}

static void check_selector(const Emulation *e, SegmentRegister reg, uint16_t selector) {
    if ((selector & 3) != 3 || !segments_accept(reg, selector))
        raise_fault(e, FAULT_PROTECTION, selector);
}

static void go_far(Emulation *e, uint16_t code, uint16_t stack, uint64_t offset) {
    segments_enter(e->machine, code, stack, offset);
    e->next = e->machine->pc;
}

/* These three are for 64-bit code. */
static void return_from_interrupt(Emulation *e) {
    uint64_t target = stack_item(e, 0), code = stack_item(e, 1), flags = stack_item(e, 2);
    uint64_t stack = stack_item(e, 3), data = stack_item(e, 4);
    if (e->machine->flags & FLAG_NT)
        raise_fault(e, FAULT_PROTECTION, 0);
    check_selector(e, X86_CS, code);
    check_selector(e, X86_SS, data);
    set_flags(e, flags);
    e->machine->gpr[X86_RSP] = stack;
    go_far(e, code, data, target);
}

static void return_far(Emulation *e) {
    uint64_t target = stack_item(e, 0), code = stack_item(e, 1);
    check_selector(e, X86_CS, code);
    e->machine->gpr[X86_RSP] += 2 * (uint64_t)e->bytes + e->decoded.info.raw.imm[0].value.u;
    go_far(e, code, SELECTOR_DATA, target);
}

static void branch_far(Emulation *e) {
    GuestAddress pointer = operand_address(e, 0);
    uint64_t target = load(e, pointer, e->bytes);
    uint16_t code = load(e, pointer + e->bytes, 2) | 3; /* a branch ignores the privilege bits */
    check_selector(e, X86_CS, code);
    if (e->decoded.info.mnemonic == ZYDIS_MNEMONIC_CALL)
        push_all(e, (uint64_t[]){SELECTOR_CODE_64, e->next}, 2);
    go_far(e, code, SELECTOR_DATA, target);
}

static void run_natively(Emulation *e) {
    SignalReport fault;
    if (!segments_run_natively(e->machine, &e->decoded, &fault))
        engine_raise(e->machine, &fault);
    e->next = e->machine->pc;
}

/* The kernel finds the displaced arguments where its vDSO has put them. */
static void call_system_fast(Emulation *e) {
    uint64_t *gpr = e->machine->gpr;
    bool is_syscall = e->decoded.info.mnemonic == ZYDIS_MNEMONIC_SYSCALL;
    if (is_syscall != features.has_narrow_syscall)
        raise_fault(e, FAULT_INVALID, 0);
    uint64_t ebp = gpr[X86_RBP];
    gpr[X86_RBP] = load(e, is_syscall ? gpr[X86_RSP] : ebp, 4);
    gpr[is_syscall ? X86_RCX : X86_RSP] = ebp;
    go_far(e, SELECTOR_CODE_32, SELECTOR_DATA, segments_fast_call_target());
}

static void store_system_state(const Emulation *e, const void *value, size_t bytes) {
    GuestAddress address = operand_address(e, 0);
    if (guest_write(address, value, bytes))
        return;
    SignalReport fault = features.has_umip ? system_describe_fault(FAULT_EMULATED_STORE, address)
                                           : guest_copy_fault();
    engine_raise(e->machine, &fault);
}

/* Linux may run these for the processor, and 32-bit code gets only six of the bytes. */
static void store_table_register(const Emulation *e) {
    uint8_t value[10];
    if (e->decoded.info.mnemonic == ZYDIS_MNEMONIC_SGDT)
        __asm__ volatile("sgdt %0" : "=m"(value));
    else
        __asm__ volatile("sidt %0" : "=m"(value));
    store_system_state(e, value, 6);
}

/* Linux may run these too, and then no trap would end a single step. */
static bool stores_system_word(const Decoded *decoded) {
    ZydisMnemonic mnemonic = decoded->info.mnemonic;
    return mnemonic == ZYDIS_MNEMONIC_SLDT || mnemonic == ZYDIS_MNEMONIC_STR ||
           mnemonic == ZYDIS_MNEMONIC_SMSW;
}

static void store_system_word(const Emulation *e) {
    uint32_t value;
    if (e->decoded.info.mnemonic == ZYDIS_MNEMONIC_SLDT)
        __asm__ volatile("sldt %0" : "=r"(value));
    else if (e->decoded.info.mnemonic == ZYDIS_MNEMONIC_STR)
        __asm__ volatile("str %0" : "=r"(value));
    else
        __asm__ volatile("smsw %0" : "=r"(value));
    if (e->decoded.operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER)
        set_register_operand(e, 0, value);
    else
        store_system_state(e, &value, 2);
}

static void load_fs(const Emulation *e, uint16_t selector) {
    if (!segments_load_fs(selector, &e->machine->fs_base))
        raise_fault(e, FAULT_PROTECTION, selector);
}

static void load_narrow_segment(Emulation *e, uint16_t selector) {
    Machine *machine = e->machine;
    SegmentRegister reg = e->decoded.operands[0].reg.value - ZYDIS_REGISTER_ES;
    if (!segments_accept(reg, selector)) {
        run_natively(e); /* for the exact fault */
        return;
    }
    if (e->decoded.info.mnemonic == ZYDIS_MNEMONIC_POP)
        drop_item(e);
    if (reg != X86_SS)
        segments_load(machine, reg, selector);
    machine->pc = e->next;
    go_far(e, segments_selector(machine, X86_CS),
           reg == X86_SS ? selector : segments_selector(machine, X86_SS),
           segments_code_offset(machine));
}

/* For mov and pop. */
static void load_segment(Emulation *e) {
    bool pops = e->decoded.info.mnemonic == ZYDIS_MNEMONIC_POP;
    uint16_t selector = pops ? stack_item(e, 0)
                        : e->decoded.operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER
                            ? *register_operand(e, 1)
                            : load(e, operand_address(e, 1), 2);
    if (machine_word_size(e->machine) < 8) {
        load_narrow_segment(e, selector);
        return;
    }
    load_fs(e, selector);
    if (pops)
        drop_item(e);
}

static void load_far_pointer(const Emulation *e) {
    GuestAddress pointer = operand_address(e, 1);
    uint64_t offset = load(e, pointer, e->bytes);
    load_fs(e, load(e, pointer + e->bytes, 2));
    set_register_operand(e, 0, offset);
}

static void write_fs_base(const Emulation *e) {
    uint64_t base = e->bytes == 8 ? *register_operand(e, 0) : (uint32_t)*register_operand(e, 0);
    if (!features.has_base_instructions)
        raise_fault(e, FAULT_INVALID, 0);
    if (!is_canonical(base))
        raise_fault(e, FAULT_PROTECTION, 0);
    e->machine->fs_base = base;
}

static void emulate(Emulation *e) {
    Machine *machine = e->machine;
    switch (e->decoded.info.mnemonic) {
    case ZYDIS_MNEMONIC_CPUID:
        features_guest_cpuid(machine);
        break;
    case ZYDIS_MNEMONIC_PUSHF:
    case ZYDIS_MNEMONIC_PUSHFD:
    case ZYDIS_MNEMONIC_PUSHFQ:
        push_all(e, &machine->flags, 1);
        break;
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFD:
    case ZYDIS_MNEMONIC_POPFQ:
        set_flags(e, stack_item(e, 0));
        drop_item(e);
        break;
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
        return_from_interrupt(e);
        break;
    case ZYDIS_MNEMONIC_RET:
        return_far(e);
        break;
    case ZYDIS_MNEMONIC_JMP:
    case ZYDIS_MNEMONIC_CALL:
        branch_far(e);
        break;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_POP:
        load_segment(e);
        break;
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_SYSENTER:
        call_system_fast(e);
        break;
    case ZYDIS_MNEMONIC_SGDT:
    case ZYDIS_MNEMONIC_SIDT:
        store_table_register(e);
        break;
    case ZYDIS_MNEMONIC_LFS:
        load_far_pointer(e);
        break;
    case ZYDIS_MNEMONIC_WRFSBASE:
        write_fs_base(e);
        break;
    default:
        ENGINE_CHECK(false, "cannot emulate %s at %#lx",
                     ZydisMnemonicGetString(e->decoded.info.mnemonic), machine->pc);
    }
}

void backend_emulate(Thread *thread, const Exit *exit) {
    Emulation emulation, *e = &emulation;
    Machine *machine = e->machine = &thread->cpu.machine;
    int word_size = machine_word_size(machine);
    decode_fully(exit->bytes, exit->length, word_size, &e->decoded);
    e->bytes = e->decoded.info.operand_width / 8;
    e->next = machine->pc + exit->length;
    if (word_size == 8 || narrow_is_emulated(&e->decoded))
        emulate(e);
    else if (stores_system_word(&e->decoded))
        store_system_word(e);
    else
        run_natively(e);
    machine->pc = thread->cpu.branch_target = e->next;
}
