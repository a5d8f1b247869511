/* Each compiler command has a folder in the cache:
 *
 *     NAME-COMMANDHASH/recipe          the word size, source and flags, each ending in a zero byte
 *     NAME-COMMANDHASH/inputs          the files that the last compilation read, as a make rule
 *     NAME-COMMANDHASH/HASH/NAME.so    the tool, under the hash of those files' contents
 *
 * All appear by rename, so a look-up takes no lock. Compiling locks the folder. */
#include "cli/tool_cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "cli/cache_folder.h"
#include "cli/compile.h"
#include "cli/paths.h"

/* A file among the flags may be one that the compiler writes, and then it never settles. */
enum { MAX_COMPILATIONS = 4 };

/* Guards against accidents only: nobody else can write to the cache. */
typedef unsigned __int128 Hash;

typedef struct {
    const char *source;
    int word_size;
    Words arguments, command;
    const char *folder;
} Entry;

static void hash_word(Hash *hash, uint64_t word) {
    const Hash odd_multiplier = (Hash)0x9e3779b97f4a7c15 << 64 | 0xf39cc0605cedc835;
    *hash = (*hash ^ word) * odd_multiplier;
    *hash ^= *hash >> 64;
}

static void hash_bytes(Hash *hash, const char *bytes, size_t size) {
    hash_word(hash, size);
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, size - at < sizeof word ? size - at : sizeof word);
        hash_word(hash, word);
    }
}

static char *hash_text(Hash hash) {
    return text_format("%016" PRIx64 "%016" PRIx64, (uint64_t)(hash >> 64), (uint64_t)hash);
}

static void hash_file(Hash *hash, const char *path) {
    hash_bytes(hash, path, strlen(path));
    int file = path_is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    char buffer[16 << 10];
    for (ssize_t size; (size = read(file, buffer, sizeof buffer)) > 0;)
        hash_bytes(hash, buffer, size);
    close(file);
}

/* Takes the next file name off a make rule, undoing the compiler's escapes in place. */
static char *next_in_rule(char **rule) {
    char *from = *rule;
    while (*from == ' ' || *from == '\n' || !strncmp(from, "\\\n", 2))
        from++;
    char *name = from, *to = from;
    while (*from && *from != ' ' && *from != '\n') {
        if ((*from == '\\' && from[1] && strchr(" \t#", from[1])) || !strncmp(from, "$$", 2))
            from++;
        *to++ = *from++;
    }
    *rule = from + (*from != 0);
    *to = 0;
    return *name ? name : NULL;
}

/* The folder for the tool that the files in this rule would give as they are now. */
static char *version_folder(const Entry *entry, const char *rule_file) {
    Hash hash = 0;
    char *rule = NULL;
    size_t capacity = 0;
    FILE *file = fopen(rule_file, "re");
    if (file && getdelim(&rule, &capacity, 0, file) > 0)
        for (char *rest = rule, *name; (name = next_in_rule(&rest));)
            hash_file(&hash, name);
    if (file)
        fclose(file);
    free(rule);
    /* The rule lacks the objects and archives among the flags, and cannot spell every name. */
    for (size_t i = 0; i < entry->arguments.count; i++)
        hash_file(&hash, entry->arguments.items[i]);
    return text_format("%s/%s", entry->folder, hash_text(hash));
}

char *tool_cache_name_for(const char *text, bool is_usable(const char *folder)) {
    const char *folder = cache_folder();
    if (!is_usable(folder))
        folder = cache_folder_under("/tmp");
    Hash hash = 0;
    hash_bytes(&hash, text, strlen(text));
    return text_format("%s/%s", folder, hash_text(hash));
}

/* `arguments` are the source's absolute path and the user's flags. */
static Entry entry_for(Entry entry, const char *cache) {
    Words words = {0};
    words_add_all(&words, entry.arguments.items);
    if (entry.word_size == 4)
        words_add(&words, "-m32");
    entry.command = compile_command(words.items);
    Hash hash = 0;
    for (char **word = entry.command.items; *word; word++)
        hash_bytes(&hash, *word, strlen(*word));
    entry.folder = text_format("%s/%.64s-%s", cache, path_stem(entry.source), hash_text(hash));
    return entry;
}

static char *entry_file(const Entry *entry, const char *name) {
    return text_format("%s/%s", entry->folder, name);
}

static char *tool_in(const Entry *entry, const char *version) {
    return text_format("%s/%s.so", version, path_stem(entry->source));
}

static const char *look_up(const Entry *entry) {
    const char *tool = tool_in(entry, version_folder(entry, entry_file(entry, "inputs")));
    return path_is_file(tool) ? tool : NULL;
}

static void check_written(bool written, const Entry *entry) {
    if (!written)
        fail(EXIT_HATPIN_FAILED, "cannot write to %s: %m; set HATPIN_CACHE to another folder",
             entry->folder);
}

static void write_recipe(const Entry *entry) {
    const char *partial = entry_file(entry, "recipe.partial");
    FILE *file = fopen(partial, "we");
    check_written(file, entry);
    fprintf(file, "%d%c", entry->word_size, 0);
    for (char **word = entry->arguments.items; *word; word++)
        fprintf(file, "%s%c", *word, 0);
    check_written(!fclose(file) && !rename(partial, entry_file(entry, "recipe")), entry);
}

static Entry read_recipe(const char *path) {
    Entry entry = {0};
    FILE *file = fopen(path, "re");
    if (!file)
        return entry;
    char *word = NULL;
    size_t capacity = 0;
    if (getdelim(&word, &capacity, 0, file) > 0)
        entry.word_size = *word - '0';
    while (getdelim(&word, &capacity, 0, file) > 0)
        words_add(&entry.arguments, text_format("%s", word));
    free(word);
    fclose(file);
    entry.source = entry.arguments.count ? entry.arguments.items[0] : NULL;
    return entry;
}

/* Gives null if a file changed meanwhile, since the compiler may have seen either version. */
static const char *compile_entry(const Entry *entry) {
    char *rule = entry_file(entry, "inputs.partial"), *object = entry_file(entry, "tool.partial");
    const char *subject =
        text_format("%s%s", entry->source,
                    entry->word_size == 4 ? ", built with -m32 for a 32-bit program," : "");
    compile_run(&entry->command, (char *[]){"-MM", "-w", NULL}, rule, subject);
    const char *version = version_folder(entry, rule);
    compile_run(&entry->command, (char *[]){"-o", object, NULL}, NULL, subject);
    if (strcmp(version, version_folder(entry, rule)) != 0)
        return NULL;
    const char *tool = tool_in(entry, version);
    mkdir(version, 0700);
    write_recipe(entry);
    check_written(!rename(object, tool) && !rename(rule, entry_file(entry, "inputs")), entry);
    return tool;
}

static const char *get(Entry entry) {
    const char *tool = look_up(&entry);
    if (tool)
        return tool;
    mkdir(entry.folder, 0700);
    int lock = open(entry_file(&entry, "lock"), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    check_written(lock >= 0 && !flock(lock, LOCK_EX), &entry);
    tool = look_up(&entry);
    for (int attempt = 0; !tool && attempt < MAX_COMPILATIONS; attempt++)
        tool = compile_entry(&entry);
    if (!tool)
        fail(EXIT_HATPIN_FAILED,
             "the inputs of %s change each time it is compiled; name no output file in "
             "HATPIN_FLAGS, or use `hatpin build`",
             entry.source);
    close(lock);
    return tool;
}

const char *tool_cache_get(const char *source, int word_size) {
    Entry entry = {.source = source, .word_size = word_size};
    words_add(&entry.arguments, path_absolute(source));
    words_add_split(&entry.arguments, getenv("HATPIN_FLAGS"));
    return get(entry_for(entry, cache_folder()));
}

static char *parent_of(const char *path) {
    return dirname(text_format("%s", path));
}

/* After an exec the environment is the guest's, and may name another cache and other flags. */
const char *tool_cache_get_sibling(const char *tool, int word_size) {
    const char *folder = parent_of(parent_of(tool)), *cache = parent_of(folder);
    Entry entry = read_recipe(text_format("%s/recipe", folder));
    if (!entry.source || entry.word_size == word_size || !folder_is_private(cache) ||
        !folder_is_private(folder))
        return tool;
    entry.word_size = word_size;
    return get(entry_for(entry, cache));
}
