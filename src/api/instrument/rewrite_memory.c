/* INS_RewriteMemoryOperand.
 *
 * The engine can give an explicit operand a new address. An implicit one always comes from its own
 * register, so that register is moved for the length of the instruction:
 *
 *     push rax   =>   rsp += new - old;  push rax;  rsp -= new - old
 */
#include <string.h>

#include "api/instrument/site.h"
#include "base/fail.h"
#include "core/engine.h"
#include "x86/state.h"

enum { ESP_IN_PUSHAD = 12 }; /* above edi, esi and ebp */

static __thread uint64_t distances[ADDRESS_SLOTS];

static void measure(uint64_t slot, uint64_t old_address, uint64_t new_address) {
    distances[slot] = new_address - old_address;
}

static uint64_t move_away(uint64_t slot, uint64_t value, uint64_t word_bits) {
    return (value + distances[slot]) & word_bits;
}

static uint64_t move_back(uint64_t slot, uint64_t value, uint64_t word_bits) {
    return (value - distances[slot]) & word_bits;
}

static void move_stored_word_back(uint64_t slot, char *operand, uint64_t offset) {
    uint64_t word = 0;
    memcpy(&word, operand + offset, engine_word_size());
    word -= distances[slot];
    memcpy(operand + offset, &word, engine_word_size());
}

static void add_move(const Site *site, Point point, int slot, int gpr) {
    bool away = point == POINT_BEFORE;
    site_add_helper(
        site, point, away ? ORDER_INNERMOST : ORDER_OUTERMOST,
        (AFUNPTR)(away ? move_away : move_back), gpr, 3,
        (Value[]){value_constant(slot), value_word(gpr),
                  value_constant(site->plan->word_size == 8 ? UINT64_MAX : UINT32_MAX)});
}

static bool is_moved_already(const Step *step, int slot) {
    for (const Request *request = step->requests[POINT_BEFORE]; request; request = request->next)
        if (request->function == (AFUNPTR)move_away && request->values->constant == (uint64_t)slot)
            return true;
    return false;
}

static bool is_explicit(const Decoded *decoded, const MemoryAccess *access) {
    return access->operand < decoded->info.operand_count_visible;
}

static void move_base_register(const Site *site, const Decoded *decoded, const MemoryAccess *access,
                               int slot) {
    Value new_address = value_word(WORD_FIRST_ADDRESS + slot);
    site_add_helper(site, POINT_BEFORE, ORDER_REWRITE, (AFUNPTR)measure, NO_RESULT, 3,
                    (Value[]){value_constant(slot), value_address(access), new_address});
    if (is_moved_already(site->step, slot))
        return;
    add_move(site, POINT_BEFORE, slot, access->base);

    /* What the instruction derived from the moved register has to come back. */
    Point afterwards = step_branches(site->step) ? POINT_TAKEN : POINT_AFTER;
    ZydisMnemonic mnemonic = decoded->info.mnemonic;
    bool names_rsp = decoded->info.operand_count_visible &&
                     decoded->operands->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                     register_from_zydis(decoded->operands->reg.value) == REG_STACK_PTR;
    bool pushes_all = mnemonic == ZYDIS_MNEMONIC_PUSHAD;
    if ((mnemonic == ZYDIS_MNEMONIC_PUSH && names_rsp) || pushes_all)
        site_add_helper(site, afterwards, ORDER_OUTERMOST, (AFUNPTR)move_stored_word_back,
                        NO_RESULT, 3,
                        (Value[]){value_constant(slot), new_address,
                                  value_constant(pushes_all ? ESP_IN_PUSHAD : 0)});
    if (mnemonic == ZYDIS_MNEMONIC_ENTER)
        add_move(site, afterwards, slot, X86_RBP);
    if (mnemonic != ZYDIS_MNEMONIC_POP || !names_rsp)
        add_move(site, afterwards, slot, mnemonic == ZYDIS_MNEMONIC_LEAVE ? X86_RSP : access->base);
}

static uint64_t load_target(Thread *thread, const Request *request, uint64_t *values) {
    (void)request;
    uint64_t target = 0;
    if (!guest_read(&target, values[0], machine_word_size(thread_machine(thread)))) {
        SignalReport fault = guest_copy_fault();
        engine_raise(thread_machine(thread), &fault);
    }
    return target;
}

static void do_nothing(void) {
}

/* bt adds its bit offset to whatever address it is given. */
static uint64_t without_bit_offset(uint64_t address, uint64_t with_offset, uint64_t without) {
    return address - (with_offset - without);
}

/* The slot keeps the new address, for IARG_MEMORYOP_PTR. What the engine needs may differ. */
static void redirect_explicit(const Site *site, const MemoryAccess *access, int slot) {
    Edit *edit = plan_edit(site->plan, site->step);
    Value address = value_word(WORD_FIRST_ADDRESS + slot);
    edit->address_word = WORD_OPERAND;
    if (step_branches(site->step)) {
        Request *load = plan_new_request(site->plan, 1);
        load->invoke = load_target;
        load->order = ORDER_INNERMOST;
        load->result_word = WORD_OPERAND;
        load->values[0] = address;
        plan_add(site->plan, site->step, POINT_BEFORE, load);
        /* A call with nothing on its taken edge shares the code of the unedited instruction. */
        site_add_helper(site, POINT_TAKEN, ORDER_INNERMOST, do_nothing, NO_RESULT, 0, NULL);
    } else if (access->form == ACCESS_BIT_STRING) {
        MemoryAccess plain = *access;
        plain.form = ACCESS_PLAIN;
        site_add_helper(site, POINT_BEFORE, ORDER_INNERMOST, (AFUNPTR)without_bit_offset,
                        WORD_OPERAND, 3,
                        (Value[]){address, value_address(access), value_address(&plain)});
    } else {
        edit->address_word = address.index;
    }
}

VOID INS_RewriteMemoryOperand(INS ins, UINT32 memory_operand, REG reg) {
    Site site = site_before(ins, __func__);
    const Decoded *decoded = ins_decoded(ins, __func__);
    GuestAddress address = site.step->address;
    MemoryAccess all[MAX_MEMORY_ACCESSES];
    uint32_t count = memory_accesses_of(decoded, address, all);
    TOOL_CHECK(memory_operand < count,
               "%s: there is no memory operand %u at %#lx; check INS_MemoryOperandCount first",
               __func__, memory_operand, address);
    const MemoryAccess *access = &all[memory_operand];
    TOOL_CHECK(access->form != ACCESS_VECTOR,
               "%s: the operand at %#lx is scattered; use INS_RewriteScatteredMemoryOperand",
               __func__, address);
    bool copies_frames =
        decoded->info.mnemonic == ZYDIS_MNEMONIC_ENTER && decoded->operands[1].imm.value.u;
    TOOL_CHECK(count <= ADDRESS_SLOTS && !copies_frames && site.step->flow != FLOW_FAR,
               "%s: the instruction at %#lx is a far branch or a nested enter; leave it as it is",
               __func__, address);

    site_carry(&site, ORDER_REWRITE, value_of_register(reg, __func__),
               WORD_FIRST_ADDRESS + memory_operand);
    if (is_explicit(decoded, access)) {
        redirect_explicit(&site, access, memory_operand);
        return;
    }
    move_base_register(&site, decoded, access, memory_operand);
    /* As in `push [rsp + 8]`, an explicit operand must not follow the moved register. */
    for (uint32_t i = 0; i < count; i++) {
        if (is_explicit(decoded, &all[i]) && all[i].base == access->base) {
            site_carry(&site, ORDER_CARRY, value_address(&all[i]), WORD_FIRST_ADDRESS + i);
            redirect_explicit(&site, &all[i], i);
        }
    }
}
