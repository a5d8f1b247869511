/* An item is evaluated as it is read, each time it is shown. The first reading has no Moment, and
 * only checks the text.
 *
 *   item    = "regs" | "stack" | vector register | sum
 *           | "int(" sum ")" | ("str(" | "wstr(") sum ["," sum] ")" | "mem(" sum "," sum ")"
 *   sum     = product {("+" | "-") product}
 *   product = term {"*" term}
 *   term    = number | register | "arg" digit | "ret" | "[" sum "]" | "(" sum ")" */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/names.h"
#include "common/text.h"
#include "peek/peek.h"

enum { STRING_BYTES = 256, MOST_BYTES = 4096, STACK_DEPTH = 16, MOST_NESTING = 32 };

typedef struct {
    const char *text, *at;
    const Moment *moment;
    FILE *out; /* null without a moment */
    int nesting;
    bool needs_return, has_faulted;
    ADDRINT fault;
} Reader;

static _Noreturn void expected(const Reader *reader, const char *what) {
    if (*reader->at)
        tool_fail("-show '%s': expected %s at '%s'", reader->text, what, reader->at);
    tool_fail("-show '%s': expected %s at the end", reader->text, what);
}

static size_t word_length(Reader *reader) {
    size_t length = 0;
    reader->at += strspn(reader->at, " \t");
    while (isalnum((unsigned char)reader->at[length]) || reader->at[length] == '_')
        length++;
    return length;
}

/* Takes a whole word or one mark, if it comes next. */
static bool take(Reader *reader, const char *token) {
    size_t length = word_length(reader);
    length += !length;
    bool found = strlen(token) == length && !strncasecmp(reader->at, token, length);
    reader->at += found ? length : 0;
    return found;
}

static void need(Reader *reader, const char *mark) {
    if (!take(reader, mark))
        expected(reader, format_text("'%s'", mark));
}

/* The set lists each register once, at its full width. */
static bool is_held(const REGSET *held, REG reg) {
    REG xmm = REG_is_ymm(reg) ? REG_XMM_BASE + (reg - REG_YMM_BASE) : reg;
    if (REG_is_xmm(xmm) && (REGSET_Contains(held, REG_corresponding_ymm_reg(xmm)) ||
                            REGSET_Contains(held, REG_corresponding_zmm_reg(xmm))))
        return true;
    return REGSET_Contains(held, reg) || REGSET_Contains(held, REG_FullRegName(reg)) ||
           REG_is_seg_base(reg);
}

/* A 32-bit program takes rax for eax, so one command serves the children of either size. */
static bool take_name_of(Reader *reader, const char *name) {
    char wide_name[sizeof "rflags"];
    bool has_wide_name = HATPIN_PointerSize() == 4 && *name == 'e' && strcmp(name, "es") != 0 &&
                         strlen(name) < sizeof wide_name;
    if (has_wide_name)
        snprintf(wide_name, sizeof wide_name, "r%s", name + 1);
    return take(reader, name) || (has_wide_name && take(reader, wide_name));
}

/* Finding a name takes a search, so each is sought once, when the text is checked. */
static REG take_register(Reader *reader, bool wide) {
    typedef struct {
        const char *name;
        REG reg;
    } Known;
    static LIST_OF(Known) known;
    for (size_t i = 0; i < known.count; i++)
        if ((REG_Size(known.items[i].reg) > sizeof(ADDRINT)) == wide &&
            take_name_of(reader, known.items[i].name))
            return known.items[i].reg;
    if (reader->moment)
        return REG_INVALID();
    REGSET held = PIN_GetFullContextRegsSet();
    for (REG reg = REG_RBASE; reg < REG_LAST; reg++) {
        if (is_held(&held, reg) && (REG_Size(reg) > sizeof(ADDRINT)) == wide &&
            take_name_of(reader, REG_StringShort(reg))) {
            *LIST_ADD(&known) = (Known){format_text("%s", REG_StringShort(reg)), reg};
            return reg;
        }
    }
    return REG_INVALID();
}

static ADDRINT value_of(const Reader *reader, REG reg) {
    return reader->moment ? PIN_GetContextReg(reader->moment->context, reg) : 0;
}

/* Gives the number of bytes read. None are, after a fault. */
static size_t copy(Reader *reader, void *to, ADDRINT from, size_t size) {
    if (!reader->moment || reader->has_faulted)
        return 0;
    size_t copied = PIN_SafeCopy(to, (const void *)from, size);
    reader->has_faulted = copied < size;
    reader->fault = from + copied;
    return copied;
}

static ADDRINT sum(Reader *reader);

static ADDRINT enclosed(Reader *reader, const char *closer) {
    if (++reader->nesting > MOST_NESTING)
        expected(reader, "fewer brackets");
    ADDRINT value = sum(reader);
    reader->nesting--;
    need(reader, closer);
    return value;
}

static ADDRINT term(Reader *reader) {
    ADDRINT value = 0;
    if (take(reader, "("))
        return enclosed(reader, ")");
    if (take(reader, "[")) {
        copy(reader, &value, enclosed(reader, "]"), reader->moment ? HATPIN_PointerSize() : 0);
        return value;
    }
    if (take(reader, "ret")) {
        reader->needs_return = true;
        return value_of(reader, REG_GAX);
    }
    for (char name[] = "arg0"; name[3] < '0' + ARGUMENT_COUNT; name[3]++)
        if (take(reader, name))
            return reader->moment ? reader->moment->arguments[name[3] - '0'] : 0;
    if (isdigit((unsigned char)*reader->at))
        return strtoull(reader->at, (char **)&reader->at,
                        strncasecmp(reader->at, "0x", 2) ? 10 : 16);
    REG reg = take_register(reader, false);
    if (!REG_valid(reg))
        expected(reader, HATPIN_PointerSize() == 4
                             ? "a number, an i386 register, arg0 to arg7, ret or [address]"
                             : "a number, a register, arg0 to arg7, ret or [address]");
    return value_of(reader, reg);
}

static ADDRINT product(Reader *reader) {
    ADDRINT value = term(reader);
    while (take(reader, "*"))
        value *= term(reader);
    return value;
}

static ADDRINT sum(Reader *reader) {
    ADDRINT value = product(reader);
    for (bool adds; (adds = take(reader, "+")) || take(reader, "-");)
        value += adds ? product(reader) : -product(reader);
    return HATPIN_PointerSize() == 4 ? (UINT32)value : value;
}

static bool can_write(const Reader *reader) {
    return reader->out && !reader->has_faulted;
}

static void write_hex(FILE *out, const UINT8 *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        fprintf(out, "%s%02x", i ? " " : "", bytes[i]);
}

typedef enum { AS_HEX, AS_TEXT, AS_UTF16 } Form;

static size_t units_before_zero(const UINT8 *bytes, size_t count, size_t unit) {
    size_t length = 0;
    while (length < count && (bytes[length * unit] || bytes[length * unit + unit - 1]))
        length++;
    return length;
}

/* Sizes count units, which have two bytes in UTF-16. */
static void show_bytes(Reader *reader, Form form) {
    UINT16 units[MOST_BYTES];
    UINT8 *bytes = (UINT8 *)units;
    need(reader, "(");
    ADDRINT address = sum(reader), size = STRING_BYTES, unit = form == AS_UTF16 ? 2 : 1;
    bool has_size = take(reader, ",");
    if (has_size)
        size = sum(reader);
    else if (form == AS_HEX)
        expected(reader, "',' and a size");
    need(reader, ")");
    bool is_cut = !has_size || size > MOST_BYTES;
    size_t copied =
        copy(reader, bytes, address, unit * (size > MOST_BYTES ? MOST_BYTES : size)) / unit;
    size_t length = has_size ? copied : units_before_zero(bytes, copied, unit);
    if (length < copied)
        reader->has_faulted = is_cut = false;
    if (!reader->out || (!copied && reader->has_faulted))
        return;
    if (form == AS_UTF16)
        write_quoted_utf16(reader->out, units, length);
    else if (form == AS_TEXT)
        write_quoted(reader->out, (const char *)bytes, length);
    else
        write_hex(reader->out, bytes, length);
    fputs(reader->has_faulted ? " " : is_cut ? "..." : "", reader->out);
}

static void show_stack(const Reader *reader) {
    void *addresses[STACK_DEPTH];
    int depth = PIN_Backtrace(reader->moment->context, addresses, STACK_DEPTH);
    for (int i = 0; i < depth; i++) {
        char *name = function_name((ADDRINT)addresses[i] - (i > 0));
        fputs(i ? " < " : "", reader->out);
        write_text(reader->out, name);
        if (!strcmp(name, "main"))
            depth = 0;
        free(name);
    }
}

static void show_item(Reader *reader) {
    REG vector;
    if (take(reader, "str")) {
        show_bytes(reader, AS_TEXT);
    } else if (take(reader, "wstr")) {
        show_bytes(reader, AS_UTF16);
    } else if (take(reader, "mem")) {
        show_bytes(reader, AS_HEX);
    } else if (take(reader, "stack")) {
        if (reader->out)
            show_stack(reader);
    } else if (take(reader, "int")) {
        need(reader, "(");
        INT32 value = (INT32)enclosed(reader, ")");
        if (can_write(reader))
            fprintf(reader->out, "%d", value);
    } else if (REG_valid(vector = take_register(reader, true))) {
        UINT8 bytes[MOST_BYTES];
        if (reader->out) {
            PIN_GetContextRegval(reader->moment->context, vector, bytes);
            write_hex(reader->out, bytes, REG_Size(vector));
        }
    } else {
        ADDRINT value = sum(reader);
        if (can_write(reader))
            fprintf(reader->out, "0x%" PRIx64, value);
    }
}

static void add_registers(Items *items) {
    items_parse(items, HATPIN_PointerSize() == 8
                           ? "rax,rbx,rcx,rdx,rsi,rdi,rbp,rsp,r8,r9,r10,r11,r12,"
                             "r13,r14,r15,rip,rflags"
                           : "eax,ebx,ecx,edx,esi,edi,ebp,esp,eip,eflags");
}

void items_parse(Items *items, const char *list) {
    Reader reader = {.text = list, .at = list};
    do {
        if (take(&reader, "regs")) {
            add_registers(items);
            continue;
        }
        const char *start = reader.at;
        reader.needs_return = false;
        show_item(&reader);
        int length = (int)(reader.at - start);
        while (isblank((unsigned char)start[length - 1]))
            length--;
        *LIST_ADD(items) = (Item){format_text("%.*s", length, start), reader.needs_return};
    } while (take(&reader, ","));
    if (*reader.at)
        expected(&reader, "',' or an operator");
}

char *item_value(const Item *item, const Moment *moment) {
    char *value = NULL;
    size_t size;
    Reader reader = {.text = item->text, .at = item->text, .moment = moment};
    if (!(reader.out = open_memstream(&value, &size)))
        tool_fail("cannot format a value: %m; raise the memory limit");
    show_item(&reader);
    if (reader.has_faulted)
        fprintf(reader.out, "<cannot read 0x%" PRIx64 ">", reader.fault);
    fclose(reader.out);
    return value;
}
