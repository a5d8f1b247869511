/* Runs generated code whose first instruction changes the second, within one block. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

int main(void) {
    /* inc byte [rip + 1]; mov eax, 1; ret */
    static const unsigned char code[] = {0xfe, 0x05, 1, 0, 0, 0, 0xb8, 1, 0, 0, 0, 0xc3};
    void *page = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int (*run)(void) = (int (*)(void))memcpy(page, code, sizeof code);
    for (int round = 0; round < 3; round++)
        printf("%d\n", run());
}
