/* The life of an image, and the lists and the address map that it passes through. */
#include "image/image.h"

#include <stdlib.h>

#include "base/fail.h"
#include "core/engine.h"
#include "image/format.h"
#include "image/routines.h"

Numbering image_numbers, section_numbers;
ImageList loaded_images;
static ImageList opened_images, unloaded_images;
static AddressIndex loaded_regions;

static void list_append(ImageList *list, Image *image) {
    image->previous = list->last;
    image->next = NULL;
    *(list->last ? &list->last->next : &list->first) = image;
    list->last = image;
}

static void list_prepend(ImageList *list, Image *image) {
    image->previous = NULL;
    image->next = list->first;
    *(list->first ? &list->first->previous : &list->last) = image;
    list->first = image;
}

static void list_remove(ImageList *list, const Image *image) {
    *(image->previous ? &image->previous->next : &list->first) = image->next;
    *(image->next ? &image->next->previous : &list->last) = image->previous;
}

static void find_regions(Image *image) {
    Span *region = image->regions = ARENA_NEW(&image->arena, Span, image->segment_count + 1);
    *region = image->segment_count ? image->segments[0].span : (Span){0, image->file.bytes.size};
    for (size_t i = 1; i < image->segment_count; i++) {
        Span span = image->segments[i].span;
        if (align_down(span.start, PAGE_BYTES) > align_up(region->end, PAGE_BYTES))
            *++region = span;
        region->end = span.end;
    }
    image->region_count = region - image->regions + 1;
}

/* What is not PE is tried as ELF. */
static const ImageFormat *format_of(Bytes file) {
    return file.size >= 2 && memcmp(file.at, "MZ", 2) == 0 ? &pe_format : &elf_format;
}

bool image_is_pe(const Image *image) {
    return image->format == &pe_format;
}

bool is_wine_loader(const char *path) {
    static const char *const names[] = {"wine", "wine64", "wine-preloader", "wine64-preloader"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(basename(path), names[i]) == 0)
            return true;
    return false;
}

Image *image_create(FileCopy file) {
    Image *image = must_have(calloc(1, sizeof *image));
    image->file = file;
    image->format = format_of(file.bytes);
    if (!image->format->read_layout(image)) {
        image_discard(image);
        return NULL;
    }
    find_regions(image);
    return image;
}

void image_discard(Image *image) {
    file_copy_release(&image->file);
    arena_free(&image->arena);
    free(image);
}

const char *image_keep_text(Image *image, const char *text, size_t length, const char *suffix) {
    char *kept = arena_take(&image->arena, length + strlen(suffix) + 1);
    memcpy(mempcpy(kept, text, length), suffix, strlen(suffix) + 1);
    return kept;
}

/* Without this, a program that loads one library again and again would use up all memory. */
static Image *prefer_earlier_load(Image *image, const char *name) {
    Image *earlier = unloaded_images.last;
    while (earlier && (!same_file(&earlier->file.status, &image->file.status) ||
                       strcmp(earlier->name, name) != 0))
        earlier = earlier->previous;
    if (!earlier)
        return image;
    list_remove(&unloaded_images, earlier);
    earlier->bias = image->bias;
    earlier->file = image->file;
    image->file.bytes = (Bytes){0};
    image_discard(image);
    routines_renew_ids(earlier);
    return earlier;
}

/* Wine's loader leaves the part of the program to the first PE file that is no DLL. */
static Image *prepare_load(Image *image, const char *name) {
    if (image_is_pe(image) && image->kind == KIND_FIXED &&
        (!loaded_images.first || loaded_images.first->role != ROLE_PROGRAM))
        image->role = ROLE_PROGRAM;
    if (image->bias && image->format->relocate)
        image->format->relocate(image);
    return image->role == ROLE_PROGRAM ? image : prefer_earlier_load(image, name);
}

Image *image_add(Image *image, const char *name, ImageState state) {
    image->name = image_keep_text(image, name, strlen(name), "");
    if (state == STATE_LOADED)
        image = prepare_load(image, name);
    image->state = state;
    image->number = numbering_add(&image_numbers, image);
    image->is_announced = false;
    if (image->role == ROLE_PROGRAM) /* tools take the first image for it */
        list_prepend(&loaded_images, image);
    else
        list_append(state == STATE_LOADED ? &loaded_images : &opened_images, image);
    for (size_t i = 0; state == STATE_LOADED && i < image->region_count; i++)
        address_index_add(&loaded_regions, image->bias + image->regions[i].start, image);
    return image;
}

void image_remove(Image *image) {
    bool was_loaded = image->state == STATE_LOADED;
    address_index_remove(&loaded_regions, image);
    list_remove(was_loaded ? &loaded_images : &opened_images, image);
    image->state = STATE_GONE;
    format_close_lines(image);
    format_close_frames(image);
    file_copy_release(&image->file);
    file_copy_release(&image->debug_file);
    image->sought_debug_file = false;
    if (was_loaded && image->role == ROLE_LIBRARY && !image->is_edited)
        list_append(&unloaded_images, image);
}

static bool image_holds(const Image *image, GuestAddress address) {
    for (size_t i = 0; i < image->region_count; i++)
        if (address - image->bias >= image->regions[i].start &&
            address - image->bias < image->regions[i].end)
            return true;
    return false;
}

Image *image_at(GuestAddress address) {
    Image *image = address_index_floor(&loaded_regions, address);
    if (image && image_holds(image, address))
        return image;
    if (!opened_images.last)
        return NULL;
    engine_lock();
    image = opened_images.last;
    while (image && !image_holds(image, address))
        image = image->previous;
    engine_unlock();
    return image;
}

/* A part that was not read in time stays empty until the file is loaded again. */
static Image *read_once(Image *image, _Atomic bool *is_read, void (*read)(Image *)) {
    if (*is_read)
        return image;
    engine_lock();
    if (!*is_read && image->state != STATE_GONE) {
        read(image);
        *is_read = true;
    }
    engine_unlock();
    return image;
}

static void read_sections(Image *image) {
    format_read_sections(image);
    for (size_t i = 0; i < image->section_count; i++) {
        image->sections[i].image = image;
        image->sections[i].number = numbering_add(&section_numbers, &image->sections[i]);
    }
}

Image *image_with_sections(Image *image) {
    return read_once(image, &image->has_sections, read_sections);
}

Image *image_with_routines(Image *image) {
    return read_once(image, &image->has_routines, routines_read);
}

Bytes section_bytes(const Section *section) {
    return bytes_part(section->image->file.bytes, section->file_offset,
                      section->is_in_file ? section->size : 0);
}

bool image_has_lines(Image *image) {
    engine_lock();
    bool has_lines = image->state != STATE_GONE && format_has_lines(image);
    engine_unlock();
    return has_lines;
}

SourcePlace source_place_at(GuestAddress address) {
    engine_lock();
    Image *image = image_at(address);
    SourcePlace place = {0};
    if (image)
        place = format_source_place(image, address - image->bias);
    engine_unlock();
    return place;
}
