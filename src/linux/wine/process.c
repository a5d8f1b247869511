/* What the tool sees of a Wine process: nothing before its first Windows instruction, and nothing
 * of the processes that Wine needs for itself. */
#include <string.h>
#include <strings.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/fail.h"
#include "base/options.h"
#include "core/cache.h"
#include "core/system.h"
#include "core/thread.h"
#include "host/host.h"
#include "image/image.h"
#include "image/pe/headers.h"
#include "linux/memory/discover.h"
#include "linux/wine/wine.h"

static bool is_guest;

/* Takes a path of either system, and a name without an extension. */
static bool names_program(const char *path, const char *wanted) {
    const char *name = basename(path), *separator = strrchr(name, '\\');
    name = separator ? separator + 1 : name;
    return strcspn(name, ".") == strlen(wanted) && !strncasecmp(name, wanted, strlen(wanted));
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

/* The launcher foresees most such files, but not one that finds no room in memory. Wine has named
 * the process after its program by now. */
static void warn_of_substitute(void) {
    char *const *words = options.words + options.program_word;
    const char *program = words[engine_loader_words(options.program_file, words)];
    char name[16] = {0};
    RAW_SYSCALL(SYS_prctl, PR_GET_NAME, name);
    if (names_program(name, "start") && !names_program(program, "start"))
        warn_user("Wine could not load %s, so the tool sees start.exe in its place; check that the "
                  "file is sound, and of this loader's word size",
                  program);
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
    warn_of_substitute();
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
    static const char folder[] = "C:\\windows\\";
    const char *path = request->arguments[word];
    if (strpbrk(path, "/\\") && strncasecmp(path, folder, strlen(folder)) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(services); i++)
        if (names_program(path, services[i]))
            return true;
    return false;
}
