/* For the fuzzers of tools, which use libhatpin.so without a running engine. */
#include "fuzz.h"
#include "hatpin.h"

VOID PIN_ExitProcess(INT status) {
    refuse_input(status);
}
