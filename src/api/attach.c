/* What only a tool in an attached process, or one that is being detached, has use for. */
#include "core/engine.h"
#include "hatpin.h"

typedef struct {
    HATPIN_MAPPING_CALLBACK function;
    VOID *data;
} Visitor;

static void show(const FoundMemory *memory, void *data) {
    const Visitor *visitor = data;
    visitor->function(&(HATPIN_MAPPING){.start = memory->start,
                                        .size = memory->end - memory->start,
                                        .is_writable = memory->is_writable,
                                        .is_shared = memory->is_shared,
                                        .name = memory->name},
                      visitor->data);
}

VOID HATPIN_ForEachFoundMapping(HATPIN_MAPPING_CALLBACK function, VOID *data) {
    engine_visit_found_memory(show, &(Visitor){function, data});
}

VOID HATPIN_SetDetachStatus(UINT8 status) {
    engine_set_detach_status(status);
}
