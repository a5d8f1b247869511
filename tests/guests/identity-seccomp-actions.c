// Seccomp filters are checked, stacked, shared between threads, obeyed and kept across exec.
#include "check.h"
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(verdict) BPF_STMT(BPF_RET | BPF_K, verdict)
#define ONLY_FOR(number)                                                                           \
    LOAD(nr), BPF_JUMP(BPF_JMP | BPF_JEQ, number, 1, 0), RETURN(SECCOMP_RET_ALLOW)
#define PROGRAM(...) ((struct sock_filter[]){__VA_ARGS__})
#define INSTALL(flags, ...) install(flags, PROGRAM(__VA_ARGS__), COUNT(PROGRAM(__VA_ARGS__)))
#define AS_ERRNO                                                                                   \
    BPF_STMT(BPF_ALU | BPF_AND, 0xfff), BPF_STMT(BPF_ALU | BPF_OR, SECCOMP_RET_ERRNO),             \
        BPF_STMT(BPF_RET | BPF_A, 0)

// Makes the call in xcx, with xdx as its first argument.
ROUTINE long make_call(long number, long argument);
extern char after_call[];
ASM(R"(
make_call:
    push xdi
    push xbx
    mov xax, xcx
    mov xdi, xdx
    mov xbx, xdx
.if W == 8
    syscall
.else
    int 0x80
.endif
after_call:
    pop xbx
    pop xdi
    ret
)");

#define OWN_ARCH (sizeof(long) == 8 ? AUDIT_ARCH_X86_64 : AUDIT_ARCH_I386)

static long install(int flags, struct sock_filter *program, int length) {
    long result =
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &(struct sock_fprog){length, program});
    return result < 0 ? -errno : result;
}

static void refuse_bad_programs(void) {
    CHECK_EQ(INSTALL(0, LOAD(nr)), -EINVAL);
    CHECK_EQ(INSTALL(0, BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 64), RETURN(0)), -EINVAL);
    CHECK_EQ(INSTALL(0, BPF_STMT(BPF_LD | BPF_H | BPF_ABS, 0), RETURN(0)), -EINVAL);
    CHECK_EQ(INSTALL(0, BPF_STMT(BPF_LD | BPF_MEM, 3), RETURN(0)), -EINVAL);
    CHECK_EQ(INSTALL(0, BPF_STMT(BPF_ALU | BPF_DIV, 0), RETURN(0)), -EINVAL);
    CHECK_EQ(INSTALL(0, BPF_STMT(BPF_ALU | BPF_MOD, 3), RETURN(0)), -EINVAL);
    CHECK_EQ(INSTALL(0, BPF_JUMP(BPF_JMP | BPF_JEQ, 0, 0, 1), RETURN(0)), -EINVAL);
    CHECK_EQ(INSTALL(1 << 20, RETURN(0)), -EINVAL);
    CHECK_EQ(install(0, (void *)PAGE, 1), -EFAULT);
}

static void calculate(void) {
    CHECK_EQ(INSTALL(0, ONLY_FOR(SYS_getpgid), LOAD(args[0]), BPF_STMT(BPF_ST, 2),
                     BPF_STMT(BPF_ALU | BPF_MUL, 7), BPF_STMT(BPF_LDX | BPF_MEM, 2),
                     BPF_STMT(BPF_ALU | BPF_SUB | BPF_X, 0), BPF_STMT(BPF_ALU | BPF_LSH, 1),
                     BPF_STMT(BPF_MISC | BPF_TAX, 0), LOAD(arch),
                     BPF_STMT(BPF_ALU | BPF_XOR, OWN_ARCH), BPF_STMT(BPF_ALU | BPF_ADD | BPF_X, 0),
                     AS_ERRNO),
             0);
    CHECK_EQ(make_call(SYS_getpgid, 5), -60);
    CHECK_EQ(INSTALL(0, ONLY_FOR(SYS_getsid), LOAD(instruction_pointer), AS_ERRNO), 0);
    CHECK_EQ(make_call(SYS_getsid, 0), -((long)after_call & 0xfff));
    CHECK_EQ(INSTALL(0, ONLY_FOR(SYS_getsid), RETURN(SECCOMP_RET_TRACE)), 0);
    CHECK_EQ(make_call(SYS_getsid, 0), -((long)after_call & 0xfff)); // the harsher one wins
    CHECK_EQ(INSTALL(0, ONLY_FOR(SYS_getppid), RETURN(SECCOMP_RET_TRACE)), 0);
    CHECK_EQ(make_call(SYS_getppid, 0), -ENOSYS);
}

static void answer(int number, siginfo_t *info, void *context) {
    CHECK(info->si_syscall == SYS_getsid && info->si_errno == 9 && info->si_code == 1);
    CHECK(info->si_call_addr == after_call && info->si_arch == OWN_ARCH);
    CHECK(XREG(context, AX) == SYS_getsid && XREG(context, IP) == (long)after_call);
    XREG(context, AX) = 77;
}

static void trap(void) {
    on_signal(SIGSYS, answer, 0);
    CHECK_EQ(INSTALL(0, ONLY_FOR(SYS_getsid), RETURN(SECCOMP_RET_TRAP | 9)), 0);
    CHECK_EQ(make_call(SYS_getsid, 0), 77);
    mask_signal(SIG_BLOCK, SIGSYS);
    make_call(SYS_getsid, 0);
}

static pthread_barrier_t barrier;

static void *die_once_filtered(void *unused) {
    pthread_barrier_wait(&barrier);
    make_call(SYS_getsid, 0);
    _exit(1);
}

static void *go_own_way(void *id) {
    *(pid_t *)id = gettid();
    CHECK_EQ(INSTALL(0, RETURN(SECCOMP_RET_ALLOW)), 0);
    pthread_barrier_wait(&barrier);
    pause();
    return NULL;
}

static void share(void) {
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t thread = start_thread(die_once_filtered, NULL);
    CHECK_EQ(
        INSTALL(SECCOMP_FILTER_FLAG_TSYNC, ONLY_FOR(SYS_getsid), RETURN(SECCOMP_RET_KILL_THREAD)),
        0);
    pthread_barrier_wait(&barrier);
    join_thread(thread);

    pid_t stray = 0;
    start_thread(go_own_way, &stray);
    pthread_barrier_wait(&barrier);
    CHECK_EQ(INSTALL(SECCOMP_FILTER_FLAG_TSYNC, RETURN(SECCOMP_RET_ALLOW)), stray);
}

static void be_strict(void) {
    if (prctl(PR_GET_SECCOMP) != 0) // a container's own filter rules strict mode out
        raise(SIGKILL);
    CHECK_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT), 0);
    CHECK_EQ(write(1, "", 0), 0);
    make_call(SYS_getpid, 0);
}

static int count_filters(void) {
    char text[2 * PAGE];
    read_file("/proc/self/status", text, sizeof text);
    return atoi(strstr(text, "Seccomp_filters:") + strlen("Seccomp_filters:"));
}

int main(int argc, char **argv) {
    if (argc == 2) {
        CHECK_EQ(prctl(PR_GET_SECCOMP), SECCOMP_MODE_FILTER);
        CHECK_EQ(count_filters(), atoi(argv[1]) + 2);
        CHECK_EQ(make_call(SYS_getsid, 0), -EDOM);
        CHECK_EQ(make_call(SYS_rt_sigaction, 0), -ERANGE);
        return passed();
    }
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    refuse_bad_programs();
    CHECK_EQ(in_child(calculate), 0);
    CHECK_EQ(in_child(trap), -SIGSYS);
    CHECK_EQ(in_child(share), 0);
    CHECK_EQ(in_child(be_strict), -SIGKILL);

    char filters_before[16];
    sprintf(filters_before, "%d", count_filters());
    CHECK_EQ(INSTALL(0, ONLY_FOR(SYS_getsid), RETURN(SECCOMP_RET_ERRNO | EDOM)), 0);
    CHECK_EQ(INSTALL(0, ONLY_FOR(SYS_rt_sigaction), RETURN(SECCOMP_RET_ERRNO | ERANGE)), 0);
    CHECK(execl("./missing", "missing", NULL) == -1 && errno == ENOENT);
    execl(GUEST_PATH, GUEST_PATH, filters_before, NULL);
    return 1;
}
