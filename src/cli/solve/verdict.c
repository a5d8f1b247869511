/* A guess is right if changing any one character changes how the program ends. Each change is made
 * in two ways, and only what those two agree on is evidence. That sets aside an echo of the guess,
 * a checksum of it, a process id and the time. */
#include "cli/solve/verdict.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "cli/solve/jitter.h"
#include "cli/solve/runner.h"

/* Native runs sleep where counted ones do not. */
static const double NATIVE_SECONDS = 15;

static const char blanks[] = " \t\r\n";

typedef struct {
    const Run *first, *second;
} Misses;

typedef struct {
    const char *start;
    size_t size;
} Word;

static Word next_word(Word word) {
    const char *start = word.start + word.size;
    start += strspn(start, blanks);
    return (Word){start, strcspn(start, blanks)};
}

static bool is_same_word(Word left, Word right) {
    return left.size == right.size && !memcmp(left.start, right.start, left.size);
}

/* Where the output first departs from both misses, or null. */
static const char *departure(const Run *run, Misses misses) {
    Word own = {run->output, 0}, first = {misses.first->output, 0};
    Word second = {misses.second->output, 0};
    do {
        own = next_word(own);
        first = next_word(first);
        second = next_word(second);
        if (is_same_word(first, second) && !is_same_word(own, first))
            return own.start;
    } while (own.size || first.size || second.size);
    return NULL;
}

static bool ends_differently(const Run *run, Misses misses) {
    return misses.first->status == misses.second->status && run->status != misses.first->status;
}

static bool says(const Run *run, const char *text) {
    return text && strstr(run->output, text);
}

static bool is_as_the_user_said(const Run *run, Misses misses) {
    return (says(run, settings.success) && !says(misses.first, settings.success)) ||
           (!says(run, settings.failure) && says(misses.first, settings.failure));
}

static bool stands_apart(const Run *run, Misses misses) {
    /* A miss that alone crashes or hangs tells nothing about how wrong guesses end. */
    if (WIFEXITED(misses.first->status) != WIFEXITED(misses.second->status))
        misses.first = misses.second =
            WIFEXITED(misses.first->status) ? misses.first : misses.second;
    /* Where a run was cut, the length of its output is chance, so only its first half counts. */
    const char *own = departure(run, misses);
    size_t first = strlen(misses.first->output), second = strlen(misses.second->output);
    bool all_were_cut = run->was_cut && misses.first->was_cut && misses.second->was_cut;
    if (own && all_were_cut && first != second &&
        own - run->output + strcspn(own, blanks) >=
            MIN(MIN(first, second), strlen(run->output)) / 2)
        own = NULL;
    return is_as_the_user_said(run, misses) || ends_differently(run, misses) || own;
}

/* After a blank, say, or the end of a colour such as ESC[31m. */
static bool begins_word(const char *text, const char *at) {
    return at == text || !isalpha((unsigned char)at[-1]) ||
           (at[-1] == 'm' && at - 1 > text && isdigit((unsigned char)at[-2]));
}

static bool has_word(const char *text, const char *const *beginnings) {
    for (; *beginnings; beginnings++)
        for (const char *at = text; (at = strcasestr(at, *beginnings)); at++)
            if (begins_word(text, at))
                return true;
    return false;
}

/* From the line at which it departs, so that a prompt does not count. */
static const char *own_lines(const Run *run, Misses misses) {
    const char *start = departure(run, misses);
    while (start && start > run->output && start[-1] != '\n')
        start--;
    return start ? start : "";
}

/* Words only choose between guesses that the program is known to treat differently. */
static bool praises(const Run *run, Misses misses) {
    static const char *const words[] = {
        "correct", "congrat", "success", "granted", "welcome", "good",   "right", "well done",
        "win",     "yes",     "accept",  "nice",    "valid",   "unlock", "ok",    NULL};
    if (settings.success || settings.failure)
        return is_as_the_user_said(run, misses);
    return (!run->status && ends_differently(run, misses)) ||
           has_word(own_lines(run, misses), words);
}

static bool complains(const Run *run, Misses misses) {
    static const char *const words[] = {
        "wrong",     "incorrect", "invalid", "nope", "denied", "fail",   "bad",
        "try again", "sorry",     "error",   "not ", "no!",    "no.",    "no\n",
        "harder",    "almost",    "short",   "long", "length", "format", NULL};
    if (settings.success || settings.failure)
        return false;
    /* Some programs return true for the right answer, and say nothing else. */
    bool fails =
        run->status && !misses.first->status && departure(run, misses) && !praises(run, misses);
    bool breaks_down = !WIFEXITED(run->status) && run->status != misses.first->status;
    return breaks_down || fails || has_word(own_lines(run, misses), words);
}

static int kind_of(int character) {
    return !!isalnum(character) + !!isxdigit(character);
}

/* Two characters that are as like this one as can be, so as to pass the same tests of form. */
static void choose_neighbours(char character, char neighbours[2]) {
    int found = 0;
    for (int distance = 1; distance < 256 && found < 2; distance++) {
        for (int sign = 1; sign >= -1 && found < 2; sign -= 2) {
            int other = (unsigned char)character + sign * distance;
            if (other > ' ' && other < 256 && strchr(settings.charset, other) &&
                kind_of(other) == kind_of((unsigned char)character) &&
                tolower(other) != tolower((unsigned char)character))
                neighbours[found++] = (char)other;
        }
    }
    for (const char *spare = "xyz"; found < 2; spare++)
        if (*spare != tolower((unsigned char)character) && (!found || *spare != neighbours[0]))
            neighbours[found++] = *spare;
}

typedef struct {
    GuessText first, second;
} MissTexts;

/* The position behind the last one makes the guess longer. */
static MissTexts miss_texts(const Guess *guess, int position) {
    char neighbours[2];
    choose_neighbours(position < guess->length ? guess->text[position] : guess->filler, neighbours);
    return (MissTexts){guess_with(guess, position, neighbours[0]),
                       guess_with(guess, position, neighbours[1])};
}

static Misses misses_at(const Guess *guess, int position) {
    Batch batch = {0};
    MissTexts texts = miss_texts(guess, position);
    Misses misses = {batch_add(&batch, texts.first.text), batch_add(&batch, texts.second.text)};
    batch_run(&batch);
    return misses;
}

/* The guess runs between its misses, so a clock in the output cannot set it apart from both. */
static const Run *confirm(const Guess *guess, int position, const Run *counted, Misses misses) {
    MissTexts texts = miss_texts(guess, position);
    double limit = NATIVE_SECONDS + settings.timeout;
    double short_limit = settings.timeout / 4;
    misses.first =
        runner_run_natively(texts.first.text, never_ends(misses.first) ? short_limit : limit);
    const Run *run =
        runner_run_natively(guess->text, never_ends(counted) ? settings.timeout : limit);
    misses.second =
        runner_run_natively(texts.second.text, never_ends(misses.second) ? short_limit : limit);
    bool fits = (!settings.success || says(run, settings.success)) && !says(run, settings.failure);
    return fits && stands_apart(run, misses) ? run : NULL;
}

/* Open positions come first, as the likeliest not to matter. */
static Positions positions_to_change(const Guess *guess) {
    Positions positions = guess_open_positions(guess);
    bool is_all_given = !guess_positions_below(guess, TRUST_GIVEN).count;
    for (int i = guess->length - 1; i >= 0; i--)
        if (guess->trust[i] != TRUST_OPEN && (guess->trust[i] != TRUST_GIVEN || is_all_given))
            positions.items[positions.count++] = i;
    return positions;
}

/* Some programs take any beginning of the answer, and others take anything behind it. */
static bool length_matters(const Guess *guess, const Run *run, Misses misses) {
    if (settings.length)
        return true;
    if (guess->length < MAX_LENGTH && !stands_apart(run, misses_at(guess, guess->length)))
        return false;
    const Run *shorter = runner_run_patiently(guess_with(guess, guess->length - 1, 0).text);
    return shorter->status != run->status || strcmp(shorter->output, run->output) != 0 ||
           !stands_apart(shorter, misses);
}

static int position_of_commonest(const Guess *guess) {
    Positions positions = positions_to_change(guess);
    int counts[256] = {0}, most = 0, position = 0;
    for (int i = 0; i < positions.count; i++) {
        int count = ++counts[(unsigned char)guess->text[positions.items[i]]];
        if (count > most) {
            most = count;
            position = positions.items[i];
        }
    }
    return position;
}

static Word departing_word(const Run *run, Misses misses) {
    const char *start = departure(run, misses);
    return next_word((Word){start ? start : "", 0});
}

/* A guess may stand apart only because its neighbours fail a test of form, as a row of underscores
 * does. Then other characters do as well. One such may be the same letter in the other case. */
static bool has_twins(const Guess *guess, const Run *run) {
    int position = position_of_commonest(guess), twins = 0;
    Misses misses = misses_at(guess, position);
    Batch batch = {0};
    for (const char *at = settings.charset; *at && !settings.success; at++)
        if (*at != ' ' && *at != guess->text[position])
            batch_add(&batch, guess_with(guess, position, *at).text);
    batch_run(&batch);
    for (int i = 0; i < batch.count; i++)
        twins += batch.runs[i]->status == run->status &&
                 is_same_word(departing_word(batch.runs[i], misses), departing_word(run, misses));
    return twins > 1;
}

/* Whether the guess opens the way to more checks, such as a hash of all that follows "flag{". */
static bool is_only_a_beginning(const Guess *guess, const Run *run, Misses misses) {
    enum { TAIL = 8 };
    if (guess->text[guess->length - 1] == '{')
        return true;
    if (guess->length + TAIL > MAX_LENGTH)
        return false;
    Guess longer = guess_resized(guess, guess->length + TAIL, 0);
    const Run *long_run = runner_run_patiently(longer.text);
    memcpy(longer.text, misses.first->guess, guess->length);
    const Run *long_miss = runner_run_patiently(longer.text);
    for (int slot = total_slot(SCOPE_PROGRAM) + 1; slot < total_slot(SCOPE_PROGRAM + 1); slot++)
        if (long_run->status == run->status && differs_in(long_run, run, slot) &&
            !differs_in(long_miss, misses.first, slot))
            return true;
    return false;
}

/* Every character matters, and so does the length. */
static Verdict verdict_on_whole(const Guess *guess, const Run *run, Misses misses) {
    bool is_content = !complains(run, misses);
    if (!has_twins(guess, run))
        return is_content ? VERDICT_RIGHT : VERDICT_DOUBTFUL;
    if (is_content && praises(run, misses))
        return VERDICT_LIKELY;
    const Run *miss = misses_at(guess, position_of_commonest(guess)).first;
    return is_content && complains(miss, (Misses){run, run}) ? VERDICT_DOUBTFUL : VERDICT_WRONG;
}

/* The length, or some character too, makes no difference. */
static Verdict verdict_on_part(const Guess *guess, const Run *run, Misses misses, Leniency leniency,
                               bool all_matter) {
    if (leniency == LENIENT_NEVER || complains(run, misses))
        return VERDICT_WRONG;
    return praises(run, misses) ||
                   (all_matter && leniency == LENIENT_UNLESS_BLAMED &&
                    !is_only_a_beginning(guess, run, misses) && !has_twins(guess, run))
               ? VERDICT_LIKELY
               : VERDICT_WRONG;
}

Verdict verdict_on(const Guess *guess, Leniency leniency, const Run **native) {
    const Run *run = runner_run_patiently(guess->text);
    if ((settings.success && !says(run, settings.success)) || says(run, settings.failure))
        return VERDICT_WRONG;

    Positions positions = positions_to_change(guess);
    int telling = -1;
    bool all_matter = true;
    for (int i = 0; i < positions.count && (all_matter || telling < 0); i++) {
        bool matters = stands_apart(run, misses_at(guess, positions.items[i]));
        if (!matters && leniency == LENIENT_NEVER)
            return VERDICT_WRONG;
        all_matter &= matters;
        telling = matters && telling < 0 ? positions.items[i] : telling;
    }
    if (telling < 0)
        return VERDICT_WRONG;

    Misses misses = misses_at(guess, telling);
    Verdict verdict = all_matter && length_matters(guess, run, misses)
                          ? verdict_on_whole(guess, run, misses)
                          : verdict_on_part(guess, run, misses, leniency, all_matter);
    if (verdict != VERDICT_WRONG && !(*native = confirm(guess, telling, run, misses)))
        return VERDICT_WRONG;
    return verdict;
}
