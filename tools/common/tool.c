#include "common/tool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/text.h"

/* A followed exec hands the first process and its folder on in this option, as PID:FOLDER. */
#define ORIGIN_OPTION "origin"

Tool tool;
static LIST_OF(const char *) words_for_exec;
static LIST_OF(const HATPIN_KNOB *) numbers;

static const HATPIN_KNOB *option(KNOB_MODE mode, HATPIN_KNOB_TYPE type, const char *name,
                                 const char *initial, const char *help) {
    return HATPIN_AddKnob(mode, type, "pintool", name, initial, help);
}

const HATPIN_KNOB *option_flag(const char *name, const char *help) {
    return option(KNOB_MODE_OVERWRITE, HATPIN_KNOB_FLAG, name, "", help);
}

const HATPIN_KNOB *option_number(const char *name, const char *initial, const char *help) {
    return *LIST_ADD(&numbers) =
               option(KNOB_MODE_WRITEONCE, HATPIN_KNOB_INT64, name, initial, help);
}

const HATPIN_KNOB *option_text(const char *name, const char *initial, const char *help) {
    return option(KNOB_MODE_WRITEONCE, HATPIN_KNOB_TEXT, name, initial, help);
}

const HATPIN_KNOB *option_list(const char *name, const char *help) {
    return option(KNOB_MODE_APPEND, HATPIN_KNOB_TEXT, name, "", help);
}

static _Noreturn void print_help(const char *about) {
    HATPIN_EnableKnobFamily("hatpin", false);
    printf("Usage: hatpin -t %s [OPTIONS] -- PROGRAM [ARGS]\n\n%s\n\n%s", tool.name, about,
           HATPIN_KnobSummary());
    exit(0);
}

static BOOL follow_exec(CHILD_PROCESS child, void *unused) {
    CHILD_PROCESS_SetPinCommandLine(child, (INT)words_for_exec.count, words_for_exec.items);
    return true;
}

static void note_detach(void *unused) {
    tool.is_detached = true;
}

static void find_origin(const HATPIN_KNOB *origin) {
    const char *colon = strchr(origin->value.text, ':');
    if (colon) {
        tool.first_pid = (int)strtol(origin->value.text, NULL, 10);
        tool.folder = colon + 1;
        return;
    }
    const char *folder = getcwd(NULL, 0);
    tool.first_pid = PIN_GetPid();
    tool.folder = folder ? folder : ".";
    *LIST_ADD(&words_for_exec) = "-" ORIGIN_OPTION;
    *LIST_ADD(&words_for_exec) = format_text("%d:%s", tool.first_pid, tool.folder);
}

void tool_start_as(const char *name, const char *about, int argc, char **argv) {
    tool.name = name;
    HATPIN_ServeBothWordSizes();
    const HATPIN_KNOB *origin =
        HATPIN_AddKnob(KNOB_MODE_WRITEONCE, HATPIN_KNOB_TEXT, "hatpin", ORIGIN_OPTION, "", "");
    if (PIN_Init(argc, argv)) {
        if (HATPIN_FindKnob("help", true)->count || HATPIN_FindKnob("h", true)->count)
            print_help(about);
        exit(EXIT_HATPIN_FAILED);
    }
    for (size_t i = 0; i < numbers.count; i++)
        if (numbers.items[i]->value.integer < 0)
            tool_fail("-%s cannot be negative; see -help", numbers.items[i]->name);
    *LIST_ADD(&words_for_exec) = PIN_VmFullPath();
    char **word = argv + 1;
    for (; *word && strcmp(*word, "--") != 0; word++)
        *LIST_ADD(&words_for_exec) = *word;
    tool.command = *word ? word + 1 : word;
    find_origin(origin);
    PIN_AddDetachFunction(note_detach, NULL);
    PIN_AddFollowChildProcessFunction(follow_exec, NULL);
}

static void (*pending_report)(void);
static bool is_handing_over; /* to the tool in the next program */

static void report_once(INT32 status, void *unused) {
    void (*report)(void) = pending_report;
    pending_report = NULL;
    if (report)
        report();
}

/* A child that was forked only to exec has nothing worth a report. */
static void report_before_exec(BOOL followed, void *unused) {
    if (PIN_GetPid() != tool.first_pid || !pending_report)
        return;
    is_handing_over = followed;
    report_once(0, NULL);
    if (!followed)
        tool_warn("the report ends at an exec; put -follow_execv before -t to go on after it");
}

bool tool_may_advise(void) {
    return PIN_GetPid() == tool.first_pid && !is_handing_over;
}

void tool_on_end(void (*report)(void)) {
    pending_report = report;
    PIN_AddFiniFunction(report_once, NULL);
    HATPIN_AddExecFunction(report_before_exec, NULL);
}

static void *present(void *memory) {
    if (!memory) {
        fprintf(stderr, "hatpin: %s is out of memory; raise the limit, or run less\n", tool.name);
        PIN_ExitProcess(EXIT_HATPIN_FAILED);
    }
    return memory;
}

static char *format_list(const char *format, va_list arguments) {
    char *text;
    return present(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

/* Takes the text, and writes it in one piece. */
static void say(char *text) {
    char *line = NULL;
    size_t size;
    FILE *out = present(open_memstream(&line, &size));
    fprintf(out, "hatpin: %s: ", tool.name);
    write_text(out, text);
    fputc('\n', out);
    fclose(out);
    fputs(line, stderr);
    free(line);
    free(text);
}

void tool_warn(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format_list(format, arguments));
    va_end(arguments);
}

void tool_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format_list(format, arguments));
    va_end(arguments);
    PIN_ExitProcess(EXIT_HATPIN_FAILED);
}

char *format_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

void *allocate(size_t count, size_t size) {
    return present(calloc(count ? count : 1, size));
}

void *list_with_room(void *items, size_t count, size_t *capacity, size_t item_size) {
    if (count == *capacity) {
        *capacity = count ? 2 * count : 8;
        items = present(reallocarray(items, *capacity, item_size));
    }
    memset((char *)items + count * item_size, 0, item_size);
    return items;
}
