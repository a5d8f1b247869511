/* Prints the sizes of its ADDRINT and of the program's pointers, and what the build adds. */
#include <hatpin.h>
#include <stdio.h>

#ifndef EXTRA
#define EXTRA 0
#endif

int main(int argc, char **argv) {
    PIN_Init(argc, argv);
    fprintf(stderr, "%zu %u %d\n", sizeof(ADDRINT), HATPIN_PointerSize(), EXTRA);
    PIN_StartProgram();
}
