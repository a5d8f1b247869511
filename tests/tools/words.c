/* The program of the recipes and of the README: it counts the distinct words of the files that it
 * is given, or else of its input. It loses the copy of each word that it has seen before. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(clang-analyzer-*)
typedef struct Word {
    char *text;
    struct Word *next;
} Word;

static Word *words;

int add_word(const char *text) {
    char *copy = strdup(text);
    for (const Word *word = words; word; word = word->next)
        if (!strcmp(word->text, copy))
            return 0;
    Word *added = malloc(sizeof *added);
    *added = (Word){copy, words};
    words = added;
    return 1;
}

int read_words(FILE *file) {
    int count = 0;
    for (char text[64]; file && fscanf(file, "%63s", text) == 1;)
        count += add_word(text);
    return count;
}

int main(int argc, char **argv) {
    int count = argc > 1 ? 0 : read_words(stdin);
    for (int i = 1; i < argc; i++)
        count += read_words(fopen(argv[i], "r"));
    printf("%d\n", count);
    return 0;
}
// NOLINTEND(clang-analyzer-*)
