#include "common/text.h"

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

/* Controls, characters that end a line or turn its direction, and those that XML forbids. */
static bool is_harmless(uint32_t code) {
    static const uint32_t harmful[][2] = {{0, 0x1f},        {0x7f, 0x9f},     {0x2028, 0x202e},
                                          {0x2066, 0x2069}, {0xd800, 0xdfff}, {0xfffe, 0xffff}};
    for (size_t i = 0; i < sizeof harmful / sizeof *harmful; i++)
        if (code >= harmful[i][0] && code <= harmful[i][1])
            return false;
    return code <= 0x10ffff;
}

/* The length of the harmless UTF-8 character that the bytes start with, or 0. */
static size_t character_length(const unsigned char *bytes, size_t size) {
    static const uint32_t least[] = {[2] = 0x80, 0x800, 0x10000};
    if (bytes[0] < 0x80)
        return bytes[0] >= ' ' && bytes[0] <= '~';
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > size)
        return 0;
    uint32_t code = bytes[0] & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    return code >= least[length] && is_harmless(code) ? length : 0;
}

/* How a format spells the characters that mean something in it, and a byte that is no character. */
typedef struct {
    const char *special, *spellings[5], *byte_prefix;
} Escapes;

static void write_escaped(FILE *out, const char *text, size_t size, const Escapes *escapes) {
    const char *end = text + size, *unwritten = text;
    while (text < end) {
        const char *special = *text ? strchr(escapes->special, *text) : NULL;
        size_t length = special ? 0 : character_length((const unsigned char *)text, end - text);
        if (length) {
            text += length;
            continue;
        }
        fwrite(unwritten, 1, text - unwritten, out);
        if (special)
            fputs(escapes->spellings[special - escapes->special], out);
        else
            fprintf(out, "%s%02x", escapes->byte_prefix, (unsigned char)*text);
        unwritten = ++text;
    }
    fwrite(unwritten, 1, text - unwritten, out);
}

void write_text(FILE *out, const char *text) {
    write_escaped(out, text, strlen(text), &(Escapes){"", {0}, "\\x"});
}

static const Escapes c_escapes = {"\"\\\n\t\r", {"\\\"", "\\\\", "\\n", "\\t", "\\r"}, "\\x"};

void write_quoted(FILE *out, const char *bytes, size_t size) {
    fputc('"', out);
    write_escaped(out, bytes, size, &c_escapes);
    fputc('"', out);
}

static size_t encode_utf8(uint32_t code, char bytes[4]) {
    static const unsigned char first_bits[] = {[2] = 0xc0, 0xe0, 0xf0};
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)(first_bits[length] | code);
    return length;
}

void write_quoted_utf16(FILE *out, const uint16_t *units, size_t count) {
    fputc('"', out);
    for (size_t i = 0; i < count; i++) {
        uint32_t code = units[i];
        if (code >> 10 == 0xd800 >> 10 && i + 1 < count && units[i + 1] >> 10 == 0xdc00 >> 10)
            code = 0x10000 + ((code & 0x3ff) << 10) + (units[++i] & 0x3ff);
        char bytes[4];
        if (code < 0x80 || is_harmless(code))
            write_escaped(out, bytes, encode_utf8(code, bytes), &c_escapes);
        else
            fprintf(out, "\\u%04" PRIx32, code);
    }
    fputc('"', out);
}

void write_json_string(FILE *out, const char *text) {
    static const Escapes json = {"\"\\", {"\\\"", "\\\\"}, "\\\\x"};
    if (!text) {
        fputs("null", out);
        return;
    }
    fputc('"', out);
    write_escaped(out, text, strlen(text), &json);
    fputc('"', out);
}

void write_xml_text(FILE *out, const char *text) {
    static const Escapes xml = {"<>&\"'", {"&lt;", "&gt;", "&amp;", "&quot;", "&apos;"}, "\\x"};
    write_escaped(out, text, strlen(text), &xml);
}

Grouped grouped(uint64_t number) {
    char digits[21];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, number);
    Grouped result = {{0}};
    char *next = result.text;
    for (int i = 0; i < count; i++) {
        if (i && (count - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return result;
}
