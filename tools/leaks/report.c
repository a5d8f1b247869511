/* The report, as text or JSON. In text a bad free is told at once, among the program's own output;
 * in JSON it waits for the one object at the end. The client lock guards it all. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/json.h"
#include "common/map.h"
#include "common/names.h"
#include "common/output.h"
#include "common/text.h"
#include "leaks/leaks.h"

enum { SUPPRESSED = FATE_COUNT, TOTAL_COUNT };

static const struct {
    const char *key, *words;
} kinds[TOTAL_COUNT] = {
    [FATE_LOST] = {"lost", "lost"},
    [FATE_INDIRECT] = {"indirect", "lost through other blocks"},
    [FATE_INTERIOR] = {"interior", "reachable only by interior pointers"},
    [FATE_REACHABLE] = {"reachable", "reachable"},
    [SUPPRESSED] = {"suppressed", "suppressed"},
};

typedef struct {
    UINT64 bytes, blocks;
} Amount;

/* Blocks with one fate and one stack. */
typedef struct {
    Fate fate;
    const Stack *stack;
    Amount own, held;
} Group;
typedef LIST_OF(Group) Groups;

/* The bad frees with one stack, and the details of the first. */
typedef struct {
    ADDRINT address;
    const Stack *stack;
    Block block;
    UINT64 count;
    bool is_suppressed;
} BadFree;

static const HATPIN_KNOB *file, *json, *all, *error_status;
static FILE *out;
static LIST_OF(BadFree *) bad_frees;
static Map bad_frees_by_stack;
static UINT64 bad_free_count;

static const char *plural(UINT64 count) {
    return count == 1 ? "" : "s";
}

static void write_amount(Amount amount) {
    fprintf(out, "%s byte%s in %s block%s", grouped(amount.bytes).text, plural(amount.bytes),
            grouped(amount.blocks).text, plural(amount.blocks));
}

static void write_caller(const Caller *caller, const Frame *frame) {
    fputs("    ", out);
    write_text(out, caller->function);
    fprintf(out, "  %s", style(out, STYLE_DIM));
    write_text(out, caller->line ? caller->file : image_path(frame->image));
    if (caller->line)
        fprintf(out, ":%d", caller->line);
    fprintf(out, "%s\n", style(out, STYLE_PLAIN));
}

static void write_stack(const Stack *stack) {
    fprintf(out, "    %s\n", stack->allocator);
    for (unsigned i = 0; i < stack_shown_depth(stack); i++)
        FOR_EACH_CALLER (caller, stack->frames[i])
            write_caller(caller, stack->frames[i]);
}

static void json_caller(Json *to, const Caller *caller, const Frame *frame) {
    json_begin_object(to, NULL);
    json_address(to, "address", frame->address);
    json_text(to, "function", caller->function);
    json_flag(to, "inlined", caller->inlined_in);
    json_text(to, "image", image_path(frame->image));
    json_text(to, "file", caller->line ? caller->file : NULL);
    json_number(to, "line", caller->line);
    json_end(to);
}

static void json_stack(Json *to, const char *key, const Stack *stack) {
    if (!stack)
        return;
    json_begin_object(to, key);
    json_text(to, "call", stack->allocator);
    json_begin_array(to, "frames");
    for (unsigned i = 0; i < stack_shown_depth(stack); i++)
        FOR_EACH_CALLER (caller, stack->frames[i])
            json_caller(to, caller, stack->frames[i]);
    json_end(to);
    json_end(to);
}

static void write_bad_free(const BadFree *bad) {
    const Block *block = &bad->block;
    fprintf(out, "%s%s free of 0x%" PRIx64 "%s in process %d\n", style(out, STYLE_RED),
            block->freed ? "Double" : "Invalid", bad->address, style(out, STYLE_PLAIN),
            PIN_GetPid());
    write_stack(bad->stack);
    if (block->freed) {
        fputs("  first freed by\n", out);
        write_stack(block->freed);
        if (block->allocated)
            fprintf(out, "  a block of %s byte%s from\n", grouped(block->size).text,
                    plural(block->size));
        else
            fputs("  a block from before the attach\n", out);
    } else if (block->start) {
        fprintf(out, "  at offset %" PRIu64 " in a block of %s bytes from\n",
                bad->address - block->start, grouped(block->size).text);
    }
    if (block->allocated)
        write_stack(block->allocated);
    fputc('\n', out);
    fflush(out);
}

void report_bad_free(ADDRINT address, const Stack *stack, Block block) {
    PIN_LockClient();
    BadFree *bad = map_get(&bad_frees_by_stack, (ADDRINT)stack, 0);
    if (!bad) {
        Block around = live_block_around(address);
        bad = *LIST_ADD(&bad_frees) = NEW(BadFree);
        *bad = (BadFree){address, stack, block.start ? block : around, 0,
                         is_suppressed(PROBLEM_FREE, stack)};
        map_set(&bad_frees_by_stack, (ADDRINT)stack, 0, bad);
        if (!bad->is_suppressed && !json->value.integer)
            write_bad_free(bad);
    }
    bad->count++;
    bad_free_count += !bad->is_suppressed;
    PIN_UnlockClient();
}

static void add_amount(Amount *total, Amount amount) {
    total->bytes += amount.bytes;
    total->blocks += amount.blocks;
}

/* The worst comes last, next to the totals. Addresses settle ties, so that runs agree. */
static int compare_groups(const void *first, const void *second) {
    const Group *a = first, *b = second;
    int order = compare_numbers(b->fate, a->fate);
    order =
        order ? order : compare_numbers(a->own.bytes + a->held.bytes, b->own.bytes + b->held.bytes);
    for (unsigned i = 0; !order && i < a->stack->depth && i < b->stack->depth; i++)
        order = compare_numbers(a->stack->frames[i]->address, b->stack->frames[i]->address);
    return order;
}

static Map group_blocks(void) {
    Blocks blocks = live_blocks();
    Verdict *verdicts = judge_blocks(&blocks);
    Map groups = {0};
    for (size_t i = 0; i < blocks.count; i++) {
        const Stack *stack = blocks.items[i].allocated;
        Group *group = map_get(&groups, (ADDRINT)stack, verdicts[i].fate);
        if (!group) {
            group = NEW(Group);
            *group = (Group){.fate = verdicts[i].fate, .stack = stack};
            map_set(&groups, (ADDRINT)stack, group->fate, group);
        }
        add_amount(&group->own, (Amount){blocks.items[i].size, 1});
        add_amount(&group->held, (Amount){verdicts[i].bytes_held, verdicts[i].blocks_held});
    }
    free(verdicts);
    free(blocks.items);
    return groups;
}

/* Indirectly lost blocks are counted, and suppressed, with the block that holds them. */
static Groups groups_to_show(Amount *totals) {
    Map groups = group_blocks();
    Groups shown = {0};
    FOR_EACH_CELL (cell, &groups) {
        Group *group = cell->value;
        bool suppressed = group->fate == FATE_LOST && is_suppressed(PROBLEM_LEAK, group->stack);
        if (group->fate != FATE_INDIRECT)
            add_amount(&totals[suppressed ? SUPPRESSED : group->fate], group->own);
        add_amount(&totals[suppressed ? SUPPRESSED : FATE_INDIRECT], group->held);
        if (!suppressed && (group->fate == FATE_LOST || all->value.integer))
            *LIST_ADD(&shown) = *group;
        free(group);
    }
    map_clear(&groups);
    LIST_SORT(&shown, compare_groups);
    return shown;
}

static void write_report(const Groups *groups, const Amount *totals) {
    for (size_t i = 0; i < groups->count; i++) {
        const Group *group = &groups->items[i];
        fputs(style(out, group->fate <= FATE_INDIRECT ? STYLE_RED : STYLE_YELLOW), out);
        write_amount(group->own);
        fprintf(out, " %s%s", kinds[group->fate].words, style(out, STYLE_PLAIN));
        if (group->held.blocks) {
            fputs(", holding ", out);
            write_amount(group->held);
        }
        fputc('\n', out);
        write_stack(group->stack);
        fputc('\n', out);
    }
    fprintf(out, "%sHeap of process %d at %s%s%s\n", style(out, STYLE_BOLD), PIN_GetPid(),
            tool.is_detached ? "the detach" : "exit",
            PIN_IsAttaching() ? ", without blocks from before the attach" : "",
            style(out, STYLE_PLAIN));
    for (int kind = 0; kind < TOTAL_COUNT; kind++) {
        if (kind == FATE_LOST || totals[kind].blocks) {
            fputs("    ", out);
            write_amount(totals[kind]);
            fprintf(out, " %s\n", kinds[kind].words);
        }
    }
    if (bad_free_count)
        fprintf(out, "    %s bad free%s\n", grouped(bad_free_count).text, plural(bad_free_count));
}

static void json_amount(Json *to, Amount amount) {
    json_number(to, "bytes", amount.bytes);
    json_number(to, "blocks", amount.blocks);
}

static void json_bad_free(Json *to, const BadFree *bad) {
    json_begin_object(to, NULL);
    json_text(to, "kind", bad->block.freed ? "double" : "invalid");
    json_address(to, "address", bad->address);
    json_number(to, "count", bad->count);
    json_stack(to, "stack", bad->stack);
    json_stack(to, "freed", bad->block.freed);
    json_stack(to, "allocated", bad->block.allocated);
    json_end(to);
}

static void json_report(const Groups *groups, const Amount *totals) {
    Json to = {.out = out};
    json_begin_report(&to);
    json_flag(&to, "attached", PIN_IsAttaching());
    for (int kind = 0; kind < TOTAL_COUNT; kind++) {
        json_begin_object(&to, kinds[kind].key);
        json_amount(&to, totals[kind]);
        json_end(&to);
    }
    json_begin_array(&to, "groups");
    for (size_t i = 0; i < groups->count; i++) {
        const Group *group = &groups->items[i];
        json_begin_object(&to, NULL);
        json_text(&to, "kind", kinds[group->fate].key);
        json_amount(&to, group->own);
        json_number(&to, "bytes_held", group->held.bytes);
        json_number(&to, "blocks_held", group->held.blocks);
        json_stack(&to, "stack", group->stack);
        json_end(&to);
    }
    json_end(&to);
    json_begin_array(&to, "bad_frees");
    for (size_t i = 0; i < bad_frees.count; i++)
        if (!bad_frees.items[i]->is_suppressed)
            json_bad_free(&to, bad_frees.items[i]);
    json_end(&to);
    json_end(&to);
}

static void on_fini(INT32 status, void *unused) {
    if (!allocator_was_found()) {
        tool_warn("found no malloc, so nothing was checked; a static program needs its symbols");
        return;
    }
    Amount totals[TOTAL_COUNT] = {0};
    Groups groups = groups_to_show(totals);
    (json->value.integer ? json_report : write_report)(&groups, totals);
    free(groups.items);
    stacks_check_count();
    if (totals[FATE_LOST].blocks || bad_free_count)
        output_set_status((int)error_status->value.integer);
}

/* Silence would pass for a clean run. */
static void before_exec(BOOL followed, void *unused) {
    if (!followed && PIN_GetPid() == tool.first_pid)
        tool_warn("no leaks were sought, as the program execs; put -follow_execv before -t");
}

static void in_forked_child(THREADID thread, const CONTEXT *context, void *unused) {
    map_clear(&bad_frees_by_stack);
    bad_frees.count = bad_free_count = 0;
}

void report_add_options(void) {
    file = option_text("o", "", FILE_HELP("write the report"));
    json = option_flag("json", "write JSON");
    all = option_flag("all", "list reachable and indirectly lost blocks too");
    error_status = option_number("error_exitcode", "0", "exit status after a leak or a bad free");
}

void report_start(void) {
    if (error_status->value.integer > UINT8_MAX)
        tool_fail("-error_exitcode is %s; give a status from 0 to 255", error_status->value.text);
    out = output_open(file->value.text);
    PIN_AddForkFunction(FPOINT_AFTER_IN_CHILD, in_forked_child, NULL);
    HATPIN_AddExecFunction(before_exec, NULL);
    PIN_AddFiniFunction(on_fini, NULL);
}
