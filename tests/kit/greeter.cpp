/* Uses what a tool's build has to get right: the target macros, static objects and exceptions. */
#if !defined TARGET_LINUX || defined TARGET_IA32E == defined TARGET_IA32
#error "the build has to define these before any header does"
#endif

#include <iostream>
#include <stdexcept>

#include "pin.H"

static KNOB<string> name(KNOB_MODE_WRITEONCE, "pintool", "name", "world", "whom to greet");

int main(int argc, char **argv) {
    if (PIN_Init(argc, argv))
        return 1;
    try {
        throw std::runtime_error(name.Value());
    } catch (const std::exception &caught) {
        cerr << "hello " << caught.what() << endl;
    }
    PIN_StartProgram();
}
