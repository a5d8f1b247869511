/* Tells the tool when images come and go. */
#include <stdlib.h>

#include "api/callbacks.h"
#include "api/image_handles.h"
#include "api/images.h"
#include "api/knobs.h"
#include "core/engine.h"
#include "image/arrivals.h"
#include "image/format.h"

void (*images_on_unload)(GuestAddress start, GuestAddress end);

static CallbackList load_callbacks, routine_callbacks, unload_callbacks;
/* A PE image is listed once it is mapped, but announced only when the code of it or of another such
 * image is about to run. By then Wine has relocated them all, and loaded and bound their imports.
 */
static bool some_image_waits;

PIN_CALLBACK IMG_AddInstrumentFunction(IMAGECALLBACK function, VOID *data) {
    return CALLBACKS_ADD(&load_callbacks, function, data);
}

PIN_CALLBACK RTN_AddInstrumentFunction(RTN_INSTRUMENT_CALLBACK function, VOID *data) {
    return CALLBACKS_ADD(&routine_callbacks, function, data);
}

PIN_CALLBACK IMG_AddUnloadFunction(IMAGECALLBACK function, VOID *data) {
    return CALLBACKS_ADD(&unload_callbacks, function, data);
}

static void announce(Image *image) {
    image->is_announced = true;
    CALLBACKS_RUN(&load_callbacks, IMAGECALLBACK, img_for(image));
    if (!routine_callbacks.first)
        return;
    image_with_routines(image);
    for (size_t i = 0; i < image->section_count; i++)
        for (const Routine *each = image->sections[i].first_routine; each; each = each->next)
            CALLBACKS_RUN(&routine_callbacks, RTN_INSTRUMENT_CALLBACK, rtn_for(each));
}

/* Images that come together are all listed first, since an indirect function or a forwarded export
 * of one may lead into another. */
static void announce_listed(void) {
    some_image_waits = false;
    for (Image *image = loaded_images.first; image; image = image->next)
        if (!image->is_announced)
            announce(image);
}

static void unload(Image *image) {
    if (!image->is_announced)
        announce(image);
    CALLBACKS_RUN(&unload_callbacks, IMAGECALLBACK, img_for(image));
    for (size_t i = 0; images_on_unload && i < image->region_count; i++)
        images_on_unload(image->bias + image->regions[i].start,
                         image->bias + image->regions[i].end);
    image_remove(image);
}

/* An image goes with its first page. Programs that move their code to huge pages keep that one. */
static void unload_within(Span memory) {
    for (Image *image = loaded_images.first, *next; image; image = next) {
        next = image->next;
        if (image_start(image) >= memory.start && image_start(image) < memory.end)
            unload(image);
    }
}

static void file_closed(int descriptor);
static void before_translation(Thread *thread, GuestAddress pc);

/* The engine pays for these two hooks only while a library is on its way. */
static void follow_arrivals(void) {
    hooks.file_closed = arrivals_pending() ? file_closed : NULL;
    hooks.before_translation = arrivals_pending() || some_image_waits ? before_translation : NULL;
}

/* A DLL without an entry point may never run. */
static bool waits_for_code(const Image *image) {
    return image_is_pe(image) && image->bias + image->entry != image_start(image);
}

/* Loaders close a library as soon as it is mapped, zero-filled part included. */
static void file_closed(int descriptor) {
    for (Image *image; (image = arrivals_settle_descriptor(descriptor));) {
        if (waits_for_code(image))
            some_image_waits = true;
        else
            announce(image);
    }
    follow_arrivals();
}

static void before_translation(Thread *thread, GuestAddress pc) {
    (void)thread;
    arrivals_settle_code(pc);
    const Image *image = image_at(pc);
    if (image && image->state == STATE_LOADED && !image->is_announced)
        announce_listed();
    follow_arrivals();
}

static void unmapping(GuestAddress start, size_t size) {
    Span memory = {start, start + size};
    for (Image *image; (image = arrivals_settle_memory(memory));)
        announce(image);
    unload_within(memory);
    follow_arrivals();
}

static void file_mapped(GuestAddress start, size_t size, int protection, int descriptor,
                        uint64_t offset) {
    Span memory = {start, start + size};
    if (arrivals_note_mapping(memory, protection, descriptor, offset))
        unload_within(memory);
    follow_arrivals();
}

void images_connect(void) {
    hooks.file_opened = arrivals_note_open;
    hooks.file_mapped = file_mapped;
    hooks.unmapping = unmapping;
}

static Image *add_initial(FileCopy file, const char *name, GuestAddress bias, ImageRole role) {
    Image *image = image_create(file);
    if (!image)
        return NULL;
    image->bias = role == ROLE_VDSO ? bias - image->regions[0].start : bias;
    image->role = role;
    return image_add(image, name, STATE_LOADED);
}

static Image *add_initial_file(LoadedFile file, ImageRole role) {
    return file.path ? add_initial(file_copy_of_path(file.path), file.path, file.bias, role) : NULL;
}

void images_announce_initial(const LoadedProgram *program) {
    symbol_choices.shortest_name = common_knobs.short_name;
    bool is_wine = program->program.path && is_wine_loader(program->program.path);
    Image *main_image = add_initial_file(program->program, is_wine ? ROLE_LIBRARY : ROLE_PROGRAM);
    add_initial_file(program->interpreter, ROLE_LOADER);
    if (program->vdso)
        add_initial(file_copy_of_memory(format_file_in_memory(program->vdso)), "[vdso]",
                    program->vdso, ROLE_VDSO);
    for (size_t i = 0; i < program->library_count; i++)
        add_initial_file(program->libraries[i], ROLE_LIBRARY);
    /* A static program's resolvers can only be foreseen from its very start. */
    if (main_image && !main_image->needs_loader && symbol_choices.wanted) {
        main_image->first_stack = program->stack_pointer;
        image_with_routines(main_image);
        main_image->first_stack = 0;
    }
    announce_listed();
}

/* The images stay as they are, so that Fini callbacks can still look addresses up. */
void images_unload_all(void) {
    for (const Image *image = loaded_images.first; image; image = image->next)
        if (image->is_announced)
            CALLBACKS_RUN(&unload_callbacks, IMAGECALLBACK, img_for(image));
}

IMG IMG_Open(const CHAR *path) {
    TOOL_CHECK(path, "IMG_Open: the path is null; pass the name of a file");
    engine_lock();
    symbol_choices.shortest_name = common_knobs.short_name;
    Image *image = image_create(file_copy_of_path(path));
    char *absolute = image && path[0] != '/' ? realpath(path, NULL) : NULL;
    if (image)
        image = image_add(image, absolute ? absolute : path, STATE_OPENED);
    free(absolute);
    engine_unlock();
    return img_for(image);
}

VOID IMG_Close(IMG img) {
    engine_lock();
    TOOL_CHECK(IMAGE(img)->state == STATE_OPENED,
               "IMG_Close: %s is not open; close only what IMG_Open gave, once", IMAGE(img)->name);
    image_remove(IMAGE(img));
    engine_unlock();
}
