// Which accesses happen before which. docs/checks.md gives the rules.
//
// Work-items run one at a time, so one clock serves them all. It ticks at each group's start,
// barrier, warp function and fence, and every access is stamped with it.

extern "C" void *mmap(void *at, unsigned long size, int access, int flags, int file, long offset);
extern "C" int munmap(void *at, unsigned long size);

namespace kg::host::order {

using Time = unsigned long;

// Mirrored by `Access` in instrument.py. The odd ones synchronise, and do not race with each other.
enum Kind : unsigned { READ, FLAG_READ, WRITE, FLAG_WRITE, ATOMIC = 5, BLOCK_ATOMIC = 7 };
constexpr bool synchronises(unsigned kind) { return kind & 1; }
constexpr bool writes(unsigned kind) { return kind >= WRITE; }

template <class T> T larger(T a, T b) { return a > b ? a : b; }

// One access, as shadow memory keeps it. All zeros is none.
struct Stamp {
    unsigned long site : 15, item : 12, kind : 3;
    unsigned long several : 1;  // Another work-item's access of the same sort is in `seconds`.
    unsigned long time : 33;
};

struct Fence {
    Time time, group_start;
    Time barrier, warp, acquired;  // What its work-item had seen of the others is released too.
    unsigned short item;
    unsigned char spaces;
    bool device_wide;
    bool needs_acquire;  // As in C11. After the older fences it is enough to read the flag.
};

// When the newest flag was written that a work-item has read, and that it has acquired in the scope
// of its group and of the device. It has seen all that was fenced before then.
struct Seen {
    Time read, in_group, in_device;

    void join(const Seen &other) {
        read = larger(read, other.read);
        in_group = larger(in_group, other.in_group);
        in_device = larger(in_device, other.in_device);
    }
};

// What a warp has learnt at barriers with a count, or what such a barrier has been told.
struct Heard {
    Time of_warp[BLOCK_WARPS], latest;
    Seen seen;

    void join(const Heard &other) {
        for (int i = 0; i < BLOCK_WARPS; ++i) of_warp[i] = larger(of_warp[i], other.of_warp[i]);
        latest = larger(latest, other.latest);
        seen.join(other.seen);
    }
};

// Accesses before these times are ordered. What an earlier group left here is too old to matter.
struct Tables {
    // By warp, for functions that all its lanes took part in: reads, and writes by their space.
    Time warp_reads[MOST_ITEMS], warp_writes[2][MOST_ITEMS];
    // By whether the earlier access wrote, the work-item, and the earlier access's lane.
    Time lanes[2][MOST_ITEMS][cuda::MOST_LANES];
    Time fenced[MOST_ITEMS], counted[MOST_ITEMS];
    Seen seen[MOST_ITEMS];
    Heard heard[BLOCK_WARPS], told[BARRIERS];
};

// The one that runs.
struct Group {
    Time start;
    Time barrier[2];  // By space: the last barrier that fenced it.
    Time any_barrier, first_fence;
    Seen by_any, by_all;
    bool counts_barriers;
    Tables *tables;
} group;

// A time from which one group ran without a break. They are kept once a group has been suspended.
struct Stint {
    Time start, group_start;
};

template <class T> struct List {
    T *all;
    unsigned long count, room;

    bool reserve(unsigned long more) {
        if (count + more <= room) return true;
        void *grown = realloc(all, (2 * room + 1024 + more) * sizeof(T));
        if (!grown) return false;
        all = static_cast<T *>(grown);
        room = 2 * room + 1024 + more;
        return true;
    }

    // The first whose `field` is after `time`.
    T *after(Time T::*field, Time time) const {
        unsigned long low = 0;
        for (unsigned long high = count; low < high;) {
            const unsigned long middle = (low + high) / 2;
            if (all[middle].*field > time) high = middle;
            else low = middle + 1;
        }
        return all + low;
    }
};

Time clock, stint_start, last_flag_time;
Tables first_tables;
List<Fence> fences;
List<Stint> stints;

unsigned warp_of(unsigned item) { return item >> warp_bits; }

// The start of the group that ran at `time`, or 0 if no group had been suspended by then.
[[gnu::noinline]] Time group_at(Time time) {
    const Stint *next = stints.after(&Stint::start, time);
    return next == stints.all ? 0 : next[-1].group_start;
}

inline bool is_this_groups(Time time) {
    return time >= stint_start || (time >= group.start && group_at(time) == group.start);
}

// Mapped, since most of it is never touched. Null if there is no memory.
Tables *new_tables() {
    constexpr int READ_WRITE = 3, PRIVATE_ANONYMOUS = 0x22;
    void *made = mmap(nullptr, sizeof(Tables), READ_WRITE, PRIVATE_ANONYMOUS, -1, 0);
    return made == (void *)-1 ? nullptr : static_cast<Tables *>(made);
}

void free_tables() {
    if (group.tables && group.tables != &first_tables) munmap(group.tables, sizeof(Tables));
    group.tables = nullptr;
}

void start_launch() {
    fences.count = stints.count = 0;
    group.tables = &first_tables;
    // Stamps start afresh with each launch, so the clock can too, before it outgrows a stamp.
    if (clock >> 31) {
        clock = last_flag_time = 0;
        __builtin_memset(&first_tables, 0, sizeof first_tables);
    }
    // An earlier launch may have left anything in these.
    group.by_any.read = group.counts_barriers = true;
}

// `memory::suspend_group` has made room for it.
void start_stint() {
    stint_start = clock;
    if (stints.count) stints.all[stints.count++] = {clock, group.start};
}

void start_group() {
    Tables &tables = *group.tables;
    if (group.by_any.read) __builtin_memset(tables.seen, 0, item_count() * sizeof(Seen));
    if (group.counts_barriers) {
        __builtin_memset(tables.heard, 0, sizeof tables.heard);
        __builtin_memset(tables.told, 0, sizeof tables.told);
    }
    ++clock;
    group = {.start = clock, .barrier = {clock, clock}, .any_barrier = clock, .tables = &tables};
    start_stint();
}

void barrier(unsigned spaces) {
    group.any_barrier = ++clock;
    for (int space : (int[]){LOCAL, GLOBAL})
        if (spaces >> space & 1) group.barrier[space] = clock;
    group.by_all = group.by_any;
}

// The lanes of `mask` have met. Every warp function waits for its lanes' reads, since their values
// may be its operands, but only a warp's barrier makes their writes visible.
void warp_function(unsigned first, unsigned size, unsigned long mask, unsigned published_spaces) {
    Tables &tables = *group.tables;
    ++clock;
    mask &= ~0ul >> (64 - size);
    const auto each_lane = [&](auto visit) {
        for (unsigned long rest = mask; rest; rest &= rest - 1) visit(__builtin_ctzl(rest));
    };
    if (group.by_any.read) {
        Seen joined = {};
        each_lane([&](int lane) { joined.join(tables.seen[first + lane]); });
        each_lane([&](int lane) { tables.seen[first + lane] = joined; });
    }
    if (__builtin_popcountl(mask) == size) {
        tables.warp_reads[warp_of(first)] = clock;
        for (int space : (int[]){LOCAL, GLOBAL})
            if (published_spaces >> space & 1) tables.warp_writes[space][warp_of(first)] = clock;
        return;
    }
    for (int wrote = 0; wrote <= (published_spaces != 0); ++wrote) {
        Time joined[cuda::MOST_LANES] = {};
        each_lane([&](int lane) {
            for (unsigned other = 0; other < size; ++other)
                joined[other] = larger(joined[other], tables.lanes[wrote][first + lane][other]);
        });
        each_lane([&](int lane) { joined[lane] = clock; });
        each_lane([&](int lane) {
            __builtin_memcpy(tables.lanes[wrote][first + lane], joined, size * sizeof(Time));
        });
    }
}

void arrive(unsigned barrier, unsigned warp) {
    Tables &tables = *group.tables;
    Heard &told = tables.told[barrier];
    group.counts_barriers = true;
    told.join(tables.heard[warp]);
    told.of_warp[warp] = told.latest = ++clock;
    for (int lane = 0; lane < warp_size(); ++lane)
        told.seen.join(tables.seen[(warp << warp_bits) + lane]);
}

void complete(unsigned barrier, unsigned waiting_warps) {
    Heard &told = group.tables->told[barrier];
    for (; waiting_warps; waiting_warps &= waiting_warps - 1)
        group.tables->heard[__builtin_ctz(waiting_warps)].join(told);
    told = {};
}

// By the work-item that runs.
Seen seen() {
    Seen all = group.tables->seen[current->index];
    all.join(group.by_all);
    if (group.counts_barriers) all.join(group.tables->heard[warp_of(current->index)].seen);
    return all;
}

void read_flag(Time written) {
    Time &own = group.tables->seen[current->index].read;
    own = larger(own, written);
    group.by_any.read = larger(group.by_any.read, own);
}

// Makes good the flags that this work-item has read.
void acquire(bool device_wide) {
    const Time read = seen().read;
    const Seen acquired = {read, read, device_wide ? read : 0};
    group.tables->seen[current->index].join(acquired);
    group.by_any.join(acquired);
}

void release(unsigned spaces, bool device_wide, bool needs_acquire) {
    Tables &tables = *group.tables;
    const unsigned item = current->index;
    const int space = spaces >> GLOBAL & 1 ? GLOBAL : LOCAL;
    tables.fenced[item] = ++clock;
    if (!group.first_fence) group.first_fence = clock;
    const Time counted = group.counts_barriers ? tables.heard[warp_of(item)].latest : 0;
    // A fence in a loop must not fill memory. No flag can tell these two apart.
    if (Fence *last = fences.count ? fences.all + fences.count - 1 : nullptr)
        if (last->group_start == group.start && last->item == item && last->time > last_flag_time &&
            last->spaces == spaces && last->device_wide == device_wide &&
            last->needs_acquire == needs_acquire)
            --fences.count;
    if (!fences.reserve(1)) need(nullptr);
    fences.all[fences.count++] = {clock, group.start, larger(group.barrier[space], counted),
                                  tables.warp_writes[space][warp_of(item)], seen().read,
                                  (unsigned short)item, (unsigned char)spaces, device_wide,
                                  needs_acquire};
}

void fence(unsigned spaces, bool device_wide) {
    acquire(device_wide);
    release(spaces, device_wide, false);
}

// Whether a volatile write by this work-item would publish something.
bool follows_fence() {
    return group.tables->fenced[current->index] > group.start ||
           (group.first_fence && group.first_fence < group.any_barrier);
}

// Whether this is the work-item's first count since a fence, as its arrival at a barrier would be.
bool counts_after_fence() {
    Time &counted = group.tables->counted[current->index];
    const bool first = larger(group.tables->fenced[current->index], group.any_barrier) > counted;
    counted = clock;
    return first && follows_fence();
}

// By program order, a barrier or a warp function.
inline bool ordered_in_group(Stamp earlier, int space) {
    if (earlier.time < stint_start && space == GLOBAL && !is_this_groups(earlier.time))
        return false;
    if (earlier.time < group.barrier[space]) return true;
    const unsigned item = current->index, warp = warp_of(item), wrote = writes(earlier.kind);
    if (earlier.item == item) return true;
    const Tables &tables = *group.tables;
    if (group.counts_barriers && earlier.time < tables.heard[warp].of_warp[warp_of(earlier.item)])
        return true;
    return warp_of(earlier.item) == warp &&
           (earlier.time < (wrote ? tables.warp_writes[space] : tables.warp_reads)[warp] ||
            earlier.time < tables.lanes[wrote][item][earlier.item - (warp << warp_bits)]);
}

// By a fence after it, and a flag that was written after the fence and has been read since.
[[gnu::noinline]] bool released(Stamp earlier, int space) {
    const Seen known = seen();
    if (known.read <= earlier.time) return false;
    const Time its_group = group_at(earlier.time);
    Time in_its_group = ~0ul;  // From then on, others of its group may pass it on.
    for (const Fence *each = fences.after(&Fence::time, earlier.time);
         each != fences.all + fences.count && each->time <= known.read; ++each) {
        if (!its_group && each->group_start > earlier.time) break;
        if ((its_group && each->group_start != its_group) || !(each->spaces >> space & 1)) continue;
        const bool same_warp = warp_of(each->item) == warp_of(earlier.item);
        const bool covers = each->item == earlier.item || earlier.time < each->barrier ||
                            (same_warp && earlier.time < each->warp);
        if (!covers && each->acquired < in_its_group) continue;
        const bool own = each->group_start == group.start;
        const Time acquired = own ? known.in_group : known.in_device;
        if ((own || each->device_wide) && (!each->needs_acquire || each->time <= acquired))
            return true;
        if (each->time < in_its_group) in_its_group = each->time;
    }
    return false;
}

inline bool ordered(Stamp earlier, int space) {
    return ordered_in_group(earlier, space) || (group.by_any.read && released(earlier, space));
}

}  // namespace kg::host::order
