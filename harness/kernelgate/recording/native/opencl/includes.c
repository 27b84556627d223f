/* The files that a build may read. They are taken at the build, as they may be gone soon after.
 *
 * Drivers do not say what they read, so this searches every folder, through every #if branch.
 */
#define _GNU_SOURCE
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recorder.h"

enum { MOST_FILES = 4096 };

/* A list of strings is a Text with a zero byte after each. */
#define FOR_EACH(item, list)                                                                       \
    for (const char *item = (list).data; item && item < (list).data + (list).size;                 \
         item += strlen(item) + 1)

typedef struct {
    Text folders, paths, macro_names, json;
    /* Some #include names its file by a macro, so any macro that looks like a name is tried. */
    bool by_macro;
    int file_count;
    const char *failure;
} Search;

static void list_add(Text *list, const char *item, size_t size) {
    text_add(list, item, size);
    text_add(list, "", 1);
}

/* An absolute path with no "." or "..", for the caller to free. */
static char *join(const char *folder, const char *name) {
    Text given = {0}, path = {0};
    char *rest;
    text_format(&given, "%s/%s", *name == '/' ? "" : folder, name);
    for (char *part = strtok_r(given.data, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
        if (strcmp(part, "..") && strcmp(part, "."))
            text_format(&path, "/%s", part);
        else if (part[1] && path.size)
            path.size = (char *)memrchr(path.data, '/', path.size) - path.data;
    }
    text_add(&path, "/", !path.size);
    free(given.data);
    return path.data;
}

static bool is_new(Search *search, const char *path) {
    FOR_EACH(each, search->paths)
        if (!strcmp(each, path))
            return false;
    list_add(&search->paths, path, strlen(path));
    return true;
}

static void scan(Search *search, const char *text, const char *folder);

static void take_file(Search *search, const char *folder, const char *name) {
    /* The system follows links before "..", and the recording has no links. */
    char *path = join(folder, name);
    Text opened = {0}, content = {0};
    text_format(&opened, "%s/%s", *name == '/' ? "" : folder, name);
    struct stat status;
    if (!search->failure && !stat(opened.data, &status) && S_ISREG(status.st_mode) &&
        is_new(search, path) && read_file(opened.data, &content)) {
        Digest digest;
        search->failure = store(content.data, content.size, &digest);
        text_quote(&search->json, search->file_count ? ",[" : "[", path);
        text_format(&search->json, ",\"%s\"]", digest.hex);
        if (++search->file_count > MOST_FILES)
            search->failure = "its program includes more than 4096 files";
        *strrchr(opened.data, '/') = 0;
        scan(search, content.data, opened.data);
    }
    free(content.data);
    free(opened.data);
    free(path);
}

static void look_up(Search *search, const char *name, const char *beside) {
    if (beside)
        take_file(search, beside, name);
    FOR_EACH(folder, search->folders)
        take_file(search, folder, name);
}

/* The length of the name between the quotes or angle brackets at `at`, or else 0. */
static size_t name_size(const char *at) {
    if (*at != '"' && *at != '<')
        return 0;
    size_t size = strcspn(at + 1, *at == '"' ? "\"\n" : ">\n");
    return at[size + 1] == '"' || at[size + 1] == '>' ? size : 0;
}

/* Skips blanks, comments and line splices. */
static const char *skip_space(const char *at) {
    for (;;) {
        at += strspn(at, " \t");
        const char *end = strncmp(at, "/*", 2) ? NULL : strstr(at + 2, "*/");
        if (end)
            at = end + 2;
        else if (*at == '\\' && isspace((unsigned char)at[1]))
            at += 1 + strspn(at + 1, "\r\n");
        else
            return at;
    }
}

static const char *skip_word(const char *at) {
    while (isalnum((unsigned char)*at) || *at == '_')
        at++;
    return skip_space(at);
}

/* Its text may be a name in quotes, or a bare one that another macro will quote. */
static void note_macro(Search *search, const char *text) {
    size_t size = name_size(text);
    if (size)
        list_add(&search->macro_names, text + 1, size);
    else
        list_add(&search->macro_names, text, strcspn(text, " \t\r\n"));
}

static void scan(Search *search, const char *text, const char *folder) {
    for (const char *at = text; (at = strchr(at, '#'));) {
        at = skip_space(at + 1);
        const char *operand = skip_word(at);
        if (!strncmp(at, "define", 6))
            note_macro(search, skip_word(operand));
        if (strncmp(at, "include", 7))
            continue;
        char *name = strndup(operand + !!*operand, name_size(operand));
        if (name && *name) {
            look_up(search, name, folder);
        } else {
            search->by_macro = true;
            const char *inner = skip_word(operand);
            if (*inner == '(')
                list_add(&search->macro_names, inner + 1, strcspn(inner + 1, ")\n"));
        }
        free(name);
    }
}

/* Double quotes keep spaces within a word, and a backslash keeps a quote or a space. */
static Text split_words(const char *at) {
    Text words = {0};
    while (*(at += strspn(at, " \t\r\n"))) {
        for (bool quoted = false; *at && (quoted || !strchr(" \t\r\n", *at)); at++) {
            if (*at == '\\' && (at[1] == '"' || at[1] == ' '))
                text_add(&words, ++at, 1);
            else if (*at == '"')
                quoted = !quoted;
            else
                text_add(&words, at, 1);
        }
        text_add(&words, "", 1);
    }
    return words;
}

static void add_folder(Search *search, const char *working, const char *name) {
    text_format(&search->folders, "%s/", *name == '/' ? "" : working);
    list_add(&search->folders, name, strlen(name));
}

/* Writes the options but for -I, whose folders it keeps. Returns the files of -include. */
static Text read_options(Search *search, Text *json, const char *options) {
    char working[4096];
    if (!getcwd(working, sizeof working))
        working[0] = 0;
    Text words = split_words(options), forced = {0};
    const char *previous = "", *comma = "";
    FOR_EACH(word, words) {
        if (!strcmp(previous, "-I")) {
            add_folder(search, working, word);
        } else if (strncmp(word, "-I", 2)) {
            text_quote(json, comma, word);
            comma = ",";
            if (!strcmp(previous, "-include"))
                list_add(&forced, word, strlen(word));
            if (strchr(word, '='))
                note_macro(search, strchr(word, '=') + 1);
        } else if (word[2]) {
            add_folder(search, working, word + 2);
        }
        previous = word;
    }
    add_folder(search, working, ".");
    free(words.data);
    return forced;
}

const char *describe_includes(Text *json, const char *options, const char *sources) {
    Search search = {0};
    text_format(json, "\"options\":[");
    Text forced = read_options(&search, json, options);
    FOR_EACH(name, forced)
        look_up(&search, name, NULL);
    scan(&search, sources, NULL);
    /* By index, since the list grows and moves as files are found. */
    for (size_t at = 0; search.by_macro && at < search.macro_names.size;) {
        Text name = {0};
        text_format(&name, "%s", search.macro_names.data + at);
        look_up(&search, name.data, NULL);
        at += name.size + 1;
        free(name.data);
    }
    text_format(json, "],\"include_dirs\":[");
    FOR_EACH(folder, search.folders) {
        char *path = join("", folder);
        text_quote(json, folder == search.folders.data ? "" : ",", path);
        free(path);
    }
    text_format(json, "],\"includes\":[%s]", search.file_count ? search.json.data : "");
    free(forced.data);
    free(search.folders.data);
    free(search.paths.data);
    free(search.macro_names.data);
    free(search.json.data);
    return search.failure;
}
