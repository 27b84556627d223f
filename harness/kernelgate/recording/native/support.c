#define _GNU_SOURCE
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void *resize(void *memory, size_t size) {
    memory = realloc(memory, size ? size : 1);
    if (!memory) {
        fputs("kernelgate: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *allocate(size_t size) { return memset(resize(NULL, size), 0, size); }

/* Makes room for `size` more bytes, and returns where they go. */
static char *text_extend(Text *text, size_t size) {
    if (text->size + size >= text->capacity) {
        text->capacity = 2 * (text->size + size) + 64;
        text->data = resize(text->data, text->capacity);
    }
    text->size += size;
    text->data[text->size] = 0;
    return text->data + text->size - size;
}

void text_add(Text *text, const void *data, size_t size) {
    memcpy(text_extend(text, size), data, size);
}

void text_format(Text *text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    size_t size = vsnprintf(NULL, 0, format, values);
    va_end(values);
    va_start(values, format);
    vsnprintf(text_extend(text, size), size + 1, format, values);
    va_end(values);
}

void text_quote(Text *text, const char *before, const char *value) {
    text_format(text, "%s\"", before);
    for (const unsigned char *at = (const unsigned char *)value; *at; at++) {
        if (*at < ' ' || *at == '"' || *at == '\\')
            text_format(text, "\\u%04x", *at);
        else
            text_add(text, at, 1);
    }
    text_add(text, "\"", 1);
}

static uint64_t mix(uint64_t state, uint64_t word) {
    state = (state ^ word) * 0x9e3779b97f4a7c15;
    state = (state ^ state >> 32) * 0xd6e8feb86659fd93;
    return state ^ state >> 29;
}

uint64_t hash_bytes(uint64_t seed, const void *data, size_t size) {
    uint64_t state = mix(mix(1, seed), size);
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        memcpy(&word, (const char *)data + at, size - at < 8 ? size - at : 8);
        state = mix(state, word);
    }
    return state;
}

uint64_t hash_string(uint64_t seed, const char *string) {
    return hash_bytes(seed, string, strlen(string));
}

Digest digest_of(const void *data, size_t size) {
    /* Independent lanes keep the multiplier busy. */
    enum { LANES = 8 };
    uint64_t lanes[LANES] = {1, 2, 3, 4, 5, 6, 7, 8}, words[LANES];
    const char *at = data;
    for (size_t left = size / sizeof words; left; left--, at += sizeof words) {
        memcpy(words, at, sizeof words);
        for (int lane = 0; lane < LANES; lane++)
            lanes[lane] = mix(lanes[lane], words[lane]);
    }
    unsigned long long halves[2];
    for (int half = 0; half < 2; half++) {
        uint64_t seed = hash_bytes(2 * size + half, lanes, sizeof lanes);
        halves[half] = hash_bytes(seed, at, size % sizeof words);
    }
    Digest digest;
    snprintf(digest.hex, sizeof digest.hex, "%016llx%016llx", halves[0], halves[1]);
    return digest;
}

/* The link that leads to the key's entry, or the null one at the end of its bucket. */
static Entry **map_link(const Map *map, uint64_t key) {
    Entry **link = &map->buckets[mix(0, key) % map->bucket_count];
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

static void map_grow(Map *map) {
    Map grown = {NULL, 4 * map->bucket_count + 16, map->size};
    grown.buckets = allocate(grown.bucket_count * sizeof(Entry *));
    for (size_t bucket = 0; bucket < map->bucket_count; bucket++) {
        for (Entry *entry = map->buckets[bucket], *next; entry; entry = next) {
            next = entry->next;
            entry->next = NULL;
            *map_link(&grown, entry->key) = entry;
        }
    }
    free(map->buckets);
    *map = grown;
}

void *map_get(const Map *map, uint64_t key) {
    Entry *entry = map->size ? *map_link(map, key) : NULL;
    return entry ? entry->value : NULL;
}

void *map_put(Map *map, uint64_t key, void *value) {
    if (map->size >= map->bucket_count)
        map_grow(map);
    Entry **link = map_link(map, key), *entry = *link;
    void *old = entry ? entry->value : NULL;
    if (entry && value) {
        entry->value = value;
    } else if (entry) {
        *link = entry->next;
        free(entry);
        map->size--;
    } else if (value) {
        *link = allocate(sizeof(Entry));
        **link = (Entry){key, value, NULL};
        map->size++;
    }
    return old;
}

bool read_file(const char *path, Text *into) {
    text_add(into, "", 0);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    char block[4096];
    ssize_t size;
    while ((size = TEMP_FAILURE_RETRY(read(file, block, sizeof block))) > 0)
        text_add(into, block, size);
    close(file);
    return size == 0;
}

static bool write_and_close(int file, const char *data, size_t size) {
    if (file < 0)
        return false;
    for (ssize_t done; size && (done = TEMP_FAILURE_RETRY(write(file, data, size))) > 0;) {
        data += done;
        size -= done;
    }
    return close(file) == 0 && !size;
}

bool append_file(const char *path, const void *data, size_t size) {
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    off_t end = file < 0 ? -1 : lseek(file, 0, SEEK_END);
    if (write_and_close(file, data, size))
        return true;
    /* Half a line would spoil the next one. */
    if (end >= 0 && truncate(path, end))
        unlink(path);
    return false;
}

bool replace_file(const char *path, const void *data, size_t size) {
    Path draft = watch_path("draft-XXXXXX");
    if (write_and_close(mkostemp(draft.text, O_CLOEXEC), data, size) && !rename(draft.text, path))
        return true;
    unlink(draft.text);
    return false;
}

void *map_file(const char *path, size_t offset, size_t size) {
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return NULL;
    struct stat status;
    void *memory = MAP_FAILED;
    if (!fstat(file, &status) && (size_t)status.st_size >= offset + size)
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
    close(file);
    return memory == MAP_FAILED ? NULL : memory;
}

static Path watch_folder;

/* At once, since the program may change its environment later, and other constructors may count. */
__attribute__((constructor(101))) static void find_watch_folder(void) {
    const char *folder = getenv("KERNELGATE_WATCH");
    if (folder && *folder && strlen(folder) < sizeof watch_folder.text / 2)
        snprintf(watch_folder.text, sizeof watch_folder.text, "%s/", folder);
}

Path watch_path(const char *format, ...) {
    Path path = watch_folder;
    size_t start = strlen(path.text);
    va_list values;
    va_start(values, format);
    if (start)
        vsnprintf(path.text + start, sizeof path.text - start, format, values);
    va_end(values);
    return path;
}
