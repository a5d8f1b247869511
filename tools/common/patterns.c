#include "common/patterns.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/names.h"
#include "common/tool.h"

static void remove_text(char *start, const char *end) {
    memmove(start, end, strlen(end) + 1);
}

/* Takes all that follows them too, but for the @plt of a stub. */
static void remove_parameters(char *name) {
    char *at = strrchr(name, ')'), *stub = at ? strchrnul(at, '@') : NULL;
    for (int depth = 0; at && at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (!depth) {
            remove_text(at, stub);
            return;
        }
    }
}

/* Only templates show one. It ends at the last space outside all brackets, before any operator. */
static void remove_result_type(char *name) {
    const char *end = strchrnul(name, '@');
    if (end == name || end[-1] != '>')
        return;
    const char *start = name;
    int parentheses = 0, angles = 0;
    for (const char *at = name; *at; at++) {
        bool begins_word = at == start || at[-1] == ':';
        if (!parentheses && !angles && begins_word && !strncmp(at, "operator", strlen("operator")))
            break;
        parentheses += (*at == '(') - (*at == ')');
        angles += parentheses ? 0 : (*at == '<') - (*at == '>');
        if (*at == ' ' && !parentheses && !angles && strncmp(at, " const::", 8) != 0)
            start = at + 1;
    }
    remove_text(name, start);
}

char *bare_name(const char *name) {
    static const char *const endings[] = {".cold",       ".part.",     ".isra.",
                                          ".constprop.", ".lto_priv.", ".llvm."};
    char *bare = format_text("%s", name), *at;
    remove_parameters(bare);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if ((at = strstr(bare, endings[i])))
            *at = '\0';
    while ((at = strstr(bare, "[abi:")) && strchr(at, ']'))
        remove_text(at, strchr(at, ']') + 1);
    remove_result_type(bare);
    return bare;
}

char *direct_path(const char *path) {
    char *direct = format_text("%s", path), *first = direct + (*direct == '/');
    for (char *step = first, *slash; (slash = strchr(step, '/'));) {
        if (step == slash || !strncmp(step, "./", 2)) {
            remove_text(step, slash + 1);
            step = first;
        } else if (strncmp(step, "../", 3) != 0 && !strncmp(slash, "/../", 4)) {
            remove_text(step, slash + 4);
            step = first;
        } else {
            step = slash + 1;
        }
    }
    return direct;
}

static bool text_matches(const char *pattern, const char *text) {
    return *text && (!strcmp(pattern, text) || fnmatch(pattern, text, 0) == 0);
}

bool function_matches(const char *pattern, const char *name) {
    char *bare = bare_name(name);
    bool found = text_matches(pattern, name) || text_matches(pattern, bare);
    free(bare);
    return found;
}

bool path_matches(const char *pattern, const char *path) {
    char *direct = direct_path(path);
    bool found = text_matches(pattern, path) || text_matches(pattern, direct) ||
                 text_matches(pattern, file_name(path));
    free(direct);
    return found;
}
