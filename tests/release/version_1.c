/* A tool as API version 1 compiled it. It includes no hatpin header and is never edited, so it
 * stands for the shared objects that users have kept. */
#include <stdbool.h>
#include <stdio.h>

__asm__(".pushsection .note.hatpin, \"a\", @note\n"
        ".balign 4\n"
        ".long 7, 8, 1\n"
        ".asciz \"hatpin\"\n"
        ".balign 4\n"
        ".long 1, 0xea93eda3\n"
        ".popsection");

enum { BEFORE = 1, ARGUMENT_UINT32 = 440795139, ARGUMENT_END = 440795193, SYSCALL_OPCODE = 915 };

typedef struct {
    int index;
} Instruction;

bool hatpin_PIN_Init(int argc, char **argv);
void *hatpin_INS_AddInstrumentFunction(void (*function)(Instruction, void *), void *data);
void *hatpin_PIN_AddFiniFunction(void (*function)(int, void *), void *data);
unsigned hatpin_INS_Opcode(Instruction instruction);
void hatpin_INS_InsertCall(Instruction instruction, int point, void (*routine)(void), ...);
void hatpin_PIN_StartProgram(void);

static unsigned instructions, system_calls;

static void count(unsigned is_system_call) {
    instructions++;
    system_calls += is_system_call;
}

static void instrument(Instruction instruction, void *unused) {
    hatpin_INS_InsertCall(instruction, BEFORE, (void (*)(void))count, ARGUMENT_UINT32,
                          hatpin_INS_Opcode(instruction) == SYSCALL_OPCODE, ARGUMENT_END);
}

static void report(int status, void *unused) {
    printf("%u instructions, %u system calls\n", instructions, system_calls);
}

int main(int argc, char **argv) {
    if (hatpin_PIN_Init(argc, argv))
        return 1;
    hatpin_INS_AddInstrumentFunction(instrument, NULL);
    hatpin_PIN_AddFiniFunction(report, NULL);
    hatpin_PIN_StartProgram();
}
