/* Starts the parts in order, and hands over to the tool's main or straight to the guest. */
#include "engine/entry.h"

#include <fcntl.h>

#include "api/tool.h"
#include "api/view.h"
#include "base/fail.h"
#include "base/options.h"
#include "core/backend.h"
#include "core/counters.h"
#include "core/process.h"
#include "core/system.h"
#include "host/host.h"
#include "linux/attach/attach.h"
#include "linux/lifetime.h"

enum { ENGINE_STACK_BYTES = 8 << 20, STACK_GAP_BYTES = 512 };

static void before_tool_thread(void) {
    engine_lock();
    counters_go_public();
    engine_unlock();
}

static void open_log(const char *file) {
    log_descriptor =
        host_descriptor_hide(open(file, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    if (log_descriptor < 0)
        fail(EXIT_HATPIN_FAILED, "cannot write the log to %s: %m; give -logfile another path",
             file);
    host_descriptor_hold(&log_descriptor);
}

static void run(void *stack_limit) {
    attach_begin();
    if (host_keeps_memory_low())
        host_gate_install(); /* before the heap has its first page */
    /* A duplicate of a stream keeps a pipe open, so there is none unless it will be written to. */
    if (options.tool_file || options.stats || options.log)
        host_keep_streams();
    if (options.log_file)
        open_log(options.log_file);
    process_prepare(system_prepare((uintptr_t)stack_limit));
    if (!options.tool_file)
        engine_run_program();
    host_on_tool_thread = before_tool_thread;
    host_gate_install();
    tool_run();
}

void hatpin_engine_main(int argc, char **argv, void *thread_storage) {
    host_start();
    ENGINE_CHECK(thread_storage == current_cpu(), "thread storage lies at %p", thread_storage);
    options_receive(argc, argv);
    if (options.tool_file)
        view_choose(options.tool_file);
    /* The guest gets the process's real stack. */
    char *stack = must_have(system_map_stack(ENGINE_STACK_BYTES));
    backend_switch_stack(run, (char *)__builtin_frame_address(0) - STACK_GAP_BYTES,
                         stack + ENGINE_STACK_BYTES);
}
