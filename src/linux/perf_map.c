#include "core/perf_map.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fail.h"
#include "core/thread.h"
#include "host/host.h"
#include "linux/memory/discover.h"

static int open_map(void) {
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    int descriptor = host_descriptor_hide(
        open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0644));
    if (descriptor < 0)
        warn_user("cannot write %s: %s; remove the file or drop -perf_map", path, strerror(errno));
    return descriptor;
}

/* Asking the kernel is slow, and traces come in runs from a few files. */
static const Mapping *mapping_of(GuestAddress address) {
    static Mapping recent[8];
    static unsigned oldest;
    for (const Mapping *mapping = recent; mapping < recent + COUNT_OF(recent); mapping++)
        if (mapping->range.start <= address && address < mapping->range.end)
            return mapping;
    Mapping *mapping = &recent[oldest++ % COUNT_OF(recent)];
    *mapping = kernel_mapping_at(address);
    return mapping;
}

void perf_map_add(CacheAddress code, size_t size, GuestAddress guest) {
    static int descriptor = -1;
    static pid_t owner;
    if (owner != getpid() && !thread_borrows_memory(current_thread())) {
        owner = getpid();
        descriptor = open_map();
    }
    if (descriptor < 0)
        return;
    const Mapping *mapping = mapping_of(guest);
    if (mapping->name[0])
        dprintf(descriptor, "%lx %zx %s+%#lx\n", (uintptr_t)code, size, mapping->name,
                guest - mapping->range.start + mapping->offset);
    else
        dprintf(descriptor, "%lx %zx generated code at %#lx\n", (uintptr_t)code, size, guest);
}
