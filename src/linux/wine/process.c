/* What the tool sees of a Wine process: nothing before its first Windows instruction, and nothing
 * of the processes that Wine needs for itself. */
#include <string.h>
#include <strings.h>

#include "base/options.h"
#include "core/cache.h"
#include "core/system.h"
#include "core/thread.h"
#include "image/image.h"
#include "image/pe/headers.h"
#include "linux/memory/discover.h"
#include "linux/wine/wine.h"

static bool is_guest;

static bool is_among(const char *name, size_t length, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strlen(names[i]) == length && !strncasecmp(name, names[i], length))
            return true;
    return false;
}

/* Without this variable the loader only execs itself again, with it. */
static bool is_last_exec(void) {
    static const char mark[] = "WINELOADERNOEXEC=";
    for (char **variable = options.environment; *variable; variable++)
        if (!strncmp(*variable, mark, strlen(mark)))
            return true;
    return false;
}

int engine_loader_words(const char *path, char *const *arguments) {
    int count = 0;
    if (is_wine_loader(path) && is_last_exec())
        while (arguments[count] && arguments[count + 1] && is_wine_loader(arguments[count]))
            count++;
    return count;
}

void wine_start(Thread *thread) {
    is_guest = engine_loader_words(options.program_file, options.words + options.program_word);
    thread->is_in_prelude = thread->is_uninstrumented = is_guest && options.tool_file;
}

void wine_start_attached(const LoadedProgram *program) {
    is_guest = program->program.path && is_wine_loader(program->program.path);
    if (is_guest)
        wine_hold_server_connection();
}

bool wine_is_guest(void) {
    return is_guest;
}

/* Windows code begins in ntdll.dll, whose first section holds it. */
static bool follows_pe_header(GuestAddress code) {
    enum { IMAGE_ALIGNMENT = 64 << 10 };
    GuestAddress base = align_down(code, IMAGE_ALIGNMENT);
    char mark[2];
    uint32_t header, signature;
    return guest_read(mark, base, sizeof mark) && !memcmp(mark, "MZ", sizeof mark) &&
           guest_read(&header, base + HEADER_POINTER, sizeof header) &&
           guest_read(&signature, base + header, sizeof signature) && signature == SIGNATURE;
}

void system_check_prelude(Thread *thread) {
    static RangeMap linux_code;
    GuestAddress pc = thread_machine(thread)->pc;
    if (ranges_get(&linux_code, pc))
        return;
    Range code = kernel_mapping_at(pc).range;
    if (code.end && !follows_pe_header(code.start)) {
        ranges_set(&linux_code, code.start, code.end, true);
        return;
    }
    thread->is_in_prelude = thread->is_uninstrumented = false;
    thread->version = 0;
    engine_lock();
    cache_flush("Wine has loaded the program");
    engine_unlock();
    wine_hold_server_connection();
    /* The tool hears of the program's images first, as on any other start. */
    CALL_HOOK(before_translation, thread, pc);
    thread_announce(thread, 0);
}

void wine_hide_forked_child(Thread *thread) {
    options.follow_exec &= !thread->is_in_prelude;
    options.stats = false;
    thread->is_in_prelude = false;
    thread->is_uninstrumented = options.tool_file;
    hooks = (Hooks){.follow_exec = hooks.follow_exec};
}

bool wine_starts_service(const ExecRequest *request) {
    static const char *const services[] = {
        "conhost", "explorer", "plugplay", "rpcss",      "services",
        "svchost", "wineboot", "winedbg",  "winedevice", "winemenubuilder",
    };
    int word = engine_loader_words(request->path, request->arguments);
    if (!word)
        return false;
    const char *path = request->arguments[word], *separator = strrchr(path, '\\');
    static const char folder[] = "C:\\windows\\";
    const char *name = separator ? separator + 1 : path;
    return (!separator || !strncasecmp(path, folder, strlen(folder))) &&
           is_among(name, strcspn(name, "."), services, COUNT_OF(services));
}
