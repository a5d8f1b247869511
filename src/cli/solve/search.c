/* Best first: of all leads, the one that knows most makes its next move. Each move that a lead has
 * spent in vain sets it back a little. So the sides of a tie take turns, a false lead gives way to
 * its parent's other ideas, and nothing has to know how deep the mistake lay. */
#include "cli/solve/search.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/fail.h"
#include "cli/solve/jitter.h"
#include "cli/solve/progress.h"
#include "cli/words.h"

/* If no length stands out, the guess starts short enough for most buffers, and grows. */
enum { FIRST_LENGTH = 19 };
/* The search ends after this many runs without learning more than it knew. */
enum { RUNS_IN_VAIN = 12000 };

typedef struct {
    Lead lead;
    float merit;
    size_t move;
    int scanned; /* positions, in the last move */
} Task;

Findings findings;

static Task **tasks;
static size_t task_count;
static const Task *best_task;
static uint64_t runs_at_best;

bool search_is_solved(void) {
    return findings.verdict >= VERDICT_LIKELY;
}

static float merit_of(const Lead *lead) {
    float merit = lead->length_weight / 2;
    for (int i = 0; i < lead->guess.length; i++)
        if (lead->guess.trust[i] != TRUST_OPEN && lead->guess.trust[i] != TRUST_GIVEN &&
            !guess_has_stray_blank(&lead->guess, i))
            merit += 0.5f + lead->guess.trust[i] / 2;
    return merit;
}

static bool is_same_guess(const Guess *left, const Guess *right) {
    if (strcmp(left->text, right->text) != 0)
        return false;
    for (int i = 0; i < left->length; i++)
        if (left->trust[i] != right->trust[i])
            return false;
    return true;
}

void search_offer(const Lead *lead) {
    float merit = merit_of(lead);
    for (size_t i = 0; i < task_count; i++)
        if (tasks[i]->merit >= merit && is_same_guess(&tasks[i]->lead.guess, &lead->guess))
            return;
    Task *task = must_have(malloc(sizeof *task));
    *task = (Task){.lead = *lead, .merit = merit};
    tasks = must_have(reallocarray(tasks, task_count + 1, sizeof *tasks));
    tasks[task_count++] = task;
}

static void consider(const Lead *lead, Leniency leniency) {
    static Lead answer;
    const Run *native;
    if (search_is_solved())
        return;
    Verdict verdict = verdict_on(&lead->guess, leniency, &native);
    if (verdict <= findings.verdict)
        return;
    answer = *lead;
    findings = (Findings){&answer, verdict, native->status, text_format("%s", native->output)};
}

static void consider_trimmed_first(const Lead *lead, Leniency leniency) {
    Lead trimmed = *lead;
    trimmed.guess = guess_trimmed(&lead->guess);
    Lead without_blank = trimmed;
    int last = trimmed.guess.length - 1;
    /* To scanf a blank ends the guess, so it can pass for the last character. */
    if (!settings.length && last > 0 && trimmed.guess.text[last] == ' ' &&
        trimmed.guess.trust[last] != TRUST_GIVEN) {
        without_blank.guess = guess_resized(&trimmed.guess, last, 0);
        consider(&without_blank, leniency);
    }
    if (!settings.length)
        consider(&trimmed, leniency);
    consider(lead, leniency);
}

void search_try(const Lead *lead) {
    consider(lead, LENIENT_NEVER);
}

static void judge(const Lead *lead) {
    const Run *run = runner_run_patiently(lead->guess.text);
    /* With --success, the first guess to print it is taken, and may still end in fillers. */
    if (settings.success && strstr(run->output, settings.success))
        consider_trimmed_first(lead, LENIENT_IF_PRAISED);
    /* Where characters can be partly right, many pass for the end of the text, and would all get
     * their turn before the length does. So do those that land on a return address. */
    else if ((!lead->signature.is_telling || !WIFEXITED(run->status)) &&
             guess_found_count(&lead->guess) > 2)
        consider_trimmed_first(lead, LENIENT_NEVER);
    else
        consider(lead, LENIENT_NEVER);
}

/* Nothing more shows here, so a guess may do although not every character of it matters. */
static void settle(const Lead *lead) {
    /* If some length stood out, the program looks at more than a beginning. */
    bool may_be_all = !lead->length_weight && merit_of(lead) >= best_task->merit;
    if (guess_found_count(&lead->guess))
        consider_trimmed_first(lead, may_be_all ? LENIENT_UNLESS_BLAMED : LENIENT_IF_PRAISED);
}

static void widen(const Lead *lead, bool (*try_in)(const Lead *lead, Scope scope)) {
    for (Scope scope = 0; scope < SCOPE_COUNT; scope++)
        if (scope != lead->scope && try_in(lead, scope))
            return;
}

static void sweep_next(const Lead *lead) {
    try_next_position(lead, lead->scope);
}

static void sweep_next_widely(const Lead *lead) {
    widen(lead, try_next_position);
}

static void flood(const Lead *lead) {
    try_any_position(lead, lead->scope);
}

static void flood_widely(const Lead *lead) {
    widen(lead, try_any_position);
}

/* A setback of 1 is worth one character. */
static const struct {
    void (*make)(const Lead *lead);
    float setback;
} moves[] = {
    {judge, 0},
    {try_by_signature, 0},
    {sweep_next, 0.01f},
    {flood, 0.1f},
    {try_frontier, 0.15f},
    {try_usual_lengths, 0.2f},
    {try_onward, 0.22f},
    {sweep_next_widely, 0.25f},
    {flood_widely, 0.3f},
    {try_fillers, 0.35f},
    {settle, 0.45f},
    {try_long_lengths, 0.55f},
};
enum { MOVE_COUNT = sizeof moves / sizeof *moves };
/* Last comes the scan: a sweep of every position in turn, known ones too. */
static const float SCAN_SETBACK = 1.5f;

static float priority_of(const Task *task) {
    return task->merit - task->lead.doubt -
           (task->move < MOVE_COUNT ? moves[task->move].setback : SCAN_SETBACK);
}

/* Too dear for any lead but one that knows as much as the best. */
static bool may_scan(const Task *task) {
    return task->scanned < task->lead.guess.length && task->merit >= best_task->merit;
}

static void scan(Task *task) {
    int position = task->scanned++;
    for (Scope scope = 0; scope < SCOPE_COUNT; scope++)
        if (task->lead.guess.trust[position] == TRUST_GIVEN ||
            try_position(&task->lead, position, scope))
            return;
}

static Task *next_task(void) {
    Task *next = NULL;
    for (size_t i = 0; i < task_count; i++)
        if ((tasks[i]->move < MOVE_COUNT || may_scan(tasks[i])) &&
            (!next || priority_of(tasks[i]) > priority_of(next)))
            next = tasks[i];
    return next;
}

static void take_as_best(const Task *task) {
    best_task = task;
    runs_at_best = runner_run_count();
    if (findings.verdict == VERDICT_WRONG)
        findings.best = &task->lead;
    progress_show(&task->lead.guess);
}

static void begin(void) {
    int length = guess_least_length() + FIRST_LENGTH - 1;
    length = settings.length ? settings.length : length < MAX_LENGTH ? length : MAX_LENGTH;
    Lead lead = {.guess = guess_initial(length), .position = NO_POSITION};
    Positions open = guess_open_positions(&lead.guess);
    lead.next = open.count ? open.items[0] : NO_POSITION;
    search_offer(&lead);
    take_as_best(tasks[0]);
    jitter_survey(lead.guess.text);
    /* Most programs check the length first, and nothing else shows until it is right. */
    try_usual_lengths(&tasks[0]->lead);
}

void search_run(void) {
    begin();
    for (Task *task; !search_is_solved() && runner_run_count() - runs_at_best < RUNS_IN_VAIN &&
                     (task = next_task());) {
        if (task->merit > best_task->merit)
            take_as_best(task);
        if (task->move < MOVE_COUNT)
            moves[task->move++].make(&task->lead);
        else
            scan(task);
        runner_forget();
    }
}
