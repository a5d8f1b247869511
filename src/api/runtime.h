/* What the files behind hatpin/runtime.h need from each other. */
#pragma once

#include "core/hooks.h"
#include "hatpin.h"

/* tool.c */
bool program_has_started(void);
/* In the tool or a library that it links; null if there is none, or the tool is still loading. */
void *tool_symbol(const char *name);

/* process.c: sets the hooks that every tool needs. */
void process_connect(void);

/* children.c */
void children_connect(void);

/* fork_server.c */
void fork_server_note_arguments(const LoadedProgram *program);

/* threads.c */
void threads_connect(void);
/* The caller, which `call` needs to be one of the program's threads. */
Thread *program_thread(const char *call);
/* For the start of an internal thread. */
void thread_adopt_id(THREADID id);
/* Runs the thread-detach callbacks. */
void threads_report_detach(Thread *thread);

/* thread_data.c: an id's slots are emptied when it is given out again. */
void thread_data_begin(THREADID id);
void thread_data_end(THREADID id);

/* internal_threads.c: wakes those who wait for the thread that has this id. */
void thread_lives_end(THREADID id, int status);
void thread_lives_after_fork(void);

/* stopped_threads.c */
bool is_stopped_context(const CONTEXT *context);

/* syscalls.c: their callbacks run without the client lock from here on. */
void syscalls_run_in_parallel(void);

/* exceptions.c: `state` is that of the instruction which faulted, or null if there is none. */
EXCEPTION_INFO exception_from_signal(const SignalReport *report, Machine *state);

/* tool_faults.c: forgets the caller's PIN_TryStart handlers, whose frames it is about to leave. */
void try_handlers_drop(void);

/* streams.c */
void streams_flush(void);
void streams_before_fork(void);
void streams_in_forked_child(void);
