#include "cli/solve/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/solve/processes.h"
#include "common/text.h"

enum { BAR_WIDTH = 36, MAX_ROWS = 12, LABELS_SHOWN = 12, SPEED_COLUMNS = 36 };
static const double REDRAW_SECONDS = 0.1;

static double start, last_drawn;
static bool is_terminal, line_is_open;
static const Guess *shown;

void progress_begin(void) {
    start = seconds_now();
    is_terminal = isatty(STDERR_FILENO);
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
}

double progress_seconds(void) {
    return seconds_now() - start;
}

void progress_end_line(void) {
    if (line_is_open)
        fputs("\r\33[K", stderr);
    fflush(stderr);
    line_is_open = false;
}

static void draw_line(void) {
    GuessText known = guess_marked(shown, OPEN_MARK);
    uint64_t runs = runner_run_count();
    /* A line that wraps could not be drawn over. */
    struct winsize size = {0};
    if (is_terminal && !ioctl(STDERR_FILENO, TIOCGWINSZ, &size) && size.ws_col > SPEED_COLUMNS &&
        size.ws_col - SPEED_COLUMNS < shown->length)
        known.text[size.ws_col - SPEED_COLUMNS] = 0;
    fputs(is_terminal ? "\r" : "", stderr);
    write_text(stderr, known.text);
    fprintf(stderr, "  %s runs, %s runs/s%s", grouped(runs).text,
            grouped((uint64_t)((double)runs / progress_seconds() + 0.5)).text,
            is_terminal ? "\33[K" : "\n");
    fflush(stderr);
    line_is_open = is_terminal;
    last_drawn = seconds_now();
}

void progress_show(const Guess *guess) {
    shown = guess;
    if (runner_run_count())
        draw_line();
}

void progress_tick(void) {
    if (is_terminal && shown && seconds_now() - last_drawn > REDRAW_SECONDS)
        draw_line();
}

/* Runs with the same count share a row. */
typedef struct {
    uint32_t count;
    int size;
    bool is_found;
} Row;

static int compare_rows(const void *left, const void *right) {
    const Row *a = left, *b = right;
    return (a->count < b->count) - (a->count > b->count);
}

static int gather_rows(const Batch *batch, int slot, const Run *found, Row *rows) {
    int row_count = 0;
    for (int i = 0; i < batch->count; i++) {
        Row *row = rows;
        while (row < rows + row_count && row->count != batch->runs[i]->counts[slot])
            row++;
        if (row == rows + row_count)
            rows[row_count++] = (Row){.count = batch->runs[i]->counts[slot]};
        row->size++;
        row->is_found |= batch->runs[i] == found;
    }
    qsort(rows, row_count, sizeof *rows, compare_rows);
    return row_count;
}

/* The character at the position, or for a negative one, the length. */
static void draw_labels(const Batch *batch, int slot, Row row, int position) {
    for (int i = 0, labels = 0; i < batch->count && labels < LABELS_SHOWN; i++) {
        const Run *run = batch->runs[i];
        if (run->counts[slot] != row.count)
            continue;
        labels++;
        fputc(' ', stderr);
        if (position < 0)
            fprintf(stderr, "%zu", strlen(run->guess));
        else if (run->guess[position] == ' ')
            fputs("' '", stderr);
        else
            write_text(stderr, (char[]){run->guess[position], 0});
    }
    if (row.size > LABELS_SHOWN)
        fprintf(stderr, " and %d more", row.size - LABELS_SHOWN);
    fputs(row.is_found ? "  <--\n" : "\n", stderr);
}

/* The bars begin at the least count, or a few instructions in thousands would not show. */
static void draw_bars(const Batch *batch, int position, Scope scope, const Outliers *found) {
    static const char *const units[SCOPE_COUNT] = {
        "instructions in the program", "instructions in libraries", "bytes matched in comparisons"};
    int slot = found->count ? found->items[0].evidence[0].slot : total_slot(scope);
    fprintf(stderr, ": %s%s%s\n", units[scope], slot == total_slot(scope) ? "" : ", at one place",
            found->count ? "" : ", no outlier");
    Row rows[MAX_BATCH];
    int count =
        gather_rows(batch, slot, found->count ? batch->runs[found->items[0].index] : NULL, rows);
    for (int i = 0; i < count; i++) {
        if (i >= MAX_ROWS / 2 && i < count - MAX_ROWS / 2 && !rows[i].is_found) {
            fputs(i == MAX_ROWS / 2 ? "         ...\n" : "", stderr);
            continue;
        }
        uint64_t least = rows[count - 1].count, range = rows[0].count - least;
        uint64_t width = range ? 1 + (rows[i].count - least) * (BAR_WIDTH - 1) / range : 1;
        fprintf(stderr, "%12s ", grouped(rows[i].count).text);
        for (uint64_t column = 0; column < BAR_WIDTH; column++)
            fputs(column < width ? "\u2588" : " ", stderr);
        draw_labels(batch, slot, rows[i], position);
    }
}

void progress_draw_sweep(const Batch *batch, int position, Scope scope, const Outliers *found) {
    if (!settings.verbose)
        return;
    progress_end_line();
    fprintf(stderr, "position %d", position + 1);
    draw_bars(batch, position, scope, found);
}

void progress_draw_lengths(const Batch *batch, Scope scope, const Outliers *found) {
    if (!settings.verbose || !found->count)
        return;
    progress_end_line();
    fputs("length", stderr);
    draw_bars(batch, -1, scope, found);
}
