/* The two halves of calls, returns and indirect branches: the lookup, and the entry it leads to.
 *
 * Each site jumps through a table by the target's low 16 bits, so the processor predicts each site
 * by itself. The entry then verifies the whole address. None of it touches the flags.
 * Only code in MODE_OWN takes part, since the two word sizes use other registers for this. */
#include "core/engine.h"
#include "x86/emit/emitter.h"
#include "x86/features.h"

void add_entry(Emitter *e, Key key) {
    Draft *draft = e->draft;
    draft->entries[draft->entry_count++] =
        (OwnedEntry){key, cache_offset(draft->generation, e->a->next)};
}

/* The table is aligned to its size, so the slot's number only has to be merged in. */
static uint64_t table_base(const Emitter *e, CacheOffset table) {
    return (uintptr_t)cache_at(e->draft->generation, table) / 8;
}

Gpr prepare_table_jump(Emitter *e) {
    Gpr scratch = e->is_narrow ? X86_R8 : X86_RCX;
    take(e, scratch);
    come_to_rest(e, GPR_BIT(scratch));
    return scratch;
}

/*  mov rcx, table / 8;  mov cx, r11w;  jmp [rcx * 8]
 *
 * 32-bit code has registers to spare, so rcx need not go through memory. */
void emit_table_jump(Emitter *e) {
    if (e->is_narrow) {
        emit_constant(e->a, X86_R8, (uintptr_t)cache_at(e->draft->generation, JUMP_TABLE_OFFSET));
        emit_extend(e->a, X86_R9, X86_R11, 2);
        emit_jump_through(e->a, mem_indexed(X86_R8, X86_R9, 8));
        return;
    }
    emit_constant(e->a, X86_RCX, table_base(e, JUMP_TABLE_OFFSET));
    emit_merge_16(e->a, X86_RCX, X86_R11);
    emit_jump_through(e->a, mem_indexed(X86_NO_REGISTER, X86_RCX, 8));
}

/* A real ret, so that the processor predicts it, which takes its target from the table itself and
 * leaves the guest's stack untouched. The target's top 16 bits go into the slot's address too: a
 * smashed return address then faults at the ret, as it does natively.
 *
 *  r11 = top 16 bits : table / 8 : low 16 bits;  lea r11, [r11 * 8];  xchg r11, rsp;  ret  */
void emit_table_return(Emitter *e) {
    spoil(e, X86_R11);
    emit_wide_constant(e->a, X86_R11, __builtin_bswap64(table_base(e, RETURN_TABLE_OFFSET)));
    mark(e, MARK_RETURN);
    emit_load_merge_16(e->a, X86_R11, mem_at(X86_RSP, 6));
    emit_byte_swap(e->a, X86_R11);
    emit_load_merge_16(e->a, X86_R11, mem_at(X86_RSP, 0));
    emit_lea(e->a, X86_R11, mem_indexed(X86_NO_REGISTER, X86_R11, 8));
    emit_exchange(e->a, X86_R11, X86_RSP);
    emit_return(e->a);
}

/* Where `loop` is fast it tests rcx against 1, with no taken branch. Otherwise jrcxz tests for 0.
 */
static int64_t expected_difference(void) {
    return features.loop_is_fast;
}

/* The loop instruction reaches only a jump nearby, which the caller has to supply and bind. */
static Label emit_miss_unless_expected(Assembler *a, CacheAddress miss) {
    if (features.loop_is_fast)
        return emit_counted_jump(a, OPCODE_LOOP, false);
    Label hit = emit_counted_jump(a, OPCODE_JRCXZ, false);
    emit_jump(a, miss);
    bind_here(a, hit);
    return (Label){0};
}

/*  mov rcx, -target;  lea rcx, [rcx + r11];  (test rcx);  restore rcx  */
static void emit_checked_entry(Emitter *e, Key key) {
    Assembler *a = e->a;
    CacheAddress miss = e->draft->generation->jump_miss, nearby = a->next;
    if (features.loop_is_fast)
        emit_fixed_jump(a, miss);
    add_entry(e, key);
    if (e->is_narrow)
        emit_move(a, X86_R9, X86_RCX);
    int64_t addend = expected_difference() - (int64_t)key_as(key, ENTRY_BODY);
    if (fits_int32(addend)) {
        emit_lea_wide(a, X86_RCX, X86_R11, (int32_t)addend, 8);
    } else {
        emit_wide_constant(a, X86_RCX, addend);
        emit_lea(a, X86_RCX, mem_indexed(X86_RCX, X86_R11, 1));
    }
    Label mismatch = emit_miss_unless_expected(a, miss);
    if (mismatch.end)
        bind_to(a, mismatch, nearby);
    if (e->is_narrow)
        emit_move(a, X86_RCX, X86_R9);
    else
        emit_load(a, X86_RCX, WORD_SLOT(X86_RCX));
}

/* With only rcx free, a high address is subtracted in halves, with a byte swap between them. */
static void emit_subtract_address(Assembler *a, GuestAddress address) {
    int64_t missing = expected_difference() - (int64_t)address;
    if (!fits_int32(missing)) {
        int32_t low = (int32_t)-address;
        emit_lea_wide(a, X86_RCX, X86_RCX, low, 8);
        emit_byte_swap(a, X86_RCX);
        missing = expected_difference() - (int64_t)__builtin_bswap64(address + low);
    }
    do {
        int32_t part = missing < INT32_MIN ? INT32_MIN : (int32_t)missing;
        emit_lea_wide(a, X86_RCX, X86_RCX, part, 8);
        missing -= part;
    } while (missing);
}

/* These two leave rcx to be tested, and say which register has the guest's.
 *
 *  lea rsp, [r11 + 8];  mov r11, rcx;  mov rcx, [rsp - 8];  (subtract)  */
static Gpr emit_pad_difference(Assembler *a, GuestAddress address) {
    emit_lea(a, X86_RSP, mem_at(X86_R11, 8));
    emit_move(a, X86_R11, X86_RCX);
    emit_load(a, X86_RCX, mem_at(X86_RSP, -8));
    emit_subtract_address(a, address);
    return X86_R11;
}

/*  mov rsp, r8;  mov r9, rcx;  lea ecx, [r11 - address]  */
static Gpr emit_narrow_pad_difference(Assembler *a, GuestAddress address) {
    emit_narrow_stack_back(a);
    emit_move(a, X86_R9, X86_RCX);
    emit_lea_wide(a, X86_RCX, X86_R11, (int32_t)(expected_difference() - address), 4);
    return X86_R9;
}

void emit_return_entry(Emitter *e, GuestAddress address) {
    Assembler *a = e->a;
    CacheAddress miss = e->draft->generation->return_miss;
    add_entry(e, key_of(address, 0, ENTRY_RETURN));
    Gpr kept = (e->is_narrow ? emit_narrow_pad_difference : emit_pad_difference)(a, address);
    Label mismatch = emit_miss_unless_expected(a, miss);
    emit_move(a, X86_RCX, kept);
    add_link(e, emit_jump(a, NULL), mismatch.end ? LINK_PAD_JUMP : LINK_JUMP,
             key_of(address, 0, ENTRY_BODY));
    if (mismatch.end) {
        bind_here(a, mismatch);
        emit_fixed_jump(a, miss);
    }
}

/* The real call has pushed the address of its landing pad, and r11 holds the guest's. */
void emit_called_entry(Assembler *a) {
    if (engine_word_size() == 4)
        emit_narrow_stack_back(a);
    else
        emit_store(a, mem_at(X86_RSP, 0), X86_R11);
}

void emit_entry(Emitter *e, Key key) {
    switch (key_kind(key)) {
    case ENTRY_CALLED:
        add_entry(e, key);
        emit_called_entry(e->a);
        break;
    case ENTRY_CHECKED:
        emit_checked_entry(e, key);
        break;
    case ENTRY_RETURN:
        emit_return_entry(e, key_address(key));
        break;
    default:
        break;
    }
}

/* Flips the lowest bit of the constant. The one address that matches then has another slot. */
void backend_retire_entry(CacheAddress code, unsigned kind) {
    enum { IN_LEA = 3, IN_MOV = 2, IN_LANDING_PAD = 15, MOVE_BYTES = 3, OPCODE_LEA = 0x8d };
    bool is_narrow = engine_word_size() == 4;
    if (kind == ENTRY_CHECKED) {
        code += is_narrow ? MOVE_BYTES : 0;
        code[code[1] == OPCODE_LEA ? IN_LEA : IN_MOV] ^= 1;
    } else if (kind == ENTRY_RETURN) {
        code[is_narrow ? 2 * MOVE_BYTES + IN_LEA : IN_LANDING_PAD] ^= 1;
    }
}
