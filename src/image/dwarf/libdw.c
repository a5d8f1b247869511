#include "image/dwarf/libdw.h"

#include <dlfcn.h>

#include "base/fail.h"

Libdw libdw;

static void *need(void *found) {
    TOOL_CHECK(found, "cannot read debug information: %s; install libdw1", dlerror());
    return found;
}

void libdw_load(void) {
    if (libdw.elf_version)
        return;
    void *handle = need(dlopen("libdw.so.1", RTLD_LAZY));
#define FIND(name) libdw.name = (__typeof__(name) *)need(dlsym(handle, #name));
    LIBDW_FUNCTIONS(FIND)
#undef FIND
    libdw.elf_version(EV_CURRENT);
}
