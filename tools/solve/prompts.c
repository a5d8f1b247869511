/* Many programs ask again after a wrong guess, and do not notice that their input has ended. A
 * limit on time would make their counts chance, so they are ended at a fixed amount of output. */
#include <sys/stat.h>
#include <unistd.h>

#include "solve/counter.h"

enum { BYTES_AFTER_INPUT = 16 << 10, WRITES_AFTER_INPUT = 400, INPUT_GOES_ON = -1 };

static off_t output_at_end = INPUT_GOES_ON, output_so_far;
static int writes;

static bool reads_past_input(const CONTEXT *context, SYSCALL_STANDARD standard) {
    enum { READ_64 = 0, READV_64 = 19, READ_32 = 3, READV_32 = 145 };
    ADDRINT number = PIN_GetSyscallNumber(context, standard);
    bool reads = standard == SYSCALL_STANDARD_IA32E_LINUX ? number == READ_64 || number == READV_64
                                                          : number == READ_32 || number == READV_32;
    struct stat input;
    return reads && PIN_GetSyscallArgument(context, standard, 0) == STDIN_FILENO &&
           !fstat(STDIN_FILENO, &input) && input.st_size &&
           lseek(STDIN_FILENO, 0, SEEK_CUR) == input.st_size;
}

static void on_syscall(THREADID thread, CONTEXT *context, SYSCALL_STANDARD standard, void *unused) {
    if (output_at_end == INPUT_GOES_ON && !reads_past_input(context, standard))
        return;
    off_t output = lseek(STDOUT_FILENO, 0, SEEK_CUR);
    if (output_at_end == INPUT_GOES_ON)
        output_at_end = output;
    writes += output != output_so_far;
    output_so_far = output;
    if (output > output_at_end + BYTES_AFTER_INPUT || writes > WRITES_AFTER_INPUT)
        kill(PIN_GetPid(), CUT_SIGNAL);
}

void end_endless_prompts(void) {
    PIN_AddSyscallEntryFunction(on_syscall, NULL);
}
