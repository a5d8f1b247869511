/* What a tool can ask about an image and its sections. */
#include "api/image_handles.h"
#include "core/engine.h"
#include "image/format.h"

/* Tools go through this list to open each file, and the vDSO has none. */
static IMG listed_from(const Image *image, bool forwards) {
    if (image && image->role == ROLE_VDSO)
        image = forwards ? image->next : image->previous;
    return img_for(image && image->state != STATE_GONE ? image : NULL);
}

IMG APP_ImgHead(void) {
    return listed_from(loaded_images.first, true);
}

IMG APP_ImgTail(void) {
    return listed_from(loaded_images.last, false);
}

IMG IMG_Next(IMG img) {
    return listed_from(IMAGE(img)->next, true);
}

IMG IMG_Prev(IMG img) {
    return listed_from(IMAGE(img)->previous, false);
}

IMG IMG_Invalid(void) {
    return img_for(NULL);
}

BOOL IMG_Valid(IMG img) {
    return img.index > 0;
}

UINT32 IMG_Id(IMG img) {
    return img.index;
}

IMG IMG_FindImgById(UINT32 id) {
    const Image *image = numbering_find(&image_numbers, (int32_t)id);
    return img_for(image && image->number == (int32_t)id && image->state != STATE_GONE ? image
                                                                                       : NULL);
}

IMG IMG_FindByAddress(ADDRINT address) {
    return img_for(image_at(address));
}

const char *IMG_Name(IMG img) {
    return IMAGE(img)->name;
}

IMG_TYPE IMG_Type(IMG img) {
    const Image *image = IMAGE(img);
    if (image->kind == KIND_FIXED)
        return image->needs_loader ? IMG_TYPE_SHARED : IMG_TYPE_STATIC;
    return image->kind == KIND_MOVABLE ? IMG_TYPE_SHAREDLIB : IMG_TYPE_RELOCATABLE;
}

BOOL IMG_HasProperty(IMG img, IMG_PROPERTY property) {
    TOOL_CHECK(property > IMG_PROPERTY_INVALID && property < IMG_PROPERTY_LAST,
               "IMG_HasProperty: %d is no property; pass an IMG_PROPERTY_ value", property);
    engine_lock();
    bool has = format_has_feature(IMAGE(img), property == IMG_PROPERTY_SHSTK_ENABLED
                                                  ? FEATURE_SHADOW_STACK
                                                  : FEATURE_BRANCH_TRACKING);
    engine_unlock();
    return has;
}

/* Tools ask this straight after IMG_FindByAddress, so no image is simply not that image. */
static bool has_role(IMG img, ImageRole role, const char *call) {
    return IMG_Valid(img) && image_of(img, call)->role == role;
}

BOOL IMG_IsMainExecutable(IMG img) {
    return has_role(img, ROLE_PROGRAM, __func__);
}

BOOL IMG_IsStaticExecutable(IMG img) {
    return (has_role(img, ROLE_PROGRAM, __func__) && !IMAGE(img)->needs_loader) ||
           (IMG_Valid(img) && IMG_Type(img) == IMG_TYPE_STATIC);
}

BOOL IMG_IsInterpreter(IMG img) {
    return has_role(img, ROLE_LOADER, __func__);
}

BOOL HATPIN_IMG_IsPE(IMG img) {
    return IMG_Valid(img) && image_is_pe(IMAGE(img));
}

BOOL IMG_IsVDSO(IMG img) {
    return has_role(img, ROLE_VDSO, __func__);
}

ADDRINT IMG_LowAddress(IMG img) {
    return image_start(IMAGE(img));
}

ADDRINT IMG_HighAddress(IMG img) {
    return image_end(IMAGE(img)) - 1;
}

ADDRINT IMG_LoadOffset(IMG img) {
    return IMAGE(img)->bias;
}

UINT32 IMG_NumRegions(IMG img) {
    return IMAGE(img)->region_count;
}

static Span region_of(IMG img, UINT32 region, const char *call) {
    const Image *image = image_of(img, call);
    TOOL_CHECK(region < image->region_count, "%s: %s has no region %u; stay below IMG_NumRegions",
               call, image->name, region);
    return (Span){image->bias + image->regions[region].start,
                  image->bias + image->regions[region].end};
}

ADDRINT IMG_RegionLowAddress(IMG img, UINT32 region) {
    return region_of(img, region, __func__).start;
}

ADDRINT IMG_RegionHighAddress(IMG img, UINT32 region) {
    return region_of(img, region, __func__).end - 1;
}

ADDRINT IMG_EntryAddress(IMG img) {
    return IMAGE(img)->bias + IMAGE(img)->entry;
}

ADDRINT IMG_Entry(IMG img) {
    return IMAGE(img)->entry;
}

ADDRINT IMG_StartAddress(IMG img) {
    return (uintptr_t)IMAGE(img)->file.bytes.at;
}

USIZE IMG_SizeMapped(IMG img) {
    return IMAGE(img)->file.bytes.size;
}

ADDRINT IMG_Gp(IMG img) {
    IMAGE(img);
    return 0;
}

VOID *IMG_DynamicRawData(IMG img) {
    IMAGE(img);
    return NULL;
}

static SEC section_at(const Image *image, size_t position) {
    return sec_for(position < image->section_count ? &image->sections[position] : NULL);
}

SEC IMG_SecHead(IMG img) {
    return section_at(image_with_sections(IMAGE(img)), 0);
}

SEC IMG_SecTail(IMG img) {
    const Image *image = image_with_sections(IMAGE(img));
    return section_at(image, image->section_count - 1);
}

SEC SEC_Next(SEC sec) {
    const Section *section = SECTION(sec);
    return section_at(section->image, section - section->image->sections + 1);
}

SEC SEC_Prev(SEC sec) {
    const Section *section = SECTION(sec);
    return section_at(section->image, section - section->image->sections - 1);
}

IMG SEC_Img(SEC sec) {
    return img_for(SEC_Valid(sec) ? SECTION(sec)->image : NULL);
}

SEC SEC_Invalid(void) {
    return sec_for(NULL);
}

BOOL SEC_Valid(SEC sec) {
    return sec.index > 0;
}

const char *SEC_Name(SEC sec) {
    return SECTION(sec)->name;
}

SEC_TYPE SEC_Type(SEC sec) {
    static const uint8_t types[] = {
        [SECTION_OTHER] = SEC_TYPE_USER,          [SECTION_CODE] = SEC_TYPE_EXEC,
        [SECTION_DATA] = SEC_TYPE_DATA,           [SECTION_ZEROS] = SEC_TYPE_BSS,
        [SECTION_RELOCATIONS] = SEC_TYPE_REGREL,  [SECTION_LINKING] = SEC_TYPE_DYNAMIC,
        [SECTION_IMPORTS] = SEC_TYPE_GOT,         [SECTION_HASH] = SEC_TYPE_HASH,
        [SECTION_UNWIND] = SEC_TYPE_UNWIND,       [SECTION_SYMBOLS] = SEC_TYPE_REGSYM,
        [SECTION_EXPORTS] = SEC_TYPE_DYNSYM,      [SECTION_SYMBOL_NAMES] = SEC_TYPE_SYMSTR,
        [SECTION_EXPORT_NAMES] = SEC_TYPE_DYNSTR, [SECTION_SECTION_NAMES] = SEC_TYPE_SECSTR,
        [SECTION_DEBUG] = SEC_TYPE_DEBUG,         [SECTION_COMMENT] = SEC_TYPE_COMMENT,
        [SECTION_SYSTEM] = SEC_TYPE_LOOS,         [SECTION_PROCESSOR] = SEC_TYPE_PROC,
    };
    const Section *section = SECTION(sec);
    if (section->kind == SECTION_RELOCATIONS && section->is_mapped)
        return SEC_TYPE_DYNREL;
    return types[section->kind];
}

BOOL SEC_Mapped(SEC sec) {
    return SECTION(sec)->is_mapped;
}

ADDRINT SEC_Address(SEC sec) {
    const Section *section = SECTION(sec);
    return section->is_mapped ? section->image->bias + section->address : 0;
}

USIZE SEC_Size(SEC sec) {
    return SECTION(sec)->size;
}

const VOID *SEC_Data(SEC sec) {
    return section_bytes(SECTION(sec)).at;
}

BOOL SEC_IsReadable(SEC sec) {
    return SECTION(sec)->is_mapped;
}

BOOL SEC_IsWriteable(SEC sec) {
    return SECTION(sec)->is_writable;
}

BOOL SEC_IsExecutable(SEC sec) {
    return SECTION(sec)->is_executable;
}
