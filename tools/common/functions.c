#include "common/functions.h"

#include <stdlib.h>
#include <string.h>

#include "common/map.h"
#include "common/names.h"
#include "common/patterns.h"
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

static bool any_matches(const HATPIN_KNOB *patterns, const char *text,
                        bool (*matches)(const char *pattern, const char *text)) {
    FOR_EACH_VALUE (pattern, patterns)
        if (matches(pattern->text, text))
            return true;
    return !patterns->count;
}

bool image_matches(const HATPIN_KNOB *patterns, IMG image) {
    return any_matches(patterns, image_path(image), path_matches);
}

bool function_filter_accepts_image(IMG image) {
    return image_matches(image_patterns, image);
}

bool function_filter_accepts(const Function *function) {
    static const Function *last;
    static bool accepted;
    if (function != last)
        accepted = function_filter_accepts_image(function->image) &&
                   any_matches(name_patterns, function->name, function_matches);
    last = function;
    accepted_any |= accepted;
    return accepted;
}

void function_filter_check_use(void) {
    if (function_filter_is_given() && !accepted_any && tool_may_advise())
        tool_warn("no code matched -function and -image; -t profile shows the names");
}
