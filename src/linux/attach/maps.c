#include "linux/attach/maps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"

/* "start-end rwxp offset device inode   path" */
static Mapping parse_line(char *line) {
    static const char deleted[] = " (deleted)";
    Mapping mapping = {.start = strtoul(line, &line, 16)};
    mapping.end = strtoul(line + 1, &line, 16);
    mapping.is_writable = line[2] == 'w';
    mapping.is_executable = line[3] == 'x';
    mapping.is_shared = line[4] == 's';
    mapping.offset = strtoul(line + strlen(" rwxp"), &line, 16);
    mapping.inode = strtoul(strchrnul(line + 1, ' '), &line, 10);
    line += strspn(line, " ");
    size_t length = strlen(line);
    mapping.is_deleted =
        length > strlen(deleted) && !strcmp(line + length - strlen(deleted), deleted);
    if (mapping.is_deleted)
        line[length - strlen(deleted)] = 0;
    mapping.path = line;
    return mapping;
}

Maps maps_read(const char *file) {
    return maps_read_with_room(file, 0);
}

Maps maps_read_with_room(const char *file, size_t capacity) {
    Maps maps = {.text = capacity ? malloc(capacity) : NULL};
    size_t lines = 1;
    FILE *stream = fopen(file, "re");
    if (!stream)
        return maps;
    bool has_text = getdelim(&maps.text, &capacity, 0, stream) > 0;
    fclose(stream);
    if (!has_text)
        return maps;
    for (const char *at = maps.text; (at = strchr(at, '\n')); at++)
        lines++;
    maps.items = must_have(calloc(lines, sizeof *maps.items));
    for (char *rest = maps.text, *line; (line = strsep(&rest, "\n")) && *line;)
        maps.items[maps.count++] = parse_line(line);
    return maps;
}

void maps_free(Maps *maps) {
    free(maps->items);
    free(maps->text);
    *maps = (Maps){0};
}
