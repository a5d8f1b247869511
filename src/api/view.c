#include "api/view.h"

#include "base/fail.h"
#include "base/options.h"
#include "hatpin.h"

static bool serves_both_sizes;

UINT32 HATPIN_PointerSize(void) {
    return engine_word_size();
}

VOID HATPIN_ServeBothWordSizes(void) {
    serves_both_sizes = true;
}

void view_warn_of_mismatch(void) {
    if (engine_word_size() == 4 && !serves_both_sizes)
        warn_user("the program is 32-bit but ADDRINT has 64 bits in %s; build it with -m32, or "
                  "call HATPIN_ServeBothWordSizes if it allows for that",
                  options.tool_file);
}
