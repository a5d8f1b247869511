/* Files of problems to leave out. After a line that gives the format's version, each rule is a kind
 * and a pattern, which may match the function, source file or image of any frame. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/names.h"
#include "common/patterns.h"
#include "leaks/leaks.h"

#define HEADING "hatpin-suppressions"
#define VERSION "1"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t"

typedef struct {
    Problem problem;
    const char *pattern;
} Rule;

static LIST_OF(Rule) rules;

static char *trimmed(char *text) {
    text += strspn(text, BLANKS);
    for (char *end = text + strlen(text); end > text && strchr(BLANKS, end[-1]);)
        *--end = 0;
    return text;
}

static char *read_text(const char *path) {
    char *full = format_text("%s/%s", *path == '/' ? "" : tool.folder, path), *text = NULL;
    size_t capacity;
    FILE *file = fopen(full, "re");
    ssize_t size = file ? getdelim(&text, &capacity, 0, file) : 0;
    if (!file || ferror(file))
        tool_fail("cannot read %s: %m; check the name after -suppressions", path);
    if (size > 0 && !text[size - 1])
        tool_fail("%s is not UTF-8 text; save it as UTF-8", path);
    fclose(file);
    free(full);
    return size > 0 ? text : format_text("%s", "");
}

static void check_heading(const char *path, int number, char *line) {
    if (strncmp(line, HEADING, strlen(HEADING)) != 0)
        tool_fail("%s:%d: the file must begin with the line '" HEADING " " VERSION "'; add it",
                  path, number);
    const char *version = trimmed(line + strlen(HEADING));
    if (strcmp(version, VERSION) != 0)
        tool_fail("%s:%d: the format's version is '%s', and this hatpin reads version " VERSION
                  "; correct it or use a newer hatpin",
                  path, number, version);
}

static void add_rule(const char *path, int number, char *line) {
    char *rest = line;
    const char *kind = trimmed(strsep(&rest, ":")), *pattern = rest ? trimmed(rest) : "";
    bool is_leak = !strcasecmp(kind, "leak");
    if (!*pattern || (!is_leak && strcasecmp(kind, "free") != 0))
        tool_fail("%s:%d: '%s' begins no rule; write 'leak: PATTERN' or 'free: PATTERN'", path,
                  number, kind);
    *LIST_ADD(&rules) = (Rule){is_leak ? PROBLEM_LEAK : PROBLEM_FREE, pattern};
}

/* Cuts off one line, whichever way it ends. */
static char *next_line(char **rest) {
    char *line = *rest, *end = line + strcspn(line, "\r\n");
    *rest = *end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
    *end = 0;
    return line;
}

static char *without_comment(char *line) {
    for (char *mark = strchr(line, '#'); mark; mark = strchr(mark + 1, '#'))
        if (mark == line || strchr(BLANKS, mark[-1]))
            return *mark = 0, line;
    return line;
}

void suppressions_read(const char *path) {
    char *rest = read_text(path); /* the rules point into it */
    bool has_heading = false;
    if (!strncmp(rest, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
        rest += strlen(BYTE_ORDER_MARK);
    for (int number = 1; rest; number++) {
        char *line = trimmed(without_comment(next_line(&rest)));
        if (*line)
            (has_heading ? add_rule : check_heading)(path, number, line);
        has_heading |= *line;
    }
    if (!has_heading)
        check_heading(path, 1, "");
}

static bool matches_frame(const char *pattern, Frame *frame) {
    FOR_EACH_CALLER (caller, frame)
        if (function_matches(pattern, caller->function) || path_matches(pattern, caller->file))
            return true;
    return path_matches(pattern, image_path(frame->image));
}

bool is_suppressed(Problem problem, const Stack *stack) {
    for (size_t r = 0; r < rules.count; r++)
        for (unsigned i = 0; rules.items[r].problem == problem && i < stack_shown_depth(stack); i++)
            if (matches_frame(rules.items[r].pattern, stack->frames[i]))
                return true;
    return false;
}
