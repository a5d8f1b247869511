#include "image/file_copy.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Writable, because libelf edits section headers in place when it decompresses. */
static Bytes map_privately(size_t size, int descriptor) {
    int flags = MAP_PRIVATE | MAP_NORESERVE | (descriptor < 0 ? MAP_ANONYMOUS : 0);
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, descriptor, 0);
    return memory == MAP_FAILED ? (Bytes){0} : (Bytes){memory, size};
}

FileCopy file_copy_of_descriptor(int descriptor) {
    FileCopy copy = {0};
    if (fstat(descriptor, &copy.status) == 0 && S_ISREG(copy.status.st_mode))
        copy.bytes = map_privately(copy.status.st_size, descriptor);
    return copy;
}

FileCopy file_copy_of_path(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return (FileCopy){0};
    FileCopy copy = file_copy_of_descriptor(descriptor);
    close(descriptor);
    return copy;
}

FileCopy file_copy_of_zeros(size_t size) {
    return (FileCopy){.bytes = map_privately(size, -1)};
}

FileCopy file_copy_of_memory(Bytes bytes) {
    FileCopy copy = file_copy_of_zeros(bytes.size);
    if (copy.bytes.size)
        memcpy((void *)copy.bytes.at, bytes.at, bytes.size);
    return copy;
}

void file_copy_release(FileCopy *copy) {
    if (copy->bytes.size)
        munmap((void *)copy->bytes.at, copy->bytes.size);
    copy->bytes = (Bytes){0};
}

bool same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}
