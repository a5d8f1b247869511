#include "image/arrivals.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/fail.h"
#include "core/engine.h"
#include "image/format.h"

typedef struct Arrival {
    struct Arrival *next;
    Image *image;
    char *path;
    int descriptor;
    bool is_placed[]; /* for each segment */
} Arrival;

static Arrival *arrivals;

static _Thread_local struct {
    int descriptor;
    char *path; /* a copy, since ld.so reuses the memory before it maps the file */
} last_open;

void arrivals_note_open(int descriptor, GuestAddress path) {
    if (!last_open.path)
        last_open.path = must_have(malloc(PATH_MAX));
    last_open.descriptor = guest_read_string(last_open.path, path, PATH_MAX) > 0 ? descriptor : -1;
}

bool arrivals_pending(void) {
    return arrivals;
}

/* The guest may have reused the descriptor since it opened the file. */
static bool last_opened_path_names(int descriptor, const struct stat *file) {
    const char *path = last_open.path;
    struct stat named;
    return path && last_open.descriptor == descriptor && path[0] == '/' &&
           strncmp(path, "/proc/", strlen("/proc/")) != 0 && stat(path, &named) == 0 &&
           same_file(&named, file);
}

static char *path_of(int descriptor, const struct stat *file) {
    if (last_opened_path_names(descriptor, file))
        return must_have(strdup(last_open.path));
    char path[PATH_MAX], link[48];
    snprintf(link, sizeof link, "/proc/thread-self/fd/%d", descriptor);
    ssize_t length = readlink(link, path, sizeof path - 1);
    return must_have(strndup(path, length > 0 ? length : 0));
}

static bool places(const Image *image, const ImageSegment *segment, Span memory, uint64_t offset) {
    GuestAddress start = image->bias + segment->span.start;
    return start >= memory.start && start + segment->file_size <= memory.end &&
           start - memory.start == segment->file_offset - offset;
}

/* Whether the mapping placed any segment. */
static bool place_segments(Arrival *arrival, Span memory, int protection, uint64_t offset) {
    const Image *image = arrival->image;
    bool any = false;
    for (size_t i = 0; !image_is_pe(image) && i < image->segment_count; i++) {
        const ImageSegment *segment = &image->segments[i];
        if (places(image, segment, memory, offset) && !(segment->protection & ~protection))
            any = arrival->is_placed[i] = true;
    }
    return any;
}

static Arrival *begin_arrival(Span memory, int protection, int descriptor) {
    GuestAddress start = memory.start;
    bool is_load = elf_format.is_start_of_load(descriptor, memory.end - start, protection) ||
                   pe_format.is_start_of_load(descriptor, memory.end - start, protection);
    Image *image = is_load ? image_create(file_copy_of_descriptor(descriptor)) : NULL;
    if (!image)
        return NULL;
    if (image->segment_count)
        image->bias = start + image->segments[0].file_offset - image->segments[0].span.start;
    if (!image->segment_count || image->word_size != engine_word_size() ||
        (image->kind == KIND_FIXED && image->bias && !image->format->relocate)) {
        image_discard(image);
        return NULL;
    }
    Arrival *arrival = must_have(calloc(1, sizeof *arrival + image->segment_count));
    *arrival = (Arrival){
        .image = image, .path = path_of(descriptor, &image->file.status), .descriptor = descriptor};
    Arrival **last = &arrivals;
    while (*last)
        last = &(*last)->next;
    return *last = arrival;
}

bool arrivals_note_mapping(Span memory, int protection, int descriptor, uint64_t offset) {
    memory.end = align_up(memory.end, PAGE_BYTES);
    for (Arrival *each = arrivals; each; each = each->next)
        if (each->descriptor == descriptor && place_segments(each, memory, protection, offset))
            return false;
    Arrival *arrival = offset == 0 ? begin_arrival(memory, protection, descriptor) : NULL;
    if (arrival)
        place_segments(arrival, memory, protection, offset);
    return arrival;
}

static bool is_complete(const Arrival *arrival) {
    for (size_t i = 0; i < arrival->image->segment_count; i++)
        if (!arrival->is_placed[i] && arrival->image->segments[i].file_size)
            return false;
    return true;
}

static Image *settle(Arrival **link) {
    Arrival *arrival = *link;
    *link = arrival->next;
    Image *image = NULL;
    if (is_complete(arrival))
        image = image_add(arrival->image, arrival->path, STATE_LOADED);
    else
        image_discard(arrival->image);
    free(arrival->path);
    free(arrival);
    return image;
}

static Image *settle_matching(bool (*matches)(const Arrival *, Span), Span key) {
    for (Arrival **link = &arrivals; *link;) {
        if (!matches(*link, key)) {
            link = &(*link)->next;
            continue;
        }
        Image *image = settle(link);
        if (image)
            return image;
    }
    return NULL;
}

static bool has_descriptor(const Arrival *arrival, Span descriptors) {
    return (uint64_t)arrival->descriptor == descriptors.start;
}

static bool is_around(const Arrival *arrival, Span code) {
    return code.start >= image_start(arrival->image) && code.start < image_end(arrival->image);
}

static bool is_complete_around(const Arrival *arrival, Span code) {
    return is_around(arrival, code) && is_complete(arrival);
}

static bool starts_within(const Arrival *arrival, Span memory) {
    return image_start(arrival->image) >= memory.start && image_start(arrival->image) < memory.end;
}

/* A PE image that is still there when its file is closed, or its code runs, has been placed. */
static void place_pe_images(bool (*matches)(const Arrival *, Span), Span key) {
    for (Arrival *each = arrivals; each; each = each->next)
        if (image_is_pe(each->image) && matches(each, key))
            each->is_placed[0] = true;
}

Image *arrivals_settle_descriptor(int descriptor) {
    place_pe_images(has_descriptor, (Span){descriptor, descriptor + 1});
    return settle_matching(has_descriptor, (Span){descriptor, descriptor + 1});
}

Image *arrivals_settle_code(GuestAddress pc) {
    place_pe_images(is_around, (Span){pc, pc + 1});
    return settle_matching(is_complete_around, (Span){pc, pc + 1});
}

Image *arrivals_settle_memory(Span memory) {
    return settle_matching(starts_within, memory);
}
