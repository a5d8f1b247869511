/* Unwinds the program's stack with libdw, which is loaded at the first call.
 *
 * It follows the call frame information of the loaded images, and frame pointers elsewhere. All
 * runs under the engine lock. */
#include <dlfcn.h>
#include <elfutils/libdwfl.h>

#include "api/backtrace_windows.h"
#include "api/context.h"
#include "base/fail.h"
#include "core/engine.h"
#include "image/image.h"

#define UNWINDER_FUNCTIONS(X)                                                                      \
    X(elf_memory)                                                                                  \
    X(dwfl_begin)                                                                                  \
    X(dwfl_end)                                                                                    \
    X(dwfl_report_module)                                                                          \
    X(dwfl_report_end)                                                                             \
    X(dwfl_attach_state)                                                                           \
    X(dwfl_thread_state_registers)                                                                 \
    X(dwfl_getthread_frames)                                                                       \
    X(dwfl_frame_pc)

static struct {
#define POINTER_TO(name) __typeof__(name) *name;
    UNWINDER_FUNCTIONS(POINTER_TO)
#undef POINTER_TO
} dw;

enum { ANY_THREAD = 1 }; /* libdw wants an id, and only hands it back */

/* The walk in progress. */
static struct {
    const CONTEXT *start;
    void **addresses;
    int count, capacity;
} walk;

static void load_unwinder(void) {
    void *library = dlopen("libdw.so.1", RTLD_LAZY);
#define LOOK_UP(name)                                                                              \
    dw.name = library ? (__typeof__(name) *)dlsym(library, #name) : NULL;                          \
    TOOL_CHECK(dw.name, "PIN_Backtrace: %s; install libdw1", dlerror());
    UNWINDER_FUNCTIONS(LOOK_UP)
#undef LOOK_UP
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter" /* the signatures are libdw's */

static int find_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                     char **path, Elf **elf) {
    IMG image = IMG_FindByAddress(base);
    if (IMG_Valid(image))
        *elf = dw.elf_memory(guest_pointer(IMG_StartAddress(image)), IMG_SizeMapped(image));
    return -1; /* no descriptor */
}

static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *path, const char *link, GElf_Word checksum,
                              char **found) {
    return -1;
}

static pid_t next_thread(Dwfl *session, void *data, void **thread_data) {
    return ANY_THREAD;
}

static bool read_word(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *data) {
    *word = 0;
    return guest_read(word, address, engine_word_size());
}

static bool give_registers(Dwfl_Thread *thread, void *data) {
    static const uint8_t order_64[] = {X86_RAX, X86_RDX, X86_RCX, X86_RBX, X86_RSI, X86_RDI,
                                       X86_RBP, X86_RSP, X86_R8,  X86_R9,  X86_R10, X86_R11,
                                       X86_R12, X86_R13, X86_R14, X86_R15, WORD_PC};
    static const uint8_t order_32[] = {X86_RAX, X86_RCX, X86_RDX, X86_RBX, X86_RSP,
                                       X86_RBP, X86_RSI, X86_RDI, WORD_PC};
    bool is_i386 = engine_word_size() == 4;
    unsigned count = is_i386 ? COUNT_OF(order_32) : COUNT_OF(order_64);
    Dwarf_Word values[COUNT_OF(order_64)];
    for (size_t i = 0; i < count; i++)
        values[i] = context_word(walk.start, (is_i386 ? order_32 : order_64)[i], "PIN_Backtrace");
    return dw.dwfl_thread_state_registers(thread, 0, count, values);
}

static int take_frame(Dwfl_Frame *frame, void *data) {
    Dwarf_Addr pc;
    if (!dw.dwfl_frame_pc(frame, &pc, NULL))
        return DWARF_CB_ABORT;
    walk.addresses[walk.count++] = guest_pointer(pc);
    return walk.count < walk.capacity ? DWARF_CB_OK : DWARF_CB_ABORT;
}

#pragma GCC diagnostic pop

static Dwfl *begin_session(void) {
    static Dwfl_Callbacks files;
    static Dwfl_Thread_Callbacks threads;
    files = (Dwfl_Callbacks){.find_elf = find_file, .find_debuginfo = find_no_debug_file};
    threads = (Dwfl_Thread_Callbacks){.next_thread = next_thread,
                                      .memory_read = read_word,
                                      .set_initial_registers = give_registers};
    Dwfl *session = must_have(dw.dwfl_begin(&files));
    /* The vDSO too, through which an i386 program makes its system calls. */
    for (const Image *image = loaded_images.first; image; image = image->next)
        dw.dwfl_report_module(session, image->name, image_start(image), image_end(image));
    dw.dwfl_report_end(session, NULL, NULL);
    dw.dwfl_attach_state(session, NULL, ANY_THREAD, &threads, NULL);
    return session;
}

/* Ids only grow, so every change to the list changes its length or its last id. */
static uint64_t image_list_stamp(void) {
    uint64_t count = 0, last = 0;
    for (IMG image = APP_ImgHead(); IMG_Valid(image); image = IMG_Next(image), count++)
        last = IMG_Id(image);
    return last << 32 | count;
}

static Dwfl *current_session(void) {
    static Dwfl *session;
    static uint64_t session_stamp;
    uint64_t stamp = image_list_stamp();
    if (session && stamp == session_stamp)
        return session;
    if (session)
        dw.dwfl_end(session);
    else
        load_unwinder();
    session_stamp = stamp;
    session = begin_session();
    return session;
}

int PIN_Backtrace(const CONTEXT *context, void **addresses, int size) {
    if (size <= 0)
        return 0;
    TOOL_CHECK(addresses, "PIN_Backtrace: the buffer is null; pass room for the addresses");
    GuestAddress pc = context_word(context, WORD_PC, __func__);
    if (image_at(pc) && image_is_pe(image_at(pc)))
        return backtrace_windows(context, addresses, size);
    addresses[0] = guest_pointer(pc);
    engine_lock();
    walk.start = context;
    walk.addresses = addresses;
    walk.count = 0;
    walk.capacity = size;
    Dwfl *session = current_session();
    dw.dwfl_getthread_frames(session, ANY_THREAD, take_frame, NULL);
    int count = walk.count ? walk.count : 1;
    engine_unlock();
    return count;
}
