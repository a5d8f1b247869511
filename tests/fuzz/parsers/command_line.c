/* Any lines as the words after `hatpin`, `hatpin solve` or a tool's name. The first says which. */
#include <string.h>

#include "api/knobs.h"
#include "api/messages.h"
#include "base/options.h"
#include "cli/solve/settings.h"
#include "cli/wine.h"
#include "fuzz.h"
#include "hatpin.h"

void messages_start(void) {
}

const char *wine_or_program(const char *name) {
    return "/dev/null";
}

void words_add_all(Words *words, char *const *list) {
}

static void try_engine(int count, char **words) {
    options_parse(count, words);
    REQUIRE(options.program_word > options.tool_word && options.program_word < count);
    REQUIRE(options.cache_bytes >= SMALLEST_CACHE_BYTES);
    REQUIRE(options.cache_bytes <= LARGEST_CACHE_BYTES);
}

static void try_solve(char **words) {
    settings_parse(words);
    REQUIRE(strnlen(settings.charset, sizeof settings.charset) < sizeof settings.charset);
    REQUIRE(strlen(settings.prefix) + strlen(settings.suffix) <= MAX_LENGTH);
    REQUIRE(settings.length <= MAX_LENGTH && settings.jobs > 0 && settings.timeout > 0);
}

/* There is an option for each mode and type, named by their numbers: -20 is a flag to give once. */
static void try_knobs(int count, char **words) {
    static HATPIN_KNOB *knobs[KNOB_MODE_LAST][HATPIN_KNOB_TEXT + 1];
    for (int mode = KNOB_MODE_WRITEONCE; mode < KNOB_MODE_LAST; mode++) {
        for (int type = 0; type <= HATPIN_KNOB_TEXT; type++) {
            HATPIN_KNOB **knob = &knobs[mode][type];
            char name[] = {(char)('0' + mode), (char)('0' + type), 0};
            if (!*knob)
                *knob = HATPIN_AddKnob(mode, type, "pintool", name, "", "");
            (*knob)->value = (HATPIN_KNOB_VALUE){.text = ""};
            (*knob)->count = 0;
        }
    }
    knobs_parse(count, words);
}

void try_input(char *bytes, size_t size) {
    int count;
    char **words = words_of(bytes, &count);
    if (!strcmp(words[0], "solve"))
        try_solve(words + 1);
    else if (!strcmp(words[0], "tool"))
        try_knobs(count - 1, words + 1);
    else
        try_engine(count, words);
}
