// A hardware watchpoint, set from outside as wineserver sets it, traps behind each access.
#include "check.h"
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/user.h>

enum { ROUNDS = 50, DEBUG_TRAP = 1 };

volatile int watched, other;
static volatile int hits;

// An engine has to rewrite these.
#ifdef __x86_64__
ASM(".macro load_watched\n mov eax, [rip + watched]\n .endm");
ASM(".macro load_other\n mov eax, [rip + other]\n .endm");
#else
ASM(".macro load_watched\n mov eax, [ecx]\n .endm");
ASM(".macro load_other\n mov eax, [esp]\n .endm");
#endif
ROUTINE void touch(volatile int *place);
extern char behind_store[], behind_load[];
ASM(R"(
touch:
    mov dword ptr [xcx], 1
behind_store:
    test xcx, xcx
    jnz .Lload
    ud2
.Lload:
    load_watched
behind_load:
    load_other
    ret
)");

static void on_trap(int number, siginfo_t *info, void *context) {
    CHECK_EQ(info->si_code, TRAP_HWBKPT);
    CHECK_EQ(GREG(context, REG_TRAPNO), DEBUG_TRAP);
    CHECK_EQ(XREG(context, IP), hits % 2 ? behind_load : behind_store);
    CHECK_EQ(info->si_addr, XREG(context, IP));
    CHECK_EQ(XREG(context, CX), &watched);
    hits++;
}

static void set_debug_register(pid_t process, int number, uintptr_t value) {
    size_t offset = offsetof(struct user, u_debugreg) + number * sizeof value;
    CHECK_EQ(ptrace(PTRACE_POKEUSER, process, offset, value), 0);
}

int main(void) {
    enum { ENABLED = 1, ON_ANY_ACCESS = 3 << 16, FOUR_BYTES = 3 << 18 };
    on_signal(SIGTRAP, on_trap, 0);
    int ready[2];
    CHECK_EQ(pipe(ready), 0);
    pid_t child = fork();
    if (child == 0) {
        CHECK_EQ(read(ready[0], &(char){0}, 1), 1);
        for (int round = 0; round < ROUNDS; round++)
            touch(&watched);
        CHECK_EQ(hits, 2 * ROUNDS);
        _exit(0);
    }
    CHECK_EQ(ptrace(PTRACE_SEIZE, child, 0, 0), 0);
    CHECK_EQ(ptrace(PTRACE_INTERRUPT, child, 0, 0), 0);
    CHECK_EQ(waitpid(child, NULL, 0), child);
    set_debug_register(child, 0, (uintptr_t)&watched);
    set_debug_register(child, 7, ENABLED | ON_ANY_ACCESS | FOUR_BYTES);
    CHECK_EQ(ptrace(PTRACE_DETACH, child, 0, 0), 0);
    CHECK_EQ(write(ready[1], "", 1), 1);
    CHECK_EQ(wait_for(child), 0);
    return passed();
}
