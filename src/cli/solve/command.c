#include "cli/solve/command.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fail.h"
#include "cli/solve/progress.h"
#include "cli/solve/search.h"
#include "common/text.h"

enum { JSON_VERSION = 1, EXIT_UNSOLVED = 1, OUTPUT_SHOWN = 200 };

static const char *const scope_names[SCOPE_COUNT] = {"program", "libraries", "comparisons"};

/* A flag's form, such as its closing brace, is often checked out of turn. */
static const char *order_of(const Lead *lead) {
    int steps = 0, forward = 0, backward = 0;
    for (; lead->parent && lead->parent->position != NO_POSITION; lead = lead->parent) {
        int stride = lead->position - lead->parent->position;
        steps += stride != 0;
        forward += stride == 1;
        backward += stride == -1;
    }
    return 3 * forward >= 2 * steps    ? "forward"
           : 3 * backward >= 2 * steps ? "backward"
                                       : "shuffled";
}

/* The last character often shows in the program, whichever scope showed the others. */
static Scope usual_scope(const Lead *lead) {
    int steps[SCOPE_COUNT] = {0};
    Scope usual = SCOPE_PROGRAM;
    for (; lead->position != NO_POSITION; lead = lead->parent)
        if (++steps[lead->scope] > steps[usual])
            usual = lead->scope;
    return usual;
}

static const char *work_of(const Lead *lead) {
    return lead->work >= 0 ? "more" : "less";
}

static double runs_per_second(void) {
    return (double)runner_run_count() / progress_seconds();
}

static void print_member(const char *key, const char *text) {
    printf(",\"%s\":", key);
    write_json_string(stdout, text);
}

static void print_json(bool is_solved) {
    const Lead *lead = findings.best;
    bool knows = guess_found_count(&lead->guess) > 0;
    printf("{\"version\":%d,\"solved\":%s", JSON_VERSION, is_solved ? "true" : "false");
    print_member("answer", is_solved ? lead->guess.text : NULL);
    print_member("known", is_solved ? lead->guess.text
                          : knows   ? guess_marked(&lead->guess, OPEN_MARK).text
                                    : NULL);
    print_member("order", knows ? order_of(lead) : NULL);
    print_member("work", knows ? work_of(lead) : NULL);
    print_member("counted", knows ? scope_names[usual_scope(lead)] : NULL);
    print_member("output", is_solved ? findings.output : NULL);
    printf(",\"runs\":%" PRIu64 ",\"seconds\":%.3f,\"runs_per_second\":%.1f}\n", runner_run_count(),
           progress_seconds(), runs_per_second());
}

static void print_native_run(void) {
    size_t size = strlen(findings.output), skipped = size > OUTPUT_SHOWN ? size - OUTPUT_SHOWN : 0;
    if (WIFEXITED(findings.status))
        fprintf(stderr, "natively: status %d", WEXITSTATUS(findings.status));
    else
        fputs("natively: does not exit", stderr);
    fputs(skipped ? ", output ..." : ", output ", stderr);
    write_quoted(stderr, findings.output + skipped, size - skipped);
    fputc('\n', stderr);
}

static void print_answer(void) {
    const Lead *lead = findings.best;
    fprintf(stderr, "solved in %.2f s: %s runs, %s runs/s\n", progress_seconds(),
            grouped(runner_run_count()).text, grouped((uint64_t)(runs_per_second() + 0.5)).text);
    if (guess_found_count(&lead->guess))
        fprintf(stderr, "%d characters, %s order, %s work for a right one, seen in the %s\n",
                lead->guess.length, order_of(lead), work_of(lead), scope_names[usual_scope(lead)]);
    print_native_run();
    if (findings.verdict == VERDICT_LIKELY)
        warn_user("the program takes other answers too");
    else if (findings.verdict == VERDICT_DOUBTFUL)
        warn_user("this may be a decoy; if it is, name the message with --failure");
    if (settings.json) {
        print_json(true);
    } else if (isatty(STDOUT_FILENO)) {
        write_text(stdout, lead->guess.text);
        putchar('\n');
    } else {
        puts(lead->guess.text);
    }
}

static void print_failure(void) {
    const Guess *guess = &findings.best->guess;
    if (guess_found_count(guess))
        warn_user("no answer: the counts show no signal beyond %s, which is not confirmed; if the "
                  "program takes it, name its message with --success",
                  guess_marked(guess, OPEN_MARK).text);
    else
        warn_user("no answer: the counts show no signal in %s runs, as with a constant-time check "
                  "or a hash; make sure that the program reads the guess from %s",
                  grouped(runner_run_count()).text,
                  settings.input == INPUT_STDIN      ? "standard input, or write {} as an argument"
                  : settings.input == INPUT_ARGUMENT ? "that argument"
                                                     : "that file");
    if (settings.json)
        print_json(false);
}

static void on_interrupt(int number) {
    const Guess *guess = &findings.best->guess;
    warn_user("interrupted; known so far: %s",
              guess_found_count(guess) ? guess_marked(guess, OPEN_MARK).text : "nothing");
    if (settings.json)
        print_json(false);
    fflush(stdout);
    sigset_t none;
    sigemptyset(&none);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_SETMASK, &none, NULL);
    _exit(128 + number);
}

int solve_command(char **words) {
    settings_parse(words);
    progress_begin();
    runner_open(on_interrupt);
    search_run();
    runner_close();
    if (findings.verdict == VERDICT_WRONG) {
        print_failure();
        return EXIT_UNSOLVED;
    }
    print_answer();
    return 0;
}
