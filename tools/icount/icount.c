/* Each thread has counters for each image at fixed places in its own storage, so the engine turns
 * a block's worth of calls into one add. Adds to one place wait for each other, so the blocks of an
 * image take turns among several. */
#include <string.h>
#include <sys/param.h>

#include "common/names.h"
#include "common/output.h"
#include "common/ranking.h"

enum { MAX_IMAGES = 1024, THREAD_ROWS = 20, LISTED_THREADS = 10000 };
/* Later images get one counter each, since every thread has to clear them all. */
enum { EARLY_IMAGES = 64, EXTRA_COUNTERS = 7 };

typedef struct {
    UINT64 *counts;
    OS_THREAD_ID tid;
    size_t number; /* in the order of starting */
} LiveThread;

static __thread UINT64 counts[MAX_IMAGES + EARLY_IMAGES * EXTRA_COUNTERS];
static LiveThread live_threads[PIN_MAX_THREADS];
static size_t threads_started;
static LIST_OF(const char *) image_paths;
static Ranking by_thread, by_image;
static UINT64 total, of_later_threads;

static FILE *out;
static const HATPIN_KNOB *as_json;

static void count(ADDRINT counter) {
    counts[counter]++;
}

static ADDRINT first_counter(ADDRINT image) {
    return image + MIN(image, EARLY_IMAGES) * EXTRA_COUNTERS;
}

static ADDRINT next_counter(ADDRINT image) {
    static ADDRINT turn;
    return first_counter(image) + turn++ % (first_counter(image + 1) - first_counter(image));
}

static ADDRINT number_of(const char *path) {
    for (size_t i = 0; i < image_paths.count; i++)
        if (!strcmp(image_paths.items[i], path))
            return i;
    if (image_paths.count == MAX_IMAGES - 1)
        path = "[other images]";
    if (image_paths.count < MAX_IMAGES)
        *LIST_ADD(&image_paths) = path;
    return image_paths.count - 1;
}

static void on_trace(TRACE trace, void *unused) {
    ADDRINT image = number_of(image_path(IMG_FindByAddress(TRACE_Address(trace))));
    for (BBL bbl = TRACE_BblHead(trace); BBL_Valid(bbl); bbl = BBL_Next(bbl)) {
        ADDRINT counter = next_counter(image);
        for (INS ins = BBL_InsHead(bbl); INS_Valid(ins); ins = INS_Next(ins))
            INS_InsertCall(ins, IPOINT_BEFORE, (AFUNPTR)count, IARG_ADDRINT, counter, IARG_END);
    }
}

static void on_thread_start(THREADID thread, CONTEXT *context, INT32 flags, void *unused) {
    memset(counts, 0, sizeof counts);
    live_threads[thread] = (LiveThread){counts, PIN_GetTid(), threads_started++};
}

static void collect(LiveThread *thread) {
    if (!thread->counts)
        return;
    UINT64 sum = 0;
    for (size_t i = 0; i < image_paths.count; i++) {
        UINT64 in_image = 0;
        for (ADDRINT counter = first_counter(i); counter < first_counter(i + 1); counter++)
            in_image += thread->counts[counter];
        ranking_add(&by_image, image_paths.items[i], in_image);
        sum += in_image;
    }
    if (thread->number < LISTED_THREADS)
        *LIST_ADD(&by_thread) =
            (Ranked){format_text("%zu (id %u)", thread->number, thread->tid), sum};
    else
        of_later_threads += sum;
    total += sum;
    thread->counts = NULL;
}

static void on_thread_end(THREADID thread, const CONTEXT *context, INT32 status, void *unused) {
    collect(&live_threads[thread]);
}

static void in_forked_child(THREADID thread, const CONTEXT *context, void *unused) {
    memset(live_threads, 0, sizeof live_threads);
    by_thread.count = by_image.count = threads_started = total = of_later_threads = 0;
    on_thread_start(thread, NULL, 0, NULL);
}

static void report(void) {
    for (THREADID thread = 0; thread < PIN_MAX_THREADS; thread++)
        collect(&live_threads[thread]);
    ranking_add(&by_thread, "[later threads]", of_later_threads);
    if (as_json->value.integer) {
        Json json = {.out = out};
        json_begin_report(&json);
        json_number(&json, "instructions", total);
        ranking_write_json(&by_thread, &json, "threads");
        ranking_write_json(&by_image, &json, "images");
        json_end(&json);
        return;
    }
    print_total(out, total);
    if (by_thread.count > 1)
        ranking_print(&by_thread, out, "thread", total, THREAD_ROWS);
    ranking_print(&by_image, out, "image", total, 0);
}

int main(int argc, char **argv) {
    const HATPIN_KNOB *file = option_text("o", "", FILE_HELP("write the report"));
    as_json = option_flag("json", "write JSON");
    tool_start(argc, argv);
    out = output_open(file->value.text);
    TRACE_AddInstrumentFunction(on_trace, NULL);
    PIN_AddThreadStartFunction(on_thread_start, NULL);
    PIN_AddThreadFiniFunction(on_thread_end, NULL);
    PIN_AddForkFunction(FPOINT_AFTER_IN_CHILD, in_forked_child, NULL);
    tool_on_end(report);
    PIN_StartProgram();
}
