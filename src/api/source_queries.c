/* What the program's source called things: files, lines and C++ names; and its frames. */
#include <stdlib.h>

#include "api/image_handles.h"
#include "api/knobs.h"
#include "api/text.h"
#include "core/engine.h"
#include "image/format.h"

BOOL IMG_hasLinesData(IMG img) {
    return !common_knobs.discard_lines && image_has_lines(IMAGE(img));
}

static void find_place(ADDRINT address, INT32 *column, INT32 *line, const CHAR **file,
                       const char *unknown_file) {
    SourcePlace place = common_knobs.discard_lines ? (SourcePlace){0} : source_place_at(address);
    if (column)
        *column = place.column;
    if (line)
        *line = place.line;
    if (file)
        *file = place.file ? place.file : unknown_file;
}

VOID PIN_GetSourceLocation(ADDRINT address, INT32 *column, INT32 *line, const CHAR **file) {
    find_place(address, column, line, file, "");
}

VOID PIN_FindLineFileByAddress(ADDRINT address, INT32 *line, const CHAR **file) {
    find_place(address, NULL, line, file, NULL);
}

VOID PIN_FindColumnLineFileByAddress(ADDRINT address, INT32 *column, INT32 *line,
                                     const CHAR **file) {
    find_place(address, column, line, file, NULL);
}

typedef struct {
    HATPIN_STATEMENT_CALLBACK function;
    VOID *data;
    GuestAddress bias;
} StatementCall;

static void pass_statement(Span code, SourcePlace place, void *data) {
    const StatementCall *call = data;
    call->function(call->bias + code.start, code.end - code.start, place.file, place.line,
                   call->data);
}

VOID HATPIN_IMG_ForEachStatement(IMG img, HATPIN_STATEMENT_CALLBACK function, VOID *data) {
    TOOL_CHECK(function, "%s: the function is null; pass one to call", __func__);
    Image *image = IMAGE(img);
    engine_lock();
    if (IMG_hasLinesData(img))
        format_each_statement(image, pass_statement, &(StatementCall){function, data, image->bias});
    engine_unlock();
}

typedef struct {
    HATPIN_INLINED_CALLBACK function;
    VOID *data;
} InlinedCall;

static void pass_inlined_call(const char *name, SourcePlace place, void *data) {
    const InlinedCall *call = data;
    call->function(name, place.file ? place.file : "", place.line, call->data);
}

VOID HATPIN_ForEachInlinedCall(ADDRINT address, HATPIN_INLINED_CALLBACK function, VOID *data) {
    TOOL_CHECK(function, "%s: the function is null; pass one to call", __func__);
    engine_lock();
    Image *image = common_knobs.discard_lines ? NULL : image_at(address);
    if (image)
        format_each_inlined_call(image, address - image->bias, pass_inlined_call,
                                 &(InlinedCall){function, data});
    engine_unlock();
}

BOOL HATPIN_GetFrameRule(ADDRINT address, HATPIN_FRAME_RULE *rule) {
    TOOL_CHECK(rule, "%s: the rule is null; pass room for one", __func__);
    FrameRule found = {0};
    engine_lock();
    Image *image = image_at(address);
    bool exists = image && format_frame_rule(image, address - image->bias, &found);
    engine_unlock();
    *rule = (HATPIN_FRAME_RULE){.from_frame_pointer = found.from_frame_pointer,
                                .is_indirect = found.is_indirect,
                                .saves_frame_pointer = found.saves_frame_pointer,
                                .saved_by_frame_pointer = found.saved_by_frame_pointer,
                                .offset = found.offset,
                                .saved_offset = found.saved_offset};
    return exists;
}

const char *PIN_UndecorateSymbolName(const CHAR *name, UNDECORATION style) {
    TOOL_CHECK(name, "PIN_UndecorateSymbolName: the name is null; pass the name of a symbol");
    char *plain = demangle(name, style == UNDECORATION_COMPLETE);
    if (!plain)
        return name;
    const char *text = text_format("%s", plain);
    free(plain);
    return text;
}
