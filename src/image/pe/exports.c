/* A PE file's exports. One whose rva lies inside the export directory is forwarded: there stands
 * "DLL.NAME" or "DLL.#ORDINAL" in place of code. */
#include <stdlib.h>
#include <strings.h>

#include "image/pe/pe_file.h"

enum { MOST_FORWARDS = 16 }; /* more must be a circle */

PeExports pe_exports(const PeFile *pe) {
    typedef struct {
        uint32_t flags, time, version, own_name, first_ordinal;
        uint32_t count, name_count, rvas, name_rvas, name_indices;
    } Header;
    PeDirectory directory = pe_directory(pe, PE_EXPORTS);
    Header header = BYTES_READ(Header, pe_bytes_at(pe, directory.rva), 0);
    PeExports exports = {
        .directory = directory,
        .first_ordinal = header.first_ordinal,
        .rvas = bytes_part(pe_bytes_at(pe, header.rvas), 0, header.count * sizeof(uint32_t)),
        .name_rvas =
            bytes_part(pe_bytes_at(pe, header.name_rvas), 0, header.name_count * sizeof(uint32_t)),
        .name_indices = bytes_part(pe_bytes_at(pe, header.name_indices), 0,
                                   header.name_count * sizeof(uint16_t))};
    exports.count = exports.rvas.size / sizeof(uint32_t);
    exports.name_count = exports.name_rvas.size ? exports.name_indices.size / sizeof(uint16_t) : 0;
    return exports;
}

static bool is_forward(const PeExports *exports, uint32_t rva) {
    return rva >= exports->directory.rva && rva - exports->directory.rva < exports->directory.size;
}

uint32_t pe_export_rva(const PeExports *exports, size_t index) {
    uint32_t rva = BYTES_ELEMENT(uint32_t, exports->rvas, index);
    return is_forward(exports, rva) ? 0 : rva;
}

Bytes pe_export_name(const PeFile *pe, const PeExports *exports, size_t position, size_t *index) {
    *index = BYTES_ELEMENT(uint16_t, exports->name_indices, position);
    return pe_text(pe_bytes_at(pe, BYTES_ELEMENT(uint32_t, exports->name_rvas, position)), 0);
}

/* The names are sorted, which loaders rely on too. Beyond `count` if there is no such export. */
static size_t index_of(const PeFile *pe, const PeExports *exports, const char *name) {
    if (name[0] == '#')
        return (uint32_t)(strtoul(name + 1, NULL, 10) - exports->first_ordinal);
    for (size_t low = 0, high = exports->name_count, index; low < high;) {
        size_t middle = (low + high) / 2;
        Bytes text = pe_export_name(pe, exports, middle, &index);
        int order = strcmp(name, text.size ? (const char *)text.at : "");
        if (!order)
            return index;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return exports->count;
}

/* One of the two, or neither if there is no such export. */
typedef struct {
    uint32_t rva;
    const char *forward;
} Export;

static Export find_export(const Image *image, const char *name) {
    PeFile pe = pe_file(image->file.bytes);
    PeExports exports = pe_exports(&pe);
    uint32_t rva = BYTES_ELEMENT(uint32_t, exports.rvas, index_of(&pe, &exports, name));
    if (!is_forward(&exports, rva))
        return (Export){.rva = rva};
    return (Export){.forward = (const char *)pe_text(pe_bytes_at(&pe, rva), 0).at};
}

static bool is_called(const Image *image, const char *module, size_t length) {
    const char *file = basename(image->name);
    return strncasecmp(file, module, length) == 0 &&
           (!file[length] || strcasecmp(file + length, ".dll") == 0);
}

/* An API set is a name without a file. The DLL that serves it has the function's code, and is
 * loaded after those that only pass the call on. */
static bool serves(const Image *image, const char *forward, const char *name) {
    if (strncasecmp(forward, "api-", 4) == 0 || strncasecmp(forward, "ext-", 4) == 0)
        return name[0] != '#' && find_export(image, name).rva;
    return is_called(image, forward, name - 1 - forward);
}

/* Loaded images lead to loaded ones, and opened images to opened ones. */
static const Image *target_of(const Image *image, const char *forward, const char *name) {
    while (image->next)
        image = image->next;
    while (image && !(image_is_pe(image) && serves(image, forward, name)))
        image = image->previous;
    return image;
}

GuestAddress pe_forwarded_export(const Image *image, const char *name) {
    Export found = find_export(image, name);
    for (int step = 0; found.forward && step < MOST_FORWARDS; step++) {
        const char *dot = strrchr(found.forward, '.');
        image = dot ? target_of(image, found.forward, dot + 1) : NULL;
        if (!image)
            return 0;
        found = find_export(image, dot + 1);
        if (found.rva)
            return image_start(image) + found.rva;
    }
    return 0;
}
