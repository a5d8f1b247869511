#include "cli/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "cli/words.h"

const char *path_of_launcher(void) {
    static char path[PATH_MAX];
    if (!*path && readlink("/proc/self/exe", path, sizeof path - 1) < 0 &&
        !realpath((const char *)getauxval(AT_EXECFN), path))
        fail(EXIT_HATPIN_FAILED, "cannot find hatpin's own files: %m; mount /proc");
    return path;
}

char *path_in_installation(const char *relative) {
    const char *launcher = path_of_launcher();
    const char *name = strrchr(launcher, '/');
    const char *bin = memrchr(launcher, '/', name - launcher);
    return text_format("%.*s/%s", bin ? (int)(bin - launcher) : 0, launcher, relative);
}

/* Why execve would refuse the file without reading it, as an errno value, or 0. */
static int execution_error(const char *file) {
    struct stat status;
    if (stat(file, &status))
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    if (!S_ISREG(status.st_mode))
        return EACCES;
    return faccessat(AT_FDCWD, file, X_OK, AT_EACCESS) ? errno : 0;
}

static const char *checked_program(const char *file) {
    int error = execution_error(file);
    if (error)
        fail(error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE, "cannot run %s: %s; %s", file,
             strerror(error),
             error == EACCES ? "it must be a file with execute permission (chmod +x)"
                             : "check the path after --");
    return file;
}

/* `refused` gets the first file of that name which may not be run. */
static const char *search(const char *name, const char **refused) {
    const char *folders = getenv("PATH");
    if (!folders)
        folders = DEFAULT_SEARCH_PATH;
    do {
        int length = strcspn(folders, ":");
        char *file = text_format("%.*s%s%s", length, folders, length ? "/" : "", name);
        int error = execution_error(file);
        if (!error)
            return file;
        if (!*refused && error == EACCES && path_is_file(file))
            *refused = file;
        folders += length;
    } while (*folders++);
    return NULL;
}

const char *path_in_search_path(const char *name) {
    const char *refused = NULL;
    return search(name, &refused);
}

const char *path_of_any_file_in_search_path(const char *name) {
    const char *refused = NULL, *file = search(name, &refused);
    return file ? file : refused;
}

const char *path_of_program(const char *name) {
    if (strchr(name, '/'))
        return checked_program(name);
    const char *refused = NULL, *file = search(name, &refused);
    if (file)
        return file;
    if (refused)
        return checked_program(refused);
    fail(EXIT_NOT_FOUND, "cannot run '%s': not found in PATH; %s", name,
         path_is_file(name) ? "write ./ before a program in this folder"
                            : "check the name, or give its path");
}

const char *path_absolute(const char *path) {
    if (*path == '/')
        return path;
    char folder[PATH_MAX];
    if (!getcwd(folder, sizeof folder))
        fail(EXIT_HATPIN_FAILED, "cannot find %s from this folder: %m; give its full path", path);
    return text_format("%s/%s", folder, strncmp(path, "./", 2) ? path : path + 2);
}

bool path_is_file(const char *path) {
    struct stat status;
    return !stat(path, &status) && S_ISREG(status.st_mode);
}

char *path_stem(const char *path) {
    const char *name = basename(path);
    return text_format("%.*s", (int)(path_extension(name) - name), name);
}

const char *path_extension(const char *path) {
    const char *dot = strrchr(basename(path), '.');
    return dot ? dot : path + strlen(path);
}
