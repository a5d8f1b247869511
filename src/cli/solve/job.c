#include "cli/solve/job.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fail.h"
#include "cli/paths.h"
#include "cli/solve/processes.h"
#include "cli/words.h"

enum { OUTPUT_BYTES = 1 << 20 };

static const double SECONDS_TO_DIE = 0.25;

/* By such a name the tool opens our descriptors, so that the program inherits none. */
static char *path_of_descriptor(int descriptor) {
    return text_format("/proc/%d/fd/%d", getpid(), descriptor);
}

static bool create_guess_file(Job *job) {
    const char *folder = text_from_environment("TMPDIR");
    char *name = settings.file ? text_format("%s", settings.file)
                               : text_format("%s/hatpin-guess-XXXXXX", folder ? folder : "/tmp");
    int file = settings.file ? open(name, O_WRONLY | O_CREAT | O_EXCL, 0600) : mkstemp(name);
    if (file < 0) {
        free(name);
        return false;
    }
    close(file);
    job->file = name;
    return true;
}

bool job_open(Job *job) {
    job->input = memfd_create("input", MFD_CLOEXEC);
    job->output = memfd_create("output", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    job->shared = memfd_create("counts", MFD_CLOEXEC);
    /* The seal keeps a run that prints for ever from filling the memory. */
    if (job->shared < 0 || ftruncate(job->shared, sizeof(Exchange)) ||
        ftruncate(job->output, OUTPUT_BYTES) || fcntl(job->output, F_ADD_SEALS, F_SEAL_GROW) ||
        pipe2(job->requests, O_CLOEXEC) || pipe2(job->replies, O_CLOEXEC))
        return false;
    job->exchange =
        mmap(NULL, sizeof(Exchange), PROT_READ | PROT_WRITE, MAP_SHARED, job->shared, 0);
    return job->exchange != MAP_FAILED && (settings.input != INPUT_FILE || create_guess_file(job));
}

static char *replaced(const char *text, const char *old, const char *new) {
    char *result = NULL;
    size_t size;
    FILE *out = must_have(open_memstream(&result, &size));
    for (const char *at; (at = strstr(text, old)); text = at + strlen(old))
        fprintf(out, "%.*s%s", (int)(at - text), text, new);
    fputs(text, out);
    fclose(out);
    return must_have(result);
}

static char *argument_for(const Job *job, int index, const char *guess) {
    return replaced(settings.command[index], PLACEHOLDER, job->file ? job->file : guess);
}

static pid_t start_program(const Job *job, const char *guess, bool natively) {
    Words words = {0};
    char *tool = path_in_installation("lib/hatpin/solve.so");
    char *shared = path_of_descriptor(job->shared);
    char *counted[] = {"hatpin", "-follow_execv",     "-t", tool, "-exchange", shared,
                       "--",     settings.command[0], NULL};
    words_add_all(&words, natively ? settings.native_start.items : counted);
    size_t first_argument = words.count;
    for (int i = 1; settings.command[i]; i++)
        words_add(&words, argument_for(job, i, guess));
    pid_t process = process_start(natively ? settings.native_file : path_of_launcher(), words.items,
                                  job->input, job->output);
    for (size_t i = first_argument; i < words.count; i++)
        free(words.items[i]);
    free(words.items);
    free(shared);
    free(tool);
    return process;
}

static bool start_server(Job *job) {
    Exchange *exchange = job->exchange;
    exchange->wants_server = true;
    snprintf(exchange->request_pipe, sizeof exchange->request_pipe, "/proc/%d/fd/%d", getpid(),
             job->requests[0]);
    snprintf(exchange->reply_pipe, sizeof exchange->reply_pipe, "/proc/%d/fd/%d", getpid(),
             job->replies[1]);
    /* A child writes its guess over the server's, which must leave room. */
    char longest[MAX_LENGTH + 1] = {0};
    job->server = start_program(job, memset(longest, '?', MAX_LENGTH), false);
    return job->server > 0;
}

static bool ask_server(Job *job, const char *guess) {
    Exchange *exchange = job->exchange;
    exchange->child = exchange->argument_count = 0;
    for (int i = 1; settings.input == INPUT_ARGUMENT && settings.command[i]; i++) {
        if (strstr(settings.command[i], PLACEHOLDER)) {
            char *text = argument_for(job, i, guess);
            exchange->arguments[exchange->argument_count].index = i;
            strcpy(exchange->arguments[exchange->argument_count++].text, text);
            free(text);
        }
    }
    return (job->server || start_server(job)) && write(job->requests[1], "", 1) == 1;
}

static bool overwrite(int file, const char *text, size_t size) {
    return pwrite(file, text, size, 0) == (ssize_t)size && !ftruncate(file, (off_t)size);
}

static bool deliver(const Job *job, const char *guess) {
    char line[MAX_LENGTH + 2];
    if (settings.input == INPUT_STDIN)
        return overwrite(job->input, line, snprintf(line, sizeof line, "%s\n", guess)) &&
               !lseek(job->input, 0, SEEK_SET);
    if (settings.input == INPUT_ARGUMENT)
        return true;
    int file = open(job->file, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    bool is_written = file >= 0 && overwrite(file, guess, strlen(guess));
    close(file);
    return is_written;
}

bool job_start(Job *job, Run *run, bool natively) {
    job->run = run;
    job->process = 0;
    job->cut_time = 0;
    job->start = seconds_now();
    memset(job->exchange->counts, 0, sizeof job->exchange->counts);
    if (!deliver(job, run->guess) || lseek(job->output, 0, SEEK_SET))
        return false;
    if (!natively && !settings.fresh)
        return ask_server(job, run->guess);
    job->process = start_program(job, run->guess, natively);
    return job->process > 0;
}

static pid_t running_process(const Job *job) {
    return job->process ? job->process : __atomic_load_n(&job->exchange->child, __ATOMIC_RELAXED);
}

/* A busy machine must not make a run look hung. */
static bool is_overdue(pid_t process, double elapsed, Limit limit) {
    return (elapsed > limit.busy && process_seconds(process) > limit.busy) ||
           (elapsed > limit.idle && process_is_idle(process));
}

void job_watch(Job *job, Limit limit) {
    pid_t process = running_process(job);
    double now = seconds_now();
    if (process <= 0)
        return;
    if (job->cut_time) {
        Limit grace = {limit.busy + SECONDS_TO_DIE, SECONDS_TO_DIE};
        if (is_overdue(process, now - job->cut_time, grace))
            kill(process, SIGKILL);
    } else if (is_overdue(process, now - job->start, limit)) {
        job->cut_time = now;
        kill(-process, CUT_SIGNAL);
    }
}

char *job_output(const Job *job) {
    off_t size = lseek(job->output, 0, SEEK_CUR);
    size = size < 0 ? 0 : size < OUTPUT_BYTES ? size : OUTPUT_BYTES;
    char *text = must_have(calloc(size + 1, 1));
    size = pread(job->output, text, size, 0);
    for (off_t i = 0; i < size; i++)
        text[i] = text[i] ? text[i] : ' ';
    if (!job->file || settings.file)
        return text;
    /* Each job's file has another name, which must not look like another verdict. */
    char *general = replaced(text, job->file, PLACEHOLDER);
    free(text);
    return general;
}

void job_finish(Job *job, int status) {
    Run *run = job->run;
    pid_t process = running_process(job);
    if (process > 0)
        kill(-process, SIGKILL); /* what the run started and left behind */
    run->was_cut = job->cut_time > 0;
    run->status = run->was_cut ? CUT_SIGNAL : status & ~WCOREFLAG;
    run->seconds = seconds_now() - job->start;
    free(run->output);
    run->output = job_output(job);
    memcpy(run->counts, job->exchange->counts, sizeof run->counts);
    for (Scope scope = 0; scope < SCOPE_COUNT; scope++) {
        uint32_t *counts = &run->counts[total_slot(scope)], total = 0;
        for (int slot = 1; slot < SLOTS_PER_SCOPE; slot++)
            total += counts[slot];
        counts[0] = total;
    }
    job->run = NULL;
}

void job_close(Job *job) {
    if (job->file)
        unlink(job->file);
}
