#define _GNU_SOURCE
#include "counts.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static const uint64_t *mark_file;

/* A forked child starts its own. */
static struct Log {
    char name[32];
    uint64_t lineage;
    Map counters;
    size_t used;
    uint64_t *last_page;
    bool failed;
} own;

static void before_fork(void) { pthread_mutex_lock(&lock); }
static void in_parent(void) { pthread_mutex_unlock(&lock); }

static void in_child(void) {
    memset(&own, 0, sizeof own);
    pthread_mutex_unlock(&lock);
}

static void start(void) {
    mark_file = map_file(watch_path("test").text, 0, sizeof *mark_file);
    pthread_atfork(before_fork, in_parent, in_child);
}

uint64_t current_mark(void) {
    pthread_once(&once, start);
    return mark_file ? __atomic_load_n(mark_file, __ATOMIC_RELAXED) : 0;
}

/* Adds the process's line, and returns its parent. */
static int describe_process(Text *lines, int pid) {
    char path[64], folder[4096] = "";
    Text arguments = {0}, status = {0};
    snprintf(path, sizeof path, "/proc/%d/cwd", pid);
    if (readlink(path, folder, sizeof folder - 1) < 0)
        folder[0] = 0;
    snprintf(path, sizeof path, "/proc/%d/cmdline", pid);
    read_file(path, &arguments);
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    read_file(path, &status);

    text_format(lines, "[\"process\",%d", pid);
    text_quote(lines, ",", folder);
    for (size_t at = 0; at < arguments.size; at += strlen(arguments.data + at) + 1)
        text_quote(lines, ",", arguments.data + at);
    text_format(lines, "]\n");
    own.lineage = hash_bytes(hash_string(own.lineage, folder), arguments.data, arguments.size);

    const char *line = strstr(status.data, "\nPPid:");
    int parent = line ? atoi(line + strlen("\nPPid:")) : 0;
    free(arguments.data);
    free(status.data);
    return parent;
}

static bool append_lines(Text *lines) {
    bool done = append_file(watch_path("logs/%s.log", own.name).text, lines->data, lines->size);
    free(lines->data);
    return done;
}

static bool open_log(void) {
    if (own.name[0])
        return true;
    Path path = watch_path("logs/%d-XXXXXX", getpid());
    int file = mkostemp(path.text, O_CLOEXEC);
    if (file < 0)
        return false;
    close(file);
    snprintf(own.name, sizeof own.name, "%s", strrchr(path.text, '/') + 1);
    Text lines = {0};
    for (int pid = getpid(); pid > 0;)
        pid = describe_process(&lines, pid);
    return append_lines(&lines);
}

/* The file is really written first: a store to a hole on a full disk would kill the program. */
static uint64_t *new_counter(void) {
    size_t page = sysconf(_SC_PAGESIZE), per_page = page / sizeof(uint64_t);
    if (own.used % per_page == 0) {
        Path path = watch_path("logs/%s", own.name);
        void *zeros = allocate(page);
        bool grown = append_file(path.text, zeros, page);
        free(zeros);
        own.last_page = grown ? map_file(path.text, own.used * sizeof(uint64_t), page) : NULL;
    }
    return own.last_page ? &own.last_page[own.used++ % per_page] : NULL;
}

static uint64_t *name_counter(const char *kind, uint64_t mark, const char *api, const char *kernel,
                              const char *detail) {
    uint64_t *counter = open_log() ? new_counter() : NULL;
    if (!counter)
        return NULL;
    Text line = {0};
    text_format(&line, "[\"%s\",%zu,%llu", kind, own.used - 1, (unsigned long long)mark);
    text_quote(&line, ",", api);
    text_quote(&line, ",", kernel);
    text_quote(&line, ",", detail);
    text_format(&line, "]\n");
    return append_lines(&line) ? counter : NULL;
}

void report_loss(void) { unlink(watch_path("complete").text); }

void count(const char *kind, uint64_t mark, const char *api, const char *kernel,
           const char *detail) {
    pthread_once(&once, start);
    if (!mark_file)
        return;
    uint64_t key = hash_string(hash_string(mark, kind), api);
    key = hash_string(hash_string(key, kernel), detail);
    pthread_mutex_lock(&lock);
    uint64_t *counter = map_get(&own.counters, key);
    if (!counter && !own.failed) {
        counter = name_counter(kind, mark, api, kernel, detail);
        map_put(&own.counters, key, counter);
        if (!counter) {
            own.failed = true;
            report_loss();
        }
    }
    if (counter)
        ++*counter;
    pthread_mutex_unlock(&lock);
}

void count_watching(const char *api) { count("watching", 0, api, "", ""); }
void count_built(const char *api, const char *kernel) { count("built", 0, api, kernel, ""); }
void count_problem(const char *api, const char *why) { count("problem", 0, api, "", why); }

void count_launch(const char *api, const char *kernel, const char *device) {
    count("launch", current_mark(), api, kernel, device);
}

static void ensure_log(void) {
    pthread_mutex_lock(&lock);
    if (!own.failed && !open_log()) {
        own.failed = true;
        report_loss();
    }
    pthread_mutex_unlock(&lock);
}

const char *log_name(void) {
    ensure_log();
    return own.name;
}

uint64_t lineage_hash(void) {
    ensure_log();
    return own.lineage;
}
