/* Callback lists, their order, and the listeners that API families keep beside the tool's own. */
#include "api/callbacks.h"

#include <stdlib.h>

#include "base/fail.h"
#include "core/engine.h"

static CallbackList start_listeners, end_listeners;

static bool runs_before(const Callback *a, const Callback *b) {
    return a->order != b->order ? a->order < b->order : a->serial < b->serial;
}

static void link_in_order(Callback *entry) {
    Callback **link = &entry->list->first;
    while (*link && runs_before(*link, entry))
        link = &(*link)->next;
    entry->next = *link;
    /* Exception handlers are walked without the lock, so the entry must be whole by now. */
    __atomic_store_n(link, entry, __ATOMIC_RELEASE);
}

PIN_CALLBACK callbacks_add(CallbackList *list, AFUNPTR function, void *data, const char *call) {
    static uint64_t registered;
    TOOL_CHECK(function, "%s: the function is null; pass the function to call", call);
    Callback *entry = must_have(malloc(sizeof *entry));
    engine_lock();
    *entry = (Callback){.function = function,
                        .data = data,
                        .order = CALL_ORDER_DEFAULT,
                        .serial = registered++,
                        .list = list};
    link_in_order(entry);
    engine_unlock();
    return entry;
}

void callbacks_remove(CallbackList *list, AFUNPTR function) {
    engine_lock();
    for (Callback **link = &list->first; *link;) {
        if (!function || (*link)->function == function)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
    engine_unlock();
}

static Callback *checked(PIN_CALLBACK callback, const char *call) {
    TOOL_CHECK(callback, "%s: the callback is invalid; pass what an Add function returned", call);
    return callback;
}

VOID CALLBACK_SetExecutionOrder(PIN_CALLBACK callback, INT32 order) {
    Callback *entry = checked(callback, __func__);
    engine_lock();
    entry->order = order;
    Callback **link = &entry->list->first;
    while (*link && *link != entry)
        link = &(*link)->next;
    if (*link) {
        *link = entry->next;
        link_in_order(entry);
    }
    engine_unlock();
}

CALL_ORDER CALLBACK_GetExecutionOrder(PIN_CALLBACK callback) {
    return checked(callback, __func__)->order;
}

VOID CALLBACK_SetExecutionPriority(PIN_CALLBACK callback, INT32 priority) {
    CALLBACK_SetExecutionOrder(checked(callback, __func__), CALL_ORDER_DEFAULT + priority);
}

INT32 CALLBACK_GetExecutionPriority(PIN_CALLBACK callback) {
    return checked(callback, __func__)->order - CALL_ORDER_DEFAULT;
}

void listen_to_thread_start(void (*listener)(Thread *thread)) {
    CALLBACKS_ADD(&start_listeners, listener, NULL);
}

void listen_to_thread_end(void (*listener)(Thread *thread)) {
    CALLBACKS_ADD(&end_listeners, listener, NULL);
}

void announce_thread_start(Thread *thread) {
    FOR_EACH_CALLBACK (entry, &start_listeners)
        ((void (*)(Thread *))entry->function)(thread);
}

void announce_thread_end(Thread *thread) {
    FOR_EACH_CALLBACK (entry, &end_listeners)
        ((void (*)(Thread *))entry->function)(thread);
}
