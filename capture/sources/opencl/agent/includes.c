#include "includes.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MOST_FILES 1024
#define MOST_DEPTH 32
#define MOST_BYTES (16u << 20)
#define LONGEST_PATH 4096
#define BLANKS " \t"

#ifdef _WIN32
#define SEPARATORS "/\\"
#define READING "rbN"
#define full_path(path) _fullpath(NULL, path, 0)
#define is_absolute(path) (strchr(SEPARATORS, (path)[0]) || (path)[1] == ':')
#else
#define SEPARATORS "/"
#define READING "re"
#define full_path(path) realpath(path, NULL)
#define is_absolute(path) ((path)[0] == '/')
#endif

struct search {
    struct td_cl_includes *found;
    const char *options;
    struct td_cl_embedded embedded;
    unsigned files, depth;
    uint64_t seen[MOST_FILES]; // hashes of paths
    char candidate[LONGEST_PATH];
};

void td_cl_add_includes(struct td_cl_includes *to, struct td_text more) {
    char *grown = more.length ? realloc(to->bytes, to->length + more.length) : NULL;
    if (!grown)
        return;
    memcpy(grown + to->length, more.bytes, more.length);
    *to = (struct td_cl_includes){grown, to->length + more.length};
}

static void add_directive(struct search *search, const char *const texts[4]) {
    size_t length = 4;
    for (int i = 0; i < 4; i++)
        length += strlen(texts[i]);
    char *joined = malloc(length);
    if (!joined)
        return;
    snprintf(joined, length, "%s%c%s%c%s%c%s", texts[0], 0, texts[1], 0, texts[2], 0, texts[3]);
    td_cl_add_includes(search->found, (struct td_text){joined, length});
    free(joined);
}

// Null for a file that is too large, or no text.
static char *read_text(const char *path, size_t room) {
    struct stat status;
    FILE *file = stat(path, &status) == 0 && (size_t)status.st_size <= room ? fopen(path, READING) : NULL;
    if (!file)
        return NULL;
    size_t size = status.st_size;
    char *text = calloc(1, size + 1);
    if (text && (fread(text, 1, size, file) != size || strlen(text) != size)) {
        free(text);
        text = NULL;
    }
    fclose(file);
    return text;
}

// Returns the full path of a file in a folder, or null. Reading a pipe would take what is the program's.
static char *look_in(struct search *search, struct td_text folder, const char *name) {
    struct stat status;
    snprintf(search->candidate, sizeof search->candidate, "%.*s%s%s", (int)folder.length,
             (const char *)folder.bytes, folder.length ? "/" : "", name);
    bool is_file = stat(search->candidate, &status) == 0 && S_ISREG(status.st_mode);
    return is_file ? full_path(search->candidate) : NULL;
}

// Takes the next folder that the options give with -I. Its length is 0 after the last.
static struct td_text next_folder(const char **options) {
    const char *at = *options + strspn(*options, BLANKS "\r\n");
    while (*at && strncmp(at, "-I", 2) != 0) {
        at += strcspn(at, BLANKS "\r\n");
        at += strspn(at, BLANKS "\r\n");
    }
    if (*at)
        at += 2 + strspn(at + 2, BLANKS);
    bool quoted = *at == '"';
    size_t length = strcspn(at + quoted, quoted ? "\"" : BLANKS "\r\n");
    *options = at + quoted + length;
    return (struct td_text){at + quoted, length};
}

// Drivers look beside the including file for a name in quotes, then in the working folder, then by -I.
static char *locate(struct search *search, const char *includer, const char *name, bool quoted) {
    struct td_text here = td_text("");
    struct td_text beside = td_text(includer);
    if (is_absolute(name))
        return look_in(search, here, name);
    while (beside.length && !strchr(SEPARATORS, includer[beside.length - 1]))
        beside.length--;
    char *path = quoted ? look_in(search, beside, name) : NULL;
    if (!path)
        path = look_in(search, here, name);
    const char *options = search->options;
    while (!path && *options)
        path = look_in(search, next_folder(&options), name);
    return path;
}

static bool was_seen(const struct search *search, uint64_t hash) {
    for (unsigned i = 0; i < search->files; i++)
        if (search->seen[i] == hash)
            return true;
    return false;
}

static void scan(struct search *search, const char *path, const char *text);

static void keep(struct search *search, const char *includer, const char *name, const char *path,
                 const char *given) {
    uint64_t hash = td_hash(0, td_text(path));
    if (was_seen(search, hash)) {
        add_directive(search, (const char *[]){includer, name, path, ""});
        return;
    }
    if (search->files == MOST_FILES || search->depth == MOST_DEPTH || search->found->length >= MOST_BYTES)
        return;
    char *text = given ? strdup(given) : read_text(path, MOST_BYTES - search->found->length);
    if (!text)
        return;
    search->seen[search->files++] = hash;
    add_directive(search, (const char *[]){includer, name, path, text});
    search->depth++;
    scan(search, path, text);
    search->depth--;
    free(text);
}

static void follow(struct search *search, const char *includer, const char *name, bool quoted) {
    for (cl_uint i = 0; i < search->embedded.count; i++)
        if (search->embedded.texts[i] && strcmp(search->embedded.names[i], name) == 0) {
            keep(search, includer, name, name, search->embedded.texts[i]);
            return;
        }
    char *path = locate(search, includer, name, quoted);
    if (path)
        keep(search, includer, name, path, NULL);
    free(path);
}

static void scan(struct search *search, const char *path, const char *text) {
    for (const char *at = text; (at = strchr(at, '#'));) {
        at += 1 + strspn(at + 1, BLANKS);
        if (strncmp(at, "include", 7) != 0)
            continue;
        at += 7 + strspn(at + 7, BLANKS);
        bool quoted = *at == '"';
        size_t length = quoted || *at == '<' ? strcspn(at + 1, "\">\n") : 0;
        char *name = length ? calloc(1, length + 1) : NULL;
        if (name)
            follow(search, path, memcpy(name, at + 1, length), quoted);
        free(name);
    }
}

void td_cl_find_includes(struct td_cl_includes *found, const char *source, const char *options,
                         struct td_cl_embedded embedded) {
    struct search *search = source && strstr(source, "include") ? calloc(1, sizeof *search) : NULL;
    if (!search)
        return;
    search->found = found;
    search->options = options ? options : "";
    search->embedded = embedded;
    scan(search, "", source);
    free(search);
}
