/* Behaves differently in a forked copy, which is how the lock-step checker makes its native twin.
 * The argument says where the difference shows. */
#include <string.h>
#include <sys/mman.h>

int main(int argc, char **argv) {
    long *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = 0x1234;
    if (madvise(page, 4096, strcmp(argv[1], "signal") == 0 ? MADV_DONTFORK : MADV_WIPEONFORK))
        return 1;
    if (strcmp(argv[1], "xmm5") == 0)
        __asm__ volatile("movd %0, %%xmm5" : : "m"(*page) : "xmm5");
    else if (strcmp(argv[1], "rflags") == 0)
        __asm__ volatile("cmpl $0, %0; jmp 1f; 1:" : : "m"(*page) : "cc");
    else
        __asm__ volatile("mov %0, %%esi" : : "m"(*page) : "esi");
    return 0;
}
