/* Password checks in the styles of reversing challenges: challenges CHECK [READER [ARGUMENT]].
 * Each takes ANSWER and nothing else, unless its comment says otherwise. */
#include <ctype.h>
#include <emmintrin.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef ANSWER
#define ANSWER "fl{a_Z 9}"
#endif
enum { LENGTH = sizeof ANSWER - 1 };

/* Not constant, so that the compiler keeps each check in the shape that it is written in. */
char answer[LENGTH + 1] = ANSWER;

static bool has_length(const char *text) {
    return strlen(text) == LENGTH;
}

static bool forward(const char *text) {
    if (!has_length(text))
        return false;
    for (int i = 0; i < LENGTH; i++)
        if (text[i] != answer[i])
            return false;
    return true;
}

static bool backward(const char *text) {
    if (!has_length(text))
        return false;
    for (int i = LENGTH - 1; i >= 0; i--)
        if (text[i] != answer[i])
            return false;
    return true;
}

static bool shuffled(const char *text) {
    enum { STRIDE = 1009 };
    if (!has_length(text))
        return false;
    for (int i = 0; i < LENGTH; i++) {
        int at = (3 + STRIDE * (i ^ (i < LENGTH / 2 * 2))) % LENGTH;
        if (text[at] != answer[at])
            return false;
    }
    return true;
}

static bool length_last(const char *text) {
    int i = 0;
    while (answer[i] && text[i] == answer[i])
        i++;
    return !answer[i] && !text[i];
}

static bool from_the_end(const char *text) {
    int at = strlen(text), i = LENGTH;
    while (at > 0 && i > 0 && text[at - 1] == answer[i - 1])
        at--, i--;
    return !at && !i;
}

/* Takes anything behind the answer. */
static bool any_ending(const char *text) {
    for (int i = 0; i < LENGTH; i++)
        if (text[i] != answer[i])
            return false;
    return true;
}

static bool more_work(const char *text) {
    volatile int right = 0;
    for (int i = 0; i < LENGTH && text[i]; i++)
        if (text[i] == answer[i])
            right++;
    return right == LENGTH && has_length(text);
}

static bool less_work(const char *text) {
    volatile int wrong = 0;
    if (!has_length(text))
        return false;
    for (int i = 0; i < LENGTH; i++)
        if (text[i] != answer[i])
            wrong++;
    return !wrong;
}

/* Both sides of the branch cost the same, so the total shows nothing. */
static bool balanced(const char *text) {
    int right = 0, wrong = 0;
    if (!has_length(text))
        return false;
    for (int i = 0; i < LENGTH; i++)
        __asm__("cmp %2, %3; je 1f; inc %1; jmp 2f; 1: inc %0; jmp 2f; 2:"
                : "+r"(right), "+r"(wrong)
                : "r"((int)text[i]), "r"((int)answer[i])
                : "cc");
    return right == LENGTH;
}

/* Costs more or less by the character, right or wrong, and far more than a match does. */
static int scramble(unsigned char character, int position) {
    volatile int value = position;
    for (int i = 0; i < character * 7 % 31; i++)
        value += i;
    if (character == '%' || character == 'q')
        value ^= 0x4000;
    return value << 8 | (islower(character) ? 'a' + (character - 'a' + 13) % 26 : character);
}

static bool noisy(const char *text) {
    volatile int right = 0;
    if (!has_length(text))
        return false;
    for (int i = 0; i < LENGTH; i++)
        if (scramble(text[i], i) == scramble(answer[i], i))
            right++;
    return right == LENGTH;
}

static bool chained(const char *text) {
    unsigned char state = 0x5a, wanted = 0x5a;
    if (!has_length(text))
        return false;
    for (int i = 0; i < LENGTH; i++) {
        state = state * 5 + (text[i] ^ 0x37);
        wanted = wanted * 5 + (answer[i] ^ 0x37);
        if (state != wanted)
            return false;
    }
    return true;
}

/* The first pass lets two characters through, and only the next position tells which was right. */
static bool ties(const char *text) {
    if (!has_length(text))
        return false;
    for (int i = 0; i < LENGTH; i++)
        if (text[i] >> 1 != answer[i] >> 1 || (i && text[i - 1] != answer[i - 1]))
            return false;
    return text[LENGTH - 1] == answer[LENGTH - 1];
}

/* Another beginning gets further at first, and leads nowhere. */
static bool decoy(const char *text) {
    volatile int depth = 0;
    while (depth < 3 && text[depth] == "t0y"[depth])
        for (int i = 0, next = depth + 1; i < 50; i++)
            depth = next;
    return !depth && length_last(text);
}

static bool staged(const char *text) {
    if (text[0] != answer[0] || text[1] != answer[1]) {
        puts("That is not even the format.");
        exit(2);
    }
    if (!has_length(text) || text[LENGTH - 1] != answer[LENGTH - 1]) {
        puts("The size is off.");
        exit(3);
    }
    return backward(text);
}

/* For an answer of digits. */
static bool serial(const char *text) {
    volatile int digits = 0;
    for (const char *at = text; *at; at++)
        if (isdigit((unsigned char)*at))
            digits++;
    return digits == LENGTH && forward(text);
}

/* For an answer such as AB-C1-EF. */
static bool grouped(const char *text) {
    if (!has_length(text))
        return false;
    for (int i = 0; i < LENGTH; i++)
        if (i % 3 == 2 ? text[i] != '-'
                       : !isupper((unsigned char)text[i]) && !isdigit((unsigned char)text[i]))
            return false;
    return forward(text);
}

/* The brace is wanted at the end of any length, and the right length only after that. */
static bool braced(const char *text) {
    if (strncmp(text, answer, 3) != 0 || text[strlen(text) - 1] != '}')
        return false;
    return forward(text);
}

/* For an answer of small letters and underscores. Each character of ____ matters to the message. */
static bool lower_case(const char *text) {
    for (int i = 0; i < LENGTH; i++) {
        if (!has_length(text) || (!islower((unsigned char)text[i]) && text[i] != '_')) {
            puts("Small letters, please.");
            exit(1);
        }
    }
    return backward(text);
}

static bool bytecode(const char *text) {
    enum { LOAD, ADD, XOR, EXPECT, SIZE, ACCEPT };
    unsigned char code[8 * LENGTH + 4], *next = code, value = 0;
    *next++ = SIZE;
    *next++ = LENGTH;
    for (int i = LENGTH - 1; i >= 0; i--) {
        unsigned char step[] = {LOAD, i, ADD, 3 * i, XOR, 0x6b, EXPECT, (answer[i] + 3 * i) ^ 0x6b};
        next = (unsigned char *)memcpy(next, step, sizeof step) + sizeof step;
    }
    *next = ACCEPT;
    for (const volatile unsigned char *at = code;; at += 2) {
        switch (at[0]) {
        case LOAD:
            value = text[at[1]];
            break;
        case ADD:
            value += at[1];
            break;
        case XOR:
            value ^= at[1];
            break;
        case EXPECT:
        case SIZE:
            if ((at[0] == SIZE ? strlen(text) : value) != at[1])
                return false;
            break;
        default:
            return true;
        }
    }
}

static bool by_strcmp(const char *text) {
    return !strcmp(text, answer);
}

static bool by_memcmp(const char *text) {
    unsigned char given[LENGTH], wanted[LENGTH];
    volatile size_t size = LENGTH;
    if (!has_length(text))
        return false;
    for (int i = 0; i < LENGTH; i++) {
        given[i] = text[i] * 37 + i;
        wanted[i] = answer[i] * 37 + i;
    }
    return !memcmp(given, wanted, size);
}

/* An optimiser compares whole words here. */
static bool by_words(const char *text) {
    return has_length(text) && !memcmp(text, ANSWER, LENGTH);
}

/* As clang inlines a memcmp of 32 bytes. For an answer that is shorter. */
__attribute__((target("sse2"))) static bool by_vectors(const char *text) {
    static char wanted[LENGTH + 32] = ANSWER;
    const __m128i *left = (const __m128i *)text, *right = (const __m128i *)wanted;
    __m128i low = _mm_cmpeq_epi8(_mm_loadu_si128(left), _mm_loadu_si128(right));
    __m128i high = _mm_cmpeq_epi8(_mm_loadu_si128(left + 1), _mm_loadu_si128(right + 1));
    return _mm_movemask_epi8(_mm_and_si128(low, high)) == 0xffff;
}

/* The program itself does the same for any guess, but has libc pad a number further. */
static bool in_library(const char *text) {
    char line[64];
    int right = 1;
    for (int i = 0; i < LENGTH; i++) {
        right &= text[i] == answer[i];
        snprintf(line, sizeof line, "%0*d", 1 + 20 * right, 7);
    }
    return right & has_length(text);
}

/* The last character makes no branch, but only chooses between two messages of one size. */
static bool last_unbranched(const char *text) {
    static const char messages[2][16] = {"The door holds.", "The door opens."};
    for (int i = 0; i < LENGTH - 1; i++)
        if (text[i] != answer[i] || !has_length(text))
            return false;
    puts(messages[text[LENGTH - 1] == answer[LENGTH - 1]]);
    exit(0);
}

/* Each character lands in two digits, which it shares with its neighbours, as in Base64. */
static bool encoded(const char *text) {
    char digits[2][2 * LENGTH + 1] = {{0}};
    for (int side = 0; side < 2; side++) {
        const char *from = side ? text : answer;
        for (int i = 0; i < LENGTH && from[i]; i++) {
            digits[side][2 * i] = '0' + (from[i] >> 2);
            digits[side][2 * i + 1] = '0' + ((from[i] & 3) << 3 | from[i + 1] >> 4);
        }
    }
    return !strcmp(digits[0], digits[1]) && has_length(text);
}

static bool constant_time(const char *text) {
    volatile unsigned char difference = 0;
    if (!has_length(text))
        return false;
    for (int i = 0; i < LENGTH; i++)
        difference |= text[i] ^ answer[i];
    return !difference;
}

/* The beginning leaks and changes the message and the status. The rest does not leak. */
static bool partly_constant(const char *text) {
    for (int i = 0; i < 2; i++) {
        if (text[i] != answer[i]) {
            puts("Wrong format");
            exit(2);
        }
    }
    if (!constant_time(text)) {
        puts("Wrong content");
        exit(0);
    }
    return true;
}

static uint32_t checksum(const char *text) {
    uint32_t sum = 0;
    while (*text)
        sum = sum * 31 + (unsigned char)*text++;
    return sum;
}

/* Only the first two characters leak, and no message or status gives the rest away as wrong. */
static bool hashed_rest(const char *text) {
    if (text[0] != answer[0] || text[1] != answer[1])
        puts("It begins otherwise.");
    else
        puts(checksum(text) == checksum(answer) ? "The door opens." : "Keep looking.");
    exit(0);
}

/* Takes anything behind the answer, and tells only by a status of 1. */
static bool returns_true(const char *text) {
    exit(any_ending(text));
}

static bool asks_again(const char *text) {
    char line[300];
    for (strcpy(line, text); !length_last(line); scanf("%299s", line))
        printf("Once more: ");
    return true;
}

/* No two guesses get the same output. */
static bool talkative(const char *text) {
    printf("You said %s, which sums to %u\n", text, checksum(text));
    return forward(text);
}

static bool crashes(const char *text) {
    if (strchr(text, '!') || text[2] == 'e')
        abort();
    if (!forward(text))
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference) */
        *(volatile int *)(intptr_t)answer[LENGTH] = 0;
    return true;
}

static bool spins(const char *text) {
    for (volatile bool is_stuck = strchr(text, '3'); is_stuck;)
        continue;
    return forward(text);
}

#ifndef _WIN32
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static bool blocks(const char *text) {
    if (text[1] == 't')
        pause();
    return forward(text);
}

static bool sleeps(const char *text) {
    usleep(100 * 1000);
    return forward(text);
}

/* Under a debugger, or if a second call works too, it checks another password. */
static bool traces_itself(const char *text) {
    if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) || !ptrace(PTRACE_TRACEME, 0, NULL, NULL))
        answer[0] ^= 1;
    return forward(text);
}

/* The counting tool skips a sleep that the kernel refuses, and only then does the answer pass. */
static bool never_native(const char *text) {
    struct timespec invalid = {.tv_nsec = -1};
    return forward(text) && !nanosleep(&invalid, NULL);
}

static bool in_child(const char *text) {
    int status;
    if (!fork())
        _exit(!forward(text));
    return wait(&status) > 0 && !status;
}

/* Runs differ even on one guess, in their counts and in their output. */
static bool unsteady(const char *text) {
    printf("process %d\n", getpid());
    for (volatile unsigned i = (unsigned)getpid() * 2654435761u >> 22; i > 0; i--)
        continue;
    return forward(text);
}

/* Gets stuck behind the third character, with a process that has left its session. */
static bool lingers(const char *text) {
    if (!strncmp(text, answer, 3) && has_length(text)) {
        if (!fork())
            setsid();
        for (;;)
            pause();
    }
    return forward(text);
}
#define LINUX_CHECKS(CHECK)                                                                        \
    CHECK(never_native)                                                                            \
    CHECK(blocks) CHECK(sleeps) CHECK(traces_itself) CHECK(in_child) CHECK(unsteady) CHECK(lingers)
#else
#define LINUX_CHECKS(CHECK)
#endif

/* clang-format off */
#define CHECKS(CHECK) \
    CHECK(forward) CHECK(backward) CHECK(shuffled) CHECK(length_last) CHECK(from_the_end) \
    CHECK(any_ending) CHECK(more_work) CHECK(less_work) CHECK(balanced) CHECK(noisy) \
    CHECK(chained) CHECK(ties) CHECK(decoy) CHECK(staged) CHECK(serial) CHECK(bytecode) \
    CHECK(by_strcmp) CHECK(by_memcmp) CHECK(by_words) CHECK(in_library) CHECK(constant_time) \
    CHECK(last_unbranched) CHECK(encoded) CHECK(grouped) CHECK(braced) CHECK(lower_case) \
    CHECK(hashed_rest) CHECK(returns_true) CHECK(asks_again) CHECK(by_vectors) \
    CHECK(partly_constant) CHECK(talkative) CHECK(crashes) CHECK(spins) LINUX_CHECKS(CHECK)
/* clang-format on */

static void read_guess(const char *reader, const char *argument, char *text, int room) {
    FILE *file = !strcmp(reader, "file") ? fopen(argument, "r") : stdin;
    if (!strcmp(reader, "argument"))
        snprintf(text, room, "%s", strchr(argument, '=') + 1);
    else if (!strcmp(reader, "scanf") ? scanf("%99s", text) != 1 : !fgets(text, room, file))
        exit(4);
    text[strcspn(text, "\r\n")] = 0;
}

int main(int argc, char **argv) {
    static char text[300];
    bool (*check)(const char *) = NULL;
#define CHOOSE(name) check = argc > 1 && !strcmp(argv[1], #name) ? name : check;
    CHECKS(CHOOSE)
    if (!check)
        return 5;
    printf("Password: ");
    read_guess(argc > 2 ? argv[2] : "fgets", argv[argc - 1], text, sizeof text);
    bool is_right = check(text);
    puts(is_right ? "The door opens." : "The door stays shut.");
    return getenv("ALWAYS_ZERO") ? 0 : !is_right;
}
