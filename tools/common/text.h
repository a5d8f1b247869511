/* Writes text that comes from the program so that it stays text, wherever it lands. */
#pragma once

#include <stdint.h>
#include <stdio.h>

/* For a terminal or a format of lines. Control characters and broken UTF-8 become \xNN. */
void write_text(FILE *out, const char *text);
/* The same for any bytes, as a C string with its quotes. */
void write_quoted(FILE *out, const char *bytes, size_t size);
/* The same for UTF-16, which becomes UTF-8. Half a pair, or a wide control, becomes \uNNNN. */
void write_quoted_utf16(FILE *out, const uint16_t *units, size_t count);
/* What write_text gives, as a JSON string with its quotes; null gives null. */
void write_json_string(FILE *out, const char *text);
/* What write_text gives, for XML content or a quoted attribute. */
void write_xml_text(FILE *out, const char *text);

/* 1234567 as "1,234,567". Use it in place: printf("%s", grouped(n).text). */
typedef struct {
    char text[28];
} Grouped;
Grouped grouped(uint64_t number);

static inline double percent(uint64_t part, uint64_t whole) {
    return whole ? 100.0 * (double)part / (double)whole : 0;
}
