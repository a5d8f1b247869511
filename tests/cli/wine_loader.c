// Stands in for Wine's loader: shows how it was started, then does what Wine does around a Windows
// program. It forks a helper, enters an image with PE headers, has a server write to that image's
// code from outside, and says goodbye to the server just before it exits.
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { IMAGE = 0x7bc00000, CODE = IMAGE + 0x1000 };

typedef struct {
    uint32_t number, data_bytes, reply_bytes, process;
    uint64_t address;
    uint8_t padding[40];
} WriteRequest;

// The file was opened by the process itself, which needs no permission to trace.
static void serve(int connection, int memory) {
    WriteRequest request;
    char byte;
    while (read(connection, &request, sizeof request) > 0 && read(connection, &byte, 1) > 0)
        if (pwrite(memory, &byte, 1, request.address) != 1 || write(connection, "", 1) != 1)
            break;
    close(creat("goodbye", 0666));
    _exit(0);
}

static int start_server(void) {
    int ends[2];
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
    int memory = open("/proc/self/mem", O_WRONLY);
    if (fork() == 0) {
        close(ends[0]);
        serve(ends[1], memory);
    }
    close(ends[1]);
    return ends[0];
}

static void map_image(void) {
    char *image = mmap((void *)IMAGE, 0x2000, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    strcpy(image, "MZ");
    image[0x3c] = 0x40;
    strcpy(image + 0x40, "PE");
    memcpy((void *)CODE, "\xb8\1\0\0\0\xc3", 6); // mov eax, 1; ret
    mprotect((void *)CODE, 0x1000, PROT_READ | PROT_EXEC);
}

int main(int argc, char **argv) {
    for (int i = 0; i < argc; i++)
        printf("[%s]\n", argv[i]);
    printf("%s %s\n", getenv("WINELOADERNOEXEC"), getenv("WINEDEBUG"));
    int connection = start_server(), (*code)(void) = (void *)CODE;
    if (getenv("SUBSTITUTE"))
        prctl(PR_SET_NAME, "start.exe");
    map_image();
    printf("before: %d\n", code());

    WriteRequest request = {.data_bytes = 1, .address = CODE + 1};
    char reply;
    if (writev(connection, (struct iovec[]){{&request, sizeof request}, {"\2", 1}}, 2) < 0 ||
        read(connection, &reply, 1) != 1)
        return 1;
    printf("after: %d\n", code());

    if (fork() == 0)
        _exit(0);
    wait(NULL);
    close(connection);
    return 42;
}
