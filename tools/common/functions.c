#include "common/functions.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/map.h"
#include "common/names.h"
#include "common/tool.h"

static Map functions; /* by path and offset */
static Function generated = {.name = "[generated]", .image_path = "[generated]"};
static const HATPIN_KNOB *name_patterns, *image_patterns;
static bool accepted_any;

ADDRINT function_start(const Function *function) {
    return function->size ? function->offset + IMG_LoadOffset(function->image) : 0;
}

static UINT64 hash_of(const char *text) {
    UINT64 hash = 0;
    while (*text)
        hash = hash * 1000003 + (unsigned char)*text++;
    return hash;
}

static Function *look_up(IMG image, ADDRINT address) {
    ADDRINT start = IMG_LowAddress(image); /* for code outside the image's code sections */
    USIZE size = 1;
    HATPIN_FindFunctionRange(address, &start, &size);
    const char *path = image_path(image);
    ADDRINT offset = start - IMG_LoadOffset(image);
    Function *function = map_get(&functions, hash_of(path), offset);
    if (function && function->image.index == image.index)
        return function;
    char *name = function_name(start);
    if (function && function->size == size && !strcmp(function->name, name)) {
        function->image = image;
        free(name);
        return function;
    }
    function = NEW(Function);
    *function = (Function){name, path, image, offset, size, NULL};
    map_set(&functions, hash_of(path), offset, function);
    return function;
}

Function *function_at(ADDRINT address) {
    static Function *last = &generated;
    IMG image = IMG_FindByAddress(address);
    if (!IMG_Valid(image))
        return &generated;
    if (last->image.index != image.index || address - function_start(last) >= last->size)
        last = look_up(image, address);
    return last;
}

void function_filter_add_options(void) {
    name_patterns = option_list("function", "only functions with this name, which may have * ? []");
    image_patterns = option_list("image", "only images with this path or file name, likewise");
}

bool function_filter_is_given(void) {
    return name_patterns->count || image_patterns->count;
}

static bool matches(const HATPIN_KNOB *patterns, const char *text) {
    FOR_EACH_VALUE (pattern, patterns)
        if (!strcmp(pattern->text, text) || fnmatch(pattern->text, text, 0) == 0)
            return true;
    return !patterns->count;
}

/* A C++ function may be named without its parameters. */
static bool name_matches(const char *name) {
    if (matches(name_patterns, name))
        return true;
    const char *parameters = strrchr(name, ')');
    for (int depth = 0; parameters && parameters > name; parameters--) {
        depth += (*parameters == ')') - (*parameters == '(');
        if (!depth)
            break;
    }
    char *bare = parameters ? format_text("%.*s", (int)(parameters - name), name) : NULL;
    bool found = bare && matches(name_patterns, bare);
    free(bare);
    return found;
}

bool image_matches(const HATPIN_KNOB *patterns, IMG image) {
    const char *path = image_path(image);
    return matches(patterns, path) || matches(patterns, file_name(path));
}

bool function_filter_accepts_image(IMG image) {
    return image_matches(image_patterns, image);
}

bool function_filter_accepts(const Function *function) {
    static const Function *last;
    static bool accepted;
    if (function != last)
        accepted = function_filter_accepts_image(function->image) && name_matches(function->name);
    last = function;
    accepted_any |= accepted;
    return accepted;
}

void function_filter_check_use(void) {
    if (function_filter_is_given() && !accepted_any && PIN_GetPid() == tool.first_pid)
        tool_warn("no code matched -function and -image; -t profile shows the names");
}
