// However the kernel is given a buffer in a page whose code has run, it fills all of it, and the
// page stays writable through mprotect, mremap and fork.
#include "check.h"
#include <sys/socket.h>
#include <sys/uio.h>

static int ends[2];
static uint8_t *forked_code;

// Two fresh pages, of which the second holds code that has run.
static uint8_t *code_behind_data(void) {
    uint8_t *code = map_pages(2, RWX) + PAGE;
    emit_return(code, 1);
    CHECK_EQ(call_code(code), 1);
    return code;
}

static void by_read(struct iovec *buffer) {
    CHECK_EQ(read(ends[0], buffer->iov_base, buffer->iov_len), buffer->iov_len);
}

static void by_readv(struct iovec *buffer) {
    CHECK_EQ(readv(ends[0], buffer, 1), buffer->iov_len);
}

static void by_recvmsg(struct iovec *buffer) {
    CHECK_EQ(recvmsg(ends[0], &(struct msghdr){.msg_iov = buffer, .msg_iovlen = 1}, 0),
             buffer->iov_len);
}

// A datagram is lost if the first attempt fails, and this one starts in the page before the code.
static void receive(const char *name, void (*way)(struct iovec *)) {
    static uint8_t message[2000 + 6];
    current_case = name;
    uint8_t *code = code_behind_data();
    emit_return(message + 2000, 2);
    CHECK_EQ(write(ends[1], message, sizeof message), sizeof message);
    way(&(struct iovec){code - 2000, sizeof message});
    CHECK_EQ(call_code(code), 2);
}

static void rewrite(uint8_t *code) {
    for (int value = 3; value < 6; value++) {
        emit_return(code, value);
        CHECK_EQ(call_code(code), value);
    }
}

static void rewrite_in_child(void) {
    rewrite(forked_code);
}

int main(void) {
    CHECK_EQ(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends), 0);
    receive("read", by_read);
    receive("readv", by_readv);
    receive("recvmsg", by_recvmsg);

    current_case = "mprotect to the same protection";
    uint8_t *code = code_behind_data();
    protect_page(code, RWX);
    rewrite(code);

    current_case = "mremap";
    uint8_t *moved = mremap(code_behind_data() - PAGE, 2 * PAGE, 64 * PAGE, MREMAP_MAYMOVE);
    CHECK(moved != MAP_FAILED);
    rewrite(moved + PAGE);

    current_case = "fork";
    forked_code = code_behind_data();
    CHECK_EQ(in_child(rewrite_in_child), 0);
    CHECK_EQ(call_code(forked_code), 1);
    return passed();
}
