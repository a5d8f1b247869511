#include "cli/attach/command.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/options.h"
#include "cli/attach/attach.h"

typedef struct {
    const char *process, *duration;
    bool is_forced;
    Words rest; /* what a launch would have before its "--" */
} AttachRequest;

/* After -t, words with one dash are the tool's. */
static bool spells(const char *word, const char *name, bool follows_tool) {
    return option_is(word, name) && (!follows_tool || word[1] == '-');
}

static const char *value_after(char **at, const char *placeholder) {
    if (!at[1])
        fail(EXIT_HATPIN_FAILED, "%s needs a value; write %s %s", *at, *at, placeholder);
    return at[1];
}

static AttachRequest read_request(char **words) {
    AttachRequest request = {0};
    bool follows_tool = false;
    for (char **at = words; *at && strcmp(*at, "--") != 0; at++) {
        if (spells(*at, "pid", follows_tool))
            request.process = value_after(at++, "N");
        else if (spells(*at, "for", follows_tool))
            request.duration = value_after(at++, "SECONDS");
        else if (spells(*at, "force", follows_tool))
            request.is_forced = true;
        else
            words_add(&request.rest, *at);
        follows_tool |= option_is(*at, "t");
    }
    return request;
}

static bool names_program(char **words) {
    for (; *words; words++)
        if (!strcmp(*words, "--"))
            return words[1];
    return false;
}

static int process_id(const char *text) {
    char *end;
    long id = strtol(text, &end, 10);
    if (*end || id <= 0 || id > INT_MAX)
        fail(EXIT_HATPIN_FAILED, "'%s' is not a process id; give a number that ps shows", text);
    return (int)id;
}

static double seconds(const char *text) {
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !(value >= 0))
        fail(EXIT_HATPIN_FAILED, "--for cannot take '%s'; give it seconds, such as 5 or 0.2", text);
    return value;
}

static void note_interruption(int number) {
    user_interrupted = number;
}

/* To die or stop halfway would leave the process without its registers. */
static void catch_interruptions(void) {
    static const int ending[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    static const int harmless[] = {SIGPIPE, SIGTSTP, SIGTTOU};
    for (size_t i = 0; i < COUNT_OF(ending); i++)
        sigaction(ending[i], &(struct sigaction){.sa_handler = note_interruption}, NULL);
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        signal(harmless[i], SIG_IGN);
}

/* The tool must not be handed whatever file takes the number of a closed stream. */
static void fill_closed_streams(void) {
    int descriptor;
    do
        descriptor = open("/dev/null", O_RDWR);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    close(descriptor);
}

static void wait_while_running(Target *target, const Engine *engine, double duration) {
    const double longest_nap = 0.05;
    double end = clock_seconds() + duration;
    for (double left; (left = end - clock_seconds()) > 0 && !user_interrupted &&
                      engine_state(target, engine) == ENGINE_RUNNING;)
        nap(MIN(left, longest_nap));
    user_interrupted = 0;
}

bool attach_command(char **words) {
    if (names_program(words))
        return false;
    AttachRequest request = read_request(words);
    if (!request.process && (request.duration || request.is_forced))
        fail(EXIT_HATPIN_FAILED, "%s is for a running process; name one with --pid N",
             request.duration ? "--for" : "--force");
    if (!request.process)
        return false;
    double duration = request.duration ? seconds(request.duration) : 0;
    fill_closed_streams();
    Target target = target_open(process_id(request.process));

    /* Engine and tool get the command line that would have launched the program. */
    words_add(&request.rest, "--");
    target_add_arguments(&target, &request.rest);
    options_parse((int)request.rest.count, request.rest.items);
    if (options.pause_seconds)
        fail(EXIT_HATPIN_FAILED, "-pause_tool is for a launch; attach first, then start gdb");
    EngineCommand command = engine_command(options.words[options.program_word], target.word_size);

    catch_interruptions();
    Engine engine = attach(&target, &command, request.is_forced);
    if (request.duration) {
        wait_while_running(&target, &engine, duration);
        exit(detach(&target, &engine));
    }
    return true;
}

void detach_command(char **words) {
    if (!words[0] || words[1])
        fail(EXIT_HATPIN_FAILED, "detach takes one process id; write hatpin detach N");
    Target target = target_open(process_id(words[0]));
    Engine engine = engine_find(&target);
    if (!engine.control)
        fail(EXIT_HATPIN_FAILED, "process %d does not run under hatpin; there is nothing to detach",
             target.id);
    catch_interruptions();
    exit(detach(&target, &engine));
}
