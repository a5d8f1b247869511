/* Calls with known arguments and results. It prints the addresses that the tests need. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <uchar.h>

typedef struct {
    long long id;
    const char *name;
} Record;

static volatile long total;

long describe(const char *text, int number, const Record *record, long d, long e, long f, long g) {
    total += (long)strlen(text) + g; /* the first statement */
    return number + d + e + f;
}

double halve(double value) {
    return value / 2;
}

void say(const char16_t *text) {
    total += *text;
}

void tick(long round) {
    total += round;
}

static void *work(void *unused) {
    for (long round = 0; round < 100; round++)
        tick(round);
    return NULL;
}

int main(void) {
    char *page = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(page + 4096, 4096, PROT_NONE);
    Record record = {0x1122334455667788, memcpy(page + 4092, "end", 4)};
    printf("%p %p\n", (void *)describe, page + 4096);
    describe("tab\tand \33[31m", -5, &record, 1, 2, 3, 77);
    halve(3);
    say(u"a\n\u0100\u4e16\U0001F600\xd800\u202e\33");
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
