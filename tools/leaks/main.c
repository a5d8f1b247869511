/* The leaks tool; leaks.h tells how its parts fit together. */
#include "leaks/leaks.h"

int main(int argc, char **argv) {
    report_add_options();
    const HATPIN_KNOB *depth = option_number("depth", "12", "keep this many callers in a stack");
    const HATPIN_KNOB *files = option_list("suppressions", "leave out what this file describes");
    tool_start(argc, argv);
    if (depth->value.integer < 1 || depth->value.integer > MAX_DEPTH)
        tool_fail("-depth is %s; give a number from 1 to %d", depth->value.text, MAX_DEPTH);
    FOR_EACH_VALUE (file, files)
        suppressions_read(file->text);
    PIN_InitSymbols();
    word_size = HATPIN_PointerSize();
    report_start();
    stacks_start(depth->value.integer);
    calls_start();
    roots_start();
    PIN_StartProgram();
}
