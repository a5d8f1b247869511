#include "cli/solve/runner.h"

#include <errno.h>
#include <poll.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fail.h"
#include "cli/solve/job.h"
#include "cli/solve/processes.h"
#include "cli/solve/progress.h"

enum { RUNS_TO_KEEP = 600, WATCH_MILLISECONDS = 2, MANY_CUTS = 16, HANGS_TO_SIT_OUT = 1 };

/* A run counts as hung after this much, and some multiple of the usual time. */
static const double GENEROUS_SECONDS = 0.03, TIGHT_SECONDS = 0.004;

static Job *jobs;
static struct pollfd *watched; /* the replies of each job, and then the signals */
static void (*interrupted)(int signal);

static void *known_runs; /* a tree, by guess */
static Run **all_runs;
static size_t kept_count;

static uint64_t run_count, cut_count;
static double usual_seconds, least_seconds, longest_wanted_seconds;
static int hangs_sat_out;

uint64_t runner_run_count(void) {
    return run_count;
}

void runner_close(void) {
    processes_end_all();
    for (int i = 0; i < settings.jobs; i++)
        job_close(&jobs[i]);
    progress_end_line();
}

static _Noreturn void give_up(const char *task, const char *fix) {
    int error = errno;
    runner_close();
    fail(EXIT_HATPIN_FAILED, "cannot %s: %s; %s", task, strerror(error), fix);
}

void runner_open(void (*on_interrupt)(int signal)) {
    interrupted = on_interrupt;
    jobs = must_have(calloc(settings.jobs, sizeof *jobs));
    watched = must_have(calloc(settings.jobs + 1, sizeof *watched));
    watched[settings.jobs] = (struct pollfd){.fd = processes_begin(), .events = POLLIN};
    for (int i = 0; i < settings.jobs; i++) {
        if (job_open(&jobs[i]))
            watched[i] = (struct pollfd){.fd = jobs[i].replies[0], .events = POLLIN};
        else if (errno == EMFILE || settings.input != INPUT_FILE)
            give_up("set up the jobs", "lower --jobs, or raise ulimit -n");
        else
            give_up("create the file for the guess",
                    settings.file ? "--file must name a new file in a folder that you may write to"
                                  : "set TMPDIR to a folder that you may write to");
    }
}

/* The program did not get as far as counting. What hatpin or the loader said tells why. */
static _Noreturn void report_failed_start(const char *output, int status) {
    runner_close();
    const char *ours = strstr(output, "hatpin: ");
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    if (code != EXIT_NOT_EXECUTABLE && code != EXIT_NOT_FOUND)
        code = EXIT_HATPIN_FAILED;
    if (ours) {
        ours += strlen("hatpin: ");
        fail(code, "%.*s", (int)strcspn(ours, "\n"), ours);
    }
    fail(code, "%s ended before its first instruction (%.*s); check that it runs by itself",
         settings.command[0], (int)strcspn(output, "\n"), *output ? output : "with no message");
}

static void finish(Job *job, int status, bool natively) {
    const Run *run = job->run;
    job_finish(job, status);
    if (natively)
        return;
    if (!run_count++ && !run->was_cut && !run->counts[total_slot(SCOPE_PROGRAM)] &&
        WIFEXITED(status))
        report_failed_start(run->output, status);
    cut_count += run->was_cut;
    if (!run->was_cut) {
        usual_seconds += (run->seconds - usual_seconds) / (usual_seconds ? 16 : 1);
        least_seconds = least_seconds ? MIN(least_seconds, run->seconds) : run->seconds;
    }
}

/* A run may kill its parent. The next one then gets a new server. */
static void lose_server(Job *job, int status) {
    job->server = 0;
    if (job->run && !job->process && !job->exchange->child)
        report_failed_start(job_output(job), status);
    if (job->run && !job->process)
        finish(job, status, false);
}

static void take_signals(bool natively) {
    int signal = processes_read_signals(), status;
    if (signal) {
        runner_close();
        interrupted(signal);
    }
    for (pid_t child; (child = processes_reap(&status));) {
        for (Job *job = jobs; job < jobs + settings.jobs; job++) {
            if (job->run && child == job->process)
                finish(job, status, natively);
            else if (child == job->server)
                lose_server(job, status);
        }
    }
}

static void wait_for_news(Limit limit, bool natively) {
    poll(watched, settings.jobs + 1, WATCH_MILLISECONDS);
    for (int i = 0; i < settings.jobs; i++) {
        int status;
        if (watched[i].revents && read(watched[i].fd, &status, sizeof status) == sizeof status)
            finish(&jobs[i], status, false);
        else if (jobs[i].run)
            job_watch(&jobs[i], limit);
    }
    if (watched[settings.jobs].revents)
        take_signals(natively);
    progress_tick();
}

static Job *idle_job(void) {
    for (Job *job = jobs; job < jobs + settings.jobs; job++)
        if (!job->run)
            return job;
    return NULL;
}

static bool is_running(const Run *run) {
    for (Job *job = jobs; job < jobs + settings.jobs; job++)
        if (job->run == run)
            return true;
    return false;
}

static void start(Job *job, Run *run, bool natively) {
    if (!job_start(job, run, natively))
        give_up("start a run", "lower --jobs, or raise the limits on processes and files");
}

static Limit limit_of(double seconds) {
    return (Limit){seconds, seconds};
}

/* Where wrong guesses spin as a rule, the limit is the price of each run, so it gets tight. */
static Limit usual_limit(void) {
    double generous = GENEROUS_SECONDS + 10 * usual_seconds + 2 * longest_wanted_seconds;
    double tight = TIGHT_SECONDS + 3 * least_seconds + 2 * longest_wanted_seconds;
    Limit limit = limit_of(MIN(generous, settings.timeout));
    if (cut_count > MANY_CUTS)
        limit.busy = MIN(limit.busy, tight);
    return limit;
}

/* Runs are looked at in their order, so that the number of jobs changes no answer. */
Run *batch_run_until(Batch *batch, bool (*is_wanted)(const Run *run, const void *data),
                     const void *data) {
    Run *wanted = NULL;
    for (int started = 0, seen = 0; seen < (wanted ? started : batch->count);) {
        Job *job = wanted || started == batch->count ? NULL : idle_job();
        if (seen < started && batch->runs[seen]->output) {
            Run *run = batch->runs[seen++];
            wanted = !wanted && is_wanted && is_wanted(run, data) ? run : wanted;
        } else if (job) {
            Run *run = batch->runs[started++];
            if (!run->output && !is_running(run))
                start(job, run, false);
        } else {
            wait_for_news(usual_limit(), false);
        }
    }
    return wanted;
}

void batch_run(Batch *batch) {
    batch_run_until(batch, NULL, NULL);
}

static Run *new_run(const char *guess) {
    Run *run = must_have(malloc(sizeof *run));
    snprintf(run->guess, sizeof run->guess, "%s", guess);
    run->output = NULL; /* until it has run */
    all_runs = must_have(reallocarray(all_runs, kept_count + 1, sizeof *all_runs));
    return all_runs[kept_count++] = run;
}

/* A run begins with its guess, so both serve as keys. */
static int compare_guesses(const void *left, const void *right) {
    return strcmp(left, right);
}

static Run *known_run(const char *guess) {
    Run **node = tfind(guess, &known_runs, compare_guesses);
    return node ? *node : *(Run **)must_have(tsearch(new_run(guess), &known_runs, compare_guesses));
}

static Run *append(Batch *batch, Run *run) {
    ENGINE_CHECK(batch->count < MAX_BATCH, "a batch is full");
    return batch->runs[batch->count++] = run;
}

Run *batch_add(Batch *batch, const char *guess) {
    return append(batch, known_run(guess));
}

Run *batch_add_anew(Batch *batch, const char *guess) {
    return append(batch, new_run(guess));
}

static Run *run_alone(Run *run, Limit limit, bool natively) {
    start(jobs, run, natively);
    while (jobs->run)
        wait_for_news(limit, natively);
    return run;
}

Run *runner_run_patiently(const char *guess) {
    Run *run = known_run(guess);
    bool is_patient = hangs_sat_out < HANGS_TO_SIT_OUT;
    if (run->output && !(run->was_cut && is_patient))
        return run;
    bool was_cut_before = run->output;
    run_alone(run, is_patient ? limit_of(settings.timeout) : usual_limit(), false);
    hangs_sat_out += run->was_cut;
    if (was_cut_before && !run->was_cut && run->seconds > longest_wanted_seconds)
        longest_wanted_seconds = run->seconds;
    return run;
}

Run *runner_run_natively(const char *guess, double limit) {
    return run_alone(new_run(guess), limit_of(limit), true);
}

static void leave_alone(void *run) {
    (void)run;
}

void runner_forget(void) {
    if (kept_count < RUNS_TO_KEEP)
        return;
    tdestroy(known_runs, leave_alone);
    known_runs = NULL;
    while (kept_count) {
        free(all_runs[--kept_count]->output);
        free(all_runs[kept_count]);
    }
}
