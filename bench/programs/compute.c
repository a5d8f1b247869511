/* Pure computation that builds for Linux and for Windows, and leaves both C libraries alone: an
 * interpreter, a sort through a function pointer, deep recursion, and loops over global tables. */
#include <stdint.h>
#include <stdio.h>

#define NOINLINE __attribute__((noipa))

enum { ROUNDS = 40, NUMBERS = 100000, OPERATIONS = 200, PASSES = 40000, SIDE = 200 };

static uint32_t seed = 1, numbers[NUMBERS], remainders[256];
static uint8_t program[OPERATIONS];
static double left[SIDE][SIDE], right[SIDE][SIDE], product[SIDE][SIDE];

static uint32_t next_random(void) {
    seed = seed * 1664525 + 1013904223;
    return seed >> 8;
}

static NOINLINE uint32_t interpret(uint32_t a, uint32_t b) {
    for (int at = 0; at < OPERATIONS; at++) {
        switch (program[at]) {
        case 0:
            a += b;
            break;
        case 1:
            b ^= a >> 3;
            break;
        case 2:
            a *= 33;
            break;
        case 3:
            b += remainders[a & 255];
            break;
        case 4:
            a = a << 7 | a >> 25;
            break;
        case 5:
            b -= at;
            break;
        default:
            a ^= numbers[b % NUMBERS];
        }
    }
    return a ^ b;
}

static NOINLINE int is_less(uint32_t a, uint32_t b) {
    return a < b;
}

static NOINLINE void sort(uint32_t *items, int count, int (*precedes)(uint32_t, uint32_t)) {
    if (count < 2)
        return;
    int kept = 0;
    for (int i = 0; i < count; i++) {
        uint32_t item = items[i];
        if (i == count - 1 || precedes(item, items[count - 1])) {
            items[i] = items[kept];
            items[kept++] = item;
        }
    }
    sort(items, kept - 1, precedes);
    sort(items + kept, count - kept, precedes);
}

static NOINLINE uint32_t count_paths(int across, int down) {
    return across && down ? count_paths(across - 1, down) + count_paths(across, down - 1) : 1;
}

static NOINLINE uint32_t multiply(void) {
    for (int i = 0; i < SIDE; i++)
        for (int k = 0; k < SIDE; k++)
            for (int j = 0; j < SIDE; j++)
                product[i][j] += left[i][k] * right[k][j];
    return (uint32_t)product[next_random() % SIDE][next_random() % SIDE];
}

int main(void) {
    for (int i = 0; i < 256; i++)
        remainders[i] = next_random();
    for (int i = 0; i < OPERATIONS; i++)
        program[i] = next_random() % 7;
    for (int i = 0; i < SIDE * SIDE; i++) {
        left[i / SIDE][i % SIDE] = next_random() % 16;
        right[i / SIDE][i % SIDE] = next_random() % 16;
    }
    uint32_t digest = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < NUMBERS; i++)
            numbers[i] = next_random();
        sort(numbers, NUMBERS, is_less);
        for (int pass = 0; pass < PASSES; pass++)
            digest = interpret(digest, pass);
        digest += count_paths(12, 12) + multiply();
    }
    printf("%x", (unsigned)digest);
    return 0;
}
