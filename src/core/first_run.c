#include "core/first_run.h"

#include "core/backend.h"
#include "core/engine.h"

/* Several threads may have taken the jump. None gets past it before the call has ended. */
void first_run_serve(Generation *generation, FirstRun *first_run) {
    engine_lock();
    FirstRunCall call = first_run->call;
    first_run->call.function = NULL;
    if (call.function) {
        call.function(call.data);
        backend_uncover(cache_at(generation, first_run->exit.resume), first_run->covered);
    }
    engine_unlock();
}
