#include "common/names.h"

#include <inttypes.h>
#include <string.h>

#include "common/tool.h"

const char *image_path(IMG image) {
    return IMG_Valid(image) ? IMG_Name(image) : "[generated]";
}

const char *file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *function_name(ADDRINT address) {
    RTN routine = RTN_FindByAddress(address);
    if (RTN_Valid(routine) && !RTN_IsArtificial(routine))
        return format_text("%s",
                           PIN_UndecorateSymbolName(RTN_Name(routine), UNDECORATION_COMPLETE));
    IMG image = IMG_FindByAddress(address);
    if (!IMG_Valid(image))
        return format_text("0x%" PRIx64, address);
    return format_text("%s+0x%" PRIx64, file_name(IMG_Name(image)),
                       address - IMG_LoadOffset(image));
}

bool is_system_library(IMG image) {
    const char *path = IMG_Name(image);
    return !IMG_IsMainExecutable(image) &&
           (IMG_IsVDSO(image) || !strncmp(path, "/lib", 4) || !strncmp(path, "/usr/lib", 8) ||
            strstr(path, "/drive_c/windows/"));
}

bool is_import_stub(RTN routine) {
    return RTN_Valid(routine) && (!strncmp(SEC_Name(RTN_Sec(routine)), ".plt", strlen(".plt")) ||
                                  strstr(RTN_Name(routine), "@iat"));
}

/* Code outside any image is of the program's kind. */
bool is_windows_code(ADDRINT address) {
    IMG image = IMG_FindByAddress(address);
    return HATPIN_IMG_IsPE(IMG_Valid(image) ? image : APP_ImgHead());
}
