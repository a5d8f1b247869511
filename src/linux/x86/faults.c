/* The faults that the engine raises in the processor's place, as the kernel would report them. */
#include <signal.h>

#include "core/engine.h"
#include "core/system.h"
#include "linux/memory/discover.h"
#include "x86/cpu.h"
#include "x86/segments.h"

enum { TRAP_DEBUG = 1, TRAP_INVALID = 6, TRAP_STACK = 12, TRAP_PROTECTION = 13, TRAP_PAGE = 14 };
enum { PAGE_PRESENT = 1, PAGE_BY_WRITE = 2, PAGE_BY_USER = 4, PAGE_BY_FETCH = 16 };

static SignalReport fault(int number, int code, GuestAddress address, int trap) {
    return (SignalReport){
        .number = number, .code = code, .is_fault = true, .address = address, .trap = trap};
}

static SignalReport fetch_fault(GuestAddress address) {
    if (!is_canonical(address))
        return fault(SIGSEGV, SI_KERNEL, 0, TRAP_PROTECTION);
    char byte;
    bool readable = guest_read(&byte, address, 1);
    SignalReport report =
        !readable && guest_copy_fault().number == SIGBUS
            ? guest_copy_fault()
            : fault(SIGSEGV, is_mapped(address) ? SEGV_ACCERR : SEGV_MAPERR, address, TRAP_PAGE);
    /* The kernel calls all of its own half present, so as to give nothing away. */
    bool present = readable || (int64_t)address < 0;
    report.error = PAGE_BY_USER | PAGE_BY_FETCH | (present ? PAGE_PRESENT : 0);
    return report;
}

static SignalReport emulated_store_fault(GuestAddress address) {
    SignalReport report = fault(SIGSEGV, SEGV_MAPERR, address, TRAP_PAGE);
    report.error = PAGE_BY_USER | PAGE_BY_WRITE;
    return report;
}

SignalReport system_describe_fault(FaultKind kind, GuestAddress address) {
    GuestAddress offset = segments_offset_of(&current_cpu()->machine, address);
    switch (kind) {
    case FAULT_FETCH:
        return fetch_fault(address);
    case FAULT_INVALID:
        return fault(SIGILL, ILL_ILLOPN, offset, TRAP_INVALID);
    case FAULT_SINGLE_STEP:
        return fault(SIGTRAP, TRAP_TRACE, offset, TRAP_DEBUG);
    case FAULT_EMULATED_STORE:
        return emulated_store_fault(address);
    case FAULT_STACK:
        return fault(SIGBUS, SI_KERNEL, 0, TRAP_STACK);
    default:
        return fault(SIGSEGV, SI_KERNEL, 0, TRAP_PROTECTION);
    }
}
