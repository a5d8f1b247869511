/* Names for the program's code. */
#pragma once

#include <hatpin.h>

/* The image's path, or "[generated]" for an invalid one. It lasts. */
const char *image_path(IMG image);
/* What follows the last slash. */
const char *file_name(const char *path);

/* The demangled name of the function that holds an address, to free. Without a symbol it is
 * "IMAGE+0xOFFSET", with the address that objdump shows, and outside any image "0xADDRESS". */
char *function_name(ADDRINT address);

/* Whether it is a library under /lib, /usr/lib or C:\windows, as opposed to the user's own code. */
bool is_system_library(IMG image);

/* Whether it is the linker's glue that leads to a function of another image. */
bool is_import_stub(RTN routine);
/* Whether the code at an address follows the conventions of Windows. */
bool is_windows_code(ADDRINT address);
