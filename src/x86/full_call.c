/* The full form of a request: the engine computes the values from the saved state and calls the
 * routine itself. It serves every request, and is the reference for the faster forms. */
#include <string.h>

#include "core/backend.h"
#include "core/system.h"
#include "core/thread.h"
#include "x86/values.h"

enum { REGISTER_ARGUMENTS = 6 };

static bool flags_satisfy(uint64_t flags, int condition) {
    bool carry = flags & FLAG_CF, zero = flags & FLAG_ZF, sign = flags & FLAG_SF;
    bool overflow = flags & FLAG_OF, parity = flags & FLAG_PF, less = sign != overflow;
    bool tests[] = {overflow, carry, zero, carry || zero, sign, parity, less, less || zero};
    return tests[condition / 2] != (condition & 1);
}

static uint64_t low_bytes(uint64_t word, int bytes) {
    return bytes == 8 ? word : word & (((uint64_t)1 << 8 * bytes) - 1);
}

static bool holds(const Value *condition, const Machine *machine) {
    if (condition->index < IF_COUNT_ZERO)
        return flags_satisfy(machine->flags, condition->index);
    uint64_t count = low_bytes(machine->gpr[X86_RCX], condition->bytes);
    bool zero = machine->flags & FLAG_ZF;
    switch (condition->index) {
    case IF_COUNT_ZERO:
        return !count;
    case IF_COUNT_NOT_ZERO:
        return count;
    case IF_LOOP:
        return count != 1;
    default:
        return count != 1 && zero == (condition->index == IF_LOOP_EQUAL);
    }
}

static uint64_t load(const MemoryAccess *access, const Machine *machine) {
    uint64_t word = 0;
    if (!guest_read(&word, memory_access_address(access, machine), access->size)) {
        SignalReport fault = memory_access_breaks_stack(access, machine)
                                 ? system_describe_fault(FAULT_STACK, machine->pc)
                                 : guest_copy_fault();
        engine_raise(machine, &fault);
    }
    return word;
}

static uint64_t evaluate(const Value *value, const Cpu *cpu) {
    const Machine *machine = &cpu->machine;
    switch (value->kind) {
    case VALUE_WORD:
        return low_bytes(machine->word[value->index] >> value->shift, value->bytes);
    case VALUE_ADDRESS:
        return memory_access_address(&value->access, machine);
    case VALUE_LOAD:
        return load(&value->access, machine);
    case VALUE_CONDITION:
        return holds(value, machine);
    case VALUE_SAVED_TARGET:
        return cpu->branch_target;
    case VALUE_THREAD_ID:
        return cpu->id;
    default:
        return value->constant;
    }
}

uint64_t call_with_values(void (*function)(void), const uint64_t *values, int count) {
    /* A large structure is passed on the stack, exactly where further arguments would be. */
    typedef struct {
        uint64_t words[MAX_VALUES];
    } Rest;
    uint64_t first[REGISTER_ARGUMENTS];
    for (int i = 0; i < REGISTER_ARGUMENTS; i++)
        first[i] = i < count ? values[i] : 0;
    /* Calling as if it were variadic zeroes rax, as the faster forms do. */
    uint64_t (*callee)(uint64_t, ...) = (uint64_t(*)(uint64_t, ...))function;
    if (count <= REGISTER_ARGUMENTS)
        return callee(first[0], first[1], first[2], first[3], first[4], first[5]);
    Rest rest = {{0}};
    memcpy(rest.words, values + REGISTER_ARGUMENTS, (count - REGISTER_ARGUMENTS) * sizeof *values);
    return callee(first[0], first[1], first[2], first[3], first[4], first[5], rest);
}

static void fill(Thread *thread, const Request *request, const uint64_t *values) {
    request->make_room(thread, request);
    uint64_t *cursor = &thread->cpu.machine.word[request->cursor_word];
    for (int i = 0; i < request->value_count; i++)
        memcpy((char *)*cursor + request->values[i].field_offset, &values[i],
               request->values[i].field_bytes);
    *cursor += request->record_bytes;
}

void backend_run_request(Thread *thread, const Exit *exit) {
    Cpu *cpu = &thread->cpu;
    const Request *request = exit->request;
    if (exit->pc_is_target)
        cpu->machine.pc = cpu->branch_target;
    if (exit->kind == EXIT_ROOM) {
        request->make_room(thread, request);
        return;
    }
    uint64_t values[MAX_VALUES];
    for (int i = 0; i < request->value_count; i++)
        values[i] = evaluate(&request->values[i], cpu);
    if (request->kind == REQUEST_FILL) {
        fill(thread, request, values);
        return;
    }
    uint64_t result = request->invoke
                          ? request->invoke(thread, request, values)
                          : call_with_values(request->function, values, request->value_count);
    if (request->guard == GUARD_IF)
        cpu->if_result = result;
    if (request->result_word != NO_RESULT)
        cpu->machine.word[request->result_word] = result;
}
