// What instrument.py makes a kernel call before each access: bounds, alignment, uninitialised
// reads and races. It follows scheduler.cpp and order.cpp in one translation unit.

extern "C" int memcmp(const void *a, const void *b, unsigned long size);

namespace kg::host::memory {

using namespace order;

namespace {

// What is known of an access before it runs. Mirrored by `_site_word` and `Trait` in instrument.py.
struct Site {
    unsigned short id;
    unsigned short kind, traits, alignment;
};
enum : unsigned {
    IN_HEADER = 1,
    NEVER_WRITTEN = 2,
    MAY_BE_PADDED = 4,
    MAY_BE_PADDING = 8,
    RESULT_USED = 16,
    VOLATILE = 32,
    SPUN_ON = 64,
    IN_BLOCK = 128,
    ONLY_STORES = 256,
    READS_AHEAD = 512,
};

constexpr unsigned long LARGEST_GRANULE = 16, SECONDS = 1 << 14, GUESSES = 1 << 10;
// Nothing is mapped this low, so such a pointer comes from a null one. Mirrored in checks.py.
constexpr unsigned long NULL_REACH = 1ul << 22;
// How many accesses may follow an uninitialised read, whose value may make a loop endless.
constexpr unsigned long PATIENCE = 1 << 24;

Checking *checking;  // Null outside a launch, as while the library's initialisers run.
unsigned checks;
unsigned long accesses_left;
Time *next_group_start;
Region nowhere;
Region workspace_region = {(char *)workspace, sizeof workspace, nullptr, nullptr, GLOBAL};
Region *guesses[GUESSES];  // By the address of the call: the region that it touched last.
Region *used_local[MOST_ITEMS];
unsigned long used_local_count;

// What a launch has touched of global memory, so that its end costs nothing for the rest.
template <class T> struct List {
    T **all;
    unsigned long count, room;

    void add(T *one) {
        if (count == room) {
            all = static_cast<T **>(need(realloc(all, (2 * room + 64) * sizeof *all)));
            room = 2 * room + 64;
        }
        all[count++] = one;
    }
};
List<Region> used_regions;
List<Shadow> used_pages;

// A second stamp for some slots of shadow memory. Losing one to a collision can only hide a race.
struct Second {
    const Stamp *slot;
    Stamp stamp;
} seconds[SECONDS];

Second &second_of(const Stamp *slot) { return seconds[(unsigned long)slot / sizeof *slot % SECONDS]; }

struct Touch {
    char *address;
    unsigned long size;
    Site site;
    const char *value;  // The bytes that a write stores, if they are known.
    Region *region;
};

unsigned site_id(Site site) { return site.traits & IN_HEADER ? current->caller() : site.id; }

// The first finding stands, unless a race on the same memory explains an uninitialised read.
[[gnu::noinline]] void record(unsigned check, const Touch touch, const char *address,
                              Stamp earlier) {
    Report &report = checking->report;
    if (report.check && !(check == RACE && report.region == touch.region)) return;
    // checks.py finds a group by a time in its first stint.
    const Time earlier_group = group_at(earlier.time);
    report = {check, touch.region, address, touch.size,
              {site_id(touch.site), touch.site.kind, current->index, group.start},
              {earlier.site, earlier.kind, earlier.item,
               earlier_group ? earlier_group : earlier.time},
              earlier.time < group.any_barrier};
}

[[noreturn]] inline void report(unsigned check, const Touch &touch, const char *address,
                                Stamp earlier = {}) {
    record(check, touch, address, earlier);
    abandon();
}

bool holds(const Region &region, const char *address, unsigned long size) {
    const unsigned long offset = address - region.start;
    return offset <= region.size && size <= region.size - offset;
}

unsigned long distance(const Region &region, const char *address) {
    if (address < region.start) return region.start - address;
    return address < region.start + region.size ? 0 : address - region.start - region.size;
}

// `base` is the pointer that the address was computed from. It tells which region was meant,
// however far the access strays, even into another one. Null is memory that is not checked.
[[gnu::noinline]] Region *locate(Touch touch, const char *base) {
    if (is_on_a_stack(touch.address) || is_the_schedulers(touch.address)) return nullptr;
    if (holds(workspace_region, touch.address, touch.size)) return &workspace_region;
    Region *meant = nullptr, *nearest = nullptr;
    if (checking->select) checking->select(checking, base, touch.address);
    for (unsigned long i = 0; i < checking->region_count; ++i) {
        Region *each = checking->regions[i];
        if (holds(*each, base, 0)) {
            if (holds(*each, touch.address, touch.size)) return each;
            if (!meant || base != each->start + each->size) meant = each;
        }
        if (!nearest || distance(*each, touch.address) < distance(*nearest, touch.address))
            nearest = each;
    }
    if (!meant && nearest && holds(*nearest, touch.address, touch.size)) return nearest;
    if (!(checks & BOUNDS)) return nullptr;
    const bool is_null = (unsigned long)base < NULL_REACH;
    touch.region = meant ? meant : is_null || is_on_a_stack(base) ? nullptr : nearest;
    const Region &region = touch.region ? *touch.region : nowhere;
    const bool starts_inside = holds(region, touch.address, 0);
    report(BOUNDS, touch, starts_inside ? region.start + region.size : touch.address);
}

[[gnu::noinline]] void begin_use(Region &region) {
    region.pages = static_cast<Shadow *>(need(calloc(region.size / PAGE + 1, sizeof(Shadow))));
    if (region.space != LOCAL) return used_regions.add(&region);
    if (used_local_count == MOST_ITEMS) return;
    region.written = static_cast<unsigned char *>(need(calloc(region.size / 8 + 16, 1)));
    used_local[used_local_count++] = &region;
}

// Initialised bytes.

typedef unsigned long Word __attribute__((aligned(1), may_alias));

bool is_written(const Region &region, unsigned long offset) {
    return region.written[offset / 8] >> offset % 8 & 1;
}

// Padding follows a member, and ends where something is aligned to more than its length.
bool is_padding(const Region &region, unsigned long first, unsigned long end) {
    while (first && !is_written(region, first - 1) && end - first < 128) --first;
    return first && end - first < (end & -end) && is_written(region, first - 1);
}

[[gnu::noinline]] void check_unwritten(const Touch touch) {
    if (touch.site.traits & READS_AHEAD) return;
    const Region &region = *touch.region;
    const unsigned long start = touch.address - region.start, end = start + touch.size;
    for (unsigned long first = start; first < end; ++first) {
        if (is_written(region, first)) continue;
        unsigned long last = first;
        while (last < end && !is_written(region, last)) ++last;
        const bool may_be = touch.site.traits & (first == start ? MAY_BE_PADDING : MAY_BE_PADDED);
        if (!(may_be && is_padding(region, first, last))) {
            // A work-item whose turn is still to come may write it, and then this is a race.
            record(UNINITIALISED, touch, region.start + first, {});
            if (!(checks & RACE)) abandon();
            checks &= ~UNINITIALISED;
            accesses_left = PATIENCE;
            return;
        }
        first = last;
    }
}

// Calls `visit(word, mask)` for the bits of the bytes, 56 at a time.
template <class Visit> inline void each_bit_word(const Touch &touch, Visit visit) {
    unsigned long offset = touch.address - touch.region->start;
    for (unsigned long left = touch.size, count; left; left -= count, offset += count) {
        count = left < 56 ? left : 56;
        visit(reinterpret_cast<Word *>(touch.region->written + offset / 8),
              ((1ul << count) - 1) << offset % 8);
    }
}

// Races.

Stamp *new_stamps(unsigned long granule_bits) {
    return static_cast<Stamp *>(need(calloc(PAGE >> granule_bits, sizeof(Stamp))));
}

[[gnu::noinline]] void refine(Shadow &page, unsigned long granule_bits) {
    for (Stamp **stamps : (Stamp **[]){&page.last_writes, &page.reads}) {
        if (!*stamps) continue;
        Stamp *finer = new_stamps(granule_bits);
        for (unsigned long i = 0; i < PAGE >> granule_bits; ++i) {
            finer[i] = (*stamps)[i >> (page.granule_bits - granule_bits)];
            finer[i].several = false;  // `seconds` knows slots by their addresses.
        }
        free(*stamps);
        *stamps = finer;
    }
    page.granule_bits = granule_bits;
}

inline bool conflict(Stamp earlier, unsigned kind, unsigned traits) {
    if (!(synchronises(earlier.kind) && synchronises(kind))) return true;
    return (earlier.kind == BLOCK_ATOMIC || traits & IN_BLOCK) && !is_this_groups(earlier.time);
}

[[gnu::always_inline]] inline void keep_read(Stamp &kept, Stamp now, int space) {
    const bool stale = kept.time < (space == LOCAL ? group.barrier[LOCAL] : 1);
    if (stale || (synchronises(kept.kind) && !synchronises(now.kind))) {
        kept = now;
    } else if (synchronises(now.kind) && !synchronises(kept.kind)) {
        return;  // The plain access races with more.
    } else if (ordered(kept, space)) {
        const bool several = kept.several && kept.time >= group.barrier[space];
        kept = now;
        kept.several = several;
    } else if (!kept.several) {
        // Any later writer is another work-item than one of these two.
        kept.several = true;
        second_of(&kept) = {&kept, now};
    }
}

// One granule of one access.
struct Granule {
    const Touch &touch;
    char *address;
    Shadow &page;
    unsigned long index;
    Stamp now;

    int space() const { return touch.region->space; }

    void check(Stamp earlier) const {
        if (earlier.time && conflict(earlier, now.kind, touch.site.traits) &&
            !ordered(earlier, space()))
            report(RACE, touch, address, earlier);
    }

    void check_second(const Stamp *slot) const {
        if (slot->several && second_of(slot).slot == slot) check(second_of(slot).stamp);
    }

    Stamp &read_slot() const {
        if (!page.reads) page.reads = new_stamps(page.granule_bits);
        return page.reads[index];
    }

    [[gnu::always_inline]] void read() const {
        if (page.last_writes) {
            const Stamp &last = page.last_writes[index];
            check(last);
            if (synchronises(last.kind)) {
                check_second(&last);
                if (synchronises(now.kind)) read_flag(last.time);
            } else if (last.time == now.time && last.item == now.item) {
                return;  // Whatever races with this read races with that write, or stores the same.
            }
        }
        keep_read(read_slot(), now, space());
    }

    bool stores_same_value() const {
        const unsigned long size = 1ul << page.granule_bits;
        return touch.value && !memcmp(touch.value + (address - touch.address), address, size);
    }

    [[gnu::always_inline]] void write() const {
        if (page.reads) {
            Stamp &reader = page.reads[index];
            check(reader);
            check_second(&reader);
            // The first half of an atomic that is made of a load and a compare-and-swap.
            if (now.kind >= ATOMIC && reader.kind == FLAG_READ && reader.item == now.item) reader = {};
        }
        if (!page.last_writes) page.last_writes = new_stamps(page.granule_bits);
        Stamp &slot = page.last_writes[index];
        if (slot.several || synchronises(now.kind) || (slot.time && !ordered(slot, space())))
            overwrite(slot);
        else
            slot = now;
    }

    [[gnu::noinline]] void overwrite(Stamp &slot) const {
        const Stamp last = slot;
        const bool unordered = last.time && !ordered(last, space());
        const bool same = last.kind < ATOMIC && now.kind < ATOMIC && stores_same_value();
        if (!same) {
            check(last);
            check_second(&slot);
            // Two flags may not be set at once either, unless one's writer waited for the other.
            const bool flags = last.kind == FLAG_WRITE && now.kind == FLAG_WRITE;
            if (unordered && flags && !(touch.site.traits & SPUN_ON))
                report(RACE, touch, address, last);
        }
        const bool reads_it = now.kind >= ATOMIC && touch.site.traits & RESULT_USED;
        if (synchronises(now.kind)) {
            last_flag_time = clock;
            if (reads_it && synchronises(last.kind)) read_flag(last.time);
            // Later atomics must still be ordered after the plain write, as after a read.
            if (last.time && !synchronises(last.kind)) (read_slot() = last).several = false;
        }
        slot = now;
        // Unless this access saw the others' result, a later one must be ordered after them too.
        if (reads_it || !(same || now.kind >= ATOMIC)) return;
        if (unordered && !last.several) second_of(&slot) = {&slot, last};
        slot.several = unordered || last.several;
    }
};

template <bool Writes> [[gnu::always_inline]] inline void check_races(const Touch &touch) {
    Region &region = *touch.region;
    unsigned long offset = touch.address - region.start;
    const unsigned long end = offset + touch.size;
    const unsigned long granule_bits = __builtin_ctzl(offset | touch.size | LARGEST_GRANULE);
    Stamp now = {site_id(touch.site), current->index, touch.site.kind, false, clock};
    if (Writes && touch.site.traits & VOLATILE && (touch.site.traits & SPUN_ON || follows_fence()))
        now.kind = FLAG_WRITE;
    do {
        Shadow &page = region.pages[offset / PAGE];
        if (!(page.reads || page.last_writes)) {
            if (region.space != LOCAL) used_pages.add(&page);
            page.granule_bits = granule_bits;
        } else if (granule_bits < page.granule_bits) {
            refine(page, granule_bits);
        }
        const Granule granule = {touch, region.start + offset, page,
                                 offset % PAGE >> page.granule_bits, now};
        Writes ? granule.write() : granule.read();
        offset += 1ul << page.granule_bits;
    } while (offset < end);
}

Region *&guess_for(void *call) { return guesses[(unsigned long)call / 8 % GUESSES]; }

template <bool Writes>
[[gnu::noinline]] void check(char *address, const char *base, unsigned long size, Site site,
                             const char *value, Region *&guess) {
    Touch touch = {address, size, site, value};
    if (!touch.size) return;
    if (accesses_left && !--accesses_left) abandon();
    if (!holds(*guess, touch.address, touch.size) || !holds(*guess, base, 0)) {
        Region *found = locate(touch, base);
        if (!found) return;
        guess = found;
    }
    Region &region = *(touch.region = guess);
    // A GPU asks no more of a small access. CUB's scan puts a struct that is aligned to 32 at 16.
    const unsigned needed = IS_CUDA && size <= 16 && site.alignment > 16 ? 16 : site.alignment;
    if ((unsigned long)touch.address & (needed - 1) && checks & ALIGNMENT) {
        touch.size = needed;
        report(ALIGNMENT, touch, touch.address);
    }
    if (!region.pages) begin_use(region);
    if (checks & RACE && (!(touch.site.traits & NEVER_WRITTEN) || region.aliased))
        check_races<Writes>(touch);
    if (!region.written) return;
    const bool reads = !Writes || (site.kind >= ATOMIC && !(site.traits & ONLY_STORES));
    if (reads && checks & UNINITIALISED) {
        bool all = true;
        each_bit_word(touch, [&](auto *word, unsigned long mask) { all &= (*word & mask) == mask; });
        if (!all) check_unwritten(touch);
    }
    if (Writes) each_bit_word(touch, [](auto *word, unsigned long mask) { *word |= mask; });
}

// Whether it is none, or is ordered by a barrier or by program order.
inline bool is_plainly_ordered(Stamp earlier, int space) {
    if (space == GLOBAL && earlier.time < stint_start) return !earlier.time;
    return earlier.time < group.barrier[space] || earlier.item == current->index;
}

// The next two do what `Granule` does, or else change nothing and give false.

[[gnu::always_inline]] inline bool read_quickly(const Shadow &page, unsigned long index, Site site,
                                                int space) {
    if (page.last_writes) {
        const Stamp last = page.last_writes[index];
        if (synchronises(last.kind) || !is_plainly_ordered(last, space)) return false;
        if (last.time == clock) return true;  // It is this work-item's.
    }
    if (!page.reads) return false;
    Stamp &kept = page.reads[index];
    const bool has_two = kept.several && kept.kind == READ;
    if (has_two && kept.time == clock) return true;
    if (group.by_any.read || stint_start != group.start) return false;
    if (has_two && space == GLOBAL && kept.time < group.start) return true;
    keep_read(kept, {site_id(site), current->index, READ, false, clock}, space);
    return true;
}

[[gnu::always_inline]] inline bool write_quickly(const Shadow &page, unsigned long index, Site site,
                                                 int space) {
    if (!page.last_writes || site.traits & VOLATILE) return false;
    Stamp &slot = page.last_writes[index];
    if (slot.several || !is_plainly_ordered(slot, space)) return false;
    // If this work-item has just written it, any other's read has been checked against that.
    if (page.reads && (slot.time != clock || slot.kind != WRITE)) {
        const Stamp &reader = page.reads[index];
        if (!is_plainly_ordered(reader, space)) return false;
        if (reader.several && second_of(&reader).slot == &reader &&
            !is_plainly_ordered(second_of(&reader).stamp, space))
            return false;
    }
    slot = {site_id(site), current->index, WRITE, false, clock};
    return true;
}

// A short cut for most accesses: plain ones, of an input or of one granule. If it gives false,
// `check` must look.
template <bool Writes>
[[gnu::always_inline]] inline bool passes_quickly(const Region &region, const char *address,
                                                  const char *base, unsigned long size, Site site) {
    if (!holds(region, address, size) || !holds(region, base, 0) || size > 56) return false;
    if ((unsigned long)address & (site.alignment - 1) || accesses_left) return false;
    const unsigned long offset = address - region.start, mask = ((1ul << size) - 1) << offset % 8;
    const auto bits = [&] { return reinterpret_cast<Word *>(region.written + offset / 8); };
    if (!Writes && region.written && (*bits() & mask) != mask) return false;
    if (!Writes && site.traits & NEVER_WRITTEN) return !region.aliased;
    if (!region.pages || site.kind != (Writes ? WRITE : READ)) return false;
    const Shadow &page = region.pages[offset / PAGE];
    if (size != 1ul << page.granule_bits || offset & (size - 1)) return false;
    const unsigned long index = offset % PAGE >> __builtin_ctzl(size);
    if (!Writes) return read_quickly(page, index, site, region.space);
    if (!write_quickly(page, index, site, region.space)) return false;
    if (region.written && (*bits() & mask) != mask) *bits() |= mask;
    return true;
}

// Most accesses have four bytes, and a constant size saves much of the work.
template <bool Writes>
[[gnu::always_inline]] inline void access(char *address, const char *base, unsigned long size,
                                          Site site, const char *value, Region *&guess) {
    if (size == 4 ? passes_quickly<Writes>(*guess, address, base, 4, site)
                  : passes_quickly<Writes>(*guess, address, base, size, site))
        return;
    check<Writes>(address, base, size, site, value, guess);
}

void free_stamps(Shadow &page) {
    free(page.last_writes);
    free(page.reads);
    page = {};
}

void free_pages(Region &region) {
    free(region.pages);
    region.pages = nullptr;
}

void free_local_shadows() {
    for (; used_local_count; --used_local_count) {
        Region &region = *used_local[used_local_count - 1];
        for (unsigned long page = 0; region.pages && page <= region.size / PAGE; ++page)
            free_stamps(region.pages[page]);
        free_pages(region);
        free(region.written);
        region.written = nullptr;
    }
}

// Asynchronous copies.

// A work-item's unfinished ones. Beyond `MOST`, the oldest finishes early.
struct Copies {
    static constexpr unsigned MOST = 128;
    Time group_start;
    unsigned commits, first, count;
    struct Copy {
        char *to;
        unsigned short size, site;
        unsigned commits;  // Before it started.
    } queue[MOST];
} *copies;

Copies &own_copies() {
    if (!copies) copies = static_cast<Copies *>(need(calloc(item_count(), sizeof(Copies))));
    Copies &own = copies[current->index];
    if (own.group_start != group.start) own.commits = own.first = own.count = 0;
    own.group_start = group.start;
    return own;
}

Region *copied_into;

// It writes again, so that what lies between its start and now races with it.
void finish_oldest(Copies &own) {
    const Copies::Copy copy = own.queue[own.first++ % own.MOST];
    --own.count;
    check<true>(copy.to, copy.to, copy.size, {copy.site, WRITE, 0, 1}, copy.to, copied_into);
}

void start_copy(char *to, unsigned short size) {
    Copies &own = own_copies();
    if (own.count == own.MOST) finish_oldest(own);
    const unsigned short site = current->caller();
    own.queue[(own.first + own.count++) % own.MOST] = {to, size, site, own.commits};
    Touch touch = {to, size, {site, WRITE, 0, 1}};
    touch.region = holds(*copied_into, to, size) ? copied_into : locate(touch, to);
    if (touch.region && touch.region->written)
        each_bit_word(touch, [](auto *word, unsigned long mask) { *word &= ~mask; });
}

// For an access of several lanes together, which needs more alignment than its elements.
void check_alignment(const char *start, unsigned long needed, bool writes) {
    if (!checking || !(checks & ALIGNMENT) || (unsigned long)start % needed == 0) return;
    const Site site = {0, (unsigned char)(writes ? WRITE : READ), IN_HEADER};
    Touch touch = {const_cast<char *>(start), 1, site};
    touch.region = locate(touch, start);
    touch.size = needed;
    report(ALIGNMENT, touch, start);
}

void finish_copies(unsigned pending) {
    Copies &own = own_copies();
    while (own.count && own.commits - own.queue[own.first % own.MOST].commits > pending)
        finish_oldest(own);
}

}  // namespace

// What the checks know of a group while others run.
struct Suspended {
    Group group;
    Copies *copies;
    unsigned long local_count;
    struct {
        Region *region, kept;
    } locals[];
};

// Null if there is no memory for it.
Suspended *suspend_group() {
    const unsigned long *groups = position.range.num_groups;
    const unsigned long unstarted =
        groups[0] * groups[1] * groups[2] - (next_group_start - checking->group_starts);
    if (!stints.reserve(unstarted + MOST_RESIDENT + 1)) return nullptr;
    const unsigned long size = sizeof(Suspended) + used_local_count * sizeof *Suspended::locals;
    Suspended *made = static_cast<Suspended *>(calloc(1, size));
    // Only a group that is still to start has a use for new tables.
    Tables *tables = made && unstarted ? new_tables() : nullptr;
    if (!made || (unstarted && !tables)) return free(made), nullptr;
    if (!stints.count) stints.all[stints.count++] = {group.start, group.start};
    made->group = group;
    made->copies = copies;
    for (; used_local_count; --used_local_count) {
        Region &region = *used_local[used_local_count - 1];
        made->locals[made->local_count++] = {&region, region};
        region.pages = nullptr;
        region.written = nullptr;
    }
    group = {.tables = tables};
    copies = nullptr;
    return made;
}

void resume_group(Suspended *suspended) {
    free_local_shadows();
    for (unsigned long i = 0; i < suspended->local_count; ++i)
        *(used_local[used_local_count++] = suspended->locals[i].region) = suspended->locals[i].kept;
    free_tables();
    group = suspended->group;
    free(copies);
    copies = suspended->copies;
    free(suspended);
    ++clock;
    start_stint();
}

void start_launch(Checking *request) {
    checking = request;
    checks = request->checks;
    accesses_left = 0;
    next_group_start = request->group_starts;
    for (Region *&guess : guesses) guess = &nowhere;
    copied_into = &nowhere;
    order::start_launch();
}

void start_group() {
    order::start_group();
    *next_group_start++ = group.start;
    for (unsigned long i = 0; i < used_local_count; ++i)
        __builtin_memset(used_local[i]->written, 0, used_local[i]->size / 8 + 1);
}

void end_launch() {
    free_local_shadows();
    while (used_pages.count) free_stamps(*used_pages.all[--used_pages.count]);
    while (used_regions.count) free_pages(*used_regions.all[--used_regions.count]);
    free_tables();
    free(copies);
    copies = nullptr;
    checking = nullptr;
}

extern "C" {

// The constructor of a module that is built with `-fsanitize=thread` calls this.
void __tsan_init() {}

void kg_read(char *address, const char *base, unsigned long size, Site site) {
    if (!checking) return;
    access<false>(address, base, size, site, nullptr, guess_for(__builtin_return_address(0)));
}

void kg_write(char *address, const char *base, unsigned long size, Site site, const char *value) {
    if (!checking) return;
    access<true>(address, base, size, site, value, guess_for(__builtin_return_address(0)));
}

void kg_fill(char *address, const char *base, unsigned long size, Site site, unsigned char byte) {
    char bytes[256];
    __builtin_memset(bytes, byte, sizeof bytes);
    for (unsigned long done = 0; done < size; done += sizeof bytes) {
        const unsigned long left = size - done;
        kg_write(address + done, base, left < sizeof bytes ? left : sizeof bytes, site, bytes);
    }
}

// Before an atomic or a fence that releases, and after one that acquires.
void kg_release(unsigned spaces, bool device_wide) {
    if (checking) release(spaces, device_wide, true);
}

void kg_acquire(bool device_wide) {
    if (checking) acquire(device_wide);
}

// Before an atomic that may count its work-item in at a barrier.
void kg_count(bool device_wide) {
    if (checking && group.first_fence && counts_after_fence()) let_spinners_catch_up(device_wide);
}

// For image_checks.hpp. An address cannot tell this: past the end of a row lies the next.
void kg_outside_image(const char *pixels, int writes, int x, int y, int z, int layer) {
    if (!checking || !(checks & BOUNDS)) return;
    if (checking->report.check) abandon();  // An uninitialised read came first.
    const Site site = {0, (unsigned char)(writes ? WRITE : READ), IN_HEADER};
    Touch touch = {const_cast<char *>(pixels), 1, site};
    touch.region = locate(touch, pixels);
    record(BOUNDS, touch, nullptr, {});
    const int pixel[] = {x, y, z, layer};
    __builtin_memcpy(checking->report.pixel, pixel, sizeof pixel);
    abandon();
}

// Around a call that may lead to a barrier or an access. `route` is a hash of where it stands.
void kg_enter(unsigned short site, unsigned long route) {
    if (!checking) return;
    if (current->depth < MOST_CALLS) current->calls[current->depth] = site;
    ++current->depth;
    current->route += route;
}

void kg_leave(unsigned long route) {
    if (!checking) return;
    --current->depth;
    current->route -= route;
}
}

}  // namespace kg::host::memory

void kg::platform::ordered_fence(unsigned spaces, bool acquires, bool releases, bool device_wide) {
    if (acquires) host::memory::kg_acquire(device_wide);
    if (releases) host::memory::kg_release(spaces, device_wide);
}
