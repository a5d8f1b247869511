#include "linux/x86/frame_image.h"

#include <string.h>

#include "core/thread.h"
#include "x86/features.h"

enum {
    IMAGE_MAGIC = 0x46505853,
    IMAGE_END_MAGIC = 0x46505845,
    COMPONENT_PKRU = 1 << 9,
    HANDLER_PKRU = 0x55555554,
};

/* In bytes that the kernel leaves alone: the handler interrupted a system call whose analysis calls
 * have run, and returning to it must not run them again. */
static const uint64_t DUE_SYSCALL_MAGIC = 0x6e69707461680001;

typedef struct {
    uint64_t magic;
    DueSyscall call;
} DueMark;

typedef struct {
    uint32_t magic, extended_bytes;
    uint64_t components;
    uint32_t image_bytes;
} ImageDescription;

static uint32_t read_pkru(void) {
    uint32_t value;
    __asm__ volatile("rdpkru" : "=a"(value) : "c"(0) : "rdx");
    return value;
}

static void write_pkru(uint32_t value) {
    if (features.pkru_offset && value != read_pkru())
        __asm__ volatile("wrpkru" : : "a"(value), "c"(0), "d"(0) : "memory");
}

static size_t shared_image_bytes(void) {
    return features.frame_bytes < VECTOR_STATE_BYTES ? features.frame_bytes : VECTOR_STATE_BYTES;
}

size_t frame_image_describe(Thread *thread, FrameImage *out, size_t bytes_before) {
    Machine *machine = thread_machine(thread);
    size_t size = features.frame_bytes + sizeof(uint32_t);
    ImageDescription description = {IMAGE_MAGIC, size + bytes_before, features.frame_components,
                                    features.frame_bytes};
    machine_expand_vectors(machine);
    memset(out->bytes + shared_image_bytes(), 0, size - shared_image_bytes());
    memcpy(out, machine->vectors, shared_image_bytes());
    memset(out->image.software, 0, sizeof out->image.software);
    memcpy(out->image.software, &description, offsetof(ImageDescription, image_bytes) + 4);
    out->image.in_use |= XSAVE_X87 | XSAVE_SSE;
    if (features.pkru_offset) {
        memcpy(out->bytes + features.pkru_offset, &(uint64_t){read_pkru()}, sizeof(uint64_t));
        out->image.in_use |= COMPONENT_PKRU;
    }
    memcpy(out->bytes + features.frame_bytes, &(uint32_t){IMAGE_END_MAGIC}, sizeof(uint32_t));
    DueMark due = {DUE_SYSCALL_MAGIC, thread->due_syscall};
    if (due.call.pc != machine->pc)
        due = (DueMark){0};
    memcpy(out->image.unused, &due, sizeof due);
    return size;
}

/* An image without the kernel's description is taken as FXSAVE's. */
bool frame_image_read(GuestAddress address, FrameImage *in) {
    ImageDescription description;
    uint32_t end_magic = 0;
    if (address % 16 || !guest_read(in, address, offsetof(XsaveImage, in_use)))
        return false;
    memcpy(&description, in->image.software, sizeof description);
    bool extended = description.magic == IMAGE_MAGIC &&
                    description.image_bytes >= sizeof in->image &&
                    description.image_bytes <= features.frame_bytes &&
                    guest_read(&end_magic, address + description.image_bytes, sizeof end_magic) &&
                    end_magic == IMAGE_END_MAGIC;
    if (extended && (address % 64 || !guest_read(in, address, features.frame_bytes)))
        return false;
    in->image.in_use = extended ? in->image.in_use & description.components : XSAVE_X87 | XSAVE_SSE;
    return !(in->image.mxcsr & ~features.mxcsr_mask);
}

void frame_image_load(Thread *thread, const FrameImage *in) {
    Machine *machine = thread_machine(thread);
    memcpy(machine->vectors, in, shared_image_bytes());
    machine_expand_vectors(machine);
    machine_vectors_changed(machine);
    uint32_t pkru = 0;
    if (in->image.in_use & COMPONENT_PKRU)
        memcpy(&pkru, in->bytes + features.pkru_offset, sizeof pkru);
    write_pkru(pkru);
    DueMark due;
    memcpy(&due, in->image.unused, sizeof due);
    if (due.magic == DUE_SYSCALL_MAGIC)
        thread->due_syscall = due.call;
}

void frame_image_reset(Machine *machine) {
    machine_reset_vectors(machine);
    write_pkru(HANDLER_PKRU);
}
