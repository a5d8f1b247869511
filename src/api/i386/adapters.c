#include "api/i386/adapters.h"

#include <stdarg.h>
#include <unistd.h>

static void store(UINT32 *to, uint64_t value) {
    if (to)
        *to = value;
}

I386_FUNCTION(BOOL, HATPIN_FindFunctionRange, (UINT32 address, UINT32 *start, UINT32 *size)) {
    ADDRINT wide_start, wide_size;
    if (!HATPIN_FindFunctionRange(address, &wide_start, &wide_size))
        return false;
    store(start, wide_start);
    store(size, wide_size);
    return true;
}

I386_FUNCTION(BOOL, PIN_GetFaultyAccessAddress, (const EXCEPTION_INFO *info, UINT32 *address)) {
    ADDRINT wide;
    if (!PIN_GetFaultyAccessAddress(info, &wide))
        return false;
    store(address, wide);
    return true;
}

I386_FUNCTION(OS_RETURN_CODE, OS_GetCommandLine,
              (NATIVE_PID process, UINT32 *argc, CHAR ***argv, UINT32 *bytes)) {
    USIZE wide_argc = 0, wide_bytes = 0;
    OS_RETURN_CODE code =
        OS_GetCommandLine(process, argc ? &wide_argc : NULL, argv, bytes ? &wide_bytes : NULL);
    store(argc, wide_argc);
    store(bytes, wide_bytes);
    return code;
}

I386_FUNCTION(OS_RETURN_CODE, OS_GetPageSize, (NATIVE_PID process, UINT32 *bytes)) {
    USIZE wide = 0;
    OS_RETURN_CODE code = OS_GetPageSize(process, bytes ? &wide : NULL);
    store(bytes, wide);
    return code;
}

I386_FUNCTION(const char *, StringFromAddrint, (UINT32 value)) {
    return StringHex32(value, 2 * sizeof value, true);
}

/* See include/asm/unistd.h. */
I386_FUNCTION(long, syscall, (long number, ...)) {
    long given[6];
    va_list list;
    va_start(list, number);
    for (size_t i = 0; i < COUNT_OF(given); i++)
        given[i] = va_arg(list, long);
    va_end(list);
    return syscall(syscall_number_from_i386(number), given[0], given[1], given[2], given[3],
                   given[4], given[5]);
}
