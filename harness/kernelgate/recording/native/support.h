/* What C lacks: growing text, a hash, a map, and whole files. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, format_at + 1)))

/* Zeroed. For the layer's own small needs: it aborts if there is no memory. */
void *allocate(size_t size);
void *resize(void *memory, size_t size);

/* Start from {0}, and free `data`. After any addition, `data` ends with a zero byte. */
typedef struct {
    char *data;
    size_t size, capacity;
} Text;

void text_add(Text *text, const void *data, size_t size);
PRINTF_LIKE(2) void text_format(Text *text, const char *format, ...);
/* `before`, and then `value` as a JSON string. Bytes above 127 are passed on as they are. */
void text_quote(Text *text, const char *before, const char *value);

/* 128 bits that tell contents apart, and resist no attacker. A saved recording uses SHA-256. */
typedef struct {
    char hex[33];
} Digest;

Digest digest_of(const void *data, size_t size);
uint64_t hash_bytes(uint64_t seed, const void *data, size_t size);
uint64_t hash_string(uint64_t seed, const char *string);

/* Start from {0}. It has no lock of its own. */
typedef struct Entry {
    uint64_t key;
    void *value;
    struct Entry *next;
} Entry;

typedef struct {
    Entry **buckets;
    size_t bucket_count, size;
} Map;

void *map_get(const Map *map, uint64_t key);
/* Returns the value that it replaces. A null value removes the key. */
void *map_put(Map *map, uint64_t key, void *value);

/* No file stays open: a program may close descriptors that it does not know, and reuse them. */
bool read_file(const char *path, Text *into);
bool append_file(const char *path, const void *data, size_t size);
/* Other processes see all of it or nothing. */
bool replace_file(const char *path, const void *data, size_t size);
/* Shared, and for good. Null if the file is too short. */
void *map_file(const char *path, size_t offset, size_t size);

/* A path in $KERNELGATE_WATCH. It is empty if that is unset. */
typedef struct {
    char text[4096];
} Path;

PRINTF_LIKE(1) Path watch_path(const char *format, ...);
