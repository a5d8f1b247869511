#include "base/fail.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static void print_line(const char *format, va_list arguments) {
    char text[4096];
    vsnprintf(text, sizeof text, format, arguments);
    /* Names from the user or the guest must not break the line or steer a terminal. */
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            *at = '?';
    dprintf(fileno(stderr), "hatpin: %s\n", text);
}

void fail(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    _exit(status);
}

void warn_user(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

void (*on_out_of_memory)(void);

void *must_have(void *memory) {
    if (!memory && on_out_of_memory)
        on_out_of_memory();
    if (!memory)
        fail(EXIT_HATPIN_FAILED, "out of memory; raise ulimit -v or -d, or lower -cc_memory_size");
    return memory;
}
