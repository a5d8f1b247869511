/* A fuzzing target. It crashes on input that starts with "BUG!", and has a few other moods. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int seen;

#define FUNCTION __attribute__((noipa))
/* Two functions without a branch, whose addresses agree within a page. */
FUNCTION __attribute__((aligned(4096))) static void first(void) {
    seen = 1;
}
FUNCTION __attribute__((aligned(4096))) static void second(void) {
    seen = 2;
}

FUNCTION int parse(const char *data, size_t size) {
    if (size < 4)
        return 1;
    if (data[0] == 'B') {
        seen++;
        if (data[1] == 'U') {
            seen++;
            if (data[2] == 'G') {
                seen++;
                if (data[3] == '!')
                    abort();
            }
        }
    }
    if (!memcmp(data, "wild", 4))
        return *(volatile int *)(size_t)size;
    if (!memcmp(data, "over", 4))
        return ((volatile const char *)data)[size + 16];
    while (!memcmp(data, "hang", 4))
        seen++;
    if (!memcmp(data, "loop", 4))
        for (long i = strtol(data + 4, NULL, 10); i > 0; i--)
            seen++;
    if (!memcmp(data, "jump", 4))
        (void (*const[])(void)){first, second}[data[4] & 1]();
    if (!memcmp(data, "nest", 4))
        seen += parse(data + 4, size - 4);
    if (!memcmp(data, "size", 4))
        exit((int)size);
    if (!memcmp(data, "fd??", 4))
        exit(fcntl(198, F_GETFD) < 0 && fcntl(199, F_GETFD) < 0 ? 0 : 9);
    int status;
    if (!memcmp(data, "fork", 4) && fork() && waitpid(-1, &status, WUNTRACED) > 0)
        exit(WIFEXITED(status) ? 7 : 8);
    if (!memcmp(data, "math", 4)) {
        double (*sine)(double) = (double (*)(double))dlsym(dlopen("libm.so.6", RTLD_NOW), "sin");
        seen = (int)sine((data[4] - '0') * 1e30);
    }
    return 0;
}

FUNCTION int read_and_parse(const char *path) {
    char data[256] = "";
    int file = path ? open(path, O_RDONLY) : STDIN_FILENO;
    ssize_t size = read(file, data, sizeof data - 1);
    if (path)
        close(file);
    return parse(data, size < 0 ? 0 : size);
}

FUNCTION void unreached(void) {
    seen = 3;
}

__attribute__((constructor)) static void construct(void) {
    if (getenv("CONSTRUCT") && write(STDOUT_FILENO, "constructed\n", 12) != 12)
        unreached();
}

int main(int argc, char **argv) {
    if (write(STDOUT_FILENO, "start\n", 6) != 6)
        unreached();
    if (getenv("CALL_PARSE"))
        parse("", 0);
    return read_and_parse(argv[1]);
}
