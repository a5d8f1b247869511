/* Maps PE files with the system calls that Wine uses, and calls into them. Its arguments are
 * commands. Under the name wine64 it stands in for Wine. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __i386__
#define CDECL
#define STDCALL __attribute__((stdcall))
#define FASTCALL __attribute__((fastcall))
#else
#define CDECL __attribute__((ms_abi))
#define STDCALL CDECL
#define FASTCALL CDECL
#endif

enum { ALL = PROT_READ | PROT_WRITE | PROT_EXEC, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };

static char *image;
static size_t image_size;

static uintptr_t number_at(int file, off_t offset, size_t size) {
    uintptr_t number = 0;
    return pread(file, &number, size, offset) > 0 ? number : 0;
}

/* A file that is cut short is given up before it is closed. */
static void map(const char *path, int at_base) {
    int file = open(path, O_RDONLY);
    off_t header = (off_t)number_at(file, 0x3c, 4), optional = header + 24;
    off_t section = optional + (off_t)number_at(file, header + 20, 2);
    uintptr_t base = number_at(file, optional + 32 - sizeof base, sizeof base);
    image_size = number_at(file, optional + 56, 4);
    image = mmap(at_base ? (void *)base : NULL, image_size, ALL, ANONYMOUS, -1, 0);
    image = mmap(image, number_at(file, optional + 60, 4), ALL, MAP_PRIVATE | MAP_FIXED, file, 0);
    for (size_t count = number_at(file, header + 6, 2); count--; section += 40) {
        size_t size = number_at(file, section + 16, 4);
        if (pread(file, image + number_at(file, section + 12, 4), size,
                  (off_t)number_at(file, section + 20, 4)) != (ssize_t)size) {
            munmap(image, image_size);
            break;
        }
    }
    close(file);
}

static void view(const char *path) {
    int file = open(path, O_RDONLY);
    size_t size = lseek(file, 0, SEEK_END);
    void *start = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, file, 0);
    void *whole = mmap(NULL, size, ALL, MAP_PRIVATE, file, 0);
    close(file);
    munmap(start, 4096);
    munmap(whole, size);
}

static void call(const char *name, void *code) {
    if (!strcmp(name, "twice_next"))
        printf("twice_next %d\n", ((int CDECL (*)(int))code)(20));
    else if (!strcmp(name, "spread"))
        printf("spread %d\n", ((int FASTCALL (*)(int, int, int))code)(1, 2, 3));
    else if (!strcmp(name, "weigh"))
        printf("weigh %d\n",
               ((int STDCALL (*)(int, int, int, int, int, int))code)(1, 2, 3, 4, 5, 6));
    else
        printf("blend %.2f\n", ((double CDECL (*)(int, double, int, float, double, int))code)(
                                   1, 2.5, 3, 4.5F, 5.5, 6));
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IONBF, 0);
    for (char **word = argv + 1; *word; word++) {
        const char *command = *word;
        if (!strcmp(command, "map") || !strcmp(command, "move"))
            map(*++word, !strcmp(command, "map"));
        else if (!strcmp(command, "view"))
            view(*++word);
        else if (!strcmp(command, "unmap"))
            munmap(image, image_size);
        else if (!strcmp(command, "reserve"))
            image =
                mmap(image, image_size, PROT_NONE, ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
        else if (!strcmp(command, "say"))
            puts(*++word);
        else
            call(command, image + strtoul(*++word, NULL, 0));
    }
    return 0;
}
