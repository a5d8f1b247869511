/* Little but malloc and free: builds and drops trees of small nodes and strings. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEPTH = 13, TREES = 16, ROUNDS = 250 };

typedef struct Node {
    struct Node *left, *right;
    char *name;
} Node;

static unsigned seed = 1;

static Node *build(int depth) {
    static const char letters[] = "the quick brown fox jumps over the lazy dog, and back again";
    Node *node = calloc(1, sizeof *node);
    seed = seed * 1664525 + 1013904223;
    if (!node || !(node->name = strdup(letters + (seed >> 16) % sizeof letters)))
        exit(1);
    if (depth) {
        node->left = build(depth - 1);
        node->right = build(depth - 1);
    }
    return node;
}

static size_t drop(Node *node) {
    if (!node)
        return 0;
    size_t letters = strlen(node->name) + drop(node->left) + drop(node->right);
    free(node->name);
    free(node);
    return letters;
}

int main(void) {
    static Node *trees[TREES];
    size_t letters = 0;
    for (int round = 0; round < ROUNDS; round++) {
        letters += drop(trees[round % TREES]);
        trees[round % TREES] = build(DEPTH);
    }
    printf("%zu\n", letters);
    return 0;
}
