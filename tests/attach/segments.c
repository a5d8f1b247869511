/* For i386. Waits for each line of input with segments from the LDT in FS and ES, and answers "ok"
 * if they are still there. */
#include <asm/ldt.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static const uint32_t marks[] = {0x1234, 0x5678};
static __thread volatile int own = 7;

static uint32_t selector_for(unsigned entry) {
    struct user_desc segment = {entry, (uintptr_t)&marks[entry], 3, .seg_32bit = 1};
    if (syscall(SYS_modify_ldt, 1, &segment, sizeof segment))
        _exit(1);
    return entry << 3 | 7;
}

int main(void) {
    uint32_t in_es = selector_for(1);
    __asm__ volatile("mov %0, %%fs" : : "r"(selector_for(0)));
    for (char byte;;) {
        uint32_t result = SYS_read, first, second = in_es;
        __asm__ volatile("push %%es; mov %1, %%es; int $0x80; mov %%es:0, %1; pop %%es"
                         : "+a"(result), "+r"(second)
                         : "b"(STDIN_FILENO), "c"(&byte), "d"(1)
                         : "memory");
        __asm__ volatile("mov %%fs:0, %0" : "=r"(first));
        if (result != 1 || first != marks[0] || second != marks[1] || own != 7)
            return result ? 2 : 0;
        dprintf(STDOUT_FILENO, "ok\n");
    }
}
