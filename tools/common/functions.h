/* The program's functions, named or not. All of this needs the client lock. */
#pragma once

#include <hatpin.h>

/* It lasts for good, and serves again if its image is loaded again. All code outside images is one
 * function without a size. */
typedef struct {
    const char *name, *image_path;
    IMG image;
    ADDRINT offset; /* its address in the file */
    USIZE size;
    void *data; /* the tool's */
} Function;

Function *function_at(ADDRINT address);

/* Where it starts in memory, while its image is loaded. */
ADDRINT function_start(const Function *function);

/* By its path or file name, for a list of wildcard patterns. True if the list is empty. */
bool image_matches(const HATPIN_KNOB *patterns, IMG image);

/* Adds the options -function and -image, which choose functions by wildcard patterns. */
void function_filter_add_options(void);
bool function_filter_is_given(void);
/* Both are true if neither option is given. The second looks at the image too. */
bool function_filter_accepts_image(IMG image);
bool function_filter_accepts(const Function *function);
/* For the end of the run: warns if the options were given, but have accepted nothing. */
void function_filter_check_use(void);
