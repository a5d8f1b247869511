#include "cli/cache_folder.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "cli/paths.h"
#include "cli/words.h"

/* In a user namespace, root's files show another owner. */
static bool is_trusted_owner(uid_t owner) {
    struct stat top;
    return owner == geteuid() || owner == 0 || (!stat("/", &top) && owner == top.st_uid);
}

/* Where each user has a group of their own, folders are often writable by it. */
static bool keeps_our_entries(const char *folder) {
    struct stat status;
    if (stat(folder, &status) || !is_trusted_owner(status.st_uid))
        return false;
    bool is_shared = status.st_mode & S_IWOTH ||
                     (status.st_mode & S_IWGRP && status.st_gid != getegid() && status.st_gid != 0);
    return !is_shared || status.st_mode & S_ISVTX;
}

static bool is_safe_all_the_way(const char *folder) {
    char *real = realpath(folder, NULL);
    for (; real && keeps_our_entries(real); real = dirname(real))
        if (!strcmp(real, "/"))
            return true;
    return false;
}

bool folder_is_private(const char *path) {
    struct stat link, status;
    return !lstat(path, &link) && link.st_uid == geteuid() && !stat(path, &status) &&
           S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH)) && is_safe_all_the_way(path);
}

/* Under sudo HOME may be someone else's, who could not use a ~/.cache that root had made. */
static void make_folders(const char *path) {
    if (!access(path, F_OK))
        return;
    char *parent = dirname(text_format("%s", path));
    if (strcmp(parent, path) != 0)
        make_folders(parent);
    if (is_safe_all_the_way(parent))
        mkdir(path, 0700);
}

static const char *private_folder(const char *path) {
    make_folders(path);
    return folder_is_private(path) ? realpath(path, NULL) : NULL;
}

static const char *users_own_folder(void) {
    const char *caches = text_from_environment("XDG_CACHE_HOME");
    const char *home = text_from_environment("HOME"), *folder = NULL;
    if (caches && *caches == '/')
        folder = private_folder(text_format("%s/hatpin", caches));
    else if (home && !access(home, F_OK))
        folder = private_folder(text_format("%s/.cache/hatpin", home));
    return folder && !access(folder, W_OK) ? folder : NULL;
}

static const char *required_folder(const char *path) {
    const char *folder = private_folder(path_absolute(path));
    if (!folder)
        fail(EXIT_HATPIN_FAILED,
             "cannot keep compiled tools in %s; set HATPIN_CACHE to a folder that only you can "
             "write to or rename",
             path);
    return folder;
}

const char *cache_folder_under(const char *shared) {
    return required_folder(text_format("%s/hatpin-%u", shared, geteuid()));
}

const char *cache_folder(void) {
    const char *chosen = text_from_environment("HATPIN_CACHE");
    const char *temporary = text_from_environment("TMPDIR");
    const char *folder = chosen ? required_folder(chosen) : users_own_folder();
    return folder ? folder : cache_folder_under(temporary ? temporary : "/tmp");
}
