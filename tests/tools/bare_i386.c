/* An i386 program without a C library, short enough to single-step. */
static char from[40] = "some bytes", to[40];

/* NOLINTNEXTLINE(clang-diagnostic-ignored-attributes): it is for i386 alone */
__attribute__((noipa, stdcall)) static int steps_to_one(int number) {
    return number == 1 ? 0 : 1 + steps_to_one(number % 2 ? 3 * number + 1 : number / 2);
}

void _start(void) { /* NOLINT(bugprone-reserved-identifier) */
    void *source = from, *target = to;
    int count = steps_to_one(7);
    __asm__ volatile("rep movsb" : "+S"(source), "+D"(target), "+c"(count) : : "memory");
    __asm__ volatile("int $0x80" : : "a"(1), "b"(0));
}
