#include "cli/kit.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/fail.h"
#include "cli/paths.h"
#include "cli/tool_cache.h"
#include "cli/words.h"

/* Pintool makefiles give PIN_ROOT unquoted to `include`, to the shell and to -Wl. */
static bool suits_make(const char *path) {
    return !strpbrk(path, " \t\n\"#$%&'()*,:;<=>?[\\]`{|}");
}

const char *kit_root(void) {
    const char *kit = path_in_installation(KIT_FOLDER);
    if (suits_make(kit))
        return kit;
    const char *link = text_format("%s-kit", tool_cache_name_for(kit, suits_make));
    if (symlink(kit, link) && errno != EEXIST)
        fail(EXIT_HATPIN_FAILED,
             "make cannot use the path %s, and a link to it cannot be made at %s: %m; set "
             "HATPIN_CACHE to another folder",
             kit, link);
    return link;
}
