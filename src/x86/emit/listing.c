/* -log code: each trace's guest instructions, followed by what they became. */
#include "base/options.h"
#include "x86/emit/emitter.h"

static size_t log_instruction(const char *indent, uint64_t address, const uint8_t *bytes,
                              size_t available, int word_size) {
    static const ZydisMachineMode modes[] = {ZYDIS_MACHINE_MODE_LONG_COMPAT_16,
                                             ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
                                             ZYDIS_MACHINE_MODE_LONG_64};
    ZydisDisassembledInstruction instruction;
    if (!ZYAN_SUCCESS(
            ZydisDisassembleIntel(modes[word_size / 4], address, bytes, available, &instruction))) {
        LOG_TO(CODE, "%s%#14lx  .byte %#x", indent, address, *bytes);
        return 1;
    }
    LOG_TO(CODE, "%s%#14lx  %s", indent, address, instruction.text);
    return instruction.info.length;
}

static void log_code(const char *title, const DraftCode *code) {
    if (code->next > code->start)
        LOG_TO(CODE, "  %s:", title);
    for (CacheAddress at = code->start; at < code->next;)
        at += log_instruction("    ", (uintptr_t)at, at, code->next - at, 8);
}

void backend_log_translation(const Draft *draft) {
    LOG_TO(CODE, "%s %#lx", draft->is_adapter ? "entry to" : "trace", key_address(draft->key));
    for (int i = 0; draft->plan && i < draft->plan->step_count; i++) {
        const Step *step = &draft->plan->steps[i];
        log_instruction("  ", step->address, step->bytes, step->length, draft->plan->word_size);
    }
    log_code("translation", &draft->main);
    log_code("rare paths", &draft->aside);
}
