#include "base/log.h"

#include <stdarg.h>

int log_descriptor = -1;

void log_write(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vdprintf(log_descriptor < 0 ? fileno(stderr) : log_descriptor, format, arguments);
    va_end(arguments);
}
