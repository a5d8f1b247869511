/* The life of the process as the tool sees it: start, exit and detach. */
#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "api/callbacks.h"
#include "api/images.h"
#include "api/runtime.h"
#include "base/fail.h"
#include "core/fork_server.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the C++ ABI's name */
void __cxa_finalize(void *library);

static CallbackList start_callbacks, prepare_callbacks, unlocked_fini_callbacks, fini_callbacks,
    detach_callbacks;

/* A copy, since the program may overwrite the one on its stack. */
static Elf64_auxv_t auxv[64];
static size_t auxv_count;

static _Atomic bool process_is_exiting;
static __thread bool runs_exit_callbacks;

/* When the tool calls exit, its destructors must not run under the feet of analysis routines. A
 * child that the tool forked by itself has none of the program's threads. */
static void stop_before_destructors(void) {
    if (!runs_exit_callbacks && getpid() == engine_process_id())
        engine_stop_threads_for_good();
}

static void on_program_loaded(Thread *thread, const LoadedProgram *program) {
    (void)thread;
    atexit(stop_before_destructors);
    for (const uint64_t *pair = program->auxv; pair[0] && auxv_count < COUNT_OF(auxv); pair += 2)
        auxv[auxv_count++] = (Elf64_auxv_t){pair[0], {pair[1]}};
    fork_server_note_arguments(program);
    images_announce_initial(program);
    CALLBACKS_RUN(&start_callbacks, APPLICATION_START_CALLBACK);
}

static void on_prepare_exit(void) {
    process_is_exiting = runs_exit_callbacks = true;
    CALLBACKS_RUN(&prepare_callbacks, PREPARE_FOR_FINI_CALLBACK);
}

static void on_exit_of_program(int status) {
    if (unlocked_fini_callbacks.first) {
        engine_unlock();
        CALLBACKS_RUN(&unlocked_fini_callbacks, FINI_CALLBACK, status);
        engine_lock();
    }
    images_unload_all();
    CALLBACKS_RUN(&fini_callbacks, FINI_CALLBACK, status);
    if (fork_server_is_child())
        return;

    /* What libc's exit does, short of ending the process: that may be due to die of a signal. The
     * lock is let go because a destructor may join a thread that needs it. */
    engine_unlock();
    __cxa_finalize(NULL);
    fcloseall();
    engine_lock();
}

static void on_detach(void) {
    CALLBACKS_RUN(&detach_callbacks, DETACH_CALLBACK);
    streams_flush();
}

void process_connect(void) {
    hooks.thread_detach = threads_report_detach;
    hooks.detach = on_detach;
    hooks.program_loaded = on_program_loaded;
    hooks.prepare_exit = on_prepare_exit;
    hooks.exit = on_exit_of_program;
    children_connect();
}

PIN_CALLBACK PIN_AddApplicationStartFunction(APPLICATION_START_CALLBACK function, VOID *data) {
    return CALLBACKS_ADD(&start_callbacks, function, data);
}

PIN_CALLBACK PIN_AddPrepareForFiniFunction(PREPARE_FOR_FINI_CALLBACK function, VOID *data) {
    return CALLBACKS_ADD(&prepare_callbacks, function, data);
}

PIN_CALLBACK PIN_AddFiniFunction(FINI_CALLBACK function, VOID *data) {
    return CALLBACKS_ADD(&fini_callbacks, function, data);
}

PIN_CALLBACK PIN_AddFiniUnlockedFunction(FINI_CALLBACK function, VOID *data) {
    return CALLBACKS_ADD(&unlocked_fini_callbacks, function, data);
}

VOID PIN_RemoveFiniFunctions(void) {
    callbacks_remove(&fini_callbacks, NULL);
    callbacks_remove(&unlocked_fini_callbacks, NULL);
}

BOOL PIN_IsProcessExiting(void) {
    return process_is_exiting;
}

VOID PIN_ExitApplication(INT32 status) {
    if (runs_exit_callbacks)
        exit(status);
    engine_exit(status);
}

VOID PIN_ExitProcess(INT32 status) {
    streams_flush();
    _exit(status);
}

static OUT_OF_MEMORY_CALLBACK out_of_memory_function;
static void *out_of_memory_data;

static void report_out_of_memory(void) {
    out_of_memory_function(0, out_of_memory_data);
}

VOID PIN_AddOutOfMemoryFunction(OUT_OF_MEMORY_CALLBACK function, VOID *data) {
    out_of_memory_function = function;
    out_of_memory_data = data;
    on_out_of_memory = function ? report_out_of_memory : NULL;
}

VOID PIN_Detach(void) {
    engine_detach();
}

VOID PIN_DetachProbed(void) {
    PIN_Detach();
}

PIN_CALLBACK PIN_AddDetachFunction(DETACH_CALLBACK function, VOID *data) {
    return CALLBACKS_ADD(&detach_callbacks, function, data);
}

PIN_CALLBACK PIN_AddDetachFunctionProbed(DETACH_PROBED_CALLBACK function, VOID *data) {
    return CALLBACKS_ADD(&detach_callbacks, function, data);
}

BOOL PIN_IsAttaching(void) {
    return engine_found_threads() > 0;
}

UINT32 PIN_GetInitialThreadCount(void) {
    return PIN_IsAttaching() ? engine_found_threads() : 1;
}

INT PIN_GetPid(void) {
    return getpid();
}

/* Before the program is loaded, the engine's own entries stand for those about the machine. */
static bool find_machine_entry(ADDRINT type, ADDRINT *value) {
    switch (type) {
    case AT_PHDR:
    case AT_PHNUM:
    case AT_BASE:
    case AT_ENTRY:
    case AT_EXECFN:
    case AT_RANDOM:
        return false;
    case AT_PHENT:
    case AT_PLATFORM:
    case AT_HWCAP:
    case AT_SYSINFO_EHDR:
        if (engine_word_size() == 4) /* an i386 program gets others */
            return false;
        /* fall through */
    default:
        errno = 0;
        *value = getauxval(type);
        return errno == 0;
    }
}

static bool find_entry(ADDRINT type, ADDRINT *value) {
    for (size_t i = 0; i < auxv_count; i++) {
        if (auxv[i].a_type == type) {
            *value = auxv[i].a_un.a_val;
            return true;
        }
    }
    return auxv_count == 0 && find_machine_entry(type, value);
}

ADDRINT PIN_GetAuxVectorValue(ADDRINT type, BOOL *found) {
    ADDRINT value = 0;
    bool present = find_entry(type, &value);
    if (found)
        *found = present;
    return value;
}
