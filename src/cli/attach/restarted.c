#include "cli/attach/restarted.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>

#include "linux/i386/i386.h"
#include "x86/state.h"

/* The calls that leave a record. */
typedef enum { WAIT_POLL, WAIT_FUTEX, WAIT_SLEEP, WAIT_CLOCK, WAIT_KINDS } WaitKind;

static const long wide_numbers[WAIT_KINDS] = {SYS_poll, SYS_futex, SYS_nanosleep,
                                              SYS_clock_nanosleep};
/* With 32-bit and with 64-bit seconds. */
static const long narrow_numbers[WAIT_KINDS][2] = {{168, 168}, {240, 422}, {162, 162}, {267, 407}};

enum { MOVE_TO_EAX = 0xb8, MOVE_BYTES = 5 };

static bool is_call_at(const Target *target, GuestAddress address, int word_size) {
    uint8_t code[SYSCALL_BYTES];
    return target_read(target, code, address, sizeof code) &&
           !memcmp(code, call_instruction(word_size), sizeof code);
}

/* 64-bit code may make 32-bit calls too. */
static bool is_narrow(const Target *target, const Registers *call) {
    return call->cs != SELECTOR_CODE_64 || is_call_at(target, call->rip - SYSCALL_BYTES, 4);
}

/* A thread that was let go a moment ago may not have entered restart_syscall yet. */
static bool restart_is_due(const Target *target, const Registers *registers) {
    if (registers->rax == I386_RESTART_SYSCALL)
        return (long)registers->orig_rax < 0 && is_call_at(target, registers->rip, 4);
    return registers->rax == SYS_restart_syscall &&
           registers->rcx == registers->rip + SYSCALL_BYTES &&
           is_call_at(target, registers->rip, 8);
}

/* Calls such as epoll_wait fail at any stop. They are safe to repeat, unlike close. */
void undo_interruption(const Target *target, Registers *registers) {
    if ((long)registers->orig_rax >= 0 && (long)registers->rax == -EINTR &&
        registers->orig_rax != (is_narrow(target, registers) ? I386_CLOSE : SYS_close))
        registers->rax = RESTART_UNLESS_HANDLED;
    if (!restart_is_due(target, registers))
        return;
    registers->orig_rax = registers->rax;
    registers->rax = RESTART_FROM_KERNEL_RECORD;
    registers->rip += SYSCALL_BYTES;
}

Restart restart_of(const Registers *registers) {
    long result = (long)registers->rax;
    bool restarts = result == RESTART_IF_HANDLER_AGREES || result == RESTART_ALWAYS ||
                    result == RESTART_UNLESS_HANDLED || result == RESTART_FROM_KERNEL_RECORD;
    return (long)registers->orig_rax >= 0 && restarts ? (Restart)result : RESTART_NOTHING;
}

static bool loads_number(const Target *target, GuestAddress address, long number) {
    struct __attribute__((packed)) {
        uint8_t opcode;
        uint32_t number;
    } move;
    return target_read(target, &move, address, sizeof move) && move.opcode == MOVE_TO_EAX &&
           move.number == number;
}

static bool is_time(const Target *target, GuestAddress address, int word_size) {
    uint64_t seconds = 0, nanoseconds = 0;
    return target_read(target, &seconds, address, word_size) &&
           target_read(target, &nanoseconds, address + word_size, word_size) &&
           (int64_t)seconds >= 0 && nanoseconds < 1000000000;
}

/* nanosleep's null second argument is also FUTEX_WAIT, and its further ones may be anything. A
 * futex that is waited for holds the value that the call names. */
static bool may_be_sleep(const Target *target, const uint64_t given[4], int word_size) {
    uint32_t word = 0;
    return !given[1] && is_time(target, given[0], word_size) &&
           target_read(target, &word, given[0], sizeof word) && word != (uint32_t)given[2];
}

/* The arguments are still in their registers, and differ enough in shape. */
static WaitKind kind_by_arguments(const Target *target, const uint64_t given[4], int word_size) {
    const uint64_t lowest_pointer = 1 << 16;
    unsigned operation = (uint32_t)given[1] & FUTEX_CMD_MASK;
    char byte;
    if (!target_read(target, &byte, given[0], 1))
        return is_time(target, given[2], word_size) ? WAIT_CLOCK : WAIT_POLL;
    if (given[1] < lowest_pointer && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) &&
        is_time(target, given[3], word_size) && !may_be_sleep(target, given, word_size))
        return WAIT_FUTEX;
    bool counts_descriptors = given[1] && given[1] < lowest_pointer;
    return !counts_descriptors && is_time(target, given[0], word_size) ? WAIT_SLEEP : WAIT_POLL;
}

/* Most wrappers load the number straight before the instruction. */
static long original_wide_call(const Target *target, const Registers *call) {
    for (WaitKind kind = 0; kind < WAIT_KINDS; kind++)
        if (loads_number(target, call->rip - SYSCALL_BYTES - MOVE_BYTES, wide_numbers[kind]))
            return wide_numbers[kind];
    const uint64_t arguments[] = {call->rdi, call->rsi, call->rdx, call->r10};
    return wide_numbers[kind_by_arguments(target, arguments, 8)];
}

/* The vDSO has pushed three registers, and pops them after the call. */
static GuestAddress end_of_wrappers_call(const Target *target, const Registers *call) {
    static const uint8_t pops_and_return[] = {0x5d, 0x5a, 0x59, 0xc3};
    uint8_t code[sizeof pops_and_return];
    uint32_t stack[4];
    bool is_in_vdso = target_read(target, code, call->rip, sizeof code) &&
                      !memcmp(code, pops_and_return, sizeof code) &&
                      target_read(target, stack, (uint32_t)call->rsp, sizeof stack);
    return is_in_vdso ? stack[3] : call->rip;
}

/* 32-bit wrappers set up the arguments after the number, so the search goes further back. */
static long original_narrow_call(const Target *target, const Registers *call) {
    enum { SEARCHED_BYTES = 48 };
    GuestAddress end = end_of_wrappers_call(target, call);
    const uint64_t arguments[] = {(uint32_t)call->rbx, (uint32_t)call->rcx, (uint32_t)call->rdx,
                                  (uint32_t)call->rsi};
    for (GuestAddress at = end - SYSCALL_BYTES - MOVE_BYTES; end - at < SEARCHED_BYTES; at--) {
        uint8_t opcode;
        if (!target_read(target, &opcode, at, 1) || opcode != MOVE_TO_EAX)
            continue;
        for (WaitKind kind = 0; kind < WAIT_KINDS; kind++)
            for (size_t form = 0; form < COUNT_OF(narrow_numbers[kind]); form++)
                if (loads_number(target, at, narrow_numbers[kind][form]))
                    return narrow_numbers[kind][form];
    }
    return narrow_numbers[kind_by_arguments(target, arguments, 4)][0];
}

long original_call(const Target *target, const Registers *registers) {
    long number = (long)registers->orig_rax;
    if (is_narrow(target, registers))
        return number == I386_RESTART_SYSCALL ? original_narrow_call(target, registers) : number;
    return number == SYS_restart_syscall ? original_wide_call(target, registers) : number;
}

bool call_touches_record(long number) {
    for (WaitKind kind = 0; kind < WAIT_KINDS; kind++)
        if (number == wide_numbers[kind])
            return true;
    return number == SYS_rt_sigreturn;
}

void restart_without_record(const Target *target, Registers *registers) {
    if (restart_of(registers) != RESTART_FROM_KERNEL_RECORD)
        return;
    registers->orig_rax = original_call(target, registers);
    registers->rax = RESTART_UNLESS_HANDLED;
}
