/* Contents, each stored once, and the caps, which hold across processes. */
#include <unistd.h>

#include "recorder.h"

enum { COUNTERS = 1 << 19, MOST_PROBES = 256, MIB = 1 << 20 };

/* watch.py makes this file, and writes the caps. */
static struct {
    uint64_t launches_per_kernel, launch_size, total_size, stored;
    struct {
        uint64_t key, value;
    } counters[COUNTERS];
} *shared;

enum Counter { TAKEN, BYTES_READ, NEW_GEOMETRIES, NEW_SHAPES, SEEN };

static const char PAST_KERNEL_CAP[] = "cap:launches_per_kernel", PAST_TOTAL[] = "cap:total_size";

bool open_store(void) {
    shared = map_file(watch_path("shared").text, 0, sizeof *shared);
    return shared;
}

static uint64_t load(const uint64_t *counter) {
    return counter ? __atomic_load_n(counter, __ATOMIC_RELAXED) : 0;
}

static uint64_t add(uint64_t *counter, uint64_t amount) {
    return counter ? __atomic_add_fetch(counter, amount, __ATOMIC_RELAXED) : 0;
}

/* It takes no lock, so a killed process blocks no other. Null if it is absent, or has no room. */
static uint64_t *find_counter(uint64_t subject, enum Counter which, bool create) {
    uint64_t key = hash_bytes(which, &subject, sizeof subject) | 1;
    for (uint64_t probe = 0; probe < MOST_PROBES; probe++) {
        size_t at = (key / 2 + probe) % COUNTERS;
        uint64_t found = load(&shared->counters[at].key);
        if (!found && !create)
            return NULL;
        if (!found)
            found = __sync_val_compare_and_swap(&shared->counters[at].key, 0, key);
        if (!found || found == key)
            return &shared->counters[at].value;
    }
    return NULL;
}

static uint64_t *counter(uint64_t subject, enum Counter which) {
    return find_counter(subject, which, true);
}

static bool seen(uint64_t subject) { return load(find_counter(subject, SEEN, false)); }

const char *store(const void *data, size_t size, Digest *digest) {
    *digest = digest_of(data, size);
    Path path = watch_path("contents/%s", digest->hex);
    if (!access(path.text, F_OK))
        return NULL;
    bool fits = add(&shared->stored, size) <= shared->total_size;
    if (fits && replace_file(path.text, data, size))
        return NULL;
    add(&shared->stored, -size);
    return fits ? "the temporary folder could not be written, and may be full" : PAST_TOTAL;
}

/* True for the first few, and then ever more rarely, so that a long run is sampled to its end. */
static bool sampled(uint64_t number, uint64_t few) {
    return number <= few || !(number & (number - 1));
}

/* Half of a kernel's cap goes to its first distinct launches. The rest is kept for new geometries
 * and, up to three quarters of the cap, for new values or buffer sizes. */
static bool has_turn(const Identity *identity, uint64_t taken, uint64_t bytes_read) {
    uint64_t cap = shared->launches_per_kernel;
    if (taken >= cap)
        return false;
    if (2 * taken < cap && bytes_read < 64 * MIB)
        return true;
    if (!seen(identity->geometry))
        return sampled(add(counter(identity->kernel, NEW_GEOMETRIES), 1), cap / 8);
    return 4 * taken < 3 * cap && !seen(identity->shape) &&
           sampled(add(counter(identity->kernel, NEW_SHAPES), 1), 0);
}

const char *admit(const Identity *identity, size_t size) {
    if (size > shared->launch_size)
        return "cap:launch_size";
    uint64_t *places = counter(identity->kernel, TAKEN);
    uint64_t *bytes_read = counter(identity->kernel, BYTES_READ);
    uint64_t taken = load(places), stored = load(&shared->stored);
    /* The second half of the room is kept for each kernel's first launch in each test. */
    uint64_t room = taken ? shared->total_size / 2 : shared->total_size;
    if (!places || !bytes_read || stored + 2 * size > room)
        return PAST_TOTAL;
    if (!has_turn(identity, taken, load(bytes_read)))
        return PAST_KERNEL_CAP;
    /* Exact repeats take no place, so this is what ends the reading of an endless loop of them. */
    add(bytes_read, size > MIB / 4 ? size : MIB / 4);
    return NULL;
}

const char *claim(const Identity *identity, bool *repeats) {
    *repeats = seen(identity->whole);
    if (*repeats)
        return NULL;
    uint64_t *places = counter(identity->kernel, TAKEN);
    if (add(places, 1) > shared->launches_per_kernel) {
        add(places, -1);
        return PAST_KERNEL_CAP;
    }
    add(counter(identity->geometry, SEEN), 1);
    add(counter(identity->shape, SEEN), 1);
    add(counter(identity->whole, SEEN), 1);
    return NULL;
}

void give_back(const Identity *identity) {
    add(counter(identity->kernel, TAKEN), -1);
    add(counter(identity->geometry, SEEN), -1);
    add(counter(identity->shape, SEEN), -1);
    add(counter(identity->whole, SEEN), -1);
}
