/* Each stream is a stdio buffer over a write function of ours, which sees every failure, compresses
 * if asked to, and creates a child's file only once the child has something to write. */
#include "common/output.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/tool.h"

#define COMPRESSED_SUFFIX ".zst"
enum { BUFFER_BYTES = 1 << 20, COMPRESSION_LEVEL = 1 };

typedef struct Output {
    FILE *stream;
    const char *pattern;
    char *path;     /* null for standard error */
    int descriptor; /* -1 until a child first writes */
    bool compressed, coloured, written, failed;
    bool shared; /* a terminal, pipe or device, which children go on writing to */
    struct Output *next;
} Output;

static Output *outputs;
static int chosen_status;

/* libzstd is loaded only for a file that needs it. */
static struct {
    size_t (*bound)(size_t size);
    size_t (*compress)(void *to, size_t capacity, const void *from, size_t size, int level);
} zstd;

static void load_zstd(const char *pattern) {
    void *library = dlopen("libzstd.so.1", RTLD_NOW);
    if (library) {
        zstd.bound = dlsym(library, "ZSTD_compressBound");
        zstd.compress = dlsym(library, "ZSTD_compress");
    }
    if (!zstd.bound || !zstd.compress)
        tool_fail("%s needs libzstd.so.1; install it, or leave out " COMPRESSED_SUFFIX, pattern);
}

/* /dev/stdout is the program's too, even where it leads to a plain file. */
static bool is_special_file(const char *path) {
    struct stat status;
    if (!strncmp(path, "/dev/std", strlen("/dev/std")) ||
        !strncmp(path, "/dev/fd/", strlen("/dev/fd/")))
        return true;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

/* Without %p, a child's id goes after the name, but before the suffix of a compressed file. */
static char *path_in_this_process(const Output *output) {
    const char *rest = output->pattern;
    char *path = *rest == '/' ? format_text("%s", "") : format_text("%s/", tool.folder), *longer;
    for (const char *mark; (mark = strstr(rest, "%p")); rest = mark + 2, path = longer) {
        longer = format_text("%s%.*s%d", path, (int)(mark - rest), rest, PIN_GetPid());
        free(path);
    }
    longer = format_text("%s%s", path, rest);
    free(path);
    if (rest != output->pattern || PIN_GetPid() == tool.first_pid || is_special_file(longer))
        return longer;
    const char *suffix = output->compressed ? COMPRESSED_SUFFIX : "";
    path = format_text("%.*s.%d%s", (int)(strlen(longer) - strlen(suffix)), longer, PIN_GetPid(),
                       suffix);
    free(longer);
    return path;
}

static bool create(Output *output) {
    free(output->path);
    output->path = path_in_this_process(output);
    output->shared = is_special_file(output->path);
    output->descriptor = open(
        output->path, O_WRONLY | O_CREAT | O_CLOEXEC | (output->shared ? O_APPEND : O_TRUNC), 0666);
    return output->descriptor >= 0;
}

static void report_failure(Output *output) {
    if (!output->failed)
        tool_warn("cannot write %s: %m; it is incomplete, so make room or choose another file",
                  output->path ? output->path : "to standard error");
    output->failed = true;
}

static void write_all(Output *output, const char *bytes, size_t size) {
    if (!output->failed && output->descriptor < 0 && !create(output))
        report_failure(output);
    while (size && !output->failed) {
        ssize_t written = write(output->descriptor, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= written;
        } else if (errno == EAGAIN) { /* the program has made a shared pipe non-blocking */
            usleep(1000);
        } else if (errno != EINTR) {
            report_failure(output);
        }
    }
}

/* Each piece is a whole zstd frame, so a fork or an exec leaves nothing half done. */
static void write_compressed(Output *output, const char *bytes, size_t size) {
    size_t capacity = zstd.bound(size);
    char *frame = allocate(capacity, 1);
    size_t frame_size = zstd.compress(frame, capacity, bytes, size, COMPRESSION_LEVEL);
    if (frame_size > capacity) {
        errno = ENOMEM;
        report_failure(output);
    } else {
        write_all(output, frame, frame_size);
    }
    free(frame);
}

static ssize_t on_write(void *cookie, const char *bytes, size_t size) {
    Output *output = cookie;
    output->written = true;
    (output->compressed ? write_compressed : write_all)(output, bytes, size);
    return (ssize_t)size;
}

static void in_forked_child(THREADID thread, const CONTEXT *context, void *unused) {
    for (Output *output = outputs; output; output = output->next) {
        __fpurge(output->stream);
        if (output->shared)
            continue;
        if (output->descriptor >= 0)
            close(output->descriptor);
        output->descriptor = -1;
        output->written = output->failed = false;
    }
}

static void close_all(INT32 status, void *unused) {
    bool failed = false;
    for (Output *output = outputs; output; output = output->next) {
        fflush(output->stream);
        if (output->path && output->descriptor >= 0 && close(output->descriptor) != 0)
            report_failure(output);
        failed |= output->failed;
    }
    int wanted = failed ? EXIT_HATPIN_FAILED : chosen_status;
    if (wanted && tool.is_detached)
        HATPIN_SetDetachStatus(wanted);
    else if (wanted)
        PIN_ExitProcess(wanted);
}

void output_set_status(int status) {
    chosen_status = status;
}

static bool wants_colour(int descriptor) {
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(descriptor) && !(refusal && *refusal) && !(terminal && !strcmp(terminal, "dumb"));
}

static bool is_same_file(int first, int second) {
    struct stat a, b;
    return !fstat(first, &a) && !fstat(second, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static void open_file(Output *output) {
    if (*output->pattern == '-')
        tool_fail("'%s' stands where a file's name is due; give one, or /dev/stdout",
                  output->pattern);
    const char *suffix = strrchr(output->pattern, '.');
    output->compressed = suffix && !strcmp(suffix, COMPRESSED_SUFFIX);
    if (output->compressed)
        load_zstd(output->pattern);
    if (!create(output))
        tool_fail("cannot write %s: %m; choose another file", output->path);
    for (const Output *other = outputs; other && !output->shared; other = other->next)
        if (other->path && is_same_file(other->descriptor, output->descriptor))
            tool_fail("two options name %s; give each a file of its own", output->path);
}

FILE *output_open(const char *pattern) {
    if (!outputs) {
        CALLBACK_SetExecutionOrder(
            PIN_AddForkFunction(FPOINT_AFTER_IN_CHILD, in_forked_child, NULL), 0);
        CALLBACK_SetExecutionOrder(PIN_AddFiniFunction(close_all, NULL), INT32_MAX);
    }
    Output *output = NEW(Output);
    *output =
        (Output){.pattern = pattern, .descriptor = fileno(stderr), .shared = true, .next = outputs};
    if (*pattern)
        open_file(output);
    output->coloured = wants_colour(output->descriptor);
    output->stream = fopencookie(output, "w", (cookie_io_functions_t){.write = on_write});
    if (!output->stream)
        tool_fail("cannot open a stream: %m; raise the memory limit");
    /* Whole lines keep their place among the program's own, and among those of its children. */
    bool by_line = output->shared && !output->compressed;
    setvbuf(output->stream, allocate(BUFFER_BYTES, 1), by_line ? _IOLBF : _IOFBF, BUFFER_BYTES);
    outputs = output;
    return output->stream;
}

static const Output *output_of(const FILE *stream) {
    const Output *output = outputs;
    while (output && output->stream != stream)
        output = output->next;
    return output;
}

bool output_is_empty(FILE *stream) {
    return !output_of(stream)->written && !__fpending(stream);
}

const char *style(FILE *stream, Style wanted) {
    static const char sequences[][6] = {
        [STYLE_PLAIN] = "\33[0m", [STYLE_BOLD] = "\33[1m",    [STYLE_DIM] = "\33[2m",
        [STYLE_RED] = "\33[31m",  [STYLE_YELLOW] = "\33[33m", [STYLE_CYAN] = "\33[36m"};
    const Output *output = output_of(stream);
    return output && output->coloured ? sequences[wanted] : "";
}
