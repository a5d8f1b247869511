#include "api/view.h"

#include <string.h>

#include "api/registers.h"
#include "base/fail.h"
#include "base/options.h"
#include "host/host.h"
#include "image/elf/elf_file.h"
#include "image/file_copy.h"

static bool is_i386, serves_both_sizes;

static bool imports_i386_api(Bytes file) {
    static const char prefix[] = "hatpin32_";
    ElfFile elf = elf_file(file);
    ElfSymbols symbols = elf_dynamic_symbols(&elf);
    for (size_t i = 1; i < symbols.count; i++) {
        const char *name = bytes_text(symbols.names, elf_symbol(&elf, &symbols, i).st_name);
        if (strncmp(name, prefix, strlen(prefix)) == 0)
            return true;
    }
    return false;
}

void view_choose(const char *tool_file) {
    FileCopy file = file_copy_of_path(tool_file);
    is_i386 = imports_i386_api(file.bytes);
    file_copy_release(&file);
    if (is_i386)
        host_keep_memory_low();
}

bool view_is_i386(void) {
    return is_i386;
}

REG view_register(REG from_tool) {
    return is_i386 ? register_from_i386(from_tool) : from_tool;
}

UINT32 HATPIN_PointerSize(void) {
    return engine_word_size();
}

VOID HATPIN_ServeBothWordSizes(void) {
    serves_both_sizes = true;
}

void view_warn_of_mismatch(void) {
    if (engine_word_size() == 4 && !is_i386 && !serves_both_sizes)
        warn_user("the program is 32-bit but ADDRINT has 64 bits in %s; build it with -m32, or "
                  "call HATPIN_ServeBothWordSizes if it allows for that",
                  options.tool_file);
}
