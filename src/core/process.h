/* The life of the instrumented process: its start, its end, and going native. */
#pragma once

#include "core/thread.h"

/* Registers the first thread, before the tool's main. */
void process_prepare(int word_size);

/* For engine_process_id. */
void process_note_system_id(int id);

/* Tells the tool that the thread ends, and takes it off the list. False if it was the process's
 * last one, which stays on the list for process_finish. */
bool process_end_thread(Thread *thread, int status);
/* Tells the tool that the process ends, and prints the statistics. Only the first caller returns.
 */
void process_finish(int status);

bool process_is_detaching(void);
/* Goes native. Returns only if the thread cannot yet. */
void process_detach_thread(Thread *thread);
