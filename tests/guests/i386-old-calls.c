// The system calls that only old 32-bit programs make, for memory, signals, limits and folders.
// build: bits=32
#include "check.h"
#include <sys/shm.h>
#include <sys/socket.h>

#define BIT(number) (1u << ((number)-1))

static volatile int caught;

static void count(int number) {
    caught++;
}

static void check_memory(void) {
    enum { ATTACH = 21, DETACH = 22 };
    for (int value = 1; value < 4; value++) {
        long arguments[] = {0, PAGE, RWX, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0};
        uint8_t *code = (uint8_t *)syscall(SYS_mmap, arguments);
        emit_return(code, value);
        CHECK_EQ(call_code(code), value);
        munmap(code, PAGE);

        int id = shmget(IPC_PRIVATE, PAGE, 0700);
        CHECK_EQ(syscall(SYS_ipc, ATTACH, id, SHM_EXEC, &code, 0), 0);
        shmctl(id, IPC_RMID, NULL);
        emit_return(code, -value);
        CHECK_EQ(call_code(code), -value);
        CHECK_EQ(syscall(SYS_ipc, DETACH, 0, 0, 0, code), 0);
    }
}

// A datagram is lost if its first delivery fails.
static void check_receiving_code(void) {
    enum { RECEIVE = 10 };
    int ends[2];
    CHECK_EQ(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, ends), 0);
    uint8_t *code = map_pages(1, RWX), message[6];
    emit_return(code, 1);
    CHECK_EQ(call_code(code), 1);
    emit_return(message, 2);
    CHECK_EQ(write(ends[0], message, sizeof message), sizeof message);
    CHECK_EQ(syscall(SYS_socketcall, RECEIVE, (long[]){ends[1], (long)code, 6, 0}), 6);
    CHECK_EQ(call_code(code), 2);
    close(ends[0]);
    close(ends[1]);
}

static void check_signals(void) {
    CHECK_EQ(syscall(SYS_signal, SIGUSR1, count), SIG_DFL);
    raise(SIGUSR1);
    CHECK_EQ(caught, 1);
    long action[] = {(long)count, BIT(SIGHUP), SA_RESTART, 0}, old[4];
    CHECK_EQ(syscall(SYS_sigaction, SIGUSR1, action, old), 0);
    CHECK_EQ(old[0], SIG_DFL); // signal() sets a handler for one time only
    CHECK_EQ(syscall(SYS_sigaction, SIGUSR1, NULL, old), 0);
    CHECK(!memcmp(old, action, sizeof old));

    mask_signal(SIG_BLOCK, SIGRTMAX);
    unsigned set = BIT(SIGUSR1), was = ~0u;
    CHECK_EQ(syscall(SYS_sigprocmask, SIG_SETMASK, &set, &was), 0);
    CHECK(was == 0 && is_blocked(SIGRTMAX));
    raise(SIGUSR1);
    CHECK_EQ(syscall(SYS_sigpending, &set), 0);
    CHECK(set == BIT(SIGUSR1) && caught == 1);
    CHECK(syscall(SYS_sigsuspend, 0, 0, BIT(SIGFPE)) == -1 && errno == EINTR);
    CHECK(caught == 2 && is_blocked(SIGUSR1));
}

static void check_limits(void) {
    uint32_t limit[] = {3u << 30, UINT32_MAX};
    CHECK_EQ(syscall(SYS_setrlimit, RLIMIT_DATA, limit), 0);
    CHECK_EQ(syscall(SYS_ugetrlimit, RLIMIT_DATA, limit), 0);
    CHECK(limit[0] == 3u << 30 && limit[1] == UINT32_MAX);
    CHECK_EQ(syscall(SYS_getrlimit, RLIMIT_DATA, limit), 0);
    CHECK(limit[0] == INT32_MAX && limit[1] == INT32_MAX);
}

static void check_listing(void) {
    enum { LENGTH_AT = 8, NAME_AT = 10 };
    char entries[PAGE];
    int folder = open("/proc/self/fd", O_RDONLY),
        size = syscall(SYS_getdents, folder, entries, PAGE);
    CHECK(size > 0);
    for (char *entry = entries; entry < entries + size; entry += *(uint16_t *)(entry + LENGTH_AT))
        CHECK(fcntl(atoi(entry + NAME_AT), F_GETFD) >= 0);
}

int main(void) {
    check_memory();
    check_receiving_code();
    check_signals();
    check_limits();
    check_listing();
    return passed();
}
