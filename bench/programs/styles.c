/* Compute-bound work in five styles, to be built for both word sizes. The argument names one. */
#include <math.h>
#include <regex.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint32_t state = 1;

static uint32_t next_random(void) {
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

/* Tight loops: a match finder, as in a compressor. */
static uint32_t run_loops(void) {
    enum { SIZE = 1 << 20, HASHES = 1 << 14, TRIES = 24 };
    static uint8_t text[SIZE + 64];
    static uint32_t newest[HASHES], older[SIZE];
    uint32_t total = 0;
    for (int round = 0; round < 3; round++) {
        memset(newest, 0, sizeof newest);
        for (int i = 0; i < SIZE; i++)
            text[i] = i > 999 && next_random() % 8 ? text[i - 999] : next_random() % 16;
        for (uint32_t i = 1; i < SIZE; i++) {
            uint32_t hash = (text[i] << 12 ^ text[i + 1] << 8 ^ text[i + 2] << 4 ^ text[i + 3]);
            uint32_t best = 0, at = older[i] = newest[hash % HASHES];
            newest[hash % HASHES] = i;
            for (int tries = 0; at && tries < TRIES && best < 8; at = older[at], tries++) {
                uint32_t length = 0;
                while (length < 32 && text[at + length] == text[i + length])
                    length++;
                best = length > best ? length : best;
            }
            total += best;
        }
    }
    return total;
}

/* Calls and returns: a search tree that is kept balanced by recursive functions. */
typedef struct Node {
    struct Node *child[2];
    uint32_t key, rank;
} Node;

__attribute__((noinline)) static int side_of(const Node *node, uint32_t key) {
    return key > node->key;
}

__attribute__((noinline)) static Node *raise_child(Node *node, int side) {
    Node *child = node->child[side];
    node->child[side] = child->child[!side];
    child->child[!side] = node;
    return child;
}

static Node *insert(Node *node, Node *added) {
    if (!node)
        return added;
    int side = side_of(node, added->key);
    node->child[side] = insert(node->child[side], added);
    return node->child[side]->rank > node->rank ? raise_child(node, side) : node;
}

static uint32_t depth_sum(const Node *node, uint32_t depth) {
    return node
               ? depth + depth_sum(node->child[0], depth + 1) + depth_sum(node->child[1], depth + 1)
               : 0;
}

static uint32_t run_calls(void) {
    static Node nodes[4000];
    uint32_t total = 0;
    for (int round = 0; round < 2000; round++) {
        Node *root = NULL;
        for (Node *node = nodes; node < nodes + sizeof nodes / sizeof *nodes; node++) {
            *node = (Node){.key = next_random()};
            node->rank = next_random();
            root = insert(root, node);
        }
        total += depth_sum(root, 0);
    }
    return total;
}

/* Indirect branches: a stack machine that counts the steps of Collatz sequences. */
static uint32_t run_interpreter(void) {
    enum { PUSH, LOAD, STORE, ADD, TIMES, HALVE, ODD, DIFFERS, IF, GO, STOP };
    enum { N, STEPS };
    static volatile const uint8_t code[] = {
        LOAD, N,     ODD,   IF,    12,   LOAD, N,   HALVE,   STORE, N,    GO,    22,   LOAD,
        N,    PUSH,  3,     TIMES, PUSH, 1,    ADD, STORE,   N,     LOAD, STEPS, PUSH, 1,
        ADD,  STORE, STEPS, LOAD,  N,    PUSH, 1,   DIFFERS, IF,    0,    STOP};
    uint32_t variables[2] = {0}, stack[8] = {0}, *top = stack;
    for (uint32_t start = 0; start < 400000; start++) {
        variables[N] = 2 + start % 100000;
        for (const volatile uint8_t *at = code; *at != STOP;) {
            switch (*at++) {
            case PUSH:
                *++top = *at++;
                break;
            case LOAD:
                *++top = variables[*at++];
                break;
            case STORE:
                variables[*at++] = *top--;
                break;
            case ADD:
                top--;
                *top += top[1];
                break;
            case TIMES:
                top--;
                *top *= top[1];
                break;
            case HALVE:
                *top /= 2;
                break;
            case ODD:
                *top &= 1;
                break;
            case DIFFERS:
                top--;
                *top = *top != top[1];
                break;
            case IF:
                at = *top-- ? code + *at : at + 1;
                break;
            default:
                at = code + *at;
            }
        }
    }
    return variables[STEPS];
}

static int compare_strings(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The C library, whose 32-bit build finds its data through a call in most functions. */
static uint32_t run_library(void) {
    enum { COUNT = 5000 };
    static char *lines[COUNT];
    regex_t pattern;
    uint32_t total = 0;
    regcomp(&pattern, "[0-9]+(a|b)[c-f]*-[0-9]\\.", REG_EXTENDED | REG_NOSUB);
    for (int round = 0; round < 160; round++) {
        for (int i = 0; i < COUNT; i++) {
            uint32_t number = next_random();
            if (asprintf(&lines[i], "%x-%.3f", number, number % 9999 / 512.0) < 0)
                abort();
        }
        qsort(lines, COUNT, sizeof *lines, compare_strings);
        for (int i = 0; i < COUNT; i++) {
            total += !regexec(&pattern, lines[i], 0, NULL, 0);
            total += (uint32_t)strtod(strchr(lines[i], '-') + 1, NULL);
            free(lines[i]);
        }
    }
    return total;
}

/* Floating point, which is x87 code in the 32-bit build: bodies that attract each other. */
static uint32_t run_floats(void) {
    enum { BODIES = 64, AXES = 3 };
    static double place[BODIES][AXES], speed[BODIES][AXES];
    for (int i = 0; i < BODIES * AXES; i++)
        place[i / AXES][i % AXES] = next_random() % 1000;
    for (int step = 0; step < 30000; step++) {
        for (int i = 0; i < BODIES; i++) {
            for (int j = 0; j < BODIES; j++) {
                double gap[AXES], square = 1;
                for (int axis = 0; axis < AXES; axis++) {
                    gap[axis] = place[j][axis] - place[i][axis];
                    square += gap[axis] * gap[axis];
                }
                double pull = 1 / (square * sqrt(square));
                for (int axis = 0; axis < AXES; axis++)
                    speed[i][axis] += gap[axis] * pull;
            }
        }
        for (int i = 0; i < BODIES * AXES; i++)
            place[i / AXES][i % AXES] += speed[i / AXES][i % AXES] / 16;
    }
    return (uint32_t)fabs(place[0][0]);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        uint32_t (*run)(void);
    } styles[] = {{"loops", run_loops},
                  {"calls", run_calls},
                  {"interpreter", run_interpreter},
                  {"library", run_library},
                  {"floats", run_floats}};
    for (size_t i = 0; argc == 2 && i < sizeof styles / sizeof *styles; i++)
        if (!strcmp(argv[1], styles[i].name))
            return printf("%u\n", styles[i].run()) < 0;
    fputs("name one of: loops, calls, interpreter, library, floats\n", stderr);
    return 2;
}
