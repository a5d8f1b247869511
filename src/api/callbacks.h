/* The ordered lists behind every *_Add*Function, and the events that API families share.
 *
 * Lists are changed and walked under the engine lock. Entries are never freed, so a callback may
 * add another while its own list is being walked. */
#pragma once

#include "core/hooks.h"
#include "hatpin.h"

typedef struct HATPIN_CALLBACK Callback;

/* Starts out zeroed. Sorted by order, and then by the time of registration. */
typedef struct {
    Callback *first;
} CallbackList;

struct HATPIN_CALLBACK {
    Callback *next;
    AFUNPTR function;
    void *data;
    int order;
    uint64_t serial;
    CallbackList *list;
};

/* Takes the engine lock itself. `call` names the API function if `function` is null. */
PIN_CALLBACK callbacks_add(CallbackList *list, AFUNPTR function, void *data, const char *call);
/* Removes the entries for `function`, or all of them if it is null. */
void callbacks_remove(CallbackList *list, AFUNPTR function);

#define CALLBACKS_ADD(list, function, data) callbacks_add(list, (AFUNPTR)(function), data, __func__)

#define FOR_EACH_CALLBACK(entry, list)                                                             \
    for (const Callback *entry = (list)->first; entry; entry = entry->next)

/* Calls each function as a `Type`, with these arguments and then its own data. */
#define CALLBACKS_RUN(list, Type, ...)                                                             \
    FOR_EACH_CALLBACK (callback_, list)                                                            \
    ((Type)callback_->function)(__VA_ARGS__ __VA_OPT__(, ) callback_->data)

/* Listeners run under the engine lock, before the tool's own callbacks for the same event. They
 * hear only of events that come after they were added. */
void listen_to_thread_start(void (*listener)(Thread *thread));
/* Also when a thread is detached. At exit it runs on one thread for all the others. */
void listen_to_thread_end(void (*listener)(Thread *thread));

/* For the files that own those events. */
void announce_thread_start(Thread *thread);
void announce_thread_end(Thread *thread);
