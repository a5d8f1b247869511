/* Prints all that the API says about images, one record a line, with tabs between the fields.
 * What can be checked without outside help, such as the links between handles, is asserted. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hatpin.h"

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))
#define SAME(a, b) ((a).index == (b).index)
#define HEX "\t%#" PRIx64

static HATPIN_KNOB *symbols, *files, *details, *lines, *names, *mangled;

#define FOR_EACH_VALUE(each, knob)                                                                 \
    for (const HATPIN_KNOB_VALUE *each = (knob)->count ? &(knob)->value : NULL; each;              \
         each = each->next)

static void describe_lines(RTN rtn) {
    for (ADDRINT at = RTN_Address(rtn); at < RTN_Address(rtn) + RTN_Size(rtn); at += 3) {
        INT32 column, line, old_column, old_line;
        const CHAR *file, *old_file;
        PIN_GetSourceLocation(at, &column, &line, &file);
        PIN_GetSourceLocation(at, NULL, NULL, NULL);
        PIN_FindColumnLineFileByAddress(at, &old_column, &old_line, &old_file);
        CHECK(old_column == column && old_line == line && old_file == (*file ? file : NULL));
        PIN_FindLineFileByAddress(at, &old_line, &old_file);
        CHECK(old_line == line && old_file == (*file ? file : NULL));
        printf("line" HEX "\t%s\t%d\t%d\n", at, file, line, column);
    }
}

static void describe_routine(RTN rtn) {
    ADDRINT start = RTN_Address(rtn);
    SYM sym = RTN_Sym(rtn);
    CHECK(strcmp(SYM_Name(sym), RTN_Name(rtn)) == 0 && SYM_Address(sym) == start);
    CHECK((ADDRINT)RTN_Funptr(rtn) == start && !RTN_IsDynamic(rtn) && !RTN_DynamicMethodId(rtn));
    printf("routine\t%s" HEX HEX HEX "\t%d\t%u\t%s\n", RTN_Name(rtn), start, RTN_Size(rtn),
           RTN_Range(rtn), RTN_IsArtificial(rtn), RTN_Id(rtn), SEC_Name(RTN_Sec(rtn)));
    ADDRINT last = start + RTN_Range(rtn) - 1;
    printf("found" HEX "\t%d\n", start,
           SAME(RTN_FindByAddress(start), rtn) && SAME(RTN_FindByAddress(last), rtn) &&
               strcmp(RTN_FindNameByAddress(last), RTN_Name(rtn)) == 0);
    FOR_EACH_VALUE (name, lines)
        if (strcmp(name->text, "all") == 0 || strcmp(name->text, RTN_Name(rtn)) == 0)
            describe_lines(rtn);
}

static void describe_section(IMG img, SEC sec) {
    CHECK(SAME(SEC_Img(sec), img) && SEC_IsReadable(sec) == SEC_Mapped(sec));
    int64_t offset = SEC_Data(sec) ? (int64_t)((ADDRINT)SEC_Data(sec) - IMG_StartAddress(img)) : -1;
    printf("section\t%s" HEX HEX "\t%" PRId64 "\t%s%s%s\t%d\n", SEC_Name(sec), SEC_Address(sec),
           SEC_Size(sec), offset, SEC_IsWriteable(sec) ? "W" : "", SEC_Mapped(sec) ? "A" : "",
           SEC_IsExecutable(sec) ? "X" : "", SEC_Type(sec));
    RTN last = RTN_Invalid();
    for (RTN rtn = SEC_RtnHead(sec); RTN_Valid(rtn); last = rtn, rtn = RTN_Next(rtn)) {
        CHECK(SAME(RTN_Prev(rtn), last) && SAME(RTN_Sec(rtn), sec));
        describe_routine(rtn);
    }
    CHECK(SAME(SEC_RtnTail(sec), last));
}

static ADDRINT address_or_zero(RTN rtn) {
    return RTN_Valid(rtn) ? RTN_Address(rtn) : 0;
}

static void describe_name(IMG img, const char *name) {
    RTN rtn = RTN_FindByName(img, name);
    if (!RTN_Valid(rtn))
        return;
    RTN resolver = RTN_IFuncResolver(rtn);
    CHECK(!RTN_Valid(resolver) || SAME(RTN_IFuncImplementation(resolver), rtn));
    printf("named\t%s\t%s" HEX HEX HEX "\n", name, RTN_Name(rtn), RTN_Address(rtn), RTN_Size(rtn),
           address_or_zero(resolver));
}

static void describe_contents(IMG img) {
    SEC last = SEC_Invalid();
    for (SEC sec = IMG_SecHead(img); SEC_Valid(sec); last = sec, sec = SEC_Next(sec)) {
        CHECK(SAME(SEC_Prev(sec), last));
        describe_section(img, sec);
    }
    CHECK(SAME(IMG_SecTail(img), last));

    SYM before = SYM_Invalid();
    for (SYM sym = IMG_RegsymHead(img); SYM_Valid(sym); before = sym, sym = SYM_Next(sym)) {
        CHECK(SAME(SYM_Prev(sym), before) && SYM_IFunc(sym) == SYM_IFuncResolver(sym));
        CHECK(IMG_LowAddress(img) + SYM_Value(sym) == SYM_Address(sym));
        printf("symbol\t%s" HEX "\t%u\t%d\t%d\t%d\t%d\n", SYM_Name(sym), SYM_Address(sym),
               SYM_Index(sym), SYM_Dynamic(sym), SYM_GeneratedByPin(sym), SYM_IFuncResolver(sym),
               SYM_IFuncImplementation(sym));
    }
}

static void describe_image(IMG img, void *unused) {
    CHECK(SAME(IMG_FindImgById(IMG_Id(img)), img) && !IMG_Gp(img) && !IMG_DynamicRawData(img));
    const char *magic = HATPIN_IMG_IsPE(img) ? "MZ" : "\177ELF";
    CHECK(memcmp((const void *)IMG_StartAddress(img), magic, strlen(magic)) == 0);
    printf("image\t%s\t%u\t%d" HEX HEX HEX HEX HEX HEX "\t%s%s%s%s%s%s%s\n", IMG_Name(img),
           IMG_Id(img), IMG_Type(img), IMG_LowAddress(img), IMG_HighAddress(img),
           IMG_LoadOffset(img), IMG_EntryAddress(img), IMG_Entry(img), IMG_SizeMapped(img),
           IMG_IsMainExecutable(img) ? "main " : "", IMG_IsStaticExecutable(img) ? "static " : "",
           IMG_IsInterpreter(img) ? "loader " : "", IMG_IsVDSO(img) ? "vdso " : "",
           IMG_hasLinesData(img) ? "lines " : "",
           IMG_HasProperty(img, IMG_PROPERTY_IBT_ENABLED) ? "IBT " : "",
           IMG_HasProperty(img, IMG_PROPERTY_SHSTK_ENABLED) ? "SHSTK " : "");
    for (UINT32 i = 0; i < IMG_NumRegions(img); i++) {
        ADDRINT low = IMG_RegionLowAddress(img, i), high = IMG_RegionHighAddress(img, i);
        printf("region" HEX HEX "\t%d\n", low, high,
               SAME(IMG_FindByAddress(low), img) && SAME(IMG_FindByAddress(high), img) &&
                   !SAME(IMG_FindByAddress(high + 1), img));
    }
    FOR_EACH_VALUE (name, names)
        describe_name(img, name->text);
    if (strstr(IMG_Name(img), details->value.text))
        describe_contents(img);
    fflush(stdout);
}

static void demangle_file(const char *path) {
    FILE *in = fopen(path, "r");
    static char name[4096];
    while (fscanf(in, "%4095s", name) == 1) {
        printf("%s\t", PIN_UndecorateSymbolName(name, UNDECORATION_COMPLETE));
        printf("%s\n", PIN_UndecorateSymbolName(name, UNDECORATION_NAME_ONLY));
    }
    fclose(in);
}

static HATPIN_KNOB *text_option(KNOB_MODE mode, const char *name, const char *help) {
    return HATPIN_AddKnob(mode, HATPIN_KNOB_TEXT, "pintool", name, "", help);
}

int main(int argc, char **argv) {
    symbols = HATPIN_AddKnob(KNOB_MODE_WRITEONCE, HATPIN_KNOB_INT32, "pintool", "symbols", "3",
                             "a SYMBOL_INFO_MODE");
    files = text_option(KNOB_MODE_APPEND, "open", "describe this file instead of running");
    details = text_option(KNOB_MODE_WRITEONCE, "only", "list the contents only of such paths");
    lines = text_option(KNOB_MODE_APPEND, "lines", "list source lines of this routine, or all");
    names = text_option(KNOB_MODE_APPEND, "find", "look this name up in each image");
    mangled = text_option(KNOB_MODE_WRITEONCE, "demangle", "demangle the names in this file");
    CHECK(!PIN_Init(argc, argv));
    CHECK(PIN_InitSymbolsAlt((SYMBOL_INFO_MODE)symbols->value.integer));

    if (mangled->count)
        demangle_file(mangled->value.text);
    FOR_EACH_VALUE (file, files) {
        IMG img = IMG_Open(file->text);
        if (!IMG_Valid(img))
            continue;
        describe_image(img, NULL);
        IMG_Close(img);
        CHECK(!IMG_StartAddress(img) && !IMG_Valid(IMG_FindImgById(IMG_Id(img))));
    }
    if (files->count || mangled->count)
        return 0;
    IMG_AddInstrumentFunction(describe_image, NULL);
    PIN_StartProgram();
}
